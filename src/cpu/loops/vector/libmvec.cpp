#include <cstring>
#include <limits>

#include "cpu/loops/elementwise.h"
#include "cpu/loops/vector/tables.h"

namespace numfuse::cpu::NUMFUSE_ISA {
namespace {

/// The C function that an op is, if libmvec has it. glibc keeps each within 4 ULP.
constexpr const char* c_name(Op op) {
    switch (op) {
        case Op::power:
        case Op::float_power: return "pow";
        case Op::cbrt: return "cbrt";
        case Op::exp2: return "exp2";
        case Op::expm1: return "expm1";
        case Op::log2: return "log2";
        case Op::log10: return "log10";
        case Op::sin: return "sin";
        case Op::cos: return "cos";
        case Op::tan: return "tan";
        case Op::arctan: return "atan";
        case Op::arctan2: return "atan2";
        case Op::sinh: return "sinh";
        case Op::cosh: return "cosh";
        case Op::arcsinh: return "asinh";
        case Op::arccosh: return "acosh";
        case Op::arctanh: return "atanh";
        case Op::erf: return "erf";
        default: return nullptr;
    }
}

template <Op, class T>
void* address = nullptr;

/// Fills the lanes past the end with the first, as a value outside a function's domain would take its slow path.
template <class T>
NUMFUSE_INLINE Vector<T> load_vector(const std::byte* from, int remaining) {
    constexpr int kLanes = kVectorBytes / sizeof(T);
    Vector<T> lanes;
    std::memcpy(&lanes, from, sizeof lanes);
    if (remaining >= kLanes) return lanes;
    return []<int... Lane>(Vector<T> all, int count, std::integer_sequence<int, Lane...>) {
        return Vector<T>{Lane...} < static_cast<T>(count) ? all : Vector<T>{(static_cast<void>(Lane), all[0])...};
    }(lanes, remaining, std::make_integer_sequence<int, kLanes>());
}

/// libmvec takes negative bases one at a time. With a whole exponent, their signs can be set aside.
template <class T>
NUMFUSE_INLINE Vector<T> signed_power(Vector<T> (*pow)(Vector<T>, Vector<T>), Vector<T> base, Vector<T> exponent) {
    using Bits = Vector<scalar::Bits<T>>;
    constexpr T kLeastWithoutFraction = 1 / std::numeric_limits<T>::epsilon();
    const auto bits = [](auto lanes) { return reinterpret_cast<Bits>(lanes); };
    const auto floats = [](Bits lanes) { return reinterpret_cast<Vector<T>>(lanes); };
    const Vector<T> magnitude = floats(bits(exponent) & ~scalar::kSignBit<T>);
    const Vector<T> rounded = magnitude + kLeastWithoutFraction;  // Its last bit is that of the whole number.
    const Bits is_whole = bits(magnitude < kLeastWithoutFraction) & bits(rounded - kLeastWithoutFraction == magnitude);
    const Bits sign = bits(base) & is_whole & scalar::kSignBit<T>;
    return floats(bits(pow(floats(bits(base) ^ sign), exponent)) ^ (sign & bits(rounded) << (8 * sizeof(T) - 1)));
}

template <Op Which, class T>
void call_vectors(int count, std::byte* out, const std::byte* a, const std::byte* b, const std::byte* /*c*/,
                  unsigned uniform) {
    using V = Vector<T>;
    const std::ptrdiff_t a_step = uniform % 2 != 0 ? 0 : sizeof(V);
    const std::ptrdiff_t b_step = uniform / 2 % 2 != 0 ? 0 : sizeof(V);
    for (; count > 0; count -= sizeof(V) / sizeof(T), out += sizeof(V), a += a_step) {
        V result;
        if constexpr (info(Which).arity == 1) {
            result = reinterpret_cast<V (*)(V)>(address<Which, T>)(load_vector<T>(a, count));
        } else {
            const auto function = reinterpret_cast<V (*)(V, V)>(address<Which, T>);
            const V x = load_vector<T>(a, count);
            const V y = load_vector<T>(b, count);
            result = Which == Op::power || Which == Op::float_power ? signed_power<T>(function, x, y) : function(x, y);
            b += b_step;
        }
        std::memcpy(out, &result, sizeof result);
    }
}

template <Op Which>
void call_and_round(int count, std::byte* out, const std::byte* a, const std::byte* b, const std::byte* c,
                    unsigned uniform) {
    constexpr auto kFrom = static_cast<std::size_t>(DType::Float32);
    constexpr auto kTo = static_cast<std::size_t>(DType::Float16);
    call_vectors<Which, float>(count, out, a, b, c, uniform);
    kCasts[kFrom][kTo](count, out, out, nullptr, nullptr, 0);
}

}  // namespace

constexpr ByOp<ByDType<LibmvecLoop>> kLibmvecLoops = tabulate<Op, kOpCount>([]<Op Which>() {
    return for_each_dtype([]<DType Of>() -> LibmvecLoop {
        if constexpr (c_name(Which) != nullptr && takes(Which, Of) && kind(Of) == Kind::Float) {
            using T = scalar::Wide<ScalarType<Of>>;
            const MapLoop loop = Of == DType::Float16 ? &call_and_round<Which> : &call_vectors<Which, T>;
            return {loop, c_name(Which), kVectorBytes / sizeof(T), &address<Which, T>};
        } else {
            return {};
        }
    });
});

}  // namespace numfuse::cpu::NUMFUSE_ISA
