#include "array/custom.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <deque>

#include "operand.h"
#include "ops/custom.h"

namespace numfuse::np::python {
namespace {

/// In a class of its own, so that Python cannot make one up.
struct CustomOp {
    Op op;
};

nb::object apply(const CustomOp& self, const nb::args& given) {
    const Objects objects(PySequence_Fast_ITEMS(given.ptr()), given.size());
    const Device device = device_for(objects);
    std::deque<Argument> arguments;
    std::vector<Input> inputs;
    for (PyObject* object : objects) inputs.push_back(arguments.emplace_back(object, device).input());
    return wrap_result(call_custom(self.op, inputs));
}

}  // namespace

void bind_custom(Module& module) {
    nb::class_<CustomOp>(module, "CustomOp", nb::is_final()).def("apply", apply, kEnters);
    module.def("define_op", [](const std::string& name, const std::vector<std::string>& parameters,
                               const std::string& code) { return CustomOp{define_op(name, parameters, code)}; });
}

}  // namespace numfuse::np::python
