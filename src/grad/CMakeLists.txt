numfuse_layer(grad USES array)
