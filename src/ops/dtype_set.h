#pragma once

#include <cstdint>
#include <initializer_list>

#include "core/dtype.h"

namespace numfuse {

class DTypeSet {
  public:
    constexpr DTypeSet(std::initializer_list<DType> dtypes) {
        for (const DType dtype : dtypes) bits_ |= bit(dtype);
    }

    [[nodiscard]] constexpr bool has(DType dtype) const { return (bits_ & bit(dtype)) != 0; }
    friend constexpr DTypeSet operator|(DTypeSet a, DTypeSet b) {
        a.bits_ |= b.bits_;
        return a;
    }

  private:
    static constexpr std::uint32_t bit(DType dtype) { return 1U << static_cast<unsigned>(dtype); }

    std::uint32_t bits_ = 0;
};

/// The sets that the op table names.
namespace dtypes {

inline constexpr DTypeSet kNone{};
inline constexpr DTypeSet kBool{DType::Bool};
inline constexpr DTypeSet kNarrowIntegers{DType::Int8,  DType::Int16,  DType::Int32,
                                          DType::UInt8, DType::UInt16, DType::UInt32};
inline constexpr DTypeSet kIntegers = kNarrowIntegers | DTypeSet{DType::Int64, DType::UInt64};
inline constexpr DTypeSet kWord{DType::UInt64};
inline constexpr DTypeSet kNarrowFloats{DType::Float16, DType::Float32};
inline constexpr DTypeSet kWideFloats{DType::Float32, DType::Float64};
inline constexpr DTypeSet kFloats{DType::Float16, DType::Float32, DType::Float64};
inline constexpr DTypeSet kComplex{DType::Complex64, DType::Complex128};
inline constexpr DTypeSet kDoubles{DType::Float64, DType::Complex128};
inline constexpr DTypeSet kExact = kBool | kIntegers;
inline constexpr DTypeSet kInexact = kFloats | kComplex;
inline constexpr DTypeSet kRealNumbers = kIntegers | kFloats;
inline constexpr DTypeSet kReals = kBool | kRealNumbers;
inline constexpr DTypeSet kNumbers = kIntegers | kInexact;
inline constexpr DTypeSet kAll = kBool | kNumbers;

}  // namespace dtypes
}  // namespace numfuse
