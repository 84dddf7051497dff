#pragma once

#include "api.h"

namespace numfuse::np::python {

void bind_export(nb::module_& module);

}  // namespace numfuse::np::python
