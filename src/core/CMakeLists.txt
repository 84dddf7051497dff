numfuse_layer(core)
