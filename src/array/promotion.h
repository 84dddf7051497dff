#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "array/array.h"

/// NEP 50: which dtype holds which, and what becomes of Python's numbers.
namespace numfuse::np {

enum class Casting : std::uint8_t { No, Equiv, Safe, SameKind, Unsafe };

inline constexpr std::array<std::string_view, 5> kCastingNames{"no", "equiv", "safe", "same_kind", "unsafe"};

constexpr std::string_view name(Casting casting) { return kCastingNames[static_cast<std::size_t>(casting)]; }
constexpr std::string_view name(DType dtype) { return info(dtype).name; }
constexpr bool is_inexact(DType dtype) { return kind(dtype) == Kind::Float || kind(dtype) == Kind::Complex; }

/// The highest kind of weak number that the dtype holds.
constexpr Weak category(DType dtype) {
    constexpr std::array kOfKind{Weak::No, Weak::Int, Weak::Int, Weak::Float, Weak::Complex};
    return kOfKind[static_cast<std::size_t>(kind(dtype))];
}

bool can_cast(DType from, DType to, Casting casting);

/// A weak number fits every dtype of its kind or a higher one.
bool can_cast(const Input& from, DType to, Casting casting);

/// Throws NumPy's TypeError unless `can_cast`.
void check_cast(const Input& from, DType to, Casting casting);

/// The dtype that an input has on its own.
DType natural_dtype(const Input& input);

/// The narrowest dtype that the op works in and that holds all the inputs.
std::optional<DType> narrowest_loop(Op op, Inputs inputs);

/// NumPy's `result_type`.
DType common_dtype(Inputs inputs);

/// Where a weak int lies: below an integer dtype's range (-1), within it (0) or above it (1).
int compare_to_range(const Input& number, DType dtype);

/// A number as an element of `dtype`. A weak int that is out of range is an error.
Value element_of(const Input& number, DType dtype);

}  // namespace numfuse::np
