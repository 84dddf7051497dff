#pragma once

#include <algorithm>
#include <utility>

namespace numfuse {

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

}  // namespace numfuse
