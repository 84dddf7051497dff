#include "cpu/memory_fold.h"

#include <algorithm>
#include <array>
#include <utility>

#include "cpu/copy.h"
#include "cpu/traversal.h"

namespace numfuse::cpu {
namespace {

/// Shorter rows, and shorter pieces of a row, are better gathered many to a tile, unless they are sliding windows.
constexpr std::int64_t kShortestRow = 256;
constexpr std::int64_t kShortestPiece = 64;

bool is_float_sum(const Instruction& fold) {
    return fold.op == Op::add && (fold.dtype == DType::Float32 || fold.dtype == DType::Float64);
}

/// Whether there is a loop that folds an array's own elements in that way, and it pays.
bool folds_elements(const Nest& nest, const Arguments& arguments, const Instruction& fold, int place) {
    const bool is_free = is_order_free(fold.op, fold.dtype);
    if (!is_across(nest.direction)) {
        const bool slides = arguments.stride(place, nest.outer_rank - 1) == itemsize(fold.dtype);
        return (slides || arguments.row_length() >= kShortestRow) &&
               (nest.inner_rank == 1 || (is_free && arguments.extent(nest.rank() - 1) >= kShortestPiece));
    }
    if (fold.op == Op::multiply) return false;
    if (fold.op == Op::add) return dtypes::kInexact.has(fold.dtype);
    return is_free && loops().extremes(fold.op, fold.dtype).across != nullptr &&
           arguments.extent(nest.outer_rank - 1) * itemsize(fold.dtype) >= kCacheLine;
}

}  // namespace

MemoryFold::MemoryFold(const Program& program, const Arguments& arguments, int values, int factors)
    : arguments_(&arguments),
      fold_(program.stages[0].inner.folds.data()),
      op_(program.nest.instructions[fold_->value].op),
      dtype_(program.nest.instructions[fold_->value].dtype),
      size_(itemsize(dtype_)),
      length_(arguments.row_length()),
      inner_axis_(program.nest.outer_rank),
      last_axis_(program.nest.rank() - 1),
      values_(values),
      factors_(factors) {}

std::optional<MemoryFold> MemoryFold::find(const Program& program, const Arguments& arguments) {
    const Nest& nest = program.nest;
    const Block& block = program.stages[0].inner;
    if (program.stages.size() != 1 || block.folds.size() != 1 || !block.stores.empty()) return std::nullopt;
    const Instruction& fold = nest.instructions[block.folds[0].value];
    if (fold.dtype == DType::Float16) return std::nullopt;

    const bool across = is_across(nest.direction);
    const int tile_axis = (across ? nest.outer_rank : nest.rank()) - 1;
    const auto place_of = [&](int value) {
        const Instruction& load = nest.instructions[value];
        const bool suits = load.code == Code::Load && arguments.is_aligned(load.source, alignment(fold.dtype));
        return suits ? load.source : -1;
    };
    const auto is_contiguous = [&](int place) {
        return place >= 0 && arguments.stride(place, tile_axis) == itemsize(fold.dtype);
    };
    if (const int place = place_of(fold.operands[0]);
        is_contiguous(place) && folds_elements(nest, arguments, fold, place))
        return MemoryFold(program, arguments, place, -1);

    const Instruction& term = nest.instructions[fold.operands[0]];
    const bool is_product = term.code == Code::Compute && (term.op == Op::multiply || term.op == Op::square);
    if (!is_product || !is_float_sum(fold) || (!across && nest.inner_rank != 1)) return std::nullopt;
    int values = place_of(term.operands[0]);
    int factors = place_of(term.operands[term.arity() - 1]);
    if (!is_contiguous(values)) std::swap(values, factors);
    const bool suits = across ? factors >= 0 && arguments.stride(factors, tile_axis) == 0 : is_contiguous(factors);
    if (!suits || !is_contiguous(values)) return std::nullopt;
    return MemoryFold(program, arguments, values, factors);
}

void MemoryFold::fold_runs(const Tile& tile, int row, std::int64_t skipped, int runs, bool down, std::int64_t count,
                           std::byte* totals) const {
    const auto to_next_row = [&](int place) { return arguments_->stride(place, inner_axis_ - 1); };
    const auto start = [&](int place) { return corner(tile, place) + row * to_next_row(place) + skipped * size_; };
    const auto pitch = [&](int place) { return down ? to_next_row(place) : count * size_; };
    const auto terms = static_cast<int>(count);
    if (factors_ >= 0)
        return products().along(runs, terms, totals, start(values_), pitch(values_), start(factors_), pitch(factors_));
    if (pitch(values_) == count * size_) return fold_->fold(runs, terms, totals, start(values_));
    for (int run = 0; run < runs; ++run)
        fold_->fold(1, terms, totals + run * size_, start(values_) + run * pitch(values_));
}

void MemoryFold::fold_in_order(const Tile& tile, int row, std::int64_t first, std::int64_t end,
                               std::byte* totals) const {
    const std::int64_t whole = std::min(end, length_ / kLeaf);
    if (whole > first)
        fold_runs(tile, row, first * kLeaf, static_cast<int>(whole - first), false, kLeaf, totals + first * size_);
    if (whole < end) fold_runs(tile, row, whole * kLeaf, 1, false, length_ % kLeaf, totals + whole * size_);
}

/// Folds all of a tile, a contiguous piece at a time.
void MemoryFold::fold_freely(const Tile& tile, std::byte* total) const {
    constexpr int kMostPieces = 64;
    alignas(kCacheLine) std::array<std::byte, kMostPieces * sizeof(std::int64_t)> totals;
    int pieces = 0;
    tile.for_each_patch(values_, [&](std::int64_t offset, const Patch& patch, int /*position*/) {
        for (std::int64_t row = 0; row < patch.rows; ++row) {
            if (pieces == kMostPieces) {
                fold_->fold(1, std::exchange(pieces, 1), total, totals.data());
                copy_element(totals.data(), total, static_cast<int>(size_));
            }
            fold_->fold(1, static_cast<int>(patch.columns), &totals[pieces++ * size_],
                        arguments_->buffer(values_) + offset + row * patch.row_stride);
        }
    });
    fold_->fold(1, pieces, total, totals.data());
}

void MemoryFold::fold_rows(const Tile& tile, int rows, std::byte* results, std::vector<std::byte>& spare) const {
    const std::int64_t leaves = ceil_div(length_, kLeaf);
    if (leaves == 1 || is_order_free(op_, dtype_)) return fold_runs(tile, 0, 0, rows, true, length_, results);

    spare.resize(rows * leaves * size_);
    const auto totals_of = [&](int row) { return spare.data() + row * leaves * size_; };
    // The loop for products is quickest with several rows in step.
    constexpr int kRowsInStep = 4;
    int row = 0;
    for (; factors_ >= 0 && row + kRowsInStep <= rows; row += kRowsInStep) {
        std::array<std::byte, kRowsInStep * sizeof(double)> sums;
        for (std::int64_t leaf = 0; leaf < leaves; ++leaf) {
            const std::int64_t count = std::min<std::int64_t>(kLeaf, length_ - leaf * kLeaf);
            fold_runs(tile, row, leaf * kLeaf, kRowsInStep, true, count, sums.data());
            for (int i = 0; i < kRowsInStep; ++i)
                copy_element(totals_of(row + i) + leaf * size_, &sums[i * size_], static_cast<int>(size_));
        }
    }
    for (; row < rows; ++row) fold_in_order(tile, row, 0, leaves, totals_of(row));
    fold_->fold(rows, static_cast<int>(leaves), results, spare.data());
}

void MemoryFold::fold_leaves(Tile& tile, std::int64_t row, std::int64_t first, std::int64_t end,
                             std::byte* totals) const {
    if (!is_order_free(op_, dtype_)) {
        tile.cover(row * length_, 1);
        return fold_in_order(tile, 0, first, end, totals);
    }
    // The total of one leaf can stand for many.
    loops().gather(dtype_)(totals + first * size_, fold_->identity.bytes.data(), {1, end - first, 0, 0});
    for (; first < end; first += kLeaf) {
        const std::int64_t stop = std::min(length_, std::min(end, first + kLeaf) * kLeaf);
        tile.cover(row * length_ + first * kLeaf, static_cast<int>(stop - first * kLeaf));
        fold_freely(tile, totals + first * size_);
    }
}

void MemoryFold::fold_across(const Tile& tile, std::int64_t count, std::byte* totals) const {
    const Patch patch{count, tile.count(), arguments_->stride(values_, last_axis_), size_};
    const std::byte* const from = corner(tile, values_);
    if (op_ != Op::add) return loops().extremes(op_, dtype_).across(totals, from, patch);
    if (factors_ >= 0)
        return products().across(totals, from, patch, corner(tile, factors_), arguments_->stride(factors_, last_axis_));
    // The parts of complex numbers are summed as columns of their own.
    const DType part = real_dtype(dtype_);
    const Patch parts{count, tile.count() * size_ / itemsize(part), patch.row_stride, itemsize(part)};
    products().across(totals, from, parts, identity(Op::multiply, part).bytes.data(), 0);
}

}  // namespace numfuse::cpu
