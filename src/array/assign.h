#pragma once

#include "array/array.h"

/// Writes to arrays. Values are cast unsafely, and only where the mask, if there is one, is true.
namespace numfuse::np {

void check_writeable(const Array& target);

/// An assigned value may have more axes than its target, if the leading ones have extent 1.
View without_leading_ones(View value, int rank);

/// `target[...] = value`.
void assign(const Array& target, const Input& value, const Input* mask = nullptr);

/// The same without the checks, for a new array that the engine may take over.
void store(const View& target, View value, const Input* mask = nullptr);

}  // namespace numfuse::np
