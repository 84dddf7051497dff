#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace numfuse::cpu {

/// Neighbouring elements of a routine's result.
struct Stretch {
    std::int64_t first;
    std::int64_t count;
};

/// A routine that takes one, and that says it has used it, has shown it each element once: on the thread that had just
/// completed that element, and so from its cache.
using Finish = std::function<void(std::span<const Stretch>)>;

/// Shorter stretches cost more one by one than in a pass of their own.
inline constexpr std::int64_t kShortestStretch = 32;

inline void extend(std::vector<Stretch>& stretches, Stretch next) {
    if (!stretches.empty() && stretches.back().first + stretches.back().count == next.first) {
        stretches.back().count += next.count;
    } else {
        stretches.push_back(next);
    }
}

}  // namespace numfuse::cpu
