#pragma once

#include <cstdint>

#include "core/error.h"

namespace numfuse {

/// An axis that an array lacks. NumPy's exception has both numbers as attributes.
class AxisError : public Error {
  public:
    AxisError(std::int64_t axis, int rank)
        : Error(ErrorKind::Axis, text("axis ", axis, " is out of bounds for array of dimension ", rank)),
          axis_(axis),
          rank_(rank) {}

    [[nodiscard]] std::int64_t axis() const { return axis_; }
    [[nodiscard]] int rank() const { return rank_; }

  private:
    std::int64_t axis_;
    int rank_;
};

}  // namespace numfuse
