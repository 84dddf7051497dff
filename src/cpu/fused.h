#pragma once

#include <string>

#include "core/library.h"
#include "cpu/program.h"

/// The compiled tier: each run of calls whose ops are straight-line code becomes one loop.
namespace numfuse::cpu {

/// A single op is a precompiled loop already.
inline constexpr int kShortestRun = 2;

/// The source of those loops, to follow `scalar_source()`. Empty if the program has no such run.
std::string print_fused_loops(const Program& program, int shortest_run = kShortestRun);

/// Replaces the runs by the loops of a library that was built from that source. A loop that the compiler failed to
/// vectorise is slower than the interpreter, so `only_if_faster` times each against the calls that it would replace.
void install_fused_loops(Program& program, const Library& library, bool only_if_faster);

}  // namespace numfuse::cpu
