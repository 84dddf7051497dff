#pragma once

#include <optional>

#include "array/selection.h"

/// Reads of the elements that index arrays pick.
namespace numfuse::np {

/// `array[key]`, laid out as NumPy lays it out.
View gather(Selection selection);

/// With no axis, the array is flattened.
View take(const View& array, const View& indices, std::optional<int> axis, IndexMode mode);

/// Where each value belongs in a sorted vector of real numbers, whose NaNs come last: before its equals, or after.
View search_sorted(const View& sorted, const Input& values, bool after_equals);

}  // namespace numfuse::np
