#pragma once

#include "api.h"

namespace numfuse::np::python {

void bind_reports(nb::module_& module);

}  // namespace numfuse::np::python
