#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/dtype.h"
#include "cpu/routines/finish.h"

namespace numfuse::cpu {

/// The one problem that all three passes of a convolution come down to:
///
///     target[g, j, p] = sum over i and t of source[g, j, i, p * stride + t * dilation - before] * filters[g, j, i, t]
///
/// `p` and `t` have an index for each axis, the batch being an axis with one tap. Outside its extent the source is 0.
struct Correlation {
    static constexpr int kAxes = 4;

    /// How far each array moves with an index, in bytes.
    struct Steps {
        std::int64_t source = 0;
        std::int64_t filters = 0;
        std::int64_t target = 0;
    };

    struct Axis {
        std::int64_t extent = 1;     ///< Of the source.
        std::int64_t positions = 1;  ///< Of the target.
        std::int64_t taps = 1;
        std::int64_t stride = 1;
        std::int64_t dilation = 1;
        std::int64_t before = 0;  ///< It may be negative.
        Steps step;
    };

    struct Channels {
        std::int64_t count = 1;
        Steps step;
    };

    DType dtype;
    std::byte* source;
    std::byte* filters;
    std::byte* target;
    std::array<Axis, kAxes> axes;
    Channels groups;   ///< g
    Channels columns;  ///< j, which the lanes of a vector run along.
    Channels inputs;   ///< i

    /// Whether each column reads a channel of its own, as in a depthwise layer. If not, all read the same ones.
    [[nodiscard]] bool is_columnwise() const { return columns.step.source != 0; }

    [[nodiscard]] std::int64_t taps() const { return axes[0].taps * axes[1].taps * axes[2].taps * axes[3].taps; }
};

/// Computes the target. True if it has used `finish`.
bool correlate(const Correlation& problem, const Finish& finish);

/// Computes instead the gradient of the filters, from the source and the target's gradient.
void correlate_into_filters(const Correlation& problem);

}  // namespace numfuse::cpu
