file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src support/*.h ../ops/scalar/*.h)
numfuse_embed_each(headers.inc ${headers} cpu/routines/sort_key.h)
numfuse_layer(export USES runtime)
