#pragma once

#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <optional>
#include <span>
#include <type_traits>

#include "numfuse/array.h"

#pragma GCC visibility push(default)

/// New arrays. Without a device, they go to `config::device()`.
namespace numfuse::v1 {

namespace detail {
Array copy_in(const void* numbers, std::size_t count, DType dtype, std::optional<Device> device);
Array borrow(const void* numbers, std::size_t count, DType dtype, bool writeable);
}  // namespace detail

/// A copy of the numbers in a `std::vector`, `std::array`, `std::span` or the like, with one axis and their dtype.
template <class Numbers>
    requires requires(const Numbers& numbers) { requires Element<std::remove_cvref_t<decltype(*std::data(numbers))>>; }
Array array(const Numbers& numbers, std::optional<Device> device = std::nullopt) {
    using Number = std::remove_cvref_t<decltype(*std::data(numbers))>;
    return detail::copy_in(std::data(numbers), std::size(numbers), dtype_of<Number>(), device);
}

template <Element Number>
Array array(std::initializer_list<Number> numbers, std::optional<Device> device = std::nullopt) {
    return detail::copy_in(numbers.begin(), numbers.size(), dtype_of<Number>(), device);
}

/// An array with no axes, and the number's dtype.
template <Element Number>
Array array(Number number, std::optional<Device> device = std::nullopt) {
    return detail::copy_in(&number, 1, dtype_of<Number>(), device).reshape({});
}

/// A CPU array with one axis, over your memory, which must outlive it and its views. It is read-only if the numbers
/// are const. Work that reads or writes it runs at the call, so the memory is yours between calls.
template <class Number, std::size_t Extent>
    requires Element<std::remove_const_t<Number>>
Array borrow(std::span<Number, Extent> numbers) {
    return detail::borrow(numbers.data(), numbers.size(), dtype_of<std::remove_const_t<Number>>(),
                          !std::is_const_v<Number>);
}

Array empty(const Shape& shape, DType dtype = float64, std::optional<Device> device = std::nullopt);
Array zeros(const Shape& shape, DType dtype = float64, std::optional<Device> device = std::nullopt);
Array ones(const Shape& shape, DType dtype = float64, std::optional<Device> device = std::nullopt);
Array full(const Shape& shape, const Operand& value, std::optional<DType> dtype = std::nullopt,
           std::optional<Device> device = std::nullopt);

/// These have the model's shape, device and order in memory, and its dtype unless one is given.
Array empty_like(const Array& model, std::optional<DType> dtype = std::nullopt);
Array zeros_like(const Array& model, std::optional<DType> dtype = std::nullopt);
Array ones_like(const Array& model, std::optional<DType> dtype = std::nullopt);
Array full_like(const Array& model, const Operand& value, std::optional<DType> dtype = std::nullopt);

/// The bounds and the step are real numbers. The dtype is int64 if all are integers, and else float64.
Array arange(const Operand& stop, std::optional<DType> dtype = std::nullopt,
             std::optional<Device> device = std::nullopt);
Array arange(const Operand& start, const Operand& stop, const Operand& step = 1,
             std::optional<DType> dtype = std::nullopt, std::optional<Device> device = std::nullopt);

}  // namespace numfuse::v1

#pragma GCC visibility pop
