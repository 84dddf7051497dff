option(NUMFUSE_INPLACE "Put the extension into python/numfuse, for development" OFF)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(
    COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(_core NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(_core PRIVATE numfuse_nn numfuse_export Python::NumPy)
target_compile_options(_core PRIVATE -Wall -Wextra)
if(numfuse_precompiled)
    target_precompile_headers(_core PRIVATE <nanobind/nanobind.h> ${numfuse_precompiled})
endif()
if(NUMFUSE_INPLACE)
    set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_SOURCE_DIR}/python/numfuse)
endif()
install(TARGETS _core LIBRARY DESTINATION numfuse)
