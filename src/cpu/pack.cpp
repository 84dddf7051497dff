#include "cpu/pack.h"

#include <algorithm>
#include <ranges>

#include "cpu/backend.h"
#include "cpu/copy.h"

namespace numfuse::cpu {
namespace {

constexpr std::int64_t kLeastRows = 16;
constexpr std::int64_t kShortestRow = 256;
constexpr std::int64_t kLongestRow = 1 << 16;

bool is_strided_table(const Nest& nest, int place) {
    const auto loads_it = [place](const Instruction& each) { return each.code == Code::Load && each.source == place; };
    const auto& strides = nest.places[place].strides;
    return strides.back() == StrideClass::Any &&
           std::count(strides.begin(), strides.end(), StrideClass::Zero) == nest.rank() - 1 &&
           std::ranges::any_of(nest.instructions, loads_it);
}

}  // namespace

PackedTables::PackedTables(const Program& program, const Arguments& given) : arguments_(given) {
    const Nest& nest = program.nest;
    if (nest.inner_rank > 1 || is_across(nest.direction) || nest.scatter) return;
    const std::int64_t length = given.extent(nest.rank() - 1);
    if (length < kShortestRow || length > kLongestRow || given.points() < kLeastRows * length) return;
    const auto places = std::views::iota(0, static_cast<int>(nest.places.size()));
    if (std::ranges::none_of(places, [&](int place) { return is_strided_table(nest, place); })) return;

    Dims sizes(nest.rank());
    for (int axis = 0; axis < nest.rank(); ++axis) sizes[axis] = given.extent(axis);
    ArgumentList& list = list_.emplace(given.results(), sizes);
    for (const int place : places) {
        for (int axis = 0; axis < nest.rank(); ++axis) sizes[axis] = given.stride(place, axis);
        if (!is_strided_table(nest, place)) {
            list.add_place(given.buffer(place), given.offset(place), sizes);
            continue;
        }
        const DType dtype = nest.places[place].dtype;
        const Buffer& packed = copies_.emplace_back(backend().allocator(), length * itemsize(dtype));
        copy(packed.data(), {0, {length}, {itemsize(dtype)}}, given.buffer(place),
             {given.offset(place), {length}, {sizes.back()}}, dtype);
        sizes.back() = itemsize(dtype);
        list.add_place(packed.data(), 0, sizes);
    }
    arguments_ = list.arguments(nest, nest.number_count > 0 ? &given.number(0) : nullptr);
}

}  // namespace numfuse::cpu
