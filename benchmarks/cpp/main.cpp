// Times the workloads of benchmarks/workloads.py on Eigen, xtensor and numfuse.
//
//     race [workload ...]
//
// Per cell: the median time of a call, in milliseconds, with its results computed. Every result is first compared with
// Eigen's. Eigen and xtensor use one thread for such work, so the ratios are to numfuse on one thread.

#include <malloc.h>
#include <numfuse/numfuse.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <limits>
#include <random>

#include "race.h"

namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;
using Shape = std::vector<std::int64_t>;

constexpr std::int64_t kSize = 1 << 24;
constexpr std::int64_t kSide = 1 << 12;
/// Long enough for numfuse to compile its hot kernels, and the same for all.
constexpr Seconds kWarmUp{0.6};
constexpr Seconds kTiming{0.25};
constexpr int kFewestCalls = 3;

struct Workload {
    std::string name;
    std::function<Inputs()> inputs;
    double tolerance = 1e-4;
};

/// Numbers in [0.5, 1.5).
Inputs uniform(const std::vector<Shape>& shapes, Type type = Type::Float) {
    const int bits = type == Type::Half ? 10 : 23;
    const double step = std::ldexp(1, -bits);
    std::mt19937 generator(7);
    Inputs inputs;
    for (const Shape& shape : shapes) {
        std::int64_t size = 1;
        for (const std::int64_t extent : shape) size *= extent;
        std::vector<double> values(size);
        for (double& value : values) value = 0.5 + step * static_cast<double>(generator() >> (32 - bits));
        inputs.push_back({type, shape, std::move(values)});
    }
    return inputs;
}

/// A table, indices of its rows, and a row of values for each index. Skewed ones follow a power law of exponent 1.2.
Inputs scatter_inputs(const Shape& table, const Shape& values, bool is_skewed) {
    std::mt19937 generator(11);
    std::uniform_real_distribution<double> fraction;
    const auto rows = static_cast<double>(table[0]);
    std::vector<double> indices(values[0]);
    for (double& index : indices) {
        const double u = fraction(generator);
        index = std::floor(is_skewed ? std::fmod(std::pow(1 - u, -5) - 1, rows) : u * rows);
    }
    Inputs inputs = uniform({table, values});
    inputs.insert(inputs.begin() + 1, {Type::Index, {values[0]}, std::move(indices)});
    return inputs;
}

std::vector<Workload> workloads() {
    const auto of = [](std::vector<Shape> shapes, Type type = Type::Float) {
        return [=] { return uniform(shapes, type); };
    };
    const Shape flat{kSize};
    const Shape half{kSize / 2};
    const Shape square{kSide, kSide};
    std::vector<Workload> all{
        {"chain", of({flat, flat, flat, flat, flat})},
        {"gelu_half", of({flat}, Type::Half), 4e-3},
        {"black_scholes", of({flat, flat, flat})},
        {"haversine", of({half, half, half, half}, Type::Double)},
        {"transposed_add", of({square, square})},
        {"rotate_halves", of({square})},
        {"squared_distance", of({flat, {kSize + 1}}), 1e-3},  // Eigen's long float32 sum is off by 2e-4.
        {"softmax", of({square})},
        {"layer_norm", of({square, {kSide}, {kSide}})},
        {"reduce_then_broadcast", of({square, square})},
        {"two_stage_reduction", of({{4, kSide / 2, kSide / 2}})},
        {"normalise_points", of({{kSize / 3, 3}})},
        {"nearest_centre", of({{kSize / 256, 16}, {64, 16}})},
        {"n_body", of({{kSide, 3}, {kSide}}), 1e-3},
        {"jacobi", of({{2896, 2896}}, Type::Double)},
        {"adam", of({flat, flat, flat, flat})},
    };
    for (const std::string suffix : {"", "_fresh"}) {
        const auto rows = [](bool is_skewed) {
            return [=] { return scatter_inputs({kSize / 512, 64}, {kSize / 64, 64}, is_skewed); };
        };
        all.push_back({"scatter_rows" + suffix, rows(false)});
        all.push_back({"scatter_rows_skewed" + suffix, rows(true), 1e-3});
        all.push_back({"scatter_bins" + suffix, [=] { return scatter_inputs({1024}, half, false); }, 1e-3});
    }
    all.push_back({"small_steps", of({{1000}, {1000}})});
    return all;
}

