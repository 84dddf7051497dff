#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "core/buffer.h"
#include "core/dtype.h"
#include "core/layout.h"

namespace numfuse {

/// What has been found out about one version of an index array. It goes when that version does.
struct IndexFacts {
    struct Extremes {
        LayoutRef layout;
        DType dtype;
        std::int64_t least;
        std::int64_t greatest;
    };
    /// Of the views that were checked last, such as the columns of a table of edges.
    std::vector<Extremes> extremes;

    /// For a mask: the view of it that was used last, and the array of that view's true positions.
    LayoutRef mask;
    std::shared_ptr<const void> true_positions;

    /// The sort that a back end made for the last scatter, and what it was of.
    Buffer sorted;
    std::array<std::int64_t, 5> sorted_for{};
};

}  // namespace numfuse
