#include "cuda/gpu.h"

#include <bit>
#include <limits>

#include "core/error.h"
#include "cuda/nvrtc.h"

namespace numfuse::cuda {
namespace {

void refuse_after_fork() {
    if (Driver::is_in_forked_child)
        fail(ErrorKind::Device, "cuda cannot be used in a forked process; start processes with the 'spawn' method");
}

}  // namespace

Gpu::Gpu(Device device) : SweptPool(device.name()), driver_(driver()) {
    if (device.gpu >= driver_.device_count) {
        fail(ErrorKind::Device, "cannot use ", device.name(), ": the number of GPUs here is ", driver_.device_count);
    }
    refuse_after_fork();
    int handle = 0;
    int major = 0;
    int minor = 0;
    driver_.check(driver_.get_device(&handle, device.gpu), "find the GPU");
    driver_.check(driver_.get_attribute(&major, Driver::kCapabilityMajor, handle), "query the GPU");
    driver_.check(driver_.get_attribute(&minor, Driver::kCapabilityMinor, handle), "query the GPU");
    capability_ = target_for(10 * major + minor);
    driver_.check(driver_.retain_context(&context_, handle), "open the GPU");
    driver_.check(enter().create_stream(&capturable_, Driver::kNonBlockingStream), "create a stream");
    driver_.check(driver_.create_event(&event_, Driver::kUntimedEvent), "create an event");
}

const Driver& Gpu::enter() const {
    refuse_after_fork();
    driver_.check(driver_.set_context(context_), "select the GPU");
    return driver_;
}

bool Gpu::is_reachable() const { return !Driver::is_in_forked_child && driver_.set_context(context_) == 0; }

void Gpu::wait() const { driver_.check(enter().wait_for_stream(nullptr), "finish its work"); }

void Gpu::order_streams(StreamHandle earlier, StreamHandle later) {
    if (earlier == later || earlier == kUnknownStream || later == kUnknownStream) return;
    driver_.check(enter().record_event(event_, std::bit_cast<Driver::Stream>(earlier)), "order two streams");
    driver_.check(driver_.await_event(std::bit_cast<Driver::Stream>(later), event_, 0), "order two streams");
}

void Gpu::drain() const noexcept {
    if (is_reachable()) driver_.wait_for_context();
}

Driver::Graph Gpu::capture(const std::function<void()>& launch) {
    driver_.check(enter().begin_capture(capturable_, Driver::kRelaxedCapture), "record a graph");
    stream_ = capturable_;
    Driver::Graph graph = nullptr;
    const auto end = [&] { return driver_.end_capture(std::exchange(stream_, nullptr), &graph); };
    try {
        launch();
    } catch (...) {
        if (end() == 0) driver_.destroy_graph(graph);
        throw;
    }
    driver_.check(end(), "record a graph");
    return graph;
}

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

void Gpu::launch(Driver::Function function, std::int64_t blocks, int threads, void* parameter, Start start) {
    if (blocks > std::numeric_limits<int>::max()) fail(ErrorKind::Memory, "the work is too large for one CUDA kernel");
    const Driver::LaunchConfig config{.blocks = {static_cast<unsigned>(blocks), 1, 1},
                                      .threads = {static_cast<unsigned>(threads), 1, 1},
                                      .shared_bytes = 0,
                                      .stream = stream_,
                                      .attributes = &Driver::kEarlyStart,
                                      .attribute_count = start == Start::Early && capability_ >= 90 ? 1U : 0U};
    driver_.check(enter().launch(&config, function, &parameter, nullptr), "launch a kernel");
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

/// Otherwise freeing memory would spoil a graph that another library is capturing on another thread.
void Gpu::prepare_to_sweep() {
    int mode = Driver::kRelaxedCapture;
    driver_.check(enter().exchange_capture_mode(&mode), "free memory");
}

}  // namespace numfuse::cuda
