#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "grad/step.h"

/// Gradients in reverse mode.
namespace numfuse::grad {

class Recording;

/// Follows a computation from some arrays to others, and then pulls cotangents back through it. Traces nest.
class Trace {
  public:
    Trace();
    Trace(const Trace&) = delete;
    Trace& operator=(const Trace&) = delete;
    ~Trace();

    /// A copy of an array of floats or complex numbers, for the computation to use in its place.
    View watch(const View& array);

    /// Ends the computation.
    void finish(std::span<const View> outputs);

    /// From a cotangent for each output, with its shape and dtype, one for each watched array. The work is dispatched
    /// like any other. The `is_last` pass lets go of each saved value as soon as it has used it.
    std::vector<View> pull_back(std::span<const View> cotangents, bool is_last);

  private:
    std::shared_ptr<Recording> recording_;
    bool is_finished_ = false;
    std::vector<Step> inputs_;  ///< Only their forms.
    std::vector<int> leaves_;
    Sources outputs_;
};

/// Whether an unfinished trace follows the array.
bool is_traced(const View& array);

/// A copy that every trace takes for a constant.
View stop_gradient(const View& array);

/// From the cotangent of a result, the result and the inputs, a cotangent for each input. It may have a shape that
/// the input broadcasts to.
using PullBack = std::function<std::vector<View>(const View&, const View&, std::span<const View>)>;

/// A copy of `result` whose gradient is as given, however it was computed.
View with_gradient(const View& result, std::span<const View> inputs, PullBack pull_back);

/// Notes that the result's storage has come from the inputs by a `step` that has no gradient.
void refuse_gradient(const View& result, std::span<const View> inputs, std::string step);

}  // namespace numfuse::grad
