#pragma once

#include "numfuse/array.h"
#include "numfuse/config.h"
#include "numfuse/creation.h"
#include "numfuse/device.h"
#include "numfuse/dtype.h"
#include "numfuse/elementwise.h"
#include "numfuse/error.h"
#include "numfuse/evaluation.h"
#include "numfuse/fuse.h"
#include "numfuse/gradients.h"
#include "numfuse/indexing.h"
#include "numfuse/manipulation.h"
#include "numfuse/nn.h"
#include "numfuse/products.h"
#include "numfuse/reductions.h"
#include "numfuse/slice.h"

/// NumPy's arrays, recorded and then run as fused kernels. This is the one header to include.
namespace numfuse {

// `v1` is not inline, so that the library's own sources, which never see this line, may have a `numfuse::Device` too.
using namespace v1;

}  // namespace numfuse
