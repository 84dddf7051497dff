#pragma once

// For generated kernels only.

#if defined(__CUDACC__)
#pragma nv_diag_suppress 177  // A kernel leaves most definitions unused.
#elif defined(__GNUC__) && __GNUC__ >= 12 && !defined(__clang__)
// These passes turn selects that share a condition into branches that the vectoriser then refuses. Before version 12,
// the pragma would also undo the command line's options.
#pragma GCC optimize("no-tree-pre", "no-thread-jumps", "no-tree-sink")
// A long body otherwise starts with all of its loads, and spills them.
#pragma GCC optimize("schedule-insns", "sched-pressure")
#endif
