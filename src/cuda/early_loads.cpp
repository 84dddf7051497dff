#include "cuda/early_loads.h"

#include <algorithm>
#include <span>

namespace numfuse::cuda {
namespace {

/// At each point. More take so many registers that nothing is gained.
constexpr int kMostEarlyBytes = 8;

bool may_branch(const Instruction& each) {
    return each.code == Code::Compute && info(each.op).cost >= info(Op::divide).cost;
}

/// Whether the place is no table that all rows share, and so is unlikely to be in the cache.
bool is_streamed(const Nest& nest, const Place& place) {
    const auto differs_by_row = [&](const Place& each) {
        return std::ranges::count(std::span(each.strides.data(), nest.outer_rank), StrideClass::Zero) < nest.outer_rank;
    };
    return differs_by_row(place) || std::ranges::none_of(nest.places, differs_by_row);
}

}  // namespace

std::vector<int> early_loads(const Nest& nest, Mapping mapping, const Stage& stage) {
    std::vector<int> loads;
    int bytes = 0;
    int streams = 0;
    bool is_held_up = !stage.stores.empty();
    for (const int value : stage.inner) {
        const Instruction& each = nest.instructions[value];
        is_held_up = is_held_up || may_branch(each);
        if (each.code != Code::Load) continue;
        // Across the rows, each element of a table is used once a block.
        const bool streamed = is_streamed(nest, nest.places[each.source]);
        if (!streamed && mapping == Mapping::Along) continue;
        loads.push_back(value);
        bytes += itemsize(each.dtype);
        streams += int{streamed};
    }
    const bool lacks_loads = mapping == Mapping::Along || streams == 1;
    return is_held_up && lacks_loads && bytes <= kMostEarlyBytes ? loads : std::vector<int>();
}

}  // namespace numfuse::cuda
