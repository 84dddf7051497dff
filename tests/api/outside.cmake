# Tries a copy of examples/cpp outside the tree, which gets numfuse in one ${way}. A failure leaves it there.
cmake_minimum_required(VERSION 3.25)

function(run)
    execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE output ERROR_VARIABLE output RESULT_VARIABLE status)
    if(NOT status EQUAL 0)
        message(FATAL_ERROR "${ARGN}\n${output}")
    endif()
    string(STRIP "${output}" output)
    set(output "${output}" PARENT_SCOPE)
endfunction()

function(expect_match what text pattern)
    if(NOT text MATCHES "${pattern}")
        message(FATAL_ERROR "${what} should match ${pattern}, and is:\n${text}")
    endif()
endfunction()

function(expect_no_match what text pattern)
    if(text MATCHES "${pattern}")
        message(FATAL_ERROR "${what} should not have: ${CMAKE_MATCH_0}")
    endif()
endfunction()

foreach(variable CMAKE_BUILD_TYPE CXXFLAGS)
    unset(ENV{${variable}})
endforeach()

run(mktemp -d -t numfuse-example-XXXXXX)
set(folder ${output})
file(COPY ${source}/examples/cpp/ DESTINATION ${folder}/project)

if(way STREQUAL "find_package")
    # A package must work wherever it is moved.
    run(${CMAKE_COMMAND} --install ${build} --component library --prefix ${folder}/staged)
    file(RENAME ${folder}/staged ${folder}/prefix)
    set(option -DCMAKE_PREFIX_PATH=${folder}/prefix)

    file(GLOB library ${folder}/prefix/lib*/libnumfuse.so)
    run(${nm} --dynamic --defined-only --format=just-symbols ${library})
    string(REGEX REPLACE "_Z[A-Z]+7numfuse2v1[^\n]*\n?" "" others "${output}")
    expect_no_match("The library's exports" "${others}" ".+")
else()
    set(option -DNUMFUSE_SOURCE=${source})
endif()

run(${CMAKE_COMMAND} -S ${folder}/project -B ${folder}/build ${option} -G ${generator} -DCMAKE_MAKE_PROGRAM=${make}
    -DCMAKE_CXX_COMPILER=${compiler} -DCMAKE_EXPORT_COMPILE_COMMANDS=ON)

file(READ ${folder}/build/CMakeCache.txt cache)
expect_match("The parent's build type" "${cache}" "\nCMAKE_BUILD_TYPE:STRING=\n")
expect_no_match("The parent's cache" "${cache}" "Python_|GTest")
file(STRINGS ${folder}/build/compile_commands.json command REGEX "\"command\".*/project/main.cpp")
expect_match("The parent's command" "${command}" "main.cpp")
expect_no_match("The parent's command" "${command}" " -[OWf][^ ]*|${source}/src")

# With FetchContent that is the whole engine once more, so `make test-address` does it, in the build that it needs anyway.
if(way STREQUAL "find_package")
    run(${CMAKE_COMMAND} --build ${folder}/build)
    run(${folder}/build/stripes)
    expect_match("The example's output" "${output}" "256 of 256 new images are right")
endif()
file(REMOVE_RECURSE ${folder})
