#pragma once

#include "numfuse/array.h"
#include "numfuse/ufuncs.h"

#pragma GCC visibility push(default)

/// The elementwise functions that are not among the ufuncs.
namespace numfuse::v1 {

/// `absolute`, by its usual name.
Array abs(const Array& x);

Array where(const Operand& condition, const Operand& x, const Operand& y);
Array clip(const Array& x, const Operand& min, const Operand& max);

/// Views of the parts of complex numbers.
Array real(const Array& x);
Array imag(const Array& x);

}  // namespace numfuse::v1

#pragma GCC visibility pop
