#pragma once

#include <array>
#include <cstddef>
#include <tuple>
#include <utility>

#include "core/dtype.h"
#include "ops/scalar/types.h"

namespace numfuse {

/// The type in ops/scalar that computes with a dtype.
template <DType Of>
using ScalarType = std::tuple_element_t<
    static_cast<std::size_t>(Of),
    std::tuple<bool, scalar::i8, scalar::i16, scalar::i32, scalar::i64, scalar::u8, scalar::u16, scalar::u32,
               scalar::u64, scalar::f16, scalar::f32, scalar::f64, scalar::c64, scalar::c128>>;

/// The array of `entry.operator()<Key>()` for the first `Count` values of an enumeration.
template <class Enum, int Count, class Entry>
consteval auto tabulate(Entry entry) {
    return [&]<int... Index>(std::integer_sequence<int, Index...>) {
        return std::array{entry.template operator()<static_cast<Enum>(Index)>()...};
    }(std::make_integer_sequence<int, Count>());
}

template <class Entry>
consteval auto for_each_dtype(Entry entry) {
    return tabulate<DType, kDTypeCount>(entry);
}

}  // namespace numfuse
