#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "cpu/routines/convolution/blocks.h"

namespace numfuse::cpu {

/// A copy of the part of the source that a box of positions reads, for a range of inputs and of columns. It has its
/// channels last and its padding written out, so that every window is the same lattice moved along.
class Footprint {
  public:
    Footprint(const Correlation& problem, const Box& box, Range inputs, Range columns);

    [[nodiscard]] std::int64_t bytes() const { return axes_[0].count() * axes_[0].pitch; }

    void load(std::byte* to, std::int64_t group) const;

    /// Where each position's window starts, and where each term lies within one.
    [[nodiscard]] Lattice windows() const;
    [[nodiscard]] Lattice terms() const;

  private:
    /// An axis is copied as one stretch, or as one for each tap where strides or dilations would leave that mostly
    /// unread.
    struct Axis {
        std::int64_t origin;  ///< The source's index of the first element.
        std::int64_t stretches;
        std::int64_t length;
        std::int64_t stride;       ///< Between the indices within a stretch.
        std::int64_t to_position;  ///< The elements of the copy from one position to the next,
        std::int64_t to_tap;       ///< and from one tap.
        std::int64_t pitch;        ///< The bytes of one.

        [[nodiscard]] std::int64_t count() const { return stretches * length; }
    };

    void load_axis(int axis, std::byte* to, const std::byte* from) const;

    const Correlation& problem_;
    Box box_;
    Range inputs_;
    Range columns_;
    Correlation::Channels channels_;
    std::array<Axis, Correlation::kAxes> axes_{};
};

}  // namespace numfuse::cpu
