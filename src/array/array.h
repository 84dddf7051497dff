#pragma once

#include <cstdint>
#include <span>

#include "graph/view.h"
#include "runtime/dispatch.h"

namespace numfuse::np {

/// A view with NumPy's permission to write through it, which the views taken of it inherit.
struct Array : View {
    bool writeable = true;
};

/// Which of Python's numbers a weak one is. Ranked as NEP 50 ranks kinds, with bool below them all.
enum class Weak : std::uint8_t { No, Int, Float, Complex };

/// An argument of an array function: an array, which must outlive it, or a number.
///
/// A weak number takes its dtype from the other arguments, and until then `dtype` only says how it is held. A weak
/// int is held as int64, else as uint64, else rounded to float64.
struct Input : Operand {
    Input() = default;
    Input(const View& view) : Operand{&view, {}, view.dtype} {}  // NOLINT(google-explicit-constructor)
    Input(const Value& value, DType held_as, Weak weakness = Weak::No)
        : Operand{nullptr, value, held_as}, weak(weakness) {}

    static Input weak_int(std::int64_t value) { return {Value::of(value), DType::Int64, Weak::Int}; }
    static Input weak_float(double value) { return {Value::of(value), DType::Float64, Weak::Float}; }

    [[nodiscard]] const Layout& layout() const { return array != nullptr ? *array->layout : *scalar_layout(); }

    Weak weak = Weak::No;
};

using Inputs = std::span<const Input>;

/// NumPy's `order=`: last axis fastest, first axis fastest, the latter if the input is so, or as the input lies.
enum class Order : std::uint8_t { C, F, A, K };

}  // namespace numfuse::np
