#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "plan/graph.h"

namespace numfuse {

/// A vertex's elements, as one part of a kernel needs them.
struct Use {
    enum class Form : std::uint8_t {
        Open,      ///< Not decided yet.
        Number,    ///< No vertex, but a number of the snapshot.
        Loaded,    ///< From the vertex's buffer.
        Index,     ///< An iota, from the loop indices.
        Computed,  ///< A map, from its operands.
        Gathered,  ///< A gather, from its source's buffer and its offsets.
        Folded,    ///< A reduce, over the part's inner axes.
        Unrolled,  ///< A short reduce, with an operand for each element.
        Chosen,    ///< A join, of which only one piece is needed.
    };

    int vertex = -1;
    int number = -1;
    DType dtype = DType::Bool;
    Access access;
    bool per_point = false;  ///< Needed at each point of a row, not just once after it.
    bool opaque = false;     ///< See `Edge::opaque`.
    Form form = Form::Open;
    SmallVector<int, 3> operands;  ///< Other uses of the part.
};

/// A value that a part writes to a vertex's buffer.
struct Output {
    int vertex;
    Access access;
    int use;
    bool is_shared = false;  ///< Whether the rows along a tiny axis all have these same elements. It is unrolled.
};

/// An iteration space, and the work that has been fused into it. It becomes one `Nest`.
struct Part {
    int kernel = 0;
    bool sealed = false;  ///< A scatter's or a routine's: it takes maps into its one output, and nothing else.
    Sizes extents;
    AxisMask inner = 0;  ///< The axes that its folds run over.
    Direction direction = Direction::Along;
    Size results;       ///< Of each of those folds.
    bool plain = true;  ///< Whether its points, taken as `Vertex::plain` describes, are in the order of memory.
    std::vector<Use> uses;
    std::vector<Output> outputs;
    int ops = 0;
    int operands = 0;           ///< Outputs, and uses that are or may yet be loads.
    std::uint64_t sources = 0;  ///< The union of `Profit::sources` over its outputs.

    [[nodiscard]] int rank() const { return extents.size(); }
    /// The axis that a back end will vectorise; -1 if there is none.
    [[nodiscard]] int fastest_axis() const;
    /// Whether it was given rows for a reduction that it does not fold, and no output fills them. Those are dropped.
    [[nodiscard]] bool has_idle_rows() const;

    /// Adds an axis along which nothing moves yet.
    void append_axis(Size extent);
    /// Turns one axis into two, the second with this extent, which must divide the old one.
    void split_axis(int axis, Size extent);
    /// Narrows one axis to [first, end).
    void narrow(int axis, Size first, Size end);
    /// The last axes that have exactly this many points, splitting one if need be.
    std::optional<AxisMask> trailing_axes(Size points);

    /// For each axis of an array in C order, the index that `flat` reaches it at. Axes of the part are split where
    /// they run over several of the array's. Nothing if the indices are not affine, as after some reshapes.
    std::optional<std::vector<Access>> unravel(Access flat, const Sizes& shape, int itemsize);
};

}  // namespace numfuse
