#pragma once

#include <memory>
#include <utility>

namespace numfuse {

/// An object that is never destroyed: for a static that arrays may still need while the process exits.
template <class T, class... Arguments>
T& immortal(Arguments&&... arguments) {
    return *std::make_unique<T>(std::forward<Arguments>(arguments)...).release();
}

}  // namespace numfuse
