#pragma once

#include <cstdint>

#include "cpu/program.h"

namespace numfuse::cpu {

/// How each place of one run is reached.
struct Route {
    bool borrow = false;       ///< Where it is contiguous, its memory serves as the register.
    bool stream = false;       ///< It is written past the cache.
    std::uint8_t members = 1;  ///< How many stores, from this one on, are interleaved in memory.
    std::int64_t end = 0;      ///< The offset after its last element.
};
inline constexpr int kMostMembers = 4;
using Routes = SmallVector<Route, 16>;

Routes choose_routes(const Program& program, const Arguments& arguments);

}  // namespace numfuse::cpu
