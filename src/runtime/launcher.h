#pragma once

#include <cstddef>
#include <span>
#include <unordered_map>
#include <vector>

#include "core/long_work.h"
#include "plan/plan.h"
#include "runtime/report.h"

namespace numfuse {

/// Starts kernels on the memory of a snapshot's nodes, which need not exist any more.
class Launcher {
  public:
    /// Takes from the snapshot all that the kernel needs but memory.
    void bind(Kernel& kernel, const Snapshot& snapshot);

    /// Does what `launch` could fail at.
    void prepare(Kernel& kernel, Backend& device);
    void launch(Kernel& kernel, Backend& device, Stop stop);
    /// Waits for it too, and tells the profiles.
    void launch_timed(Kernel& kernel, Backend& device, Stop stop, KernelReport report);

    // By the positions of the nodes.
    std::vector<std::byte*> data;     ///< The memory of each that has some.
    std::span<Node* const> versions;  ///< Where facts about its values may be kept, or null.

  private:
    struct BoundRoutine {
        RoutineCall call;  ///< Without its memory.
        SmallVector<int, 2> inputs;
        SmallVector<LayoutRef, 3> layouts;  ///< Which the call points to.
    };

    [[nodiscard]] bool is_long(const Kernel& kernel) const;
    void start(Kernel& kernel, Backend& device);
    Arguments arguments(Launch& launch);

    std::unordered_map<int, BoundRoutine> routines_;  ///< By their nodes.
    std::vector<std::byte*> buffers_;
};

}  // namespace numfuse
