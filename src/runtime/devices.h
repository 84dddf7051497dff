#pragma once

#include <vector>

#include "core/device.h"
#include "ir/backend.h"

namespace numfuse {

/// The CPU, and every GPU that can be used.
std::vector<Device> available_devices();

/// The device's back end, started on first use. If it cannot be used, the error says what is missing.
Backend& backend(Device device);

/// Waits for the work that has been started on any device.
void synchronize();

}  // namespace numfuse
