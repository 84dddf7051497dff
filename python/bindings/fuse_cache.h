#pragma once

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "fuse_result.h"

namespace numfuse::np::python {

/// Makes recordings rarer and rarer while they are not replayed.
class Backoff {
  public:
    explicit Backoff(int allowance) : allowance_(allowance) {}

    /// Called once for each call that could be recorded.
    bool is_waiting() { return std::exchange(pause_, std::max(pause_ - 1, 0)) > 0; }
    void spend() {
        if (++debt_ >= allowance_) pause_ = kShortestPause << 2 * std::min(debt_ - allowance_, 4);
    }
    void repay() {
        debt_ = std::max(std::min(debt_, allowance_) - 1, 0);
        pause_ = 0;
    }

  private:
    static constexpr int kShortestPause = 16;

    int allowance_;
    int debt_ = 0;
    int pause_ = 0;
};

/// A fused function: its body, and the recordings of its latest signatures.
class FusedCache {
  public:
    nb::object call(nb::handle body, const Call& call);

    int traverse(visitproc visit, void* arg) const;

  private:
    struct Recording;
    struct Entry;

    static constexpr int kMostEntries = 64;

    std::shared_ptr<Entry> find(const CallSignature& signature);
    std::shared_ptr<Entry> add(const CallSignature& signature);
    nb::object record(nb::handle body, const Call& call, CallSignature& signature, Entry& entry);

    // The most recent first. A body may call its own function again, so whatever is in use is shared.
    std::vector<std::shared_ptr<Entry>> entries_;
    Backoff backoff_{kMostEntries};
};

}  // namespace numfuse::np::python
