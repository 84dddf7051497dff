#pragma once

#include <algorithm>
#include <cstdint>

namespace numfuse {

/// Running totals of the whole process. Profiles report their differences.
struct Counters {
    std::int64_t plans = 0;
    std::int64_t compiles = 0;
    std::int64_t bytes = 0;  ///< In use, on all devices.
    std::int64_t peak_bytes = 0;

    void add_bytes(std::int64_t more) {
        bytes += more;
        peak_bytes = std::max(peak_bytes, bytes);
    }
};

inline Counters counters;

}  // namespace numfuse
