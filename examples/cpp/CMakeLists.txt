cmake_minimum_required(VERSION 3.25)
project(stripes LANGUAGES CXX)

set(NUMFUSE_SOURCE "" CACHE PATH "A checkout of numfuse to build with this project, instead of an installed one")

if(NUMFUSE_SOURCE)
    include(FetchContent)
    FetchContent_Declare(numfuse SOURCE_DIR ${NUMFUSE_SOURCE})  # Or GIT_REPOSITORY and GIT_TAG.
    FetchContent_MakeAvailable(numfuse)
else()
    find_package(numfuse 0.1 REQUIRED)
endif()

add_executable(stripes main.cpp)
target_link_libraries(stripes PRIVATE numfuse::numfuse)
