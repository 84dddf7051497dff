#include "cpu/tile.h"

#include <algorithm>

namespace numfuse::cpu {

void Tile::walk(const Nest& nest, const Arguments& arguments, const Axes& axes) {
    places_ = static_cast<int>(nest.places.size());
    extents_.clear();
    strides_.clear();
    steps_.clear();
    offsets_.resize(shapes_.size() * places_);
    for (int place = 0; place < places_; ++place) {
        strides_.push_back(arguments.offset(place));
        const std::int64_t row = axes.size() > 1 ? arguments.stride(place, axes[axes.size() - 2]) : 0;
        steps_.push_back({arguments.buffer(place), row, arguments.stride(place, axes.back())});
    }
    for (const int axis : axes) {
        extents_.push_back(arguments.extent(axis));
        for (int place = 0; place < places_; ++place) strides_.push_back(arguments.stride(place, axis));
    }
}

inline Tile::Room Tile::place_corner(std::int64_t point) {
    if (patches_ == std::ssize(shapes_)) {
        shapes_.resize(2 * shapes_.size() + 1);
        offsets_.resize(shapes_.size() * places_);
    }
    const std::ptrdiff_t places = places_;
    const int last = static_cast<int>(extents_.size()) - 1;
    std::int64_t* const offsets = offsets_.data() + patches_ * places;
    const std::int64_t* so_far = strides_.data();
    Room room{1, 0};
    for (int i = last; i >= 0; --i, so_far = offsets) {
        const std::int64_t index = i == 0 ? point : point % extents_[i];
        if (i > 0) point /= extents_[i];
        if (i >= last - 1) (i == last ? room.columns : room.rows) = extents_[i] - index;
        const std::int64_t* const strides = strides_.data() + (i + 1) * places;
        for (std::ptrdiff_t place = 0; place < places; ++place) offsets[place] = so_far[place] + index * strides[place];
    }
    return room;
}

void Tile::cover(std::int64_t first, int count) {
    patches_ = 0;
    count_ = count;
    while (count > 0) {
        const Room room = place_corner(first);
        Shape shape{1, static_cast<int>(std::min<std::int64_t>(count, room.columns))};
        if (shape.columns == extents_.back())
            shape.rows = static_cast<int>(std::min<std::int64_t>(count / shape.columns, room.rows));
        shapes_[patches_++] = shape;
        first += std::int64_t{shape.rows} * shape.columns;
        count -= shape.rows * shape.columns;
    }
}

void Tile::cover_patch(std::int64_t first, int rows, int columns) {
    patches_ = 0;
    place_corner(first);
    shapes_[patches_++] = {rows, columns};
    count_ = rows * columns;
}

}  // namespace numfuse::cpu
