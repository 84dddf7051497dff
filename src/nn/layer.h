#pragma once

#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "array/compose.h"
#include "array/promotion.h"
#include "core/error.h"
#include "grad/compose.h"
#include "grad/gradient.h"

/// What the layers have in common.
namespace numfuse::nn {

using grad::apply;
using np::Input;

inline void check_real(std::string_view layer, const View& x) {
    if (kind(x.dtype) == Kind::Complex) fail(ErrorKind::Type, layer, " takes real numbers, not ", np::name(x.dtype));
}

/// Integers become float64.
inline View floats(std::string_view layer, const View& x) {
    check_real(layer, x);
    return kind(x.dtype) == Kind::Float ? x : np::as_dtype(x, DType::Float64);
}

/// float16 is worked on in float32, and rounded once.
constexpr DType widened(DType dtype) { return dtype == DType::Float16 ? DType::Float32 : dtype; }
inline View widened(const View& x) { return np::as_dtype(x, widened(x.dtype)); }

inline View untraced(const View& x) { return grad::is_traced(x) ? grad::stop_gradient(x) : x; }

/// `y`, which has come from `untraced(x)`, with `backward(cotangent, y, x)` as its gradient by `x`. It is for a layer
/// whose backward pass can keep less, or read it fewer times, than that of its parts would.
template <class Backward>
View with_gradient(const View& y, const View& x, Backward backward) {
    if (!grad::is_traced(x)) return y;
    return grad::with_gradient(
        y, {&x, 1}, [rule = std::move(backward)](const View& g, const View& result, std::span<const View> saved) {
            return std::vector<View>{rule(g, result, saved[0])};
        });
}

}  // namespace numfuse::nn
