#pragma once

#include "ir/backend.h"

namespace numfuse::cpu {

Backend& backend();

}  // namespace numfuse::cpu
