#pragma once

#include <optional>
#include <vector>

#include "cpu/program.h"
#include "cpu/tile.h"

namespace numfuse::cpu {

/// A nest whose inner work is one fold straight from memory: of an array's elements, or of products, as a matrix times
/// a vector is. Going tile by tile would double its time, so it takes many rows or leaves at once, to the same bits.
class MemoryFold {
  public:
    /// Nothing unless the nest is such, and its operands are contiguous where its tiles run.
    static std::optional<MemoryFold> find(const Program& program, const Arguments& arguments);

    /// For a tile at the start of a row of one axis and up to `kLeaf` leaves: folds that row, and those after it along
    /// the last outer axis.
    void fold_rows(const Tile& tile, int rows, std::byte* results, std::vector<std::byte>& spare) const;
    /// Gives the totals of leaves `first` to `end - 1` of a row, moving the tile over them.
    void fold_leaves(Tile& tile, std::int64_t row, std::int64_t first, std::int64_t end, std::byte* totals) const;
    /// For a tile across the rows: folds `count` elements of each row, along the last axis, into its total.
    void fold_across(const Tile& tile, std::int64_t count, std::byte* totals) const;

  private:
    MemoryFold(const Program& program, const Arguments& arguments, int values, int factors);

    /// Folds `runs` runs of `count` terms. The first starts `skipped` terms into row `row` of the tile, and each other
    /// starts in the next row, or else where the one before ends.
    void fold_runs(const Tile& tile, int row, std::int64_t skipped, int runs, bool down, std::int64_t count,
                   std::byte* totals) const;
    void fold_in_order(const Tile& tile, int row, std::int64_t first, std::int64_t end, std::byte* totals) const;
    void fold_freely(const Tile& tile, std::byte* total) const;

    [[nodiscard]] const std::byte* corner(const Tile& tile, int place) const {
        return arguments_->buffer(place) + tile.corner(place);
    }
    [[nodiscard]] const ProductLoops& products() const {
        return loops().products[real_dtype(dtype_) == DType::Float32 ? 0 : 1];
    }

    const Arguments* arguments_;
    const Block::Fold* fold_;
    Op op_;
    DType dtype_;
    std::int64_t size_;
    std::int64_t length_;
    int inner_axis_;
    int last_axis_;
    int values_;   ///< A place.
    int factors_;  ///< Another, or -1.
};

}  // namespace numfuse::cpu
