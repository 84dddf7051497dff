#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "ir/nest.h"

/// For back ends that look at the places of a run, or make up a run of their own.
namespace numfuse {

/// Whether a place is like the first in all but that it lies `distance` bytes further on.
inline bool follows(const Nest& nest, const Arguments& arguments, int place, int first, std::int64_t distance) {
    if (nest.places[place].dtype != nest.places[first].dtype) return false;
    for (int axis = 0; axis < nest.rank(); ++axis) {
        if (arguments.stride(place, axis) != arguments.stride(first, axis)) return false;
    }
    return arguments.origin(place) == arguments.origin(first) + distance;
}

/// What `Arguments` point to.
class ArgumentList {
  public:
    ArgumentList(std::int64_t results, std::span<const std::int64_t> extents) : sizes_{results} {
        sizes_.insert(sizes_.end(), extents.begin(), extents.end());
    }

    void add_place(std::byte* buffer, std::int64_t offset, std::span<const std::int64_t> strides) {
        buffers_.push_back(buffer);
        sizes_.push_back(offset);
        sizes_.insert(sizes_.end(), strides.begin(), strides.end());
    }

    [[nodiscard]] Arguments arguments(const Nest& nest, const Value* numbers = nullptr) const {
        return {nest, sizes_.data(), buffers_.data(), numbers};
    }

  private:
    std::vector<std::int64_t> sizes_;
    std::vector<std::byte*> buffers_;
};

}  // namespace numfuse
