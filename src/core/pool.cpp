#include "core/pool.h"

#include <bit>

#include "core/counters.h"
#include "core/error.h"

namespace numfuse {
namespace {

constexpr int kSmallestPower = 6;
constexpr int kLargestPower = 50;
constexpr int kClassesPerPower = 8;

/// Idle blocks may take the pool this far past the most that was ever in use at once.
constexpr std::int64_t kSlack = std::int64_t{128} << 20;

int class_of(std::int64_t bytes) {
    if (bytes <= std::int64_t{1} << kSmallestPower) return 0;
    const auto last = static_cast<std::uint64_t>(bytes - 1);
    const int power = static_cast<int>(std::bit_width(last)) - 1;
    const int step = static_cast<int>(last >> (power - 3)) % kClassesPerPower;
    return (power - kSmallestPower) * kClassesPerPower + step + 1;
}

std::int64_t bytes_of(int size_class) {
    const std::int64_t eighths = kClassesPerPower + size_class % kClassesPerPower;
    return eighths << (kSmallestPower + size_class / kClassesPerPower - 3);
}

[[noreturn]] void fail_to_allocate(std::int64_t bytes, const std::string& device_name) {
    fail(ErrorKind::Memory, "Unable to allocate ", bytes, " bytes on ", device_name);
}

}  // namespace

Pool::Pool(std::string device_name)
    : device_name_(std::move(device_name)), classes_(class_of(std::int64_t{1} << kLargestPower) + 1) {}

std::byte* Pool::allocate(std::int64_t bytes) {
    if (bytes > std::int64_t{1} << kLargestPower) fail_to_allocate(bytes, device_name_);
    const int size_class = class_of(bytes);
    std::vector<std::byte*>& idle = classes_[size_class].idle;
    std::byte* block = nullptr;
    if (idle.empty()) {
        block = grow(size_class, bytes);
    } else {
        block = idle.back();
        idle.pop_back();
        idle_ -= bytes_of(size_class);
    }
    most_in_use_ = std::max(most_in_use_, held_ - idle_);
    counters.add_bytes(bytes);
    return block;
}

void Pool::release(std::byte* data, std::int64_t bytes) {
    const int size_class = class_of(bytes);
    classes_[size_class].idle.push_back(data);
    classes_[size_class].last_used = ++clock_;
    idle_ += bytes_of(size_class);
    counters.bytes -= bytes;
}

void Pool::trim() { trim_to(0); }

std::byte* Pool::grow(int size_class, std::int64_t bytes) {
    const std::int64_t rounded = bytes_of(size_class);
    const std::int64_t in_use = held_ - idle_ + rounded;
    trim_to(std::max<std::int64_t>(most_in_use_ - in_use, 0) + kSlack);
    std::byte* block = obtain(rounded);
    if (block == nullptr) {
        trim();
        block = obtain(rounded);
    }
    if (block == nullptr) fail_to_allocate(bytes, device_name_);
    held_ += rounded;
    return block;
}

void Pool::trim_to(std::int64_t idle_bytes) {
    while (idle_ > idle_bytes) {
        const auto stalest = std::ranges::min_element(classes_, {}, [](const SizeClass& size_class) {
            return std::pair(size_class.idle.empty(), size_class.last_used);
        });
        const std::int64_t bytes = bytes_of(static_cast<int>(stalest - classes_.begin()));
        for (; idle_ > idle_bytes && !stalest->idle.empty(); stalest->idle.pop_back()) {
            give_back(stalest->idle.back(), bytes);
            idle_ -= bytes;
            held_ -= bytes;
        }
    }
}

}  // namespace numfuse
