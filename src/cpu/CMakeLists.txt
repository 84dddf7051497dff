add_subdirectory(loops)
find_package(Threads REQUIRED)
numfuse_layer(cpu USES ir cpu_loops)
target_link_libraries(numfuse_cpu PUBLIC Threads::Threads)
