#pragma once

#include <vector>

#include "api.h"
#include "graph/view.h"

namespace numfuse::np::python {

/// The arrays among the arguments, and inside their tuples, lists and dicts.
std::vector<View> arrays_in(const nb::args& arguments);

}  // namespace numfuse::np::python
