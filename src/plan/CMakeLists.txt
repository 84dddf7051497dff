numfuse_layer(plan USES graph)
