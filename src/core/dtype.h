#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace numfuse {

enum class DType : std::uint8_t {
    Bool,
    Int8,
    Int16,
    Int32,
    Int64,
    UInt8,
    UInt16,
    UInt32,
    UInt64,
    Float16,
    Float32,
    Float64,
    Complex64,
    Complex128,
};
inline constexpr int kDTypeCount = 14;

enum class Kind : std::uint8_t { Bool, Signed, Unsigned, Float, Complex };

struct DTypeInfo {
    std::string_view name;         ///< NumPy's name.
    std::string_view scalar_type;  ///< Its type in ops/scalar, and so in generated source.
    Kind kind;
    int size;
};

inline constexpr std::array<DTypeInfo, kDTypeCount> kDTypes{{
    {"bool", "bool", Kind::Bool, 1},
    {"int8", "i8", Kind::Signed, 1},
    {"int16", "i16", Kind::Signed, 2},
    {"int32", "i32", Kind::Signed, 4},
    {"int64", "i64", Kind::Signed, 8},
    {"uint8", "u8", Kind::Unsigned, 1},
    {"uint16", "u16", Kind::Unsigned, 2},
    {"uint32", "u32", Kind::Unsigned, 4},
    {"uint64", "u64", Kind::Unsigned, 8},
    {"float16", "f16", Kind::Float, 2},
    {"float32", "f32", Kind::Float, 4},
    {"float64", "f64", Kind::Float, 8},
    {"complex64", "c64", Kind::Complex, 8},
    {"complex128", "c128", Kind::Complex, 16},
}};

constexpr const DTypeInfo& info(DType dtype) { return kDTypes[static_cast<std::size_t>(dtype)]; }
constexpr int itemsize(DType dtype) { return info(dtype).size; }
constexpr Kind kind(DType dtype) { return info(dtype).kind; }
constexpr bool is_integer(DType dtype) { return kind(dtype) == Kind::Signed || kind(dtype) == Kind::Unsigned; }

/// The dtype of a complex number's parts; any other dtype is its own.
constexpr DType real_dtype(DType dtype) {
    if (dtype == DType::Complex64) return DType::Float32;
    return dtype == DType::Complex128 ? DType::Float64 : dtype;
}

constexpr int alignment(DType dtype) { return itemsize(real_dtype(dtype)); }

}  // namespace numfuse
