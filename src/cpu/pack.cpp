#include "cpu/pack.h"

#include <algorithm>

#include "cpu/backend.h"
#include "cpu/copy.h"

namespace numfuse::cpu {
namespace {

constexpr std::int64_t kLeastRows = 16;
constexpr std::int64_t kShortestRow = 256;
constexpr std::int64_t kLongestRow = 1 << 16;

bool is_strided_table(const Nest& nest, const Instruction& load) {
    if (load.code != Code::Load) return false;
    const auto& strides = nest.places[load.source].strides;
    return strides.back() == StrideClass::Any &&
           std::count(strides.begin(), strides.end(), StrideClass::Zero) == nest.outer_rank;
}

}  // namespace

PackedTables::PackedTables(const Program& program, const Arguments& given) : arguments_(given) {
    const Nest& nest = program.nest;
    if (nest.inner_rank != 1 || nest.direction == Direction::Across) return;
    const int last = nest.rank() - 1;
    const std::int64_t length = given.extent(last);
    if (given.rows() < kLeastRows || length < kShortestRow || length > kLongestRow) return;

    for (const Instruction& load : nest.instructions) {
        if (!is_strided_table(nest, load)) continue;
        if (copies_.empty()) copy_arguments(nest, given);
        const int size = itemsize(load.dtype);
        const Buffer& packed = copies_.emplace_back(backend().allocator(), length * size);
        copy(packed.data(), {0, {length}, {size}}, given.buffer(load.source),
             {given.offset(load.source), {length}, {given.stride(load.source, last)}}, load.dtype);
        buffers_[load.source] = packed.data();
        const std::size_t offset = static_cast<std::size_t>(load.source + 1) * (nest.rank() + 1);
        sizes_[offset] = 0;
        sizes_[offset + 1 + last] = size;
    }
}

void PackedTables::copy_arguments(const Nest& nest, const Arguments& given) {
    sizes_.push_back(given.results());
    for (int axis = 0; axis < nest.rank(); ++axis) sizes_.push_back(given.extent(axis));
    for (int place = 0; place < std::ssize(nest.places); ++place) {
        buffers_.push_back(given.buffer(place));
        sizes_.push_back(given.offset(place));
        for (int axis = 0; axis < nest.rank(); ++axis) sizes_.push_back(given.stride(place, axis));
    }
    arguments_ = {nest, sizes_.data(), buffers_.data(), nest.number_count > 0 ? &given.number(0) : nullptr};
}

}  // namespace numfuse::cpu
