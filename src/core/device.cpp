#include "core/device.h"

#include <charconv>

#include "core/error.h"

namespace numfuse {

std::string Device::name() const { return is_cpu() ? "cpu" : text("cuda:", int{gpu}); }

Device Device::parse(std::string_view name) {
    if (name == "cpu") return kCpu;
    if (name == "cuda") return Device{0};
    if (constexpr std::string_view prefix = "cuda:"; name.starts_with(prefix)) {
        Device device;
        const char* end = name.data() + name.size();
        const auto [stop, error] = std::from_chars(name.data() + prefix.size(), end, device.gpu);
        if (error == std::errc() && stop == end && device.gpu >= 0) return device;
    }
    fail(ErrorKind::Value, "unknown device '", name, "'; use 'cpu', 'cuda' or 'cuda:N'");
}

}  // namespace numfuse
