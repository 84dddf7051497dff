#pragma once

#include <array>
#include <cstdint>

#include "core/buffer.h"
#include "core/dtype.h"
#include "core/layout.h"

namespace numfuse {

/// What has been found out about one version of an index array. It goes when that version does.
struct IndexFacts {
    /// The extremes of the view that was last checked; no layout if none was.
    LayoutRef layout;
    DType dtype = DType::Bool;
    std::int64_t least = 0;
    std::int64_t greatest = 0;

    /// The sort that a back end made for the last scatter, and what it was of.
    Buffer sorted;
    std::array<std::int64_t, 5> sorted_for{};
};

}  // namespace numfuse