/// The greatest difference, as a share of the greatest value.
double error_between(const std::vector<double>& got, const std::vector<double>& wanted) {
    if (got.size() != wanted.size()) return std::numeric_limits<double>::infinity();
    double difference = 0;
    double scale = 0;
    for (std::size_t i = 0; i < got.size(); ++i) {
        if (!std::isfinite(got[i] - wanted[i])) return std::numeric_limits<double>::infinity();
        difference = std::max(difference, std::abs(got[i] - wanted[i]));
        scale = std::max(scale, std::abs(wanted[i]));
    }
    return difference / scale;
}

double median_seconds(const Run& run) {
    for (const auto end = Clock::now() + kWarmUp; Clock::now() < end;) run.call();
    std::vector<double> times;
    for (const auto end = Clock::now() + kTiming; Clock::now() < end || times.size() < kFewestCalls;) {
        const auto start = Clock::now();
        run.call();
        times.push_back(Seconds(Clock::now() - start).count());
    }
    std::ranges::sort(times);
    return times[times.size() / 2];
}

struct Column {
    std::string name;
    Entrant entrant;
    int threads = 1;
    double log_seconds = 0;
};

/// Prints a row, and gives whether all the results agree. One that does not is marked, with its error.
bool race(const Workload& workload, std::vector<Column>& columns) {
    const Inputs inputs = workload.inputs();
    std::vector<double> reference;
    std::vector<double> seconds;
    std::string disagreements;
    std::printf("| %s |", workload.name.c_str());
    for (Column& column : columns) {
        numfuse::config::set_threads(column.threads);
        const Run run = column.entrant.at(workload.name)(inputs);
        run.call();
        if (reference.empty()) {
            reference = run.results();
        } else if (const double error = error_between(run.results(), reference); error > workload.tolerance) {
            disagreements += " " + column.name + " differs by " + std::to_string(error);
        }
        seconds.push_back(median_seconds(run));
        column.log_seconds += std::log(seconds.back());
        std::printf(" %.4g |", 1e3 * seconds.back());
    }
    std::printf(" %.2f | %.2f |%s\n", seconds[0] / seconds[2], seconds[1] / seconds[2], disagreements.c_str());
    std::fflush(stdout);
    return disagreements.empty();
}

}  // namespace

int main(int count, char** arguments) {
    // Freed memory is kept, so that no library loses by page faults alone.
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, std::numeric_limits<int>::max());
    numfuse::config::set_device("cpu");

    const std::vector<std::string> names(arguments + 1, arguments + count);
    std::vector<Workload> chosen = workloads();
    if (!names.empty())
        std::erase_if(chosen, [&](const Workload& one) { return std::ranges::count(names, one.name) == 0; });
    if (chosen.size() < names.size()) {
        std::fputs("each argument must be a different name from benchmarks/workloads.py\n", stderr);
        return 2;
    }

    const int threads = numfuse::config::threads();
    std::vector<Column> columns{{"Eigen", eigen_entrant()},
                                {"xtensor", xtensor_entrant()},
                                {"numfuse", numfuse_entrant(false)},
                                {"with `fuse`", numfuse_entrant(true)},
                                {"on " + std::to_string(threads) + " threads", numfuse_entrant(false), threads}};
    std::printf("| ms |");
    for (const Column& column : columns) std::printf(" %s |", column.name.c_str());
    std::printf(" Eigen / numfuse | xtensor / numfuse |\n| --- | --- | --- | --- | --- | --- | --- | --- |\n");
    bool all_agree = true;
    for (const Workload& workload : chosen) all_agree = race(workload, columns) && all_agree;

    const auto mean = [&](const Column& column) {
        return std::exp(column.log_seconds / static_cast<double>(chosen.size()));
    };
    std::printf("| geometric mean |");
    for (const Column& column : columns) std::printf(" %.4g |", 1e3 * mean(column));
    std::printf(" %.2f | %.2f |\n", mean(columns[0]) / mean(columns[2]), mean(columns[1]) / mean(columns[2]));
    return all_agree ? 0 : 1;
}
