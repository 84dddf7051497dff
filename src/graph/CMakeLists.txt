numfuse_layer(graph USES ops)
