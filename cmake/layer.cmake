set(numfuse_warnings -Wall -Wextra -Wno-missing-field-initializers)

# Parsing these is a third of a clean build. A compiler cache saves more than that, and cannot keep them precompiled.
if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(numfuse_precompiled algorithm array functional memory optional span stdexcept string unordered_map variant vector)
    list(TRANSFORM numfuse_precompiled REPLACE "(.+)" "<\\1>")
endif()

# Declares the current folder's sources as the static library numfuse_<name>, on top of the layers that it USES.
function(numfuse_layer name)
    cmake_parse_arguments(PARSE_ARGV 1 layer "OWN_FLAGS" "" "USES")
    file(GLOB sources CONFIGURE_DEPENDS *.cpp routines/*.cpp routines/*/*.cpp)
    add_library(numfuse_${name} STATIC ${sources})
    target_include_directories(numfuse_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
    target_compile_options(numfuse_${name} PUBLIC -ffp-contract=off PRIVATE ${numfuse_warnings})
    list(TRANSFORM layer_USES PREPEND numfuse_)
    target_link_libraries(numfuse_${name} PUBLIC ${layer_USES})
    if(numfuse_precompiled AND NOT layer_USES)
        target_precompile_headers(numfuse_${name} PRIVATE ${numfuse_precompiled})
    elseif(numfuse_precompiled AND NOT layer_OWN_FLAGS)
        target_precompile_headers(numfuse_${name} REUSE_FROM numfuse_core)
    endif()
endfunction()
