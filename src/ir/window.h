#pragma once

#include <cstdint>

#include "core/layout.h"

namespace numfuse {

/// What the settings allowed when a convolution was recorded.
struct Leeway {
    bool may_round = false;  ///< Operands may be multiplied with fewer bits.
    bool may_vary = false;   ///< The order of a sum may differ from run to run.

    static Leeway from_options(const Dims& numbers) { return {numbers[0] != 0, numbers[1] != 0}; }
};

/// The fastest of cuDNN's kernels need operands that start at a multiple of this many bytes.
inline constexpr std::int64_t kCudnnAlignment = 16;

/// How a convolution's filter moves over its input.
struct Window {
    struct Axis {
        std::int64_t stride = 1;
        std::int64_t dilation = 1;
        std::int64_t before = 0;  ///< Zeros in front of the input,
        std::int64_t after = 0;   ///< and behind it.

        /// The elements from a filter's first tap to its last.
        [[nodiscard]] std::int64_t reach(std::int64_t taps) const { return (taps - 1) * dilation + 1; }
        /// The places that a filter takes over an input, which it must fit.
        [[nodiscard]] std::int64_t positions(std::int64_t extent, std::int64_t taps) const {
            return (before + extent + after - reach(taps)) / stride + 1;
        }
    };

    static constexpr int kMostAxes = 3;

    SmallVector<Axis, kMostAxes> axes;
    std::int64_t groups = 1;

    /// As a routine's recipe holds it.
    [[nodiscard]] Dims options(Leeway leeway) const {
        Dims numbers{leeway.may_round, leeway.may_vary, groups};
        for (const Axis& axis : axes) {
            for (const std::int64_t each : {axis.stride, axis.dilation, axis.before, axis.after})
                numbers.push_back(each);
        }
        return numbers;
    }

    static Window from_options(const Dims& numbers) {
        Window window{{}, numbers[2]};
        for (int i = 3; i < numbers.size(); i += 4) {
            window.axes.push_back({numbers[i], numbers[i + 1], numbers[i + 2], numbers[i + 3]});
        }
        return window;
    }
};

}  // namespace numfuse
