#pragma once

#include <functional>
#include <tuple>
#include <type_traits>
#include <utility>

#include "numfuse/array.h"
#include "numfuse/detail/groups.h"

#pragma GCC visibility push(default)

namespace numfuse::v1 {

namespace detail {

std::function<Groups(const Groups&)> fuse_groups(std::function<Groups(const Groups&)> body);

template <class Result, class... Parameters>
std::function<Result(Parameters...)> fuse(std::function<Result(Parameters...)> body) {
    static_assert((GroupParameter<Parameters> && ...),
                  "each parameter of a fused function must be an Array or Arrays, by value or by const reference");
    static_assert(
        std::is_void_v<Result> || Group<Result> || requires { std::tuple_size<Result>::value; },
        "a fused function must return nothing, an Array, Arrays, or a tuple, pair or std::array of those");
    auto fused = fuse_groups([body = std::move(body)](const Groups& groups) {
        const auto call = [&] {
            return std::apply(body, from_groups<std::tuple<std::decay_t<Parameters>...>>(groups));
        };
        if constexpr (std::is_void_v<Result>) {
            call();
            return Groups();
        } else if constexpr (Group<Result>) {
            return to_groups(call());
        } else {
            return std::apply([](auto... items) { return to_groups(std::move(items)...); }, call());
        }
    });
    return [fused = std::move(fused)](Parameters... arguments) {
        Groups results = fused(to_groups(std::forward<Parameters>(arguments)...));
        if constexpr (Group<Result>) {
            return from_group<Result>(std::move(results.front()));
        } else if constexpr (!std::is_void_v<Result>) {
            return from_groups<Result>(std::move(results));
        }
    };
}

}  // namespace detail

/// A `std::function` that does what `body` does. It records the body once for each combination of its arguments'
/// shapes, dtypes, layouts and aliasing, and from then on runs the same kernels without calling it.
///
/// So whatever else the body reads, such as a number that it has captured, keeps the value that it had then: pass
/// what changes as an array. A body that uses a captured array or looks at values is simply called each time.
template <class Body>
auto fuse(Body body) {
    static_assert(detail::HasSignature<Body>, "fuse takes a function whose parameters have types, not auto");
    return detail::fuse(std::function(std::move(body)));
}

}  // namespace numfuse::v1

#pragma GCC visibility pop
