#include "runtime/devices.h"

#include <map>

#include "core/immortal.h"
#include "core/long_work.h"
#include "cpu/backend.h"
#include "cuda/backend.h"

namespace numfuse {
namespace {

std::map<int, std::unique_ptr<Backend>>& started_gpus() {
    static auto& gpus = immortal<std::map<int, std::unique_ptr<Backend>>>();
    return gpus;
}

}  // namespace

std::vector<Device> available_devices() {
    std::vector<Device> devices{kCpu};
    for (int gpu = 0, count = cuda::usable_devices(); gpu < count; ++gpu)
        devices.push_back({static_cast<std::int8_t>(gpu)});
    return devices;
}

Backend& backend(Device device) {
    if (device.is_cpu()) return cpu::backend();
    auto& gpus = started_gpus();
    auto found = gpus.find(device.gpu);
    if (found == gpus.end()) found = gpus.emplace(device.gpu, cuda::make_backend(device)).first;
    return *found->second;
}

void synchronize() {
    if (started_gpus().empty()) return;
    const LongWork wait(Stop::Never);
    for (const auto& [ordinal, gpu] : started_gpus()) gpu->synchronize();
}

}  // namespace numfuse
