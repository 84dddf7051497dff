numfuse_layer(graph USES ir)
