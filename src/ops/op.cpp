#include "ops/op.h"

#include <limits>

#include "core/error.h"
#include "ops/scalar/cast.h"
#include "ops/scalar_types.h"

namespace numfuse {
namespace {

template <class T>
T read(const Value& value) {
    if constexpr (scalar::is_half<T>) {
        return scalar::decode_half(value.as<scalar::u16>());
    } else if constexpr (scalar::is_bool<T>) {
        return value.as<scalar::u8>() != 0;
    } else {
        return value.as<T>();
    }
}

template <class T>
Value write(T element) {
    if constexpr (scalar::is_half<T>) {
        return Value::of(scalar::encode_half(element));
    } else {
        return Value::of(element);
    }
}

template <class From, class To>
Value convert(const Value& value) {
    return write(scalar::cast<To>(read<From>(value)));
}

constexpr auto kConversions = for_each_dtype(
    []<DType From>() { return for_each_dtype([]<DType To>() { return &convert<ScalarType<From>, ScalarType<To>>; }); });

/// The value that none is above, or none is below.
template <class T>
Value extreme(bool highest) {
    if constexpr (scalar::is_float<T> || scalar::is_complex<T>) {
        const double part = highest ? scalar::infinity<double>() : -scalar::infinity<double>();
        return write(scalar::cast<T>(scalar::c128{part, part}));
    } else {
        return write(highest ? std::numeric_limits<T>::max() : std::numeric_limits<T>::lowest());
    }
}

constexpr auto kExtremes = for_each_dtype([]<DType Of>() { return &extreme<ScalarType<Of>>; });

}  // namespace

Value identity(Op op, DType dtype) {
    switch (op) {
        case Op::add:
        case Op::logical_or: return {};
        case Op::multiply:
        case Op::logical_and: return cast(Value::of(true), DType::Bool, dtype);
        case Op::minimum:
        case Op::lowest: return kExtremes[static_cast<std::size_t>(dtype)](true);
        case Op::maximum:
        case Op::highest: return kExtremes[static_cast<std::size_t>(dtype)](false);
        default: fail(ErrorKind::Value, "cannot reduce with ", info(op).name, ", which has no identity");
    }
}

Value cast(const Value& value, DType from, DType to) {
    return kConversions[static_cast<std::size_t>(from)][static_cast<std::size_t>(to)](value);
}

std::string_view scalar_source() {
    return
#include "scalar_source.inc"
        ;
}

}  // namespace numfuse
