#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "numfuse/array.h"

#pragma GCC visibility push(default)

/// Gives functions of any signature one form, so that all that is done with them is in the library.
namespace numfuse::v1::detail {

/// A list of arrays for each parameter, or for each result.
using Groups = std::vector<Arrays>;

template <class Type>
concept Group = std::same_as<Type, Array> || std::same_as<Type, Arrays>;

/// Not a mutable reference, since the function is given handles of its own.
template <class Type>
concept GroupParameter = Group<Type> || std::same_as<Type, const Array&> || std::same_as<Type, const Arrays&>;

template <class Function>
concept HasSignature = requires(Function function) { std::function(std::move(function)); };

inline Arrays to_group(Arrays arrays) { return arrays; }
inline Arrays to_group(Array array) {
    Arrays arrays;
    arrays.push_back(std::move(array));
    return arrays;
}

template <Group Type>
Type from_group(Arrays arrays) {
    if constexpr (std::same_as<Type, Array>) {
        return std::move(arrays.front());
    } else {
        return arrays;
    }
}

template <class... Types>
Groups to_groups(Types&&... values) {
    Groups groups;
    groups.reserve(sizeof...(values));
    (groups.push_back(to_group(std::forward<Types>(values))), ...);
    return groups;
}

/// A `std::tuple`, `std::pair` or `std::array`, with an item for each group.
template <class Tuple>
Tuple from_groups(Groups groups) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
        return Tuple{from_group<std::tuple_element_t<I, Tuple>>(std::move(groups[I]))...};
    }(std::make_index_sequence<std::tuple_size_v<Tuple>>());
}

}  // namespace numfuse::v1::detail

#pragma GCC visibility pop
