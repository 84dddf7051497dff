cmake_minimum_required(VERSION 3.25)
project(numfuse LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

option(NUMFUSE_PYTHON "Build the Python extension" ON)
option(NUMFUSE_TESTS "Build the C++ tests" OFF)

# Recording one op passes through five layers, which costs a fifth more unless they are optimised as one.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)

include(cmake/layer.cmake)
include(cmake/embed.cmake)

foreach(layer core ops ir cpu cuda graph plan runtime array)
    add_subdirectory(src/${layer})
endforeach()
if(NUMFUSE_PYTHON)
    add_subdirectory(python/bindings)
endif()
if(NUMFUSE_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
