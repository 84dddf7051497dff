#include "api/bridge.h"

#include <pthread.h>

#include <limits>
#include <mutex>

#include "array/reduction.h"
#include "numfuse/error.h"

namespace numfuse::api {
namespace {

// A recursive mutex would know its owner by an id that changes in a forked child.
constinit std::mutex mutex;
constinit thread_local int depth = 0;

void enter() {
    if (depth++ == 0) mutex.lock();
}

void leave() {
    if (--depth == 0) mutex.unlock();
}

/// A forked child must not find the engine in the middle of another thread's call.
[[maybe_unused]] const int kForkHandlers = pthread_atfork(enter, leave, leave);

}  // namespace

Lock::Lock() { enter(); }
Lock::~Lock() { leave(); }

Unlock::Unlock() : depth_(std::exchange(depth, 0)) { mutex.unlock(); }

Unlock::~Unlock() {
    mutex.lock();
    depth = depth_;
}

void throw_public(const Error& error) {
    switch (error.kind()) {
        case ErrorKind::Value: throw v1::ValueError(error.what());
        case ErrorKind::Type: throw v1::TypeError(error.what());
        case ErrorKind::Index: throw v1::IndexError(error.what());
        case ErrorKind::Axis: throw v1::AxisError(error.what());
        case ErrorKind::Overflow: throw v1::OverflowError(error.what());
        case ErrorKind::Memory: throw v1::MemoryError(error.what());
        case ErrorKind::Device: throw v1::DeviceError(error.what());
        default: throw v1::Error(error.what());
    }
}

DType unwrap(v1::DType dtype) {
    static_assert(static_cast<int>(v1::complex128) + 1 == kDTypeCount, "Both list the dtypes in one order.");
    const int number = static_cast<int>(dtype);
    if (number >= kDTypeCount) fail(ErrorKind::Type, "there is no dtype with the number ", number);
    return static_cast<DType>(dtype);
}

std::optional<DType> unwrap(std::optional<v1::DType> dtype) {
    return dtype.has_value() ? std::optional(unwrap(*dtype)) : std::nullopt;
}

std::vector<View> unwrap(const v1::Arrays& arrays) {
    std::vector<View> views;
    views.reserve(arrays.size());
    for (const v1::Array& array : arrays) views.push_back(unwrap(array));
    return views;
}

AxisMask mask_of(const v1::Axes& axes, int rank) {
    const auto& numbers = Access::numbers(axes);
    return numbers.has_value() ? np::axis_mask({numbers->begin(), numbers->end()}, rank) : kAllAxes;
}

v1::Array wrap(np::Array array) { return Access::array(std::make_unique<v1::detail::Handle>(std::move(array))); }

v1::Arrays wrap(std::span<const View> views) {
    v1::Arrays arrays;
    arrays.reserve(views.size());
    for (const View& view : views) arrays.push_back(wrap(view));
    return arrays;
}

}  // namespace numfuse::api

namespace numfuse::v1::detail {

void Release::operator()(Handle* handle) const noexcept {
    const api::Lock lock;
    const std::unique_ptr<Handle> owned(handle);
    api::notice_use(*handle);
}

np::Input Access::input(const Operand& operand) {
    if (operand.array_ != nullptr) return unwrap(*operand.array_);
    if (operand.dtype_ == float64) return np::Input::weak_float(operand.inexact_.real());
    if (operand.dtype_ == complex128) return {Value::of(operand.inexact_), unwrap(complex128), np::Weak::Complex};
    if (operand.dtype_ == bool_) return {Value::of(operand.integer_ != 0), unwrap(bool_)};
    const bool is_huge = operand.dtype_ == uint64 && !std::in_range<std::int64_t>(operand.integer_);
    return {Value::of(operand.integer_), unwrap(is_huge ? uint64 : int64), np::Weak::Int};
}

np::Subscript Access::subscript(const Subscript& subscript) {
    using Kind = np::Subscript::Kind;
    const auto& [start, stop, step] = subscript.slice_;
    switch (subscript.kind_) {
        case Subscript::Kind::Position: return {Kind::Integer, start.value_or(0)};
        case Subscript::Kind::NewAxis: return {Kind::NewAxis};
        case Subscript::Kind::Ellipsis: return {Kind::Ellipsis};
        case Subscript::Kind::Slice: break;
    }
    if (step == 0) fail(ErrorKind::Value, "slice step cannot be zero");
    constexpr std::int64_t kFar = std::numeric_limits<std::int64_t>::max();
    const std::int64_t end = step > 0 ? kFar : -kFar;
    return {Kind::Slice, start.value_or(-end), stop.value_or(end), std::max(step, -kFar)};
}

}  // namespace numfuse::v1::detail
