#include "cpu/single.h"

#include <bit>

#include "cpu/loops/elementwise.h"

namespace numfuse::cpu {
namespace {

template <class T>
T from_word(std::uint64_t word) {
    if constexpr (scalar::is_bool<T>) {
        return static_cast<scalar::u8>(word) != 0;
    } else {
        return std::bit_cast<T>(static_cast<scalar::Bits<T>>(word));
    }
}

template <class T>
std::uint64_t to_word(T element) {
    return std::bit_cast<scalar::Bits<T>>(element);
}

template <Op Which, class T>
std::uint64_t apply(std::uint64_t a, [[maybe_unused]] std::uint64_t b) {
    if constexpr (info(Which).arity == 1) {
        return to_word(Definition<Which>::apply(from_word<T>(a)));
    } else {
        return to_word(Definition<Which>::apply(from_word<T>(a), from_word<T>(b)));
    }
}

constexpr bool is_cheap(Op op) {
    return is_ufunc(op) && (info(op).cost <= info(Op::divide).cost || op == Op::floor_divide || op == Op::remainder);
}

}  // namespace

constexpr std::array<std::array<SingleFunction, kDTypeCount>, kOpCount> kSingleFunctions =
    tabulate<Op, kOpCount>([]<Op Which>() {
        return for_each_dtype([]<DType Of>() -> SingleFunction {
            if constexpr (is_cheap(Which) && takes(Which, Of) && Of != DType::Float16 && kind(Of) != Kind::Complex) {
                return &apply<Which, ScalarType<shared_dtype(Which, Of)>>;
            } else {
                return nullptr;
            }
        });
    });

}  // namespace numfuse::cpu
