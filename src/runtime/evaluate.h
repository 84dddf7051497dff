#pragma once

#include <span>

#include "graph/view.h"

namespace numfuse {

/// Starts computing these arrays, which may be on several devices. If it throws, every array is as it was.
void evaluate(std::span<const View> arrays);

/// Runs the pending work that reads the storage's current version, and computes that version.
void settle(Storage& storage);

/// Runs all pending work.
void evaluate_record();

}  // namespace numfuse
