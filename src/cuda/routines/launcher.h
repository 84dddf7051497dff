#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "cuda/gpu.h"
#include "cuda/routines/device/parameters.h"
#include "ir/routine.h"

/// What the routines share on the host's side.
namespace numfuse::cuda {

/// A family of kernels: the device code that they are instances of, and what they are launched with.
struct KernelFamily {
    std::string_view source;
    std::string_view parameters;  ///< The struct's name.
    int threads;
    int resident_blocks = 1;  ///< The compiler leaves registers for this many on one multiprocessor.
    Start start = Start::Early;
};

/// Launches kernels on a GPU. Without one it only compiles them, and has no memory to give.
class Launcher {
  public:
    explicit Launcher(Gpu* gpu) : gpu_(gpu) {}
    /// One that only says which kernels will have to be compiled for the GPU.
    static Launcher rehearsing(Gpu& gpu) {
        Launcher launcher(nullptr);
        launcher.rehearsed_ = &gpu;
        return launcher;
    }

    [[nodiscard]] Buffer allocate(std::int64_t bytes) const {
        return gpu_ != nullptr ? Buffer(*gpu_, bytes) : Buffer();
    }

    /// Launches the kernel whose body is `statement`, in which the parameter is `p`.
    void launch(const KernelFamily& family, std::string_view statement, std::int64_t blocks, void* parameter) const;

    /// A library has no kernels for us to compile.
    void call_library(void (*routine)(Gpu&, const RoutineCall&), const RoutineCall& call) const;

  private:
    Gpu* gpu_;
    Gpu* rehearsed_ = nullptr;
};

device::Lines lines_of(const RoutineCall& call);

inline std::byte* first_element(const Tensor& tensor) {
    return tensor.data != nullptr ? tensor.data + tensor.layout->offset : nullptr;
}

/// The result may be the input.
void scan(Launcher launcher, Op op, DType dtype, const device::Lines& lines, const std::byte* input, std::byte* result);
void conv_weight_grad(Launcher launcher, const RoutineCall& call);
void sort(Launcher launcher, const RoutineCall& call);
void nonzero(Launcher launcher, const RoutineCall& call);

}  // namespace numfuse::cuda
