#include "array/custom.h"

#include "array/compose.h"
#include "array/promotion.h"
#include "array/strides.h"
#include "core/error.h"
#include "runtime/devices.h"
#include "runtime/trace.h"

namespace numfuse::np {

View call_custom(Op op, Inputs inputs) {
    const OpInfo& kernel = info(op);
    if (std::ssize(inputs) != kernel.arity) {
        fail(ErrorKind::Type, "the kernel '", kernel.name, "' takes ", kernel.arity, " arguments, not ", inputs.size());
    }
    const DType dtype = common_dtype(inputs);
    if (!takes(op, dtype))
        fail(ErrorKind::Type, "the kernel '", kernel.name, "' takes real numbers, not ", name(dtype));
    if (Trace::active() != nullptr) fail(ErrorKind::Type, "the kernel '", kernel.name, "' cannot be exported");
    const Device device = common_device("combine", inputs);
    LayoutRef layout = result_layout(inputs, dtype);
    backend(device).admit(op, dtype);
    return map(op, dtype, inputs, device, std::move(layout));
}

}  // namespace numfuse::np
