numfuse_embed(device_source.inc device/memory.h device/team.h)
numfuse_layer(cuda USES ir)
