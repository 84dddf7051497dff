# With these and an instruction set's own, any compiler gives ops/scalar the same bits. Compiled kernels use them too.
set(exact_flags -ffp-contract=off -fno-math-errno -fno-trapping-math)

numfuse_layer(cpu_loops OWN_FLAGS USES ops)
# Packing the two parts of a complex number into a vector costs the serial loops more than it saves.
target_compile_options(numfuse_cpu_loops PRIVATE ${exact_flags} -fno-tree-slp-vectorize)
target_link_libraries(numfuse_cpu_loops PRIVATE ${CMAKE_DL_LIBS})

# The first three are explained in ops/scalar/pragmas.h. Without the fourth, GCC copies short arrays in narrow pieces,
# which stalls the wide loads that follow.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    set(tuning_flags -fno-tree-pre -fno-thread-jumps -fno-tree-sink -fno-tree-loop-distribute-patterns)
endif()

file(GLOB vector_sources CONFIGURE_DEPENDS vector/*.cpp)

option(NUMFUSE_BASELINE_ONLY "Leave out the loops for AVX2 and AVX-512, for a quick build" OFF)
mark_as_advanced(NUMFUSE_BASELINE_ONLY)
# Wide loops are optimised in every build type, so that the standard library's small functions are inlined, not emitted
# with instructions that another processor may lack.
if(NUMFUSE_BASELINE_ONLY)
    target_compile_definitions(numfuse_cpu_loops PRIVATE NUMFUSE_BASELINE_ONLY)
else()
    list(PREPEND tuning_flags -O2 -ftree-vectorize -falign-loops=32)
endif()

# Adds the loops in vector/ for one instruction set.
function(numfuse_vector_loops isa)
    set(flags ${exact_flags} ${ARGN})
    list(JOIN flags " " joined)
    add_library(numfuse_loops_${isa} OBJECT ${vector_sources})
    target_link_libraries(numfuse_loops_${isa} PRIVATE numfuse_ops)
    target_compile_options(numfuse_loops_${isa} PRIVATE ${flags} ${tuning_flags} -Wall -Wextra)
    target_compile_definitions(numfuse_loops_${isa}
        PRIVATE NUMFUSE_ISA=${isa} NUMFUSE_ISA_NAME="${isa}" NUMFUSE_ISA_FLAGS="${joined}")
    target_sources(numfuse_cpu_loops PRIVATE $<TARGET_OBJECTS:numfuse_loops_${isa}>)
endfunction()

numfuse_vector_loops(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT NUMFUSE_BASELINE_ONLY)
    set(avx2_flags -mavx2 -mfma -mf16c)
    numfuse_vector_loops(avx2 ${avx2_flags})
    numfuse_vector_loops(avx512 ${avx2_flags} -mavx512f -mavx512vl -mavx512bw -mavx512dq -mprefer-vector-width=512)
endif()
