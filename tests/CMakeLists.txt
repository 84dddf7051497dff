find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
list(FILTER sources EXCLUDE REGEX "/api/[^/]+$")
add_executable(numfuse_tests ${sources})
target_include_directories(numfuse_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_options(numfuse_tests PRIVATE -O1 -Wall -Wextra -Wno-missing-field-initializers)
target_link_libraries(numfuse_tests PRIVATE numfuse_array GTest::gtest_main)
gtest_discover_tests(numfuse_tests PROPERTIES ENVIRONMENT NUMFUSE_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache)

if(NUMFUSE_LIBRARY)
    add_subdirectory(api)
endif()
