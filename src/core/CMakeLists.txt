numfuse_layer(core)
target_link_libraries(numfuse_core PUBLIC ${CMAKE_DL_LIBS})
