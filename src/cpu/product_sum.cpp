#include "cpu/product_sum.h"

#include <algorithm>
#include <array>
#include <utility>

#include "cpu/copy.h"
#include "cpu/traversal.h"

namespace numfuse::cpu {

ProductSum::ProductSum(const Program& program, const Arguments& arguments, DType dtype, int values, int factors)
    : arguments_(&arguments),
      loops_(&loops().products[dtype == DType::Float32 ? 0 : 1]),
      inner_axis_(program.nest.outer_rank),
      values_(values),
      factors_(factors),
      one_(identity(Op::multiply, dtype)) {}

std::optional<ProductSum> ProductSum::find(const Program& program, const Arguments& arguments) {
    const Nest& nest = program.nest;
    if (program.stages.size() != 1 || nest.inner_rank != 1) return std::nullopt;
    const Block& block = program.stages[0].inner;
    if (block.folds.size() != 1 || !block.stores.empty()) return std::nullopt;
    const Instruction& fold = nest.instructions[block.folds[0].value];
    if (fold.op != Op::add || (fold.dtype != DType::Float32 && fold.dtype != DType::Float64)) return std::nullopt;

    const bool is_across = nest.direction == Direction::Across;
    const int tile_axis = is_across ? nest.outer_rank - 1 : nest.outer_rank;
    const auto place_of = [&](int value) {
        const Instruction& load = nest.instructions[value];
        const bool suits = load.code == Code::Load && arguments.is_aligned(load.source, itemsize(fold.dtype));
        return suits ? load.source : -1;
    };
    const auto is_contiguous = [&](int place) {
        return place >= 0 && arguments.stride(place, tile_axis) == itemsize(fold.dtype);
    };

    const Instruction& term = nest.instructions[fold.operands[0]];
    if (const int place = place_of(fold.operands[0]); is_across && is_contiguous(place))
        return ProductSum(program, arguments, fold.dtype, place, -1);
    if (term.code != Code::Compute || (term.op != Op::multiply && term.op != Op::square)) return std::nullopt;
    int values = place_of(term.operands[0]);
    int factors = place_of(term.operands[term.arity() - 1]);
    if (!is_contiguous(values)) std::swap(values, factors);
    const bool suits = is_across ? factors >= 0 && arguments.stride(factors, tile_axis) == 0 : is_contiguous(factors);
    if (!suits || !is_contiguous(values)) return std::nullopt;
    return ProductSum(program, arguments, fold.dtype, values, factors);
}

void ProductSum::sum_rows(const Tile& tile, int rows, std::byte* totals) const {
    const std::int64_t size = arguments_->stride(values_, inner_axis_);
    const std::int64_t length = arguments_->extent(inner_axis_);
    const std::int64_t leaves = ceil_div(length, kLeaf);
    const auto pitch = [&](int place) { return arguments_->stride(place, inner_axis_ - 1); };
    const auto sum = [&](int row, int count, std::int64_t leaf, std::byte* out) {
        const auto start = [&](int place) { return corner(tile, place) + row * pitch(place) + leaf * kLeaf * size; };
        loops_->along(count, static_cast<int>(std::min<std::int64_t>(kLeaf, length - leaf * kLeaf)), out,
                      start(values_), pitch(values_), start(factors_), pitch(factors_));
    };
    if (leaves == 1) return sum(0, rows, 0, totals);

    constexpr int kRowsInStep = 4;
    std::array<std::byte, kRowsInStep * sizeof(double)> sums;
    for (int first = 0; first < rows; first += kRowsInStep) {
        const int count = std::min(kRowsInStep, rows - first);
        for (std::int64_t leaf = 0; leaf < leaves; ++leaf) {
            sum(first, count, leaf, sums.data());
            for (int i = 0; i < count; ++i)
                copy_element(totals + ((first + i) * leaves + leaf) * size, &sums[i * size], static_cast<int>(size));
        }
    }
}

void ProductSum::sum_leaves(const Tile& tile, std::int64_t first, std::int64_t end, std::byte* totals) const {
    const std::int64_t size = arguments_->stride(values_, inner_axis_);
    const auto sum = [&](std::int64_t leaf, std::int64_t leaves, std::int64_t count) {
        const auto start = [&](int place) { return corner(tile, place) + leaf * kLeaf * size; };
        loops_->along(static_cast<int>(leaves), static_cast<int>(count), totals + leaf * size, start(values_),
                      kLeaf * size, start(factors_), kLeaf * size);
    };
    const std::int64_t length = arguments_->extent(inner_axis_);
    const std::int64_t whole = std::min(end, length / kLeaf);
    if (whole > first) sum(first, whole - first, kLeaf);
    if (whole < end) sum(whole, 1, length % kLeaf);
}

void ProductSum::across(const Tile& tile, std::int64_t count, std::byte* totals) const {
    const Patch patch{count, tile.count(), arguments_->stride(values_, inner_axis_), tile.column_stride(values_)};
    const std::byte* const from = corner(tile, values_);
    if (factors_ < 0) return loops_->across(totals, from, patch, one_.bytes.data(), 0);
    loops_->across(totals, from, patch, corner(tile, factors_), arguments_->stride(factors_, inner_axis_));
}

}  // namespace numfuse::cpu
