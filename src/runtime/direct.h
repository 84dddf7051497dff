#pragma once

#include <cstdint>
#include <optional>

#include "runtime/capture.h"
#include "runtime/dispatch.h"

/// Tiny work on the CPU runs at the call, with no node and no plan. It uses the interpreter's loops, and so has its
/// bits. Each function declines, by giving nothing, if the work is not tiny or its operands are pending.
namespace numfuse::direct {

/// Up to here, a pass over the elements costs less than recording it would.
inline constexpr std::int64_t kMostElements = 512;

/// Tests lower it, to reach the planner with small arrays too.
inline std::int64_t most_elements = kMostElements;

inline bool is_tiny(Device device, std::int64_t size) {
    return device.is_cpu() && size <= most_elements && Capture::active() == nullptr;
}

inline bool is_computed(const View& array) { return !array.storage->version()->is_pending(); }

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
std::optional<View> run(const primitive::Gather& gather);
std::optional<View> run(const primitive::Scatter& scatter);
std::optional<View> run(const primitive::Call& call);

// Each of these stands for several primitives, and so declines while a tape listens.

/// A vector or a matrix times a vector that suits it, with one dtype and device. It takes some thousands of floats.
std::optional<View> dot(const View& a, const View& b);

/// `array[key]` for a vector of integers or bools. It declines a bad key too.
std::optional<View> take_rows(const View& array, const View& key);

}  // namespace numfuse::direct
