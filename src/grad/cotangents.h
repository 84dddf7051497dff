#pragma once

#include <deque>
#include <span>
#include <vector>

#include "grad/step.h"

namespace numfuse::grad {

/// The cotangents of one backward pass. Each is a sum, formed as its terms arrive.
class Cotangents {
  public:
    /// Only the steps that depend on one of the `leaves` get one.
    Cotangents(const std::deque<Step>& steps, std::span<const int> leaves);

    [[nodiscard]] bool wants(int step) const;

    /// Adds `values` to the elements that the source views, summed where it is broadcast to their shape.
    /// `is_own` says that nothing else will read them.
    void add(const Source& source, const View& values, bool is_own = false);

    /// Adds each of `values` to the element that a `primitive::Gather` read for it.
    void add_gathered(const Source& source, const View& offsets, const Layout* reach, const View& values);

    /// The sum so far; it has no storage if nothing has been added.
    [[nodiscard]] const View& of(int step) const { return sums_[step - first_].values; }

    /// The same as an array that lies as the step's storage does,
    const View& dense(int step);
    /// and that may be written.
    const View& editable(int step);

    void release(int step) { sums_[step - first_] = {}; }

  private:
    struct Sum {
        View values;
        bool is_wanted = false;
        bool is_own = false;
    };

    const std::deque<Step>& steps_;
    int first_;
    std::vector<Sum> sums_;
};

/// What a rule sees of a backward pass.
class Flow {
  public:
    Flow(Cotangents& cotangents, int step, const Sources& sources)
        : cotangents_(cotangents), step_(step), sources_(sources) {}

    [[nodiscard]] const View& cotangent() const { return cotangents_.of(step_); }
    const View& dense_cotangent() { return cotangents_.dense(step_); }
    const View& editable_cotangent() { return cotangents_.editable(step_); }

    [[nodiscard]] const Source& source(int position) const { return sources_[position]; }
    [[nodiscard]] bool wants(int position) const { return cotangents_.wants(sources_[position].step); }

    void give(int position, const View& values) { cotangents_.add(sources_[position], values); }
    /// Gives the editable cotangent itself, so that a small write costs the backward pass only what it wrote.
    void hand_over(int position) { cotangents_.add(sources_[position], editable_cotangent(), true); }
    void give_gathered(const Source& source, const View& offsets, const Layout* reach, const View& values) {
        cotangents_.add_gathered(source, offsets, reach, values);
    }

  private:
    Cotangents& cotangents_;
    int step_;
    const Sources& sources_;
};

}  // namespace numfuse::grad
