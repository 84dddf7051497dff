#pragma once

#include "cuda/schedule.h"

/// How the threads of a schedule get at each place.
namespace numfuse::cuda {

inline constexpr int kVectorBytes = 16;

/// Sets `schedule.reaches`, for groups along this axis.
void choose_reaches(const Nest& nest, const Arguments& arguments, int axis, Schedule& schedule);

/// Has lanes along rows pass elements to each other, where their own stores would each fill a fraction of a sector.
void fill_sectors(const Nest& nest, const Arguments& arguments, Schedule& schedule);

/// Whether the nest loads an array again one or two rows further along this axis, as a stencil does.
bool rereads_rows(const Nest& nest, const Arguments& arguments, int axis);

}  // namespace numfuse::cuda
