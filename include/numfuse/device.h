#pragma once

#include <string>
#include <vector>

#pragma GCC visibility push(default)

namespace numfuse::v1 {

namespace detail {
struct Access;
}

/// The CPU, or one GPU.
class Device {
  public:
    /// The CPU.
    Device() = default;

    /// "cpu", "cuda" or "cuda:N". If it cannot be used, a `DeviceError` says what is missing.
    Device(const char* name);
    Device(const std::string& name);

    [[nodiscard]] std::string name() const;
    bool operator==(const Device& other) const = default;

  private:
    friend detail::Access;

    int gpu_ = -1;
};

/// The CPU, and every GPU that can be used.
std::vector<Device> devices();

/// Waits for the work that has been started on any device.
void synchronize();

}  // namespace numfuse::v1

#pragma GCC visibility pop
