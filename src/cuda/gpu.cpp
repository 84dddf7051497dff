#include "cuda/gpu.h"

#include <pthread.h>

#include <limits>

#include "core/error.h"

namespace numfuse::cuda {
namespace {

bool forked = false;

}  // namespace

Gpu::Gpu(Device device) : Pool(device.name()), driver_(driver()) {
    if (device.gpu >= driver_.device_count) {
        fail(ErrorKind::Device, "cannot use ", device.name(), ": the number of GPUs here is ", driver_.device_count);
    }
    [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { forked = true; });
    int handle = 0;
    int major = 0;
    int minor = 0;
    driver_.check(driver_.get_device(&handle, device.gpu), "find the GPU");
    driver_.check(driver_.get_attribute(&major, Driver::kCapabilityMajor, handle), "query the GPU");
    driver_.check(driver_.get_attribute(&minor, Driver::kCapabilityMinor, handle), "query the GPU");
    capability_ = 10 * major + minor;
    driver_.check(driver_.retain_context(&context_, handle), "open the GPU");
    driver_.check(enter().create_stream(&stream_, Driver::kNonBlockingStream), "create a stream");
}

const Driver& Gpu::enter() const {
    if (forked)
        fail(ErrorKind::Device, "cuda cannot be used in a forked process; start processes with the 'spawn' method");
    driver_.check(driver_.set_context(context_), "select the GPU");
    return driver_;
}

bool Gpu::is_reachable() const { return !forked && driver_.set_context(context_) == 0; }

void Gpu::wait() const { driver_.check(enter().wait_for_stream(stream_), "finish its work"); }

std::byte* Gpu::scratch(std::int64_t bytes) {
    if (scratch_.bytes() < bytes) scratch_ = Buffer(*this, bytes);
    return scratch_.data();
}

std::byte* Gpu::counters(std::int64_t count) {
    if (const std::int64_t bytes = count * 4; counters_.bytes() < bytes) {
        Buffer larger(*this, bytes);
        driver_.check(enter().set_bytes(larger.data(), 0, bytes, stream_), "clear memory");
        counters_ = std::move(larger);
    }
    return counters_.data();
}

Driver::Function Gpu::function(const std::string& source) {
    return modules_.try_emplace(source, *this, source, false).first->second.function();
}

void Gpu::launch(Driver::Function function, std::int64_t blocks, int threads, void* parameter) {
    if (blocks > std::numeric_limits<int>::max()) fail(ErrorKind::Memory, "the work is too large for one CUDA kernel");
    driver_.check(
        enter().launch(function, static_cast<unsigned>(blocks), 1, 1, threads, 1, 1, 0, stream_, &parameter, nullptr),
        "launch a kernel");
}

std::byte* Gpu::obtain(std::int64_t bytes) {
    std::byte* data = nullptr;
    const Driver::Status status = enter().allocate(&data, bytes);
    if (status == Driver::kOutOfMemory) return nullptr;
    driver_.check(status, "allocate memory");
    return data;
}

void Gpu::give_back(std::byte* data, std::int64_t /*bytes*/) {
    wait();
    driver_.check(driver_.release(data), "free memory");
}

}  // namespace numfuse::cuda
