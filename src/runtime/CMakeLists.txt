numfuse_layer(runtime USES plan cpu cuda)
