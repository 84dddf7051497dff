#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "core/layout.h"
#include "ops/op.h"

namespace numfuse {

/// Work that is no loop nest, and that each back end does with code of its own.
enum class Routine : std::uint8_t {
    // The passes of a convolution, whose options hold a `Window`. On a GPU its padding is even, and the arrays are
    // dense, all with their channels first or all with them last.
    Conv,            ///< From x and w.
    ConvInputGrad,   ///< From dy and w.
    ConvWeightGrad,  ///< From x and dy.
    // These take one array in C order, and give one.
    Scan,     ///< The running fold of `op` along `axis`, in the input's dtype.
    Sort,     ///< Along `axis`, stably, with NaNs last.
    Argsort,  ///< The int64 positions that `Sort` would take the elements from.
    Nonzero,  ///< The int64 positions of the true elements of a bool vector. The result has room for exactly those.
    Extreme,  ///< The int64 position of the first extreme, by `op`, of each row of real numbers. Only on the CPU.

    Select,         ///< See `np::order_statistics`. Both arrays are in C order. Only on the CPU.
    Product,        ///< (batch..., m, k) times (batch..., k, n), floats that lie as ir/matrices.h says.
    Fourier,        ///< Unscaled, in C order. Options: the exponent's sign, and how many last axes. For GPUs only.
    Factorisation,  ///< See ir/factorisation.h. For GPUs only.
};

/// What reports call it.
constexpr std::string_view name(Routine routine) {
    switch (routine) {
        case Routine::Conv: return "conv";
        case Routine::ConvInputGrad: return "conv_input_grad";
        case Routine::ConvWeightGrad: return "conv_weight_grad";
        case Routine::Scan: return "accumulate";
        case Routine::Sort: return "sort";
        case Routine::Argsort: return "argsort";
        case Routine::Nonzero: return "nonzero";
        case Routine::Extreme: return "find_extreme";
        case Routine::Select: return "select_ranks";
        case Routine::Product: return "matmul";
        case Routine::Fourier: return "fft";
        case Routine::Factorisation: return "factorise";
    }
    return {};
}

/// A routine, and all that it needs to know besides its arrays.
struct Recipe {
    Routine routine;
    Op op = Op::cast;
    int axis = 0;
    Dims options;
};

/// An array in a device's memory. The layout's offset counts from `data`.
struct Tensor {
    std::byte* data;
    const Layout* layout;
    DType dtype;
};

/// The arrays are aligned and not empty. The result is dense, and apart from the inputs.
struct RoutineCall : Recipe {
    SmallVector<Tensor, 2> inputs;
    Tensor result;
};

}  // namespace numfuse
