#pragma once

#include <complex>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "numfuse/device.h"
#include "numfuse/dtype.h"
#include "numfuse/slice.h"

#pragma GCC visibility push(default)

namespace numfuse::v1 {

class Array;
class Key;
using Arrays = std::vector<Array>;
using Shape = std::vector<std::int64_t>;

namespace detail {
struct Handle;
struct Release {
    void operator()(Handle* handle) const noexcept;
};
}  // namespace detail

/// A parameter that takes an array or a number. It refers to the array, so do not keep one.
///
/// A number is weak, as Python's are: beside an array of float32, `0.1` is a float32.
class Operand {
  public:
    Operand(const Array& array) : array_(&array) {}
    template <std::integral Integer>
    Operand(Integer number)
        : dtype_(std::same_as<Integer, bool> ? bool_ : (std::is_signed_v<Integer> ? int64 : uint64)),
          integer_(static_cast<std::uint64_t>(number)) {}
    template <std::floating_point Real>
    Operand(Real number) : dtype_(float64), inexact_(static_cast<double>(number)) {}
    template <std::floating_point Real>
    Operand(std::complex<Real> number) : dtype_(complex128), inexact_(number) {}

  private:
    friend detail::Access;

    const Array* array_ = nullptr;
    DType dtype_ = bool_;
    std::uint64_t integer_ = 0;
    std::complex<double> inexact_;
};

/// A view of elements on some device, which may not have been computed yet.
///
/// It is a handle, as a name is in Python. A copy sees the same elements, and `const` does not protect them. `a = b`
/// makes `a` a handle to the elements of `b`, while `a[key] = b` writes elements.
class Array {
  public:
    /// No array yet. It can only be copied, assigned to or destroyed.
    Array() = default;
    Array(const Array& other);
    Array(Array&& other) noexcept = default;
    ~Array() = default;

    Array& operator=(const Array& other) &;
    Array& operator=(Array&& other) & noexcept = default;

    /// Writes the value, broadcast and converted, through a view that has just been taken.
    void operator=(const Operand& value) &&;

    [[nodiscard]] Shape shape() const;
    [[nodiscard]] std::int64_t shape(int axis) const;
    /// In bytes.
    [[nodiscard]] std::vector<std::int64_t> strides() const;
    [[nodiscard]] int ndim() const;
    [[nodiscard]] std::int64_t size() const;
    [[nodiscard]] DType dtype() const;
    [[nodiscard]] Device device() const;

    /// A view: `x[0]`, `x[Slice{1, -1}]`, `x[{ellipsis, 2, newaxis}]`.
    Array operator[](const Subscript& subscript) const;
    Array operator[](std::initializer_list<Subscript> key) const;
    Array operator[](std::span<const Subscript> key) const;

    /// A copy of the elements that arrays of integers or bools pick. It is const, since a write to it would be lost:
    /// write with `setitem`.
    const Array operator[](const Key& key) const;

    /// A view with the axes reversed.
    [[nodiscard]] Array T() const;
    /// One extent may be -1, for the rest. It is a view where NumPy's is.
    [[nodiscard]] Array reshape(const Shape& shape) const;
    /// A view of the same bytes as elements of another dtype.
    [[nodiscard]] Array view(DType dtype) const;

    /// New elements, in C order.
    [[nodiscard]] Array copy() const;
    /// New elements, which lie as these do.
    [[nodiscard]] Array astype(DType dtype) const;
    /// A copy, or the array itself if it is there already.
    [[nodiscard]] Array to_device(Device device) const;

    /// These compute the array, and convert its elements as `astype` does. `item` needs it to have just one, and the
    /// others give them in C order.
    template <Element Number>
    [[nodiscard]] Number item() const {
        Number number{};
        copy_to(std::span(&number, 1));
        return number;
    }
    template <Element Number>
    [[nodiscard]] std::vector<Number> to_vector() const {
        if constexpr (std::same_as<Number, bool>) {
            const std::vector<std::uint8_t> truths = astype(bool_).to_vector<std::uint8_t>();
            return {truths.begin(), truths.end()};
        } else {
            std::vector<Number> numbers(static_cast<std::size_t>(size()));
            copy_to(std::span(numbers));
            return numbers;
        }
    }
    template <Element Number, std::size_t Extent>
        requires(!std::is_const_v<Number>)
    void copy_to(std::span<Number, Extent> numbers) const {
        read(numbers.data(), numbers.size(), dtype_of<Number>());
    }
    explicit operator bool() const;

    /// These write the elements.
    Array& operator+=(const Operand& value);
    Array& operator-=(const Operand& value);
    Array& operator*=(const Operand& value);
    Array& operator/=(const Operand& value);
    Array& operator%=(const Operand& value);
    Array& operator&=(const Operand& value);
    Array& operator|=(const Operand& value);
    Array& operator^=(const Operand& value);
    Array& operator<<=(const Operand& value);
    Array& operator>>=(const Operand& value);

    Array operator+() const;
    Array operator-() const;
    Array operator~() const;
    Array operator!() const;

    /// These mean what Python's do: `/` never gives integers, and `%` has the sign of the divisor.
    friend Array operator+(const Operand& a, const Operand& b);
    friend Array operator-(const Operand& a, const Operand& b);
    friend Array operator*(const Operand& a, const Operand& b);
    friend Array operator/(const Operand& a, const Operand& b);
    friend Array operator%(const Operand& a, const Operand& b);
    friend Array operator&(const Operand& a, const Operand& b);
    friend Array operator|(const Operand& a, const Operand& b);
    friend Array operator^(const Operand& a, const Operand& b);
    friend Array operator<<(const Operand& a, const Operand& b);
    friend Array operator>>(const Operand& a, const Operand& b);
    friend Array operator==(const Operand& a, const Operand& b);
    friend Array operator!=(const Operand& a, const Operand& b);
    friend Array operator<(const Operand& a, const Operand& b);
    friend Array operator<=(const Operand& a, const Operand& b);
    friend Array operator>(const Operand& a, const Operand& b);
    friend Array operator>=(const Operand& a, const Operand& b);

  private:
    friend detail::Access;

    void read(void* numbers, std::size_t count, DType dtype) const;

    std::unique_ptr<detail::Handle, detail::Release> handle_;
};

/// Prints nested brackets. Of more than 1,000 elements, it shows the ends of each axis.
std::ostream& operator<<(std::ostream& stream, const Array& array);

/// One item of a `Key`: a subscript, or an array of integers or bools.
class Index {
  public:
    template <std::convertible_to<Subscript> Basic>
    Index(const Basic& subscript) : subscript_(subscript) {}
    Index(Array array) : array_(std::move(array)), is_array_(true) {}

  private:
    friend detail::Access;

    Subscript subscript_ = ellipsis;
    Array array_;
    bool is_array_ = false;
};

/// Which elements are meant, by NumPy's rules for advanced indexing: `rows`, `x > 0`, `{Slice{}, columns}`.
class Key {
  public:
    Key(const Array& array) : items_{array} {}
    Key(std::initializer_list<Index> items) : items_(items) {}
    Key(std::vector<Index> items) : items_(std::move(items)) {}

  private:
    friend detail::Access;

    std::vector<Index> items_;
};

}  // namespace numfuse::v1

#pragma GCC visibility pop
