#pragma once

#include <cstddef>
#include <span>

/// Gives the pages of blocks that have lain idle for a few seconds back to the system. The blocks keep their addresses,
/// so the pool need not know, and a thread can do this while the program is doing something else.
namespace numfuse::cpu::sweeper {

/// `memory` is what may be swept of the block. Only its whole pages are.
void add(const std::byte* block, std::span<std::byte> memory);

/// Before the block is used again, or freed. It need not have been added.
void remove(const std::byte* block);

}  // namespace numfuse::cpu::sweeper
