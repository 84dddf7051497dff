#include "cuda/backend.h"

#include <algorithm>
#include <limits>

#include "core/error.h"
#include "cuda/gpu.h"
#include "cuda/nvrtc.h"
#include "cuda/parameters.h"
#include "cuda/print.h"

namespace numfuse::cuda {
namespace {

/// A nest's kernels: one for each schedule that its arguments have called for.
class CudaExecutable final : public Executable {
  public:
    CudaExecutable(Gpu& gpu, Nest nest) : gpu_(gpu), nest_(std::move(nest)), parameters_(nest_) {}

    ~CudaExecutable() override {
        if (variants_.empty() || !gpu_.is_reachable()) return;
        driver().wait_for_stream(gpu_.stream());
        for (const Variant& variant : variants_) driver().unload_module(variant.module);
    }

    void prepare(const Arguments& arguments) override { ready(choose_grid(nest_, arguments), arguments); }

    void run(const Arguments& arguments) override {
        const Grid grid = choose_grid(nest_, arguments);
        const Driver::Function function = ready(grid, arguments);
        void* parameter = words_.data();
        const Driver& api = gpu_.enter();
        api.check(api.launch(function, static_cast<unsigned>(grid.row_blocks * grid.splits), 1, 1,
                             grid.schedule.threads, 1, 1, 0, gpu_.stream(), &parameter, nullptr),
                  "launch a kernel");
    }

    [[nodiscard]] std::string source(const Arguments& arguments) const override {
        return print_kernel(nest_, choose_grid(nest_, arguments).schedule);
    }

  private:
    struct Variant {
        Schedule schedule;
        Driver::Module module = nullptr;
        Driver::Function function = nullptr;
    };

    /// Packs the parameter, and gives the kernel that takes it.
    Driver::Function ready(const Grid& grid, const Arguments& arguments) {
        const std::int64_t blocks = grid.row_blocks * grid.splits;
        if (blocks > std::numeric_limits<int>::max())
            fail(ErrorKind::Memory, "the work is too large for one CUDA kernel");
        parameters_.pack(arguments, grid, words_);
        if (const int bytes = grid.schedule.split ? relayed_bytes(nest_, grid.schedule) : 0; bytes > 0) {
            words_[Parameters::Scratch] =
                reinterpret_cast<std::intptr_t>(gpu_.scratch(blocks * grid.schedule.teams() * bytes));
            words_[Parameters::Counters] = reinterpret_cast<std::intptr_t>(gpu_.counters(grid.row_blocks));
        }
        const auto known = std::ranges::find(variants_, grid.schedule, &Variant::schedule);
        return known != variants_.end() ? known->function : build(grid.schedule);
    }

    Driver::Function build(const Schedule& schedule) {
        const std::string cubin = compile(print_kernel(nest_, schedule), gpu_.capability(), nest_.fast_math);
        Variant variant{schedule};
        const Driver& api = gpu_.enter();
        api.check(api.load_module(&variant.module, cubin.data()), "load a kernel");
        api.check(api.get_function(&variant.function, variant.module, "kernel"), "load a kernel");
        return variants_.emplace_back(std::move(variant)).function;
    }

    Gpu& gpu_;
    Nest nest_;
    Parameters parameters_;
    std::vector<Variant> variants_;
    std::vector<std::int64_t> words_;
};

class CudaBackend final : public Backend {
  public:
    explicit CudaBackend(Device device) : gpu_(device) { require_nvrtc(); }

    Allocator& allocator() override { return gpu_; }

    void upload(std::byte* device, const std::byte* host, std::int64_t bytes) override {
        const Driver& api = gpu_.enter();
        api.check(api.copy_to_device(device, host, bytes, gpu_.stream()), "copy to the GPU");
        // The driver stages pageable memory before it returns, but the host's may be page-locked.
        gpu_.wait();
    }

    void download(std::byte* host, const std::byte* device, std::int64_t bytes) override {
        const Driver& api = gpu_.enter();
        api.check(api.copy_to_host(host, device, bytes, gpu_.stream()), "copy from the GPU");
        gpu_.wait();
    }

    void synchronize() override { gpu_.wait(); }

  private:
    std::shared_ptr<Executable> make_executable(const Nest& nest) override {
        return std::make_shared<CudaExecutable>(gpu_, nest);
    }

    Gpu gpu_;
};

}  // namespace

int usable_devices() {
    try {
        const int count = driver().device_count;
        require_nvrtc();
        return count;
    } catch (const Error&) {
        return 0;
    }
}

std::unique_ptr<Backend> make_backend(Device device) { return std::make_unique<CudaBackend>(device); }

void compile_without_device(const Nest& nest, const Arguments& arguments) {
    compile(print_kernel(nest, choose_grid(nest, arguments).schedule), 90, nest.fast_math);
}

}  // namespace numfuse::cuda
