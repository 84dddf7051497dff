#pragma once

#include <cstddef>
#include <utility>

#include "cpu/loops.h"
#include "cpu/loops/hints.h"
#include "ops/scalar/all.h"
#include "ops/scalar_types.h"

/// Turns a row of the op table into a `MapLoop`.
namespace numfuse::cpu {
namespace {  // Each instruction set needs its own copy.

template <Op>
struct Definition;

#define NUMFUSE_OP(name, ...)                      \
    template <>                                    \
    struct Definition<Op::name> {                  \
        template <class... Operands>               \
        NUMFUSE_INLINE auto apply(Operands... x) { \
            return scalar::name(x...);             \
        }                                          \
    };
#include "ops/table.inc"
#undef NUMFUSE_OP

using scalar::load;
using scalar::store;

/// How far an operand's pointer moves for each chunk.
template <class T>
NUMFUSE_INLINE std::ptrdiff_t chunk_step(unsigned uniform, std::size_t position) {
    return (uniform >> position) % 2 != 0 ? 0 : kChunk * sizeof(T);
}

enum class Pace : std::uint8_t {
    Serial,      ///< Stops at the count.
    Vectorised,  ///< Finishes the last chunk.
    Unrolled,    ///< Likewise, for ops so cheap that a loop's own instructions would show.
};

template <class Function, Pace Of, class... Operands, std::size_t... At>
NUMFUSE_INLINE void map_chunks(int count, std::byte* out, const std::byte* a, const std::byte* b, const std::byte* c,
                               unsigned uniform, std::index_sequence<At...> /*positions*/) {
    const std::byte* in[] = {a, b, c};
    using Result = decltype(Function::apply(Operands{}...));
    for (; count > 0; count -= kChunk) {
        if constexpr (Of == Pace::Serial) {
            const int length = count < kChunk ? count : kChunk;
            for (int i = 0; i < length; ++i) store(out, i, Function::apply(load<Operands, Result>(in[At], i)...));
        } else if constexpr (Of == Pace::Vectorised) {
            NUMFUSE_INDEPENDENT
            for (int i = 0; i < kChunk; ++i) store(out, i, Function::apply(load<Operands, Result>(in[At], i)...));
        } else {
            NUMFUSE_INDEPENDENT_UNROLLED
            for (int i = 0; i < kChunk; ++i) store(out, i, Function::apply(load<Operands, Result>(in[At], i)...));
        }
        out += kChunk * sizeof(Result);
        ((in[At] += chunk_step<Operands>(uniform, At)), ...);
    }
}

template <class Function, Pace Of, class... Operands>
void map(int count, std::byte* out, const std::byte* a, const std::byte* b, const std::byte* c, unsigned uniform) {
    map_chunks<Function, Of, Operands...>(count, out, a, b, c, uniform, std::index_sequence_for<Operands...>());
}

consteval DType unsigned_twin(DType dtype) {
    constexpr int kDistance = static_cast<int>(DType::UInt8) - static_cast<int>(DType::Int8);
    return kind(dtype) == Kind::Signed ? static_cast<DType>(static_cast<int>(dtype) + kDistance) : dtype;
}

/// A dtype whose loop gives the same bits, so that one can serve both.
consteval DType shared_dtype(Op op, DType dtype) {
    switch (op) {
        case Op::where:
        case Op::positive:
        case Op::add:
        case Op::subtract:
        case Op::multiply:
        case Op::negative:
        case Op::conjugate:
        case Op::square:
        case Op::power:
        case Op::floor:
        case Op::ceil:
        case Op::trunc:
        case Op::isnan:
        case Op::isinf:
        case Op::isfinite:
        case Op::bitwise_and:
        case Op::bitwise_or:
        case Op::bitwise_xor:
        case Op::invert:
        case Op::left_shift:
        case Op::equal:
        case Op::not_equal: return unsigned_twin(dtype);
        default: return dtype;
    }
}

template <Op Which, DType Given, Pace Of>
consteval MapLoop map_loop() {
    return []<int... At>(std::integer_sequence<int, At...>) {
        return &map<Definition<Which>, Of, ScalarType<operand_dtype(Which, shared_dtype(Which, Given), At)>...>;
    }(std::make_integer_sequence<int, info(Which).arity>());
}

}  // namespace
}  // namespace numfuse::cpu
