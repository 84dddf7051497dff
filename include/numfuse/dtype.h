#pragma once

#include <bit>
#include <complex>
#include <concepts>
#include <cstdint>
#include <string_view>
#include <type_traits>

#pragma GCC visibility push(default)

namespace numfuse::v1 {

enum class DType : std::uint8_t {
    bool_,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
    float16,
    float32,
    float64,
    complex64,
    complex128,
};
using enum DType;

/// NumPy's name, such as "float32".
std::string_view name(DType dtype);

/// The bytes of one element.
int itemsize(DType dtype);

/// The C++ types that have a dtype. float16 has no such type.
template <class Number>
concept Element =
    (std::integral<Number> && sizeof(Number) <= 8) || std::same_as<Number, float> || std::same_as<Number, double> ||
    std::same_as<Number, std::complex<float>> || std::same_as<Number, std::complex<double>>;

template <Element Number>
constexpr DType dtype_of() {
    if (std::same_as<Number, bool>) return bool_;
    if (std::floating_point<Number>) return sizeof(Number) == 4 ? float32 : float64;
    if (!std::integral<Number>) return sizeof(Number) == 8 ? complex64 : complex128;
    const int narrowest = static_cast<int>(std::is_signed_v<Number> ? int8 : uint8);
    return static_cast<DType>(narrowest + std::countr_zero(sizeof(Number)));
}

}  // namespace numfuse::v1

#pragma GCC visibility pop
