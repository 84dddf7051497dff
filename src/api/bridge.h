#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "array/array.h"
#include "array/index.h"
#include "core/error.h"
#include "numfuse/array.h"
#include "numfuse/nn.h"
#include "numfuse/reductions.h"
#include "runtime/capture.h"

/// Between the public types and the engine's. Several have one name in both: within `v1` it means the public one, and
/// within `api` the engine's. No file here may include numfuse.h, which lets `numfuse` see into `v1`.
namespace numfuse::v1::detail {

/// No two arrays share one, so that a storage's references count the arrays that name it.
struct Handle : Counted<Handle> {
    explicit Handle(np::Array elements) : array(std::move(elements)) {}

    static inline std::uint64_t next_serial = 0;

    np::Array array;
    std::uint64_t serial = next_serial++;
};

/// The private parts of the public types.
struct Access {
    static Handle* handle(const Array& array) { return array.handle_.get(); }
    static Array array(std::unique_ptr<Handle> handle) {
        Array made;
        made.handle_.reset(handle.release());
        return made;
    }

    static int gpu(Device device) { return device.gpu_; }
    static Device device(int gpu) {
        Device made;
        made.gpu_ = gpu;
        return made;
    }

    static np::Input input(const Operand& operand);
    static np::Subscript subscript(const Subscript& subscript);
    static const std::vector<Index>& items(const Key& key) { return key.items_; }
    static const Array* array(const Index& index) { return index.is_array_ ? &index.array_ : nullptr; }
    static np::Subscript subscript(const Index& index) { return subscript(index.subscript_); }
    static const auto& numbers(const Axes& axes) { return axes.axes_; }
    static const auto& numbers(const nn::PerAxis& option) { return option.numbers_; }
};

}  // namespace numfuse::v1::detail

namespace numfuse::api {

using v1::detail::Access;

/// Makes this thread the one that drives the engine. All of the engine's objects are made, copied and destroyed under
/// one. They nest.
class Lock {
  public:
    Lock();
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;
    ~Lock();
};

/// Lifts this thread's locks while the user's code runs, since that may wait for other threads.
class Unlock {
  public:
    Unlock();
    Unlock(const Unlock&) = delete;
    Unlock& operator=(const Unlock&) = delete;
    ~Unlock();

  private:
    int depth_;
};

[[noreturn]] void throw_public(const Error& error);

/// The body of every public function.
template <class Work>
auto locked(Work work) {
    const Lock lock;
    try {
        return work();
    } catch (const Error& error) {
        throw_public(error);
    }
}

template <class Work>
auto unlocked(Work work) {
    const Unlock unlock;
    return work();
}

/// While this thread records a fused function, the serial of the first handle that is the body's own.
inline thread_local std::uint64_t first_own_handle = 0;

/// A replay could not tell an array that the body has captured from an argument with the same storage.
inline void notice_use(const v1::detail::Handle& handle) {
    if (Capture::active() != nullptr && handle.serial < first_own_handle) Capture::abandon();
}

inline const np::Array& unwrap(const v1::Array& array) {
    const v1::detail::Handle* handle = Access::handle(array);
    if (handle == nullptr) fail(ErrorKind::Value, "the Array has no value: it was never given one, or was moved from");
    notice_use(*handle);
    return handle->array;
}
inline np::Input unwrap(const v1::Operand& operand) { return Access::input(operand); }
inline Device unwrap(v1::Device device) { return {static_cast<std::int8_t>(Access::gpu(device))}; }
inline Dims unwrap(const v1::Shape& shape) { return {shape.begin(), shape.end()}; }
DType unwrap(v1::DType dtype);
std::optional<DType> unwrap(std::optional<v1::DType> dtype);
std::vector<View> unwrap(const v1::Arrays& arrays);
AxisMask mask_of(const v1::Axes& axes, int rank);

v1::Array wrap(np::Array array);
inline v1::Array wrap(View view) { return wrap(np::Array{std::move(view)}); }
inline v1::Device wrap(Device device) { return Access::device(device.gpu); }
inline v1::DType wrap(DType dtype) { return static_cast<v1::DType>(dtype); }
v1::Arrays wrap(std::span<const View> views);

/// The same as `locked`, for work whose result is of the engine's types.
template <class Work>
auto wrapped(Work work) {
    return locked([&] { return wrap(work()); });
}

}  // namespace numfuse::api

namespace numfuse::v1 {

using api::locked;
using api::unwrap;
using api::wrap;
using api::wrapped;
using detail::Access;

}  // namespace numfuse::v1
