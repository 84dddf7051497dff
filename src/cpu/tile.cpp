#include "cpu/tile.h"

#include <algorithm>

namespace numfuse::cpu {

void Tile::walk(const Arguments& arguments, const Axes& axes) {
    arguments_ = &arguments;
    axes_ = axes;
}

const std::int64_t* Tile::add_corner(std::int64_t point) {
    for (int i = 0; i < axes_.size(); ++i) corners_.push_back(0);
    std::int64_t* corner = &corners_[corners_.size() - axes_.size()];
    for (int i = axes_.size() - 1; i > 0; --i) {
        const std::int64_t extent = arguments_->extent(axes_[i]);
        corner[i] = point % extent;
        point /= extent;
    }
    corner[0] = point;
    return corner;
}

void Tile::clear() {
    shapes_.clear();
    corners_.clear();
    count_ = 0;
}

void Tile::add(std::int64_t first, int count) {
    count_ += count;
    const int last = axes_.size() - 1;
    const std::int64_t width = arguments_->extent(axes_[last]);
    while (count > 0) {
        const std::int64_t* corner = add_corner(first);
        Shape shape{1, static_cast<int>(std::min<std::int64_t>(count, width - corner[last]))};
        if (last > 0 && shape.columns == width) {
            const std::int64_t rows_left = arguments_->extent(axes_[last - 1]) - corner[last - 1];
            shape.rows = static_cast<int>(std::min<std::int64_t>(count / shape.columns, rows_left));
        }
        shapes_.push_back(shape);
        first += std::int64_t{shape.rows} * shape.columns;
        count -= shape.rows * shape.columns;
    }
}

void Tile::cover_patch(std::int64_t first, int rows, int columns) {
    corners_.clear();
    add_corner(first);
    shapes_.assign(1, {rows, columns});
    count_ = rows * columns;
}

}  // namespace numfuse::cpu
