#pragma once

#include "export/support/tile.h"
#include "export/support/window.h"

// The input is copied, with its padding and with its channels last. A window's terms then lie in a few runs, and the
// windows are the rows of a matrix product that is never written out.

namespace numfuse::support {

/// The places that a filter takes, in all images, that are computed together.
constexpr Index kBlockPlaces = 96;
/// A window with more runs than this takes several passes.
constexpr Index kMostRuns = 64;

/// The steps between the padded input's places: along each axis, and from image to image.
struct PaddedSteps {
    explicit PaddedSteps(const Convolution& c)
        : w(c.groups * c.channels),
          h(w * c.axes[2].padded()),
          d(h * c.axes[1].padded()),
          image(d * c.axes[0].padded()) {}

    /// From a window's first tap to one of the others.
    [[nodiscard]] Index to_tap(const Convolution& c, Index tap) const {
        const auto& [deep, high, wide] = c.axes;
        return tap / (high.taps * wide.taps) * deep.dilation * d + tap / wide.taps % high.taps * high.dilation * h +
               tap % wide.taps * wide.dilation * w;
    }

    Index w;
    Index h;
    Index d;
    Index image;
};

/// Where a window starts in the padded input, and where its first result goes.
struct Place {
    Index window;
    Index result;
};

static inline Place find_place(const Convolution& c, const PaddedSteps& steps, Index position) {
    const auto& [d, h, w] = c.axes;
    const Index x = position % w.output;
    const Index y = position / w.output % h.output;
    const Index z = position / (w.output * h.output) % d.output;
    const Index image = position / (w.output * h.output * d.output);
    return {image * steps.image + z * d.stride * steps.d + y * h.stride * steps.h + x * w.stride * steps.w,
            image * c.output.outer + z * d.output_step + y * h.output_step + x * w.output_step};
}

/// The position in the input that a position in the padded input shows, or -1 for a zero.
static inline Index unpadded(const Convolution::Axis& axis, Index position) {
    Index inside = position - axis.before;
    if (axis.spacing > 1) inside = inside % axis.spacing == 0 ? inside / axis.spacing : -1;
    return inside >= 0 && inside < axis.input ? inside : -1;
}

/// Calls `visit(i, i * step)` for each i. A step of 1 gets a loop of its own, which is vectorised.
template <class Visit>
NUMFUSE_INLINE void for_each_step(Index count, Index step, Visit visit) {
    if (step == 1) {
        NUMFUSE_VECTORS
        for (Index i = 0; i < count; ++i) visit(i, i);
    } else {
        for (Index i = 0; i < count; ++i) visit(i, i * step);
    }
}

template <class T>
NUMFUSE_INLINE void write_sums(const op::Wide<T>* sums, Index count, Stored<T>* out, Index step) {
    for_each_step(count, step, [&](Index i, Index place) { out[place] = encode(op::narrow<T>(sums[i])); });
}

template <class T>
static void pad(const Convolution& c, const Stored<T>* input, op::Wide<T>* padded) {
    const PaddedSteps steps(c);
    const bool are_groups_adjacent = c.input.group == c.channels * c.input.inner;
    const Index groups = are_groups_adjacent ? 1 : c.groups;
    const Index channels = steps.w / groups;
    const Index lines = c.images * c.axes[0].padded() * c.axes[1].padded();
    NUMFUSE_THREADS(1)
    for (Index line = 0; line < lines; ++line) {
        const auto& [d, h, w] = c.axes;
        const Index y = unpadded(h, line % h.padded());
        const Index z = unpadded(d, line / h.padded() % d.padded());
        const Index start = line / (h.padded() * d.padded()) * c.input.outer + z * d.input_step + y * h.input_step;
        op::Wide<T>* out = padded + line * steps.h;
        for (Index position = 0; position < w.padded(); ++position) {
            const Index x = unpadded(w, position);
            if (x < 0 || y < 0 || z < 0) {
                out = std::fill_n(out, steps.w, 0);
                continue;
            }
            for (Index group = 0; group < groups; ++group, out += channels) {
                const Stored<T>* const in = input + start + x * w.input_step + group * c.input.group;
                for_each_step(channels, c.input.inner,
                              [&](Index i, Index place) { out[i] = op::widen(decode<T>(in[place])); });
            }
        }
    }
}

/// The results of some places, for one tile's worth of a group's filters.
template <class T>
static void convolve_block(const Convolution& c, const Place* places, Index count, Index group, Index first_filter,
                           const op::Wide<T>* panels, const op::Wide<T>* padded, Stored<T>* output) {
    using Wide = op::Wide<T>;
    constexpr Index kColumns = kTileColumns<Wide>;
    const PaddedSteps steps(c);
    const Index taps_in_run = c.groups == 1 && c.axes[2].dilation == 1 ? c.axes[2].taps : 1;
    const Index runs = c.taps() / taps_in_run;
    panels += (group * padded_columns<Wide>(c.filters) + first_filter) * c.depth();

    alignas(64) Wide sums[kBlockPlaces][kColumns];
    Index run_offsets[kMostRuns];
    const Index filters = std::min(kColumns, c.filters - first_filter);
    Tile<Wide> tile{};
    tile.run_offsets = run_offsets;
    tile.run_length = taps_in_run * c.channels;
    tile.term_step = 1;
    tile.panel_step = c.depth() * kPanelWidth<Wide>;
    tile.columns = padded_columns<Wide>(filters);
    tile.out_row_step = kColumns;
    for (Index first_run = 0; first_run < runs; first_run += kMostRuns) {
        tile.run_count = std::min(kMostRuns, runs - first_run);
        for (Index run = 0; run < tile.run_count; ++run)
            run_offsets[run] = steps.to_tap(c, (first_run + run) * taps_in_run) + group * c.channels;
        tile.panels = panels + first_run * tile.run_length * kPanelWidth<Wide>;
        tile.adds = first_run > 0;
        for (Index first = 0; first < count; first += kTileRows) {
            tile.row_count = std::min<Index>(kTileRows, count - first);
            for (Index i = 0; i < tile.row_count; ++i) tile.rows[i] = padded + places[first + i].window;
            tile.out = sums[first];
            multiply_tile(tile);
        }
    }

    output += group * c.output.group + first_filter * c.output.inner;
    for (Index place = 0; place < count; ++place)
        write_sums<T>(sums[place], filters, output + places[place].result, c.output.inner);
}

/// With one channel and one filter in each group, vectors run over the groups: `Count` at a time from `first` on, and
/// then fewer.
template <class T, Index Count = 32>
static void convolve_depthwise(const Convolution& c, const Place* places, Index count, const op::Wide<T>* weights,
                               const op::Wide<T>* padded, Stored<T>* output, Index first = 0) {
    const PaddedSteps steps(c);
    const auto& [d, h, w] = c.axes;
    for (; first + Count <= c.groups; first += Count) {
        for (Index place = 0; place < count; ++place) {
            op::Wide<T> sums[Count] = {};
            const op::Wide<T>* factors = weights + first;
            for (Index z = 0; z < d.taps; ++z) {
                for (Index y = 0; y < h.taps; ++y) {
                    const op::Wide<T>* terms =
                        padded + places[place].window + z * d.dilation * steps.d + y * h.dilation * steps.h + first;
                    for (Index x = 0; x < w.taps; ++x, factors += c.groups) {
                        for (Index i = 0; i < Count; ++i) sums[i] += terms[x * w.dilation * steps.w + i] * factors[i];
                    }
                }
            }
            write_sums<T>(sums, Count, output + places[place].result + first * c.output.group, c.output.group);
        }
    }
    if constexpr (Count > 1)
        convolve_depthwise<T, (Count > 8 ? 8 : 1)>(c, places, count, weights, padded, output, first);
}

/// `panels` come from `pack_filters`, and `padded` is room for `c.padded_size()` elements.
template <class T>
[[gnu::noinline]] static void convolve(const Convolution& c, const Stored<T>* input, const op::Wide<T>* panels,
                                       op::Wide<T>* padded, Stored<T>* output) {
    constexpr Index kBlockFilters = 128;
    pad<T>(c, input, padded);
    const PaddedSteps steps(c);
    const Index positions = c.images * c.axes[0].output * c.axes[1].output * c.axes[2].output;
    const Index block = even_piece(positions, kBlockPlaces, kTileRows);
    NUMFUSE_THREADS(2)
    for (Index first = 0; first < positions; first += block) {
        for (Index first_filter = 0; first_filter < c.filters; first_filter += kBlockFilters) {
            const Index count = std::min(block, positions - first);
            Place places[kBlockPlaces];
            for (Index i = 0; i < count; ++i) places[i] = find_place(c, steps, first + i);
            if (c.is_depthwise()) {
                convolve_depthwise<T>(c, places, count, panels, padded, output);
                continue;
            }
            const Index end = std::min(first_filter + kBlockFilters, c.filters);
            for (Index group = 0; group < c.groups; ++group) {
                for (Index filter = first_filter; filter < end; filter += kTileColumns<op::Wide<T>>)
                    convolve_block<T>(c, places, count, group, filter, panels, padded, output);
            }
        }
    }
}

}  // namespace numfuse::support
