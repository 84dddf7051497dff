#pragma once

#include <vector>

#include "plan/plan.h"

namespace numfuse {

/// Copies of what a CPU kernel is about to overwrite, so that it can be interrupted. They are made only if the kernel
/// will take long, and far longer than making them.
class Backup {
  public:
    Backup(const Kernel& kernel, const Snapshot& snapshot, Backend& device);

    /// Whether the kernel destroys nothing that `restore` cannot bring back.
    [[nodiscard]] bool is_complete() const { return is_complete_; }
    void restore();

  private:
    Backend& device_;
    std::vector<std::pair<std::byte*, Buffer>> copies_;
    bool is_complete_ = false;
};

}  // namespace numfuse
