#pragma once

#include <optional>

#include "cpu/program.h"
#include "cpu/tile.h"

namespace numfuse::cpu {

/// A nest whose inner work is one sum of floats straight from memory, as a matrix times a vector is. Going through
/// registers would double its time, so a loop of its own takes many rows or leaves at once, to the same bits.
class ProductSum {
  public:
    /// Nothing unless the nest is such, and its operands are contiguous where its tiles run.
    static std::optional<ProductSum> find(const Program& program, const Arguments& arguments);

    /// For a tile at the start of a row: sums each leaf of that row and of those after it along the last outer axis.
    void sum_rows(const Tile& tile, int rows, std::byte* totals) const;
    /// The same for leaves `first` to `end - 1` of that one row.
    void sum_leaves(const Tile& tile, std::int64_t first, std::int64_t end, std::byte* totals) const;
    /// For a tile across the rows: adds `count` elements of each row to its total.
    void across(const Tile& tile, std::int64_t count, std::byte* totals) const;

  private:
    ProductSum(const Program& program, const Arguments& arguments, DType dtype, int values, int factors);

    [[nodiscard]] const std::byte* corner(const Tile& tile, int place) const {
        return arguments_->buffer(place) + tile.corner(place);
    }

    const Arguments* arguments_;
    const ProductLoops* loops_;
    int inner_axis_;
    int values_;   ///< A place.
    int factors_;  ///< Another, or -1 across the rows.
    Value one_;
};

}  // namespace numfuse::cpu
