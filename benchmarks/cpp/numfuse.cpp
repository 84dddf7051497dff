#include <numfuse/numfuse.h>

#include <array>

#include "race.h"

namespace {

namespace nf = numfuse;
using nf::Array;
using nf::newaxis;
using nf::Slice;
using In = const Array&;

struct Numfuse {
    static void load(Array& array, const Input& input) {
        constexpr std::array kDTypes{nf::float16, nf::float32, nf::float64, nf::int64};
        array = nf::array(input.values).reshape(input.shape).astype(kDTypes[static_cast<int>(input.type)]);
        nf::eval(array);
    }
    static void finish(const auto&... arrays) { nf::eval(nf::Arrays{arrays...}); }
    static void append(std::vector<double>& values, In array) {
        const std::vector<double> more = array.to_vector<double>();
        values.insert(values.end(), more.begin(), more.end());
    }
};

Array chain(In a, In b, In c, In d, In e) { return a * b + c * d - e; }

Array gelu_half(In x) { return 0.5 * x * (1 + nf::tanh(0.7978846 * (x + 0.044715 * x * x * x))); }

Array cdf(In d) {
    const Array k = 1 / (1 + 0.2316419 * nf::abs(d));
    const Array poly = k * (0.31938153 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429))));
    const Array tail = 0.39894228 * nf::exp(-0.5 * d * d) * poly;
    return nf::where(d > 0, 1 - tail, tail);
}

std::pair<Array, Array> black_scholes(In spot, In strike, In years) {
    const Array spread = 0.3 * nf::sqrt(years);
    const Array d1 = (nf::log(spot / strike) + 0.065 * years) / spread;
    const Array discounted = strike * nf::exp(-0.02 * years);
    const Array call = spot * cdf(d1) - discounted * cdf(d1 - spread);
    return {call, call - spot + discounted};
}

Array haversine(In lat1, In lon1, In lat2, In lon2) {
    const Array h =
        nf::square(nf::sin((lat2 - lat1) / 2)) + nf::cos(lat1) * nf::cos(lat2) * nf::square(nf::sin((lon2 - lon1) / 2));
    return 12742 * nf::arcsin(nf::sqrt(h));
}

Array transposed_add(In x, In y) { return x * 2 + y.T(); }

Array rotate_halves(In x) {
    const nf::Arrays halves = nf::split(x, 2, 1);
    return nf::concatenate({halves[0] * 0.6 - halves[1] * 0.8, halves[0] * 0.8 + halves[1] * 0.6}, 1);
}

Array squared_distance(In x, In y) { return nf::sum(nf::square(x - y[Slice{1}])); }

Array softmax(In x) {
    const Array e = nf::exp(x - nf::max(x, 1, true));
    return e / nf::sum(e, 1, true);
}

Array layer_norm(In x, In gain, In bias) {
    const Array centred = x - nf::mean(x, 1, true);
    return centred / nf::sqrt(nf::mean(centred * centred, 1, true) + 1e-5) * gain + bias;
}

Array reduce_then_broadcast(In x, In y) { return nf::sum(nf::sqrt(x) + y, 0) * 2 + y; }

Array two_stage_reduction(In x) { return nf::sum(nf::prod(nf::sqrt(x), 0) + x, 1) * 2; }

Array normalise_points(In p) { return p / nf::sqrt(nf::sum(p * p, 1, true)); }

Array nearest_centre(In points, In centres) {
    return nf::min(nf::sum(nf::square(points[{Slice{}, newaxis}] - centres), 2), 1);
}

Array n_body(In position, In mass) {
    const Array offset = position - position[{Slice{}, newaxis}];
    const Array r2 = nf::sum(offset * offset, 2) + 0.01;
    return nf::sum(offset * (mass / (r2 * nf::sqrt(r2)))[{nf::ellipsis, newaxis}], 1);
}

void jacobi(In u) {
    const Slice before{.stop = -2};
    const Slice inner{1, -1};
    const Slice after{2};
    u[{inner, inner}] = 0.25 * (u[{before, inner}] + u[{after, inner}] + u[{inner, before}] + u[{inner, after}]);
}

void adam(Array weight, Array m, Array v, In grad) {
    m *= 0.9;
    m += 0.1 * grad;
    v *= 0.999;
    v += 0.001 * grad * grad;
    weight -= 1e-3 * m / (nf::sqrt(v) + 1e-8);
}

void scatter(In table, In index, In values) { nf::add_at(table, index, values * 0.5); }

/// With an index array that is new on each call, so that nothing known about the last one helps.
void scatter_fresh(In table, In index, In values) { scatter(table, index + 0, values); }

std::pair<Array, Array> small_steps(Array x, Array v) {
    for (int i = 0; i < 10; ++i) {
        v = v - 0.01 * x * x * x;
        x = x + 0.01 * v;
    }
    return {x, v};
}

}  // namespace

Entrant numfuse_entrant(bool is_fused) {
    const auto of = [&](auto* body) { return entry<Numfuse>(is_fused ? nf::fuse(body) : std::function(body)); };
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
        {"scatter_rows", of(scatter)},
        {"scatter_rows_skewed", of(scatter)},
        {"scatter_bins", of(scatter)},
        {"scatter_rows_fresh", of(scatter_fresh)},
        {"scatter_rows_skewed_fresh", of(scatter_fresh)},
        {"scatter_bins_fresh", of(scatter_fresh)},
        {"small_steps", of(small_steps)},
    };
}
