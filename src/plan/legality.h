#pragma once

#include <optional>
#include <vector>

#include "plan/part.h"

/// Whether, and how, a vertex can be computed inside a part. Whether that pays is the matter of profit.h.
namespace numfuse {

/// Axes this short are unrolled: the coordinates of a point, the channels of a colour.
inline constexpr int kTinyExtent = 4;

/// A use, rewritten as uses of its vertex's inputs.
struct Expansion {
    struct Read {
        int input;
        Access access;
    };
    Use::Form form;
    std::vector<Read> reads;
};

/// Pushes the use's indices through its vertex. The part's axes may be split, and with `may_fold` it may get rows.
std::optional<Expansion> expand(const Vertex& vertex, Part& part, int use, bool may_fold);

/// Makes the part's rows those of the reduction, if it can, so that the use has one value per row.
bool adopt_rows(const Vertex& reduce, Part& part, int use);

/// An access with which the part visits each element of the vertex once, in the order of memory, if their points agree.
/// For a reduction the part may get rows.
std::optional<Access> lay_over(const Vertex& vertex, Part& part);

/// Likewise for a function of a reduction, such as a mean, if the part already has that reduction's rows.
std::optional<Access> lay_over_rows(const Vertex& map, const Vertex& reduce, const Part& part);

/// The outer axes along which all rows have the same points of this access, as the x, y and z of a force have the same
/// distances. None, unless they are so few that they can be unrolled.
AxisMask sharing_axes(const Part& part, const Access& access);

/// Where a part must be cut in two for a use to leave one piece of a join and enter the next.
struct Seam {
    int axis;
    Size position;
};
std::optional<Seam> find_seam(const Vertex& join, Part& part, int use);

/// Whether the part may read these elements of the version that `write` replaces, while it writes in place.
bool is_safe_beside(const Graph& graph, int write, const Part& part, const Access& access, DType dtype);

/// Whether the part stores `vertex` at the very elements that it reads with this access.
bool is_stored_at(const Graph& graph, int vertex, const Part& part, const Access& access, DType dtype);

}  // namespace numfuse
