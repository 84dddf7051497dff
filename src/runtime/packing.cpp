#include "runtime/packing.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "core/layout.h"

namespace numfuse {
namespace {

/// As a GPU's allocations are aligned, so that a library picks the kernels that it would for those.
constexpr std::int64_t kAlignment = 256;

/// Keeps large neighbours, whose sizes are often powers of two, out of the same cache sets.
constexpr std::int64_t kStagger = 5 * kAlignment;
constexpr std::int64_t kLeastStaggered = 1 << 16;

struct Tenant : Tenancy {
    std::int64_t offset;
};

/// The lowest offset at which it meets none of the tenants, which are in order of theirs.
std::int64_t first_fit(std::span<const Tenant> tenants, const Tenancy& wanted) {
    std::int64_t offset = 0;
    for (const Tenant& other : tenants) {
        if (other.last < wanted.first || wanted.last < other.first) continue;
        if (offset + wanted.bytes <= other.offset) break;
        const std::int64_t gap = other.bytes >= kLeastStaggered ? kStagger : 0;
        offset = std::max(offset, other.offset + round_up(other.bytes, kAlignment) + gap);
    }
    return offset;
}

}  // namespace

Packing pack(std::span<const Tenancy> results, std::span<const Tenancy> temporaries) {
    const int shared = static_cast<int>(results.size());
    Packing packing{std::vector<std::int64_t>(shared + 1), std::vector<Packing::Place>(temporaries.size())};
    std::vector<std::vector<Tenant>> blocks(shared + 1);
    for (int block = 0; block < shared; ++block) packing.block_bytes[block] = results[block].bytes;

    // The largest go first, and the others fill the gaps.
    std::vector<int> order(temporaries.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](int i) { return temporaries[i].bytes; });
    for (const int i : order) {
        const Tenancy& wanted = temporaries[i];
        const auto fits_in = [&](int block) {
            const Tenancy& result = results[block];
            return wanted.last < result.first && wanted.bytes <= result.bytes &&
                   first_fit(blocks[block], wanted) + wanted.bytes <= result.bytes;
        };
        int block = 0;
        while (block < shared && !fits_in(block)) ++block;
        const std::int64_t offset = first_fit(blocks[block], wanted);
        blocks[block].insert(std::ranges::upper_bound(blocks[block], offset, {}, &Tenant::offset), {wanted, offset});
        packing.places[i] = {block, offset};
        packing.block_bytes[block] = std::max(packing.block_bytes[block], offset + wanted.bytes);
    }
    if (blocks.back().empty()) packing.block_bytes.pop_back();
    return packing;
}

}  // namespace numfuse
