#pragma once

#include <span>
#include <vector>

#include "graph/view.h"

namespace numfuse {

/// Starts computing these arrays, which may be on several devices. If it throws, every array keeps its value.
void evaluate(std::span<const View> arrays);

/// The same, for versions that arrays name.
void evaluate(std::vector<Node*> versions);

void evaluate(const Storage& storage);

/// Computes the storage and the pending work that reads it, after which its buffer may be changed in place.
void settle(Storage& storage);

/// Runs all pending work that fits in memory.
void evaluate_record();

/// The pending versions of the arrays, in a list for each device.
std::vector<std::vector<Node*>> pending_by_device(std::span<const View> arrays);

}  // namespace numfuse
