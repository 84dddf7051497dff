#pragma once

// For code that is compiled with the library. Generated kernels get the same files from `scalar_source()`.

#include "ops/scalar/arithmetic.h"
#include "ops/scalar/cast.h"
#include "ops/scalar/compare.h"
#include "ops/scalar/complex_angles.h"
#include "ops/scalar/complex_powers.h"
#include "ops/scalar/division.h"
#include "ops/scalar/functions.h"
#include "ops/scalar/integer.h"
#include "ops/scalar/random.h"
#include "ops/scalar/rounding.h"
#include "ops/scalar/tiles.h"
