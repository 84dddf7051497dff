#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace numfuse {

/// The CPU, or one CUDA GPU.
struct Device {
    std::int8_t gpu = -1;  ///< The CUDA ordinal, or -1.

    [[nodiscard]] bool is_cpu() const { return gpu < 0; }
    [[nodiscard]] std::string name() const;
    bool operator==(const Device&) const = default;

    /// Reads "cpu", "cuda" or "cuda:N". Whether that GPU exists is not checked here.
    static Device parse(std::string_view name);
};

inline constexpr Device kCpu{};

}  // namespace numfuse
