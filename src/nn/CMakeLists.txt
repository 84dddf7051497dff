numfuse_layer(nn USES grad)
