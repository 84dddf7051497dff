# Joins headers into one string literal, which the current folder's sources get by including `output`.
# Their includes of each other are dropped, so they must be listed in order.
function(numfuse_embed output)
    set(joined "")
    foreach(header IN LISTS ARGN)
        file(READ ${CMAKE_CURRENT_SOURCE_DIR}/${header} content)
        string(REGEX REPLACE "#pragma once\n|#include \"[^\n]*\n" "" content "${content}")
        string(APPEND joined "${content}")
    endforeach()
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
    file(CONFIGURE OUTPUT ${output} CONTENT "R\"embedded(@joined@)embedded\"\n" @ONLY)
endfunction()

# Makes `output` a list of {path, text} initialisers, one for each of the headers, which are given from src.
function(numfuse_embed_each output)
    set(entries "")
    foreach(header IN LISTS ARGN)
        file(READ ${PROJECT_SOURCE_DIR}/src/${header} content)
        string(APPEND entries "{\"${header}\", R\"embedded(${content})embedded\"},\n")
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${header})
    endforeach()
    file(CONFIGURE OUTPUT ${output} CONTENT "@entries@" @ONLY)
endfunction()
