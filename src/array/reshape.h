#pragma once

#include <cstdint>
#include <optional>

#include "array/array.h"

/// The same elements in another shape: a view wherever NumPy's is one.
namespace numfuse::np {

struct Run {
    std::int64_t count;
    std::int64_t stride;
};
using Runs = SmallVector<Run, 4>;

/// The axes of more than one element, with neighbours merged where one stride steps through both.
Runs runs_of(const Layout& layout, Order order);

/// One extent may be negative, for "the rest". `copies` demands or forbids a copy.
Array reshape(const Array& array, Dims shape, Order order = Order::C, std::optional<bool> copies = std::nullopt);

/// A contiguous array of one axis.
Array ravel(const Array& array, Order order = Order::C);

/// The same, always a copy.
Array flatten(const Array& array, Order order = Order::C);

}  // namespace numfuse::np
