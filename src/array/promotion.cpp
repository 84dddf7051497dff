#include "array/promotion.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/error.h"

namespace numfuse::np {
namespace {

/// The order in which NumPy tries loops. Bit `i` of a `Candidates` stands for entry `i`, so the lowest bit wins.
constexpr std::array kByWidth{DType::Bool,    DType::Int8,    DType::UInt8,     DType::Int16,     DType::UInt16,
                              DType::Int32,   DType::UInt32,  DType::Int64,     DType::UInt64,    DType::Float16,
                              DType::Float32, DType::Float64, DType::Complex64, DType::Complex128};
using Candidates = std::uint16_t;

/// For each of `Count` keys, the dtypes that `accepts` takes with it.
template <class Key, int Count, class Predicate>
constexpr auto tabulate(Predicate accepts) {
    std::array<Candidates, Count> table{};
    for (int key = 0; key < Count; ++key) {
        for (int bit = 0; bit < kDTypeCount; ++bit) {
            if (accepts(static_cast<Key>(key), kByWidth[bit])) table[key] |= 1U << bit;
        }
    }
    return [table](Key key) { return table[static_cast<std::size_t>(key)]; };
}

constexpr bool casts_safely(DType from, DType to) {
    if (from == DType::Bool) return true;
    if (category(from) > category(to)) return false;
    const int from_size = itemsize(real_dtype(from));
    const int to_size = itemsize(real_dtype(to));
    if (kind(from) == kind(to) || is_inexact(from)) return from_size <= to_size;
    if (kind(to) == Kind::Unsigned) return false;
    return from_size < to_size || real_dtype(to) == DType::Float64;
}

constexpr auto kHolding = tabulate<DType, kDTypeCount>(casts_safely);
constexpr auto kHoldingWeak = tabulate<Weak, 4>([](Weak weak, DType dtype) { return category(dtype) >= weak; });
constexpr auto kLoops = tabulate<Op, kOpCount>(takes);

constexpr DType default_dtype(Weak weak) {
    constexpr std::array kDefaults{DType::Bool, DType::Int64, DType::Float64, DType::Complex128};
    return kDefaults[static_cast<std::size_t>(weak)];
}

Candidates holding_all(Inputs inputs) {
    Candidates candidates = kHolding(DType::Bool);
    Weak strong = Weak::No;
    Weak weak = Weak::No;
    for (const Input& input : inputs) {
        if (input.weak == Weak::No) {
            candidates &= kHolding(input.dtype);
            strong = std::max(strong, category(input.dtype));
        }
        weak = std::max(weak, input.weak);
    }
    const bool has_precision = weak <= strong || strong == Weak::Float;
    return candidates & (has_precision ? kHoldingWeak(weak) : kHolding(default_dtype(weak)));
}

[[noreturn]] void refuse_int(const Input& number, DType dtype) {
    if (number.dtype != DType::Int64) fail(ErrorKind::Overflow, "Python int too large to convert to C long");
    fail(ErrorKind::Overflow, "Python integer ", number.number.as<std::int64_t>(), " out of bounds for ", name(dtype));
}

}  // namespace

bool can_cast(DType from, DType to, Casting casting) {
    if (from == to || casting == Casting::Unsafe) return true;
    if (casting != Casting::SameKind) return casting == Casting::Safe && casts_safely(from, to);
    return category(from) <= category(to) && !(kind(from) == Kind::Signed && kind(to) == Kind::Unsigned);
}

bool can_cast(const Input& from, DType to, Casting casting) {
    if (from.weak == Weak::No) return can_cast(from.dtype, to, casting);
    return from.weak <= category(to) || casting == Casting::Unsafe;
}

void check_cast(const Input& from, DType to, Casting casting) {
    if (can_cast(from, to, casting)) return;
    fail(ErrorKind::Type, "Cannot cast ", from.layout().rank() == 0 ? "scalar" : "array data", " from dtype('",
         name(natural_dtype(from)), "') to dtype('", name(to), "') according to the rule '", name(casting), "'");
}

DType natural_dtype(const Input& input) { return input.weak == Weak::No ? input.dtype : default_dtype(input.weak); }

std::optional<DType> narrowest_loop(Op op, Inputs inputs) {
    const Candidates candidates = kLoops(op) & holding_all(inputs);
    if (candidates == 0) return std::nullopt;
    return kByWidth[std::countr_zero(candidates)];
}

DType common_dtype(Inputs inputs) { return kByWidth[std::countr_zero(holding_all(inputs))]; }

int compare_to_range(const Input& number, DType dtype) {
    if (number.dtype == DType::Float64) return number.number.as<double>() < 0 ? -1 : 1;
    if (number.dtype == DType::UInt64) return dtype == DType::UInt64 ? 0 : 1;
    const bool is_signed = kind(dtype) == Kind::Signed;
    const std::uint64_t highest = ~std::uint64_t{0} >> (64 - 8 * itemsize(dtype) + (is_signed ? 1 : 0));
    const auto value = number.number.as<std::int64_t>();
    if (value >= 0) return static_cast<std::uint64_t>(value) > highest ? 1 : 0;
    return is_signed && static_cast<std::uint64_t>(~value) <= highest ? 0 : -1;
}

Value element_of(const Input& number, DType dtype) {
    if (number.dtype == dtype && number.weak != Weak::Int) return number.number;
    if (number.weak == Weak::Int && is_integer(dtype) && compare_to_range(number, dtype) != 0) {
        refuse_int(number, dtype);
    }
    if (number.weak == Weak::Int && is_inexact(dtype)) {
        // NumPy rounds twice: Python makes a float of the int first.
        const Value rounded = cast(number.number, number.dtype, DType::Float64);
        if (std::isinf(rounded.as<double>())) fail(ErrorKind::Overflow, "int too large to convert to float");
        return cast(rounded, DType::Float64, dtype);
    }
    return cast(number.number, number.dtype, dtype);
}

}  // namespace numfuse::np
