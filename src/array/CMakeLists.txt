numfuse_layer(array USES runtime)
