#pragma once

#include <cstdint>

#include "cuda/schedule.h"

/// How the threads of a schedule get at each place.
namespace numfuse::cuda {

inline constexpr int kVectorBytes = 16;

/// Sets `schedule.reaches`, for groups along this axis.
void choose_reaches(const Nest& nest, const Arguments& arguments, int axis, Schedule& schedule);

/// Has lanes along rows pass elements to each other, where their own stores would each fill a fraction of a sector.
void fill_sectors(const Nest& nest, const Arguments& arguments, Schedule& schedule);

/// Whether the nest loads this place, and also the elements that lie `distance` bytes after its own.
bool is_loaded_again(const Nest& nest, const Arguments& arguments, int place, std::int64_t distance);

}  // namespace numfuse::cuda
