#pragma once

#include "cpu/program.h"

namespace numfuse::cpu {

/// A costly map of one array of 8 or 16 bit elements has few possible results, as when an image's tones are mapped.
/// This computes each once, and looks them up. False, with nothing done, for any other nest or for few points.
bool run_by_lookup(const Program& program, const Arguments& arguments);

}  // namespace numfuse::cpu
