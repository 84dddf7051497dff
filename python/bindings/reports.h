#pragma once

#include "api.h"

namespace numfuse::np::python {

void bind_reports(Module& module);

}  // namespace numfuse::np::python
