// Eigen's arrays have two axes and little broadcasting, so its users loop over rows. That also keeps a row in cache.

#include <Eigen/Dense>
#include <algorithm>

#include "race.h"

namespace {

using Eigen::Dynamic;
using Eigen::Index;
using Vector = Eigen::ArrayXf;
using Doubles = Eigen::ArrayXd;
using Halves = Eigen::Array<Eigen::half, Dynamic, 1>;
using Indices = Eigen::Array<std::int64_t, Dynamic, 1>;
using Row = Eigen::Array<float, 1, Dynamic>;
using Table = Eigen::Array<float, Dynamic, Dynamic, Eigen::RowMajor>;
using Grid = Eigen::Array<double, Dynamic, Dynamic, Eigen::RowMajor>;
using Points = Eigen::Array<float, Dynamic, 3, Eigen::RowMajor>;

struct EigenArrays {
    /// The leading axes of three become one.
    template <class Array>
    static void load(Array& array, const Input& input) {
        const Index columns = input.shape.size() == 1 ? 1 : input.shape.back();
        array.resize(std::ssize(input.values) / columns, columns);
        std::ranges::transform(input.values, array.data(),
                               [](double x) { return static_cast<typename Array::Scalar>(x); });
    }
    static void finish(const auto&... /*arrays*/) {}
    static void append(std::vector<double>& values, float number) { values.push_back(number); }
    static void append(std::vector<double>& values, const auto& array) {
        for (Index i = 0; i < array.size(); ++i) values.push_back(static_cast<double>(array.data()[i]));
    }
};

Vector chain(const Vector& a, const Vector& b, const Vector& c, const Vector& d, const Vector& e) {
    return a * b + c * d - e;
}

/// Its arithmetic in float16 is many times slower, so the work is done in float32.
Halves gelu_half(const Halves& halves) {
    const Vector x = halves.cast<float>();
    return (0.5f * x * (1 + (0.7978846f * (x + 0.044715f * x * x * x)).tanh())).cast<Eigen::half>();
}

/// `select` is not vectorised, so what it chooses from is computed first.
Vector cdf(const Vector& d) {
    const auto k = (1 + 0.2316419f * d.abs()).inverse();
    const auto poly =
        k * (0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
    const Vector tail = 0.39894228f * (-0.5f * d * d).exp() * poly;
    return (d > 0).select(1 - tail, tail);
}

std::pair<Vector, Vector> black_scholes(const Vector& spot, const Vector& strike, const Vector& years) {
    const auto spread = 0.3f * years.sqrt();
    const Vector d1 = ((spot / strike).log() + 0.065f * years) / spread;
    const Vector discounted = strike * (-0.02f * years).exp();
    Vector call = spot * cdf(d1) - discounted * cdf(d1 - spread);
    Vector put = call - spot + discounted;
    return {std::move(call), std::move(put)};
}

Doubles haversine(const Doubles& lat1, const Doubles& lon1, const Doubles& lat2, const Doubles& lon2) {
    const auto h = ((lat2 - lat1) / 2).sin().square() + lat1.cos() * lat2.cos() * ((lon2 - lon1) / 2).sin().square();
    return 12742 * h.sqrt().asin();
}

Table transposed_add(const Table& x, const Table& y) { return x * 2 + y.transpose(); }

Table rotate_halves(const Table& x) {
    const auto left = x.leftCols(x.cols() / 2);
    const auto right = x.rightCols(x.cols() / 2);
    Table result(x.rows(), x.cols());
    result << left * 0.6f - right * 0.8f, left * 0.8f + right * 0.6f;
    return result;
}

float squared_distance(const Vector& x, const Vector& y) { return (x - y.tail(x.size())).square().sum(); }

Table softmax(const Table& x) {
    Table result(x.rows(), x.cols());
    for (Index i = 0; i < x.rows(); ++i) {
        result.row(i) = (x.row(i) - x.row(i).maxCoeff()).exp();
        result.row(i) /= result.row(i).sum();
    }
    return result;
}

Table layer_norm(const Table& x, const Vector& gain, const Vector& bias) {
    Table result(x.rows(), x.cols());
    for (Index i = 0; i < x.rows(); ++i) {
        const auto centred = x.row(i) - x.row(i).mean();
        result.row(i) = centred / std::sqrt(centred.square().mean() + 1e-5f) * gain.transpose() + bias.transpose();
    }
    return result;
}

Table reduce_then_broadcast(const Table& x, const Table& y) {
    Row total = Row::Zero(x.cols());
    for (Index i = 0; i < x.rows(); ++i) total += x.row(i).sqrt() + y.row(i);
    total *= 2;
    return y.rowwise() + total;
}

Table two_stage_reduction(const Table& x) {
    const Index planes = 4;
    const Index rows = x.rows() / planes;
    Table total = Table::Zero(planes, x.cols());
    Row product;
    for (Index i = 0; i < rows; ++i) {
        product = x.row(i).sqrt();
        for (Index plane = 1; plane < planes; ++plane) product *= x.row(plane * rows + i).sqrt();
        for (Index plane = 0; plane < planes; ++plane) total.row(plane) += product + x.row(plane * rows + i);
    }
    return total * 2;
}

Points normalise_points(const Points& p) {
    Points result(p.rows(), 3);
    for (Index i = 0; i < p.rows(); ++i) result.row(i) = p.row(i) / p.row(i).matrix().norm();
    return result;
}

Vector nearest_centre(const Table& points, const Table& centres) {
    const Eigen::ArrayXXf by_columns = centres;
    Vector nearest(points.rows());
    Vector distances;
    for (Index i = 0; i < points.rows(); ++i) {
        distances = (by_columns.rowwise() - points.row(i)).square().rowwise().sum();
        nearest[i] = distances.minCoeff();
    }
    return nearest;
}

Points n_body(const Points& position, const Vector& mass) {
    const Eigen::ArrayX3f by_columns = position;
    Points result(position.rows(), 3);
    Eigen::ArrayX3f offset;
    Vector pull;
    for (Index i = 0; i < position.rows(); ++i) {
        offset = by_columns.rowwise() - position.row(i);
        pull = offset.square().rowwise().sum() + 0.01f;
        pull = mass / (pull * pull.sqrt());
        result.row(i) = (offset.colwise() * pull).colwise().sum();
    }
    return result;
}

void jacobi(Grid& u) {
    const Index n = u.rows() - 2;
    const auto at = [&](Index row, Index column) { return u.block(row, column, n, n); };
    at(1, 1) = (0.25 * (at(0, 1) + at(2, 1) + at(1, 0) + at(1, 2))).eval();
}

void adam(Vector& weight, Vector& m, Vector& v, const Vector& grad) {
    m = m * 0.9f + 0.1f * grad;
    v = v * 0.999f + 0.001f * grad * grad;
    weight -= 1e-3f * m / (v.sqrt() + 1e-8f);
}

void scatter_rows(Table& table, const Indices& index, const Table& values) {
    for (Index i = 0; i < index.size(); ++i) table.row(index[i]) += values.row(i) * 0.5f;
}

void scatter_bins(Vector& table, const Indices& index, const Vector& values) {
    for (Index i = 0; i < index.size(); ++i) table[index[i]] += values[i] * 0.5f;
}

std::pair<Vector, Vector> small_steps(Vector x, Vector v) {
    for (int i = 0; i < 10; ++i) {
        v = v - 0.01f * x * x * x;
        x = x + 0.01f * v;
    }
    return {std::move(x), std::move(v)};
}

}  // namespace

Entrant eigen_entrant() {
    const auto of = [](auto* body) { return entry<EigenArrays>(std::function(body)); };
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
