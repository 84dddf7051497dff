#pragma once

#include "api.h"

namespace numfuse::np::python {

void bind_export(Module& module);

}  // namespace numfuse::np::python
