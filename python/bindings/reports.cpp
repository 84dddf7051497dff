#include "reports.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "engine.h"
#include "runtime/report.h"

namespace numfuse::np::python {

void bind_reports(nb::module_& module) {
    nb::class_<KernelReport>(module, "Kernel", nb::is_final())
        .def_ro("kind", &KernelReport::kind)
        .def_ro("ops", &KernelReport::ops)
        .def_ro("bytes", &KernelReport::bytes)
        .def_ro("source", &KernelReport::source)
        .def_ro("reason", &KernelReport::reason)
        .def_ro("seconds", &KernelReport::seconds);
    nb::class_<Profile>(module, "Profile", nb::is_final())
        .def(nb::init<>())
        .def("stop", &Profile::stop)
        .def_prop_ro("kernels", [](const Profile& self) { return self.kernels(); })
        .def_prop_ro("plans", &Profile::plans)
        .def_prop_ro("compiles", &Profile::compiles)
        .def_prop_ro("peak_bytes", &Profile::peak_bytes);
    module.def("explain", [](const nb::args& arrays) { return explain(arrays_in(arrays)); });
    module.def("compile_for_cuda", [](const nb::args& arrays) { return compile_for_cuda(arrays_in(arrays)); });
}

}  // namespace numfuse::np::python
