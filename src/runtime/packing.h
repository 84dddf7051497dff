#pragma once

#include <cstdint>
#include <span>
#include <vector>

/// Lays out the memory of a sequence of kernels, whose needs are all known beforehand.
namespace numfuse {

/// Bytes that are in use from one kernel to another, both included.
struct Tenancy {
    std::int64_t bytes;
    int first;
    int last;
};

struct Packing {
    struct Place {
        int block;
        std::int64_t offset;
    };
    std::vector<std::int64_t> block_bytes;  ///< One for each result, and then one for what did not fit in those.
    std::vector<Place> places;              ///< Of the temporaries.
};

/// Each result has a block of just its size, which temporaries may use until it is written.
Packing pack(std::span<const Tenancy> results, std::span<const Tenancy> temporaries);

}  // namespace numfuse
