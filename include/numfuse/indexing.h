#pragma once

#include <optional>

#include "numfuse/array.h"

#pragma GCC visibility push(default)

/// Gathers and scatters. An index that is out of range is an `IndexError`.
namespace numfuse::v1 {

/// Python's `x[key] = value`. Of the values for one element, the last stays.
void setitem(const Array& x, const Key& key, const Operand& value);

/// NumPy's `add.at` and its like, in which an index counts as often as it occurs.
void add_at(const Array& x, const Key& key, const Operand& value);
void multiply_at(const Array& x, const Key& key, const Operand& value);
void minimum_at(const Array& x, const Key& key, const Operand& value);
void maximum_at(const Array& x, const Key& key, const Operand& value);

/// Without an axis, `x` is flattened.
Array take(const Array& x, const Array& indices, std::optional<int> axis = std::nullopt);
Array take_along_axis(const Array& x, const Array& indices, int axis = -1);

/// The positions, in C order, of the elements that are not zero. It waits for their count.
Array flatnonzero(const Array& x);

}  // namespace numfuse::v1

#pragma GCC visibility pop
