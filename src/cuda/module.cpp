#include "cuda/module.h"

#include "cuda/gpu.h"
#include "cuda/nvrtc.h"

namespace numfuse::cuda {

Module::Module(Gpu& gpu, const std::string& source, bool fast_math) : gpu_(gpu) {
    const std::string cubin = compile(source, gpu.capability(), fast_math);
    const Driver& api = gpu.enter();
    api.check(api.load_module(&module_, cubin.data()), "load a kernel");
    api.check(api.get_function(&function_, module_, "kernel"), "load a kernel");
}

Module::~Module() {
    if (!gpu_.is_reachable()) return;
    driver().wait_for_stream(gpu_.stream());
    driver().unload_module(module_);
}

Driver::Function Variants::find(const Schedule& schedule, Gpu& gpu, const Nest& nest, Printer print) {
    for (const auto& [known, module] : modules_) {
        if (known == schedule) return module->function();
    }
    return modules_.emplace_back(schedule, std::make_unique<Module>(gpu, print(nest, schedule), nest.fast_math))
        .second->function();
}

}  // namespace numfuse::cuda
