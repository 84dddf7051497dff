#include "grad/derivatives.h"

#include <numbers>
#include <vector>

#include "grad/compose.h"

namespace numfuse::grad {
namespace {

template <Op Which>
constexpr auto kCall = [](const auto&... operands) { return Formula(Which, {operands...}); };

struct Tables {
    std::vector<Derivative> general;
    std::vector<Derivative> beside_number;
    std::vector<Derivative> of_complex;
};

Tables make_tables() {
    using enum Op;
    using std::numbers::inv_sqrtpi;
    using std::numbers::ln10;
    using std::numbers::ln2;
    // For z = op(x, y, w), whose cotangent is g.
    const Formula x(Formula::kFirst);
    const Formula y(Formula::kSecond);
    const Formula w(Formula::kThird);
    const Formula z(Formula::kResult);
    const Formula g(Formula::kCotangent);
    const Formula none;

    constexpr auto kIf = kCall<where>;
    constexpr auto kSame = kCall<equal>;
    constexpr auto kRoot = kCall<sqrt>;
    const auto unless_zero = [&](const Formula& test, const Formula& value) {
        return kIf(kSame(test, 0.0), 0.0, value);
    };
    const auto share = [&](const Formula& own) { return kIf(kSame(own, z), kIf(kSame(x, y), g / 2, g), 0.0); };
    const std::array shared{share(x), share(y), none};
    const std::array raised{unless_zero(y, g * y * kCall<power>(x, y - 1)), unless_zero(x, g * z * kCall<log>(x)),
                            none};
    // The number wins a tie. So the result tells all, and a network keeps only its activations.
    const std::array bounded{kIf(kSame(z, y), 0.0, g), kIf(kSame(z, x), 0.0, g), none};

    return {
        .general =
            {
                {add, {g, g}},
                {subtract, {g, -g}},
                {multiply, {g * y, g * x}},
                {divide, {g / y, -(g * z) / y}},
                {floor_divide, {}},
                {remainder, {g, -g * kCall<floor_divide>(x, y)}},
                {fmod, {g, g * kCall<rint>((z - x) / y)}},
                {negative, {-g}},
                {positive, {g}},
                {absolute, {g * kCall<sign>(x)}},
                {fabs, {g * kCall<sign>(x)}},
                {sign, {}},
                {conjugate, {kCall<conjugate>(g)}},
                {square, {g * (x + x)}},
                {cube, {g * 3 * kCall<square>(x)}},
                {fourth_power, {g * 4 * kCall<cube>(x)}},
                {reciprocal, {-g * z * z}},
                {sqrt, {g / (z + z)}},
                {deg2rad, {kCall<deg2rad>(g)}},
                {rad2deg, {kCall<rad2deg>(g)}},
                {heaviside, {none, kIf(kSame(x, 0.0), g, 0.0)}},
                {power, raised},
                {float_power, raised},
                {cbrt, {g / (3 * z * z)}},
                {hypot, {unless_zero(z, g * x / z), unless_zero(z, g * y / z)}},
                {exp, {g * z}},
                {exp2, {g * z * ln2}},
                {expm1, {g * kCall<exp>(x)}},
                {log, {g / x}},
                {log2, {g / (x * ln2)}},
                {log10, {g / (x * ln10)}},
                {log1p, {g / (x + 1)}},
                {logaddexp, {g * kCall<exp>(x - z), g * kCall<exp>(y - z)}},
                {logaddexp2, {g * kCall<exp2>(x - z), g * kCall<exp2>(y - z)}},
                {sin, {g * kCall<cos>(x)}},
                {cos, {-g * kCall<sin>(x)}},
                {tan, {g * (1 + z * z)}},
                {arcsin, {g / kRoot((1 - x) * (1 + x))}},
                {arccos, {-g / kRoot((1 - x) * (1 + x))}},
                {arctan, {g / (1 + x * x)}},
                {arctan2, {g * y / (x * x + y * y), -g * x / (x * x + y * y)}},
                {sinh, {g * kCall<cosh>(x)}},
                {cosh, {g * kCall<sinh>(x)}},
                {tanh, {g * (1 - z * z)}},
                {arcsinh, {g / kRoot(1 + x * x)}},
                {arccosh, {g / (kRoot(x - 1) * kRoot(x + 1))}},
                {arctanh, {g / ((1 - x) * (1 + x))}},
                {floor, {}},
                {ceil, {}},
                {trunc, {}},
                {rint, {}},
                {copysign, {kIf(kSame(x, z), g, -g)}},
                {nextafter, {g}},
                {spacing, {}},
                {ldexp, {kCall<ldexp>(g, y)}},
                {maximum, shared},
                {minimum, shared},
                {fmax, shared},
                {fmin, shared},
                {cast, {g}},
                {where, {none, kIf(x, g, 0.0), kIf(x, 0.0, g)}},
                {clip,
                 {kIf(kCall<logical_or>(kSame(z, y), kSame(z, w)), 0.0, g),
                  kIf(kSame(z, w), 0.0, kIf(kSame(z, y), g, 0.0)), kIf(kSame(z, w), g, 0.0)}},
                {real, {g}},
                {frexp_mantissa, {kCall<ldexp>(g, -kCall<frexp_exponent>(x))}},
                {modf_fraction, {g}},
                {erf, {g * (2 * inv_sqrtpi) * kCall<exp>(-(x * x))}},
            },
        .beside_number = {{maximum, bounded}, {minimum, bounded}, {fmax, bounded}, {fmin, bounded}},
        // In terms of the conjugates, like the others.
        .of_complex = {{sign, {unless_zero(x, (g - kCall<conjugate>(z) * kCall<real>(z * g)) / kCall<absolute>(x))}}},
    };
}

const Derivative* find(const std::vector<Derivative>& table, Op op) {
    const auto row = std::ranges::find(table, op, &Derivative::op);
    return row == table.end() ? nullptr : &*row;
}

}  // namespace

View Derivative::pull_back(int operand, Formula::Values values) const {
    const Formula& formula = of[operand];
    Input& cotangent = values[Formula::kCotangent];
    if (kind(cotangent.dtype) != Kind::Complex || op == Op::add || op == Op::cast) return formula(values);
    // For an analytic function it is g conj(f'), which is conj(conj(g) f').
    const View conjugate = apply(Op::conjugate, {cotangent});
    cotangent = conjugate;
    return apply(Op::conjugate, {formula(values)});
}

const Derivative* derivative_of(Op op, DType dtype, bool has_number) {
    static const Tables tables = make_tables();
    const Derivative* found = has_number ? find(tables.beside_number, op) : nullptr;
    if (found == nullptr && kind(dtype) == Kind::Complex) found = find(tables.of_complex, op);
    return found != nullptr ? found : find(tables.general, op);
}

}  // namespace numfuse::grad
