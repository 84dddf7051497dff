#pragma once

#include <cstdint>
#include <optional>

#include "runtime/capture.h"
#include "runtime/dispatch.h"

/// Tiny work on the CPU runs at the call, with no node and no plan. It uses the interpreter's loops, and so has its
/// bits. Each function declines, by giving nothing, if the work is not tiny or its operands are pending.
namespace numfuse::direct {

inline constexpr std::int64_t kMostElements = 64;

inline bool is_tiny(Device device, const Layout& layout) {
    return device.is_cpu() && layout.size <= kMostElements && Capture::active() == nullptr;
}

/// A computed array whose elements are yet to be written.
View allocate(Device device, DType dtype, const LayoutRef& layout);

/// The start of a computed array's storage.
inline std::byte* memory(const View& array) { return array.storage->version()->buffer.data(); }

std::optional<View> run(const primitive::Fill& fill);
std::optional<View> run(const primitive::Iota& iota);
std::optional<View> run(const primitive::Map& map);
std::optional<View> run(const primitive::Reduce& reduce);
std::optional<View> run(const primitive::Join& join);
std::optional<View> run(const primitive::Assign& assign);

}  // namespace numfuse::direct
