#pragma once

#include <cstdint>
#include <vector>

#include "core/layout.h"
#include "cpu/program.h"

namespace numfuse::cpu {

/// The points that a block works on at once: some patches over the last two of a list of axes.
class Tile {
  public:
    /// Starts to walk these axes of the nest, slowest first. The others stay at index 0.
    void walk(const Nest& nest, const Arguments& arguments, const Axes& axes);

    /// Moves to `count` consecutive points of the walk.
    void cover(std::int64_t first, int count);
    /// Moves to a patch whose corner is this point of the walk.
    void cover_patch(std::int64_t first, int rows, int columns);

    [[nodiscard]] int count() const { return count_; }
    /// Of all its patches.
    [[nodiscard]] int rows() const {
        int rows = 0;
        for (int patch = 0; patch < patches_; ++patch) rows += shapes_[patch].rows;
        return rows;
    }
    /// Of its patch, if it has just one; else 0.
    [[nodiscard]] int columns() const { return patches_ == 1 ? shapes_[0].columns : 0; }
    [[nodiscard]] std::int64_t column_stride(int place) const { return steps_[place].column; }
    /// Where its first point lies in the place's buffer.
    [[nodiscard]] std::int64_t corner(int place) const { return offsets_[place]; }

    /// Calls `visit(offset, patch, position)` for each patch: where it lies in the place's buffer, and in a register.
    template <class Visit>
    void for_each_patch(int place, Visit visit) const {
        const Steps steps = steps_[place];
        const std::int64_t* offset = offsets_.data() + place;
        int position = 0;
        for (const Shape *shape = shapes_.data(), *end = shape + patches_; shape != end; ++shape, offset += places_) {
            visit(*offset, Patch{shape->rows, shape->columns, steps.row, steps.column}, position);
            position += shape->rows * shape->columns;
        }
    }

    void run(PatchLoop loop, std::byte* const* registers) const {
        for (std::ptrdiff_t patch = 0; patch < patches_; ++patch)
            loop(shapes_[patch].rows, shapes_[patch].columns, steps_.data(), &offsets_[patch * places_], registers);
    }

    /// The address of the place's elements, if they lie `step` bytes apart throughout; else null.
    [[nodiscard]] std::byte* contiguous(int place, int step) const {
        const Steps& steps = steps_[place];
        if (patches_ != 1 || steps.column != step) return nullptr;
        const bool gapless = shapes_[0].rows == 1 || steps.row == std::int64_t{shapes_[0].columns} * step;
        return gapless ? steps.buffer + offsets_[place] : nullptr;
    }

  private:
    struct Shape {
        int rows;
        int columns;
    };
    /// How many rows and columns the last two axes have from a point on.
    struct Room {
        std::int64_t rows;
        std::int64_t columns;
    };

    /// Makes this point the corner of the next patch.
    Room place_corner(std::int64_t point);

    int places_ = 0;
    std::vector<std::int64_t> extents_;
    std::vector<std::int64_t> strides_;  ///< The places' offsets, then their strides along each axis.
    std::vector<Steps> steps_;

    int count_ = 0;
    int patches_ = 0;
    std::vector<Shape> shapes_;
    std::vector<std::int64_t> offsets_;  ///< Of each patch's corner, in each place.
};

}  // namespace numfuse::cpu
