#pragma once

#include <cstdint>
#include <vector>

#include "core/layout.h"
#include "cpu/loops.h"
#include "ir/nest.h"

namespace numfuse::cpu {

/// The points that a block works on at once: some patches over the last two of a list of axes.
class Tile {
  public:
    /// Starts to walk these axes of the nest, slowest first. The others stay at index 0.
    void walk(const Arguments& arguments, const Axes& axes);

    /// Moves to `count` consecutive points of the walk.
    void cover(std::int64_t first, int count) {
        clear();
        add(first, count);
    }
    void clear();
    /// Appends such points, wherever they are.
    void add(std::int64_t first, int count);
    /// Moves to a patch whose corner is this point of the walk.
    void cover_patch(std::int64_t first, int rows, int columns);

    [[nodiscard]] int count() const { return count_; }

    /// Where its first point lies in the place's buffer.
    [[nodiscard]] std::int64_t corner(int place) const { return offset_at(place, corners_.data()); }

    /// Calls `visit(offset, patch, position)` for each patch: where it lies in the place's buffer, and in a register.
    template <class Visit>
    void for_each_patch(int place, Visit visit) const {
        const std::int64_t row_stride = axes_.size() > 1 ? arguments_->stride(place, axes_[axes_.size() - 2]) : 0;
        const std::int64_t column_stride = arguments_->stride(place, axes_.back());
        const std::int64_t* corner = corners_.data();
        int position = 0;
        for (const auto [rows, columns] : shapes_) {
            visit(offset_at(place, corner), Patch{rows, columns, row_stride, column_stride}, position);
            corner += axes_.size();
            position += rows * columns;
        }
    }

    /// The address of the place's elements, if they lie side by side; else null.
    [[nodiscard]] std::byte* contiguous(int place, int itemsize) const {
        std::byte* address = nullptr;
        if (shapes_.size() != 1) return address;
        for_each_patch(place, [&](std::int64_t offset, const Patch& patch, int /*position*/) {
            if (patch.column_stride == itemsize && (patch.rows == 1 || patch.row_stride == patch.columns * itemsize)) {
                address = arguments_->buffer(place) + offset;
            }
        });
        return address;
    }

  private:
    struct Shape {
        int rows;
        int columns;
    };

    [[nodiscard]] std::int64_t offset_at(int place, const std::int64_t* indices) const {
        std::int64_t offset = arguments_->offset(place);
        for (const int axis : axes_) offset += *indices++ * arguments_->stride(place, axis);
        return offset;
    }

    /// Appends the indices of a point, and gives them.
    const std::int64_t* add_corner(std::int64_t point);

    const Arguments* arguments_ = nullptr;
    Axes axes_;
    int count_ = 0;
    std::vector<Shape> shapes_;
    std::vector<std::int64_t> corners_;
};

}  // namespace numfuse::cpu
