// xtensor is fastest with arrays of a fixed rank, and with reductions that are evaluated at once.

#include <algorithm>
#include <xtensor/xmath.hpp>
#include <xtensor/xnoalias.hpp>
#include <xtensor/xtensor.hpp>
#include <xtensor/xview.hpp>
#include <xtl/xhalf_float.hpp>

#include "race.h"

namespace {

using xt::all;
using xt::newaxis;
using xt::range;
using Vector = xt::xtensor<float, 1>;
using Doubles = xt::xtensor<double, 1>;
using Halves = xt::xtensor<xtl::half_float, 1>;
using Indices = xt::xtensor<std::int64_t, 1>;
using Table = xt::xtensor<float, 2>;
using Grid = xt::xtensor<double, 2>;
using Block = xt::xtensor<float, 3>;

constexpr auto kNow = xt::evaluation_strategy::immediate;

struct Xtensor {
    template <class Array>
    static void load(Array& array, const Input& input) {
        array = Array::from_shape(input.shape);
        std::ranges::transform(input.values, array.data(),
                               [](double x) { return static_cast<typename Array::value_type>(x); });
    }
    static void finish(const auto&... /*arrays*/) {}
    static void append(std::vector<double>& values, float number) { values.push_back(number); }
    static void append(std::vector<double>& values, const auto& array) {
        values.insert(values.end(), array.data(), array.data() + array.size());
    }
};

Vector chain(const Vector& a, const Vector& b, const Vector& c, const Vector& d, const Vector& e) {
    return a * b + c * d - e;
}

/// Its float16 is scalar code, so the work is done in float32.
Halves gelu_half(const Halves& halves) {
    const Vector x = xt::cast<float>(halves);
    return xt::cast<xtl::half_float>(xt::eval(0.5f * x * (1.f + xt::tanh(0.7978846f * (x + 0.044715f * x * x * x)))));
}

Vector cdf(const Vector& d) {
    const auto k = 1.f / (1.f + 0.2316419f * xt::abs(d));
    const Vector tail =
        0.39894228f * xt::exp(-0.5f * d * d) * k *
        (0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
    return xt::where(d > 0.f, 1.f - tail, tail);
}

std::pair<Vector, Vector> black_scholes(const Vector& spot, const Vector& strike, const Vector& years) {
    const auto spread = 0.3f * xt::sqrt(years);
    const Vector d1 = (xt::log(spot / strike) + 0.065f * years) / spread;
    const Vector discounted = strike * xt::exp(-0.02f * years);
    Vector call = spot * cdf(d1) - discounted * cdf(d1 - spread);
    Vector put = call - spot + discounted;
    return {std::move(call), std::move(put)};
}

Doubles haversine(const Doubles& lat1, const Doubles& lon1, const Doubles& lat2, const Doubles& lon2) {
    return 12742. * xt::asin(xt::sqrt(xt::square(xt::sin((lat2 - lat1) / 2.)) +
                                      xt::cos(lat1) * xt::cos(lat2) * xt::square(xt::sin((lon2 - lon1) / 2.))));
}

Table transposed_add(const Table& x, const Table& y) { return x * 2.f + xt::transpose(y); }

Table rotate_halves(const Table& x) {
    const std::size_t half = x.shape(1) / 2;
    const auto left = xt::view(x, all(), range(0, half));
    const auto right = xt::view(x, all(), range(half, 2 * half));
    Table result = xt::empty_like(x);
    xt::noalias(xt::view(result, all(), range(0, half))) = left * 0.6f - right * 0.8f;
    xt::noalias(xt::view(result, all(), range(half, 2 * half))) = left * 0.8f + right * 0.6f;
    return result;
}

/// A float32 sum in sequence would be wrong by a few percent.
float squared_distance(const Vector& x, const Vector& y) {
    return static_cast<float>(xt::sum<double>(xt::square(x - xt::view(y, range(1, y.size()))), kNow)());
}

Table softmax(const Table& x) {
    Table e = xt::exp(x - xt::amax(x, {1}, xt::keep_dims | kNow));
    xt::noalias(e) /= xt::sum(e, {1}, xt::keep_dims | kNow);
    return e;
}

Table layer_norm(const Table& x, const Vector& gain, const Vector& bias) {
    const auto count = static_cast<float>(x.shape(1));
    const Table mean = xt::sum(x, {1}, xt::keep_dims | kNow) / count;
    const Table deviation = xt::sqrt(xt::sum(xt::square(x - mean), {1}, xt::keep_dims | kNow) / count + 1e-5f);
    return (x - mean) / deviation * gain + bias;
}

Table reduce_then_broadcast(const Table& x, const Table& y) { return xt::sum(xt::sqrt(x) + y, {0}, kNow) * 2.f + y; }

Table two_stage_reduction(const Block& x) { return xt::sum(xt::prod(xt::sqrt(x), {0}, kNow) + x, {1}, kNow) * 2.f; }

Table normalise_points(const Table& p) { return p / xt::eval(xt::sqrt(xt::sum(p * p, {1}, xt::keep_dims | kNow))); }

Vector nearest_centre(const Table& points, const Table& centres) {
    const Block columns = xt::view(points, all(), newaxis(), all());
    return xt::amin(xt::sum(xt::square(columns - centres), {2}, kNow), {1}, kNow);
}

Table n_body(const Table& position, const Vector& mass) {
    const Block columns = xt::view(position, all(), newaxis(), all());
    const Block offset = position - columns;
    const Table r2 = xt::sum(offset * offset, {2}, kNow) + 0.01f;
    const Table pull = mass / (r2 * xt::sqrt(r2));
    return xt::sum(offset * xt::view(pull, all(), all(), newaxis()), {1}, kNow);
}

void jacobi(Grid& u) {
    const std::size_t n = u.shape(0) - 2;
    const auto at = [&](std::size_t row, std::size_t column) {
        return xt::view(u, range(row, row + n), range(column, column + n));
    };
    at(1, 1) = 0.25 * (at(0, 1) + at(2, 1) + at(1, 0) + at(1, 2));
}

void adam(Vector& weight, Vector& m, Vector& v, const Vector& grad) {
    xt::noalias(m) = m * 0.9f + 0.1f * grad;
    xt::noalias(v) = v * 0.999f + 0.001f * grad * grad;
    xt::noalias(weight) -= 1e-3f * m / (xt::sqrt(v) + 1e-8f);
}

void scatter_rows(Table& table, const Indices& index, const Table& values) {
    for (std::size_t i = 0; i < index.size(); ++i) xt::noalias(xt::row(table, index(i))) += xt::row(values, i) * 0.5f;
}

void scatter_bins(Vector& table, const Indices& index, const Vector& values) {
    for (std::size_t i = 0; i < index.size(); ++i) table(index(i)) += values(i) * 0.5f;
}

std::pair<Vector, Vector> small_steps(Vector x, Vector v) {
    for (int i = 0; i < 10; ++i) {
        xt::noalias(v) = v - 0.01f * x * x * x;
        xt::noalias(x) = x + 0.01f * v;
    }
    return {std::move(x), std::move(v)};
}

}  // namespace

Entrant xtensor_entrant() {
    const auto of = [](auto* body) { return entry<Xtensor>(std::function(body)); };
    return {
        {"chain", of(chain)},
        {"gelu_half", of(gelu_half)},
        {"black_scholes", of(black_scholes)},
        {"haversine", of(haversine)},
        {"transposed_add", of(transposed_add)},
        {"rotate_halves", of(rotate_halves)},
        {"squared_distance", of(squared_distance)},
        {"softmax", of(softmax)},
        {"layer_norm", of(layer_norm)},
        {"reduce_then_broadcast", of(reduce_then_broadcast)},
        {"two_stage_reduction", of(two_stage_reduction)},
        {"normalise_points", of(normalise_points)},
        {"nearest_centre", of(nearest_centre)},
        {"n_body", of(n_body)},
        {"jacobi", of(jacobi)},
        {"adam", of(adam)},
        {"scatter_rows", of(scatter_rows)},
        {"scatter_rows_skewed", of(scatter_rows)},
        {"scatter_bins", of(scatter_bins)},
        {"scatter_rows_fresh", of(scatter_rows)},
        {"scatter_rows_skewed_fresh", of(scatter_rows)},
        {"scatter_bins_fresh", of(scatter_bins)},
        {"small_steps", of(small_steps)},
    };
}
