#pragma once

#include <initializer_list>
#include <optional>
#include <utility>
#include <vector>

#include "numfuse/array.h"

#pragma GCC visibility push(default)

/// Reductions, running folds and sorts.
namespace numfuse::v1 {

/// One axis, several, or by default all. A negative one counts from the end.
class Axes {
  public:
    Axes() = default;
    Axes(int axis) : axes_(std::in_place, 1, axis) {}
    Axes(std::initializer_list<int> axes) : axes_(axes) {}
    Axes(std::vector<int> axes) : axes_(std::move(axes)) {}

  private:
    friend detail::Access;

    std::optional<std::vector<int>> axes_;
};

/// `dtype` is the one that the result is formed in.
Array sum(const Array& x, const Axes& axis = {}, bool keepdims = false, std::optional<DType> dtype = std::nullopt);
Array prod(const Array& x, const Axes& axis = {}, bool keepdims = false, std::optional<DType> dtype = std::nullopt);
Array mean(const Array& x, const Axes& axis = {}, bool keepdims = false, std::optional<DType> dtype = std::nullopt);

Array min(const Array& x, const Axes& axis = {}, bool keepdims = false);
Array max(const Array& x, const Axes& axis = {}, bool keepdims = false);
Array any(const Array& x, const Axes& axis = {}, bool keepdims = false);
Array all(const Array& x, const Axes& axis = {}, bool keepdims = false);

/// Without an axis, these work on the flattened array.
Array argmin(const Array& x, std::optional<int> axis = std::nullopt, bool keepdims = false);
Array argmax(const Array& x, std::optional<int> axis = std::nullopt, bool keepdims = false);
Array cumsum(const Array& x, std::optional<int> axis = std::nullopt);
Array cumprod(const Array& x, std::optional<int> axis = std::nullopt);

/// Stable, with NaNs last.
Array sort(const Array& x, int axis = -1);
Array argsort(const Array& x, int axis = -1);

}  // namespace numfuse::v1

#pragma GCC visibility pop
