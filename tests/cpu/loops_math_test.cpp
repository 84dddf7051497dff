#include <algorithm>
#include <cmath>
#include <limits>

#include "each_isa.h"

namespace numfuse::cpu {
namespace {

NUMFUSE_FOR_EACH_ISA(MathLoops);

struct Function {
    Op op;
    long double (*unary)(long double) = nullptr;
    long double (*binary)(long double, long double) = nullptr;
};

const Function kFunctions[] = {
    {Op::cbrt, cbrtl},
    {Op::exp, expl},
    {Op::exp2, exp2l},
    {Op::expm1, expm1l},
    {Op::log, logl},
    {Op::log2, log2l},
    {Op::log10, log10l},
    {Op::log1p, log1pl},
    {Op::sin, sinl},
    {Op::cos, cosl},
    {Op::tan, tanl},
    {Op::arcsin, asinl},
    {Op::arccos, acosl},
    {Op::arctan, atanl},
    {Op::sinh, sinhl},
    {Op::cosh, coshl},
    {Op::tanh, tanhl},
    {Op::arcsinh, asinhl},
    {Op::arccosh, acoshl},
    {Op::arctanh, atanhl},
    {Op::erf, erfl},
    {Op::power, nullptr, powl},
    {Op::hypot, nullptr, hypotl},
    {Op::arctan2, nullptr, atan2l},
};

template <class T>
std::vector<T> special_values() {
    using Limits = std::numeric_limits<T>;
    std::vector<T> values;
    for (const T size : {T{0}, T{0.5}, T{1}, T{2}, T{3}, 1 + Limits::epsilon(), 1 - Limits::epsilon() / 2,
                         Limits::denorm_min(), Limits::min(), Limits::max(), std::log(Limits::max()),
                         std::log(Limits::denorm_min()), Limits::infinity(), Limits::quiet_NaN()}) {
        values.insert(values.end(), {size, -size});
    }
    return values;
}

/// By turns from the whole range, from that of `exp`, and from around 1.
template <class T>
T random_value(int turn, std::mt19937& random) {
    using Limits = std::numeric_limits<T>;
    const T unit = std::uniform_real_distribution<T>(-1, 1)(random);
    if (turn % 4 == 0) {
        return std::ldexp(unit, std::uniform_int_distribution(Limits::min_exponent - 20, Limits::max_exponent)(random));
    }
    return turn % 4 == 1 ? unit * std::log(Limits::denorm_min()) : unit * std::normal_distribution<T>(0, 3)(random);
}

template <class T>
bool within_four_ulp(T got, long double exact) {
    const auto rounded = static_cast<T>(exact);
    if (std::isnan(rounded)) return std::isnan(got);
    if (std::signbit(got) != std::signbit(rounded)) return false;
    if (std::isinf(rounded) || exact == 0) return got == rounded;
    const int exponent = std::max(std::ilogb(exact), std::numeric_limits<T>::min_exponent - 1);
    return std::abs(got - exact) <= 4 * std::ldexp(1.0L, exponent + 1 - std::numeric_limits<T>::digits);
}

template <class T>
void check_functions(const Loops& loops, DType dtype, std::mt19937& random) {
    constexpr int kCount = 1024 * kChunk;
    std::vector<T> a;
    std::vector<T> b;
    for (const T first : special_values<T>()) {
        for (const T second : special_values<T>()) {
            a.push_back(first);
            b.push_back(second);
        }
    }
    for (int turn = 0; a.size() < kCount; ++turn) {
        a.push_back(random_value<T>(turn, random));
        b.push_back(random_value<T>(turn / 4, random));
    }
    std::vector<T> out(kCount);
    for (const Function& function : kFunctions) {
        loops.map(function.op, dtype, dtype)(kCount, bytes_of(out), bytes_of(a), bytes_of(b), nullptr, 0);
        for (int i = 0; i < kCount; ++i) {
            const long double exact = function.unary != nullptr ? function.unary(a[i]) : function.binary(a[i], b[i]);
            if (within_four_ulp(out[i], exact)) continue;
            ADD_FAILURE() << info(function.op).name << std::hexfloat << " of " << a[i] << ", " << b[i] << " gave "
                          << out[i] << ", not " << static_cast<T>(exact);
            break;
        }
    }
}

TEST_P(MathLoops, Float32IsWithinFourUlp) { check_functions<float>(loops, DType::Float32, random); }
TEST_P(MathLoops, Float64IsWithinFourUlp) { check_functions<double>(loops, DType::Float64, random); }

TEST_P(MathLoops, Float16IsFloat32Rounded) {
    constexpr int kCount = 1 << 16;
    std::vector<std::uint16_t> every(kCount);
    for (int i = 0; i < kCount; ++i) every[i] = i;
    std::vector<float> a(kCount);
    loops.gather(DType::Float16)(bytes_of(a), bytes_of(every), {1, kCount, 0, 2});
    std::vector<float> b = a;
    std::ranges::shuffle(b, random);
    std::vector<float> half(kCount);
    std::vector<float> single(kCount);
    for (const Function& function : kFunctions) {
        loops.map(function.op, DType::Float16, DType::Float16)(kCount, bytes_of(half), bytes_of(a), bytes_of(b),
                                                               nullptr, 0);
        loops.map(function.op, DType::Float32, DType::Float32)(kCount, bytes_of(single), bytes_of(a), bytes_of(b),
                                                               nullptr, 0);
        loops.map(Op::cast, DType::Float32, DType::Float16)(kCount, bytes_of(single), bytes_of(single), nullptr,
                                                            nullptr, 0);
        const auto same = [](float x, float y) { return x == y || (std::isnan(x) && std::isnan(y)); };
        EXPECT_TRUE(std::ranges::equal(half, single, same)) << info(function.op).name;
    }
}

}  // namespace
}  // namespace numfuse::cpu
