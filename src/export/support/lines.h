#pragma once

#include "export/support/elements.h"

namespace numfuse::support {

/// An array in C order, seen as the axes before one, that axis, and those after it.
struct Lines {
    Index before;
    Index length;
    Index after;
};

}  // namespace numfuse::support
