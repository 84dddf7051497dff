numfuse_layer(ir USES ops)
