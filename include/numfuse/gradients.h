#pragma once

#include <functional>
#include <type_traits>
#include <utility>

#include "numfuse/array.h"
#include "numfuse/detail/groups.h"

#pragma GCC visibility push(default)

/// Gradients in reverse mode. They may be taken of one another, and inside `fuse`.
namespace numfuse::v1 {

namespace detail {

std::pair<Array, Arrays> differentiate(const std::function<Array(const Arrays&)>& f, const Arrays& primals);

template <class Result, class First, class... Others>
auto value_and_grad(std::function<Result(First, Others...)> f) {
    static_assert(std::is_same_v<Result, Array> && GroupParameter<First>,
                  "a gradient is taken of a function that returns an Array, and first takes an Array or Arrays");
    using Primal = std::decay_t<First>;
    return std::function([f = std::move(f)](const Primal& primal, Others... others) {
        auto [value, gradients] = differentiate(
            [&](const Arrays& traced) { return f(from_group<Primal>(traced), std::forward<Others>(others)...); },
            to_group(primal));
        return std::pair(std::move(value), from_group<Primal>(std::move(gradients)));
    });
}

template <class Both, class... Parameters>
auto second_of(std::function<Both(Parameters...)> f) {
    return std::function(
        [f = std::move(f)](Parameters... arguments) { return f(std::forward<Parameters>(arguments)...).second; });
}

}  // namespace detail

/// For `f`, which returns one real float, a `std::function` of the same parameters that gives a pair: that value, and
/// its gradient by the first argument, which is an `Array` or `Arrays`. The other parameters may be anything.
template <class Function>
auto value_and_grad(Function f) {
    static_assert(detail::HasSignature<Function>, "a gradient needs a function whose parameters have types, not auto");
    return detail::value_and_grad(std::function(std::move(f)));
}

/// The same, for just the gradient.
template <class Function>
auto grad(Function f) {
    return detail::second_of(v1::value_and_grad(std::move(f)));
}

struct Vjp {
    Arrays results;
    /// From a cotangent for each result, one for each primal. It may be called any number of times.
    std::function<Arrays(const Arrays&)> pull_back;
};

/// Calls `f`, and keeps the way back through it.
Vjp vjp(const std::function<Arrays(const Arrays&)>& f, const Arrays& primals);

/// A copy that every gradient takes for a constant.
Array stop_gradient(const Array& x);

}  // namespace numfuse::v1

#pragma GCC visibility pop
