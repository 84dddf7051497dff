#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

enum class Type : std::uint8_t { Half, Float, Double, Index };

struct Input {
    Type type;
    std::vector<std::int64_t> shape;
    std::vector<double> values;  ///< In C order. Each is exact in the type.
};
using Inputs = std::vector<Input>;

/// A workload on one library's own copies of the inputs.
struct Run {
    std::function<void()> call;
    /// The elements of what the last call returned, or if that is nothing, of its arguments.
    std::function<std::vector<double>()> results;
};

/// A library's workloads, by their names.
using Entrant = std::map<std::string, std::function<Run(const Inputs&)>>;

Entrant eigen_entrant();
Entrant xtensor_entrant();
Entrant numfuse_entrant(bool is_fused);

/// Runs `body` on arrays that `Library::load` fills from the inputs, and that `Library::append` reads.
template <class Library, class Result, class... Parameters>
std::function<Run(const Inputs&)> entry(std::function<Result(Parameters...)> body) {
    return [body](const Inputs& inputs) {
        constexpr bool kIsInPlace = std::is_void_v<Result>;
        const auto arguments = std::make_shared<std::tuple<std::decay_t<Parameters>...>>();
        const auto result = std::make_shared<std::conditional_t<kIsInPlace, int, Result>>();
        auto input = inputs.begin();
        std::apply([&](auto&... arrays) { (Library::load(arrays, *input++), ...); }, *arguments);

        const auto with_results = [=](auto use) {
            if constexpr (kIsInPlace) {
                std::apply(use, *arguments);
            } else if constexpr (requires { std::tuple_size<Result>::value; }) {
                std::apply(use, *result);
            } else {
                use(*result);
            }
        };
        const auto call = [=] {
            if constexpr (kIsInPlace) {
                std::apply(body, *arguments);
            } else {
                *result = std::apply(body, *arguments);
            }
            with_results([](const auto&... arrays) { Library::finish(arrays...); });
        };
        const auto results = [=] {
            std::vector<double> values;
            with_results([&](const auto&... arrays) { (Library::append(values, arrays), ...); });
            return values;
        };
        return Run{call, results};
    };
}
