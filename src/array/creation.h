#pragma once

#include <cstdint>
#include <optional>

#include "array/array.h"
#include "array/promotion.h"

/// New arrays. Those of one value are `convert` with one of these layouts.
namespace numfuse::np {

/// The layout of a new array, in C or F order.
LayoutRef new_layout(const Dims& shape, DType dtype, Order order);

/// The layout of a new array whose axes lie as the prototype's do, if it has as many.
LayoutRef new_layout_like(const View& prototype, const Dims& shape, DType dtype, Order order);

View empty(Device device, DType dtype, LayoutRef layout);

/// The value must broadcast to the layout's shape.
View full(const Input& value, Device device, DType dtype, LayoutRef layout);

View copy(const View& array, DType dtype, Order order = Order::K);

/// `count` real numbers that go on as the first two begin.
View arange(Device device, DType dtype, std::int64_t count, const Value& first, const Value& second);

/// With no axis, the pieces are flattened.
View concatenate(std::span<const View> pieces, std::optional<std::int64_t> axis,
                 std::optional<DType> dtype = std::nullopt, Casting casting = Casting::SameKind);

}  // namespace numfuse::np
