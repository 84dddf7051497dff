#pragma once

#include <cstdint>

#include "ir/routine.h"
#include "ops/scalar/half.h"

/// What the routines share: the lines of an array, and the elements in them.
namespace numfuse::cpu {

/// A task has at least this many elements, so that handing it to another thread pays.
inline constexpr std::int64_t kRoutineGrain = std::int64_t{1} << 15;

/// A routine's array, seen as three axes, of which it works along the middle one.
struct Lines {
    explicit Lines(const RoutineCall& call) : length(call.inputs[0].layout->shape[call.axis]) {
        const Layout& layout = *call.inputs[0].layout;
        for (int axis = call.axis + 1; axis < layout.rank(); ++axis) inner *= layout.shape[axis];
        outer = layout.size / (length * inner);
    }

    std::int64_t outer = 1;
    std::int64_t length;
    std::int64_t inner = 1;
};

inline std::byte* first_element(const Tensor& tensor) { return tensor.data + tensor.layout->offset; }

/// How memory holds a `T`. A bool is any byte, since a view of another dtype can put any there.
template <class T>
using Stored = scalar::If<scalar::is_half<T> || scalar::is_bool<T>, scalar::Bits<T>, T>;

template <class T>
T from_stored(Stored<T> element) {
    if constexpr (scalar::is_half<T>) {
        return scalar::decode_half(element);
    } else {
        return static_cast<T>(element);
    }
}

template <class T>
Stored<T> to_stored(T value) {
    if constexpr (scalar::is_half<T>) {
        return scalar::encode_half(value);
    } else {
        return value;
    }
}

void scan(const RoutineCall& call);
void sort(const RoutineCall& call);
void select_ranks(const RoutineCall& call);
void nonzero(const RoutineCall& call);
void find_extremes(const RoutineCall& call);

}  // namespace numfuse::cpu
