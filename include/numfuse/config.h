#pragma once

#include "numfuse/device.h"

#pragma GCC visibility push(default)

/// The settings of the whole process. Each starts as its variable NUMFUSE_<NAME> says.
namespace numfuse::v1::config {

/// Where new arrays go, unless a device is named.
Device device();
void set_device(Device device);

int threads();
void set_threads(int threads);

/// Without it, each operation runs at its call.
bool lazy();
void set_lazy(bool lazy);

/// Without it, the order of a float sum may vary from run to run.
bool deterministic();
void set_deterministic(bool deterministic);

/// With it, results need not have NumPy's rounding.
bool fast_math();
void set_fast_math(bool fast_math);

}  // namespace numfuse::v1::config

#pragma GCC visibility pop
