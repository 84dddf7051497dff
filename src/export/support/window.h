#pragma once

#include "export/support/panels.h"

namespace numfuse::support {

/// The sizes of a convolution over three axes, and how its arrays lie. Steps count elements.
struct Convolution {
    /// From one image, or filter, to the next; from group to group; and from channel to channel within a group.
    struct Steps {
        Index outer;
        Index group;
        Index inner;
    };
    struct Axis {
        Index input = 1;
        Index taps = 1;
        Index output = 1;
        Index stride = 1;
        Index dilation = 1;
        Index before = 0;   ///< The zeros in front of the input. If it is negative, that much is cut off.
        Index spacing = 1;  ///< More than 1 puts zeros between the input's elements, as a transposed convolution does.
        Index input_step = 0;
        Index filter_step = 0;
        Index output_step = 0;

        /// How much of the padded input the filters meet.
        [[nodiscard]] constexpr Index padded() const { return (output - 1) * stride + (taps - 1) * dilation + 1; }
    };

    Index images;
    Index groups;
    Index channels;  ///< Of the input, in one group.
    Index filters;   ///< In one group.
    Steps input;
    Steps filter;
    Steps output;
    Axis axes[3] = {};
    Index filter_start = 0;  ///< Where the first tap is, if the taps run backwards.

    [[nodiscard]] constexpr bool is_depthwise() const { return groups > 1 && channels == 1 && filters == 1; }
    [[nodiscard]] constexpr Index taps() const { return axes[0].taps * axes[1].taps * axes[2].taps; }
    /// The terms of one result.
    [[nodiscard]] constexpr Index depth() const { return taps() * channels; }
    [[nodiscard]] constexpr Index padded_size() const {
        return images * axes[0].padded() * axes[1].padded() * axes[2].padded() * groups * channels;
    }
    /// Enough for the packed filters, in any dtype.
    [[nodiscard]] constexpr Index packed_size() const {
        return groups * depth() * (is_depthwise() ? 1 : padded_columns<f32>(filters));
    }
};

/// Makes panels of each group's filters, with a row for each tap and channel. Depthwise filters get a row for each tap
/// and a column for each group.
template <class T>
static void pack_filters(const Convolution& c, const Stored<T>* filters, op::Wide<T>* panels) {
    using Wide = op::Wide<T>;
    constexpr Index kWidth = kPanelWidth<Wide>;
    const auto weight = [&](Index group, Index filter, Index tap, Index channel) {
        const auto& [d, h, w] = c.axes;
        const Index place = tap / (h.taps * w.taps) * d.filter_step + tap / w.taps % h.taps * h.filter_step +
                            tap % w.taps * w.filter_step + c.filter_start;
        return op::widen(
            decode<T>(filters[group * c.filter.group + filter * c.filter.outer + channel * c.filter.inner + place]));
    };
    if (c.is_depthwise()) {
        for (Index i = 0; i < c.taps() * c.groups; ++i) panels[i] = weight(i % c.groups, 0, i / c.groups, 0);
        return;
    }
    for (Index group = 0; group < c.groups; ++group) {
        for (Index first = 0; first < c.filters; first += kWidth) {
            for (Index row = 0; row < c.depth(); ++row) {
                for (Index filter = first; filter < first + kWidth; ++filter)
                    *panels++ = filter < c.filters ? weight(group, filter, row / c.channels, row % c.channels) : 0;
            }
        }
    }
}

}  // namespace numfuse::support
