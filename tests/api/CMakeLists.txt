# These see only what a user does: the public headers and the shared library.
set(environment NUMFUSE_CACHE_DIR=set:${CMAKE_CURRENT_BINARY_DIR}/cache)

# Products use the system's OpenBLAS if there is one, and else that of Python's wheel.
find_library(NUMFUSE_SYSTEM_OPENBLAS libopenblas.so.0)
if(NOT NUMFUSE_SYSTEM_OPENBLAS)
    find_package(Python REQUIRED COMPONENTS Interpreter)
    list(APPEND environment LD_LIBRARY_PATH=path_list_prepend:${Python_SITEARCH}/scipy_openblas32/lib)
endif()

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(numfuse_api_tests ${sources})
target_compile_options(numfuse_api_tests PRIVATE -O0 -Wall -Wextra -Wpedantic)
target_link_libraries(numfuse_api_tests PRIVATE numfuse::numfuse GTest::gtest_main)
add_test(NAME api.functions COMMAND numfuse_api_tests)

# A file that cannot be loaded hides the system's OpenBLAS.
file(CONFIGURE OUTPUT no_blas/libopenblas.so.0 CONTENT "")
add_test(NAME api.without_openblas COMMAND numfuse_api_tests --gtest_filter=Products.*)
set_tests_properties(api.without_openblas PROPERTIES
    ENVIRONMENT "LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}/no_blas;NUMFUSE_DEVICE=cpu"
    PASS_REGULAR_EXPRESSION "OpenBLAS is missing; install")

# The first block of C++ on the page is a program, whose output is shown after it. The others run before its `main`.
set(page ${PROJECT_SOURCE_DIR}/docs/cpp.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
file(READ ${page} rest)
string(REGEX MATCH "```text\n([^`]*)```" shown "${rest}")
string(REGEX REPLACE "([][.*+?()|^$])" "\\\\\\1" shown "${CMAKE_MATCH_1}")
set(program "")
while(rest MATCHES "```cpp\n([^`]*)```(.*)")
    set(rest "${CMAKE_MATCH_2}")
    if(program)
        string(APPEND fragments "{\n${CMAKE_MATCH_1}}\n")
    else()
        set(program "${CMAKE_MATCH_1}")
    endif()
endwhile()
file(CONFIGURE OUTPUT docs.cpp CONTENT "@program@\nconst bool has_run = [] {\n@fragments@return true;\n}();\n" @ONLY)
add_executable(numfuse_api_docs ${CMAKE_CURRENT_BINARY_DIR}/docs.cpp)
target_compile_options(numfuse_api_docs PRIVATE -O0 -Wall -Wextra -Wpedantic -Wconversion -Wshadow)
target_link_libraries(numfuse_api_docs PRIVATE numfuse::numfuse)
add_test(NAME api.docs COMMAND numfuse_api_docs)
set_tests_properties(api.docs PROPERTIES PASS_REGULAR_EXPRESSION "^${shown}$")

foreach(way find_package FetchContent)
    add_test(NAME api.${way} COMMAND ${CMAKE_COMMAND}
        -Dway=${way} -Dsource=${PROJECT_SOURCE_DIR} -Dbuild=${PROJECT_BINARY_DIR}
        -Dgenerator=${CMAKE_GENERATOR} -Dmake=${CMAKE_MAKE_PROGRAM} -Dnm=${CMAKE_NM}
        -Dcompiler=${CMAKE_CXX_COMPILER}
        -P ${CMAKE_CURRENT_SOURCE_DIR}/outside.cmake)
    set_tests_properties(api.${way} PROPERTIES LABELS package)
endforeach()

set_tests_properties(api.functions api.docs api.find_package api.FetchContent
    PROPERTIES ENVIRONMENT_MODIFICATION "${environment}")
