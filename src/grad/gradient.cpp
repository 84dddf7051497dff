#include "grad/gradient.h"

#include <algorithm>
#include <utility>

#include "array/compose.h"
#include "array/promotion.h"
#include "array/strides.h"
#include "core/error.h"
#include "grad/compose.h"
#include "grad/cotangents.h"
#include "grad/recording.h"
#include "grad/rules.h"

namespace numfuse::grad {
namespace {

/// Gives a backward pass the long record that its forward pass had.
class SilentTape final : public Tape {
    void hear(const Primitive& /*primitive*/, const View& /*result*/) override {}
};

Recording* tracing_any(std::span<const View> arrays) {
    for (const View& array : arrays) {
        if (Recording* recording = Recording::tracing(array)) return recording;
    }
    return nullptr;
}

Sources sources_of(const Recording& recording, std::span<const View> arrays) {
    Sources sources;
    for (const View& array : arrays) sources.push_back(recording.source_of(array));
    return sources;
}

/// An array of its own that lies as the input does.
View gradient_for(const Step& input, const View& cotangent) {
    if (cotangent.storage && lies_as(cotangent, *input.layout)) return save(laid(cotangent, input.layout));
    return np::convert(cotangent.storage ? Input(cotangent) : kZero, input.dtype, input.device, input.layout);
}

}  // namespace

Trace::Trace() : recording_(Recording::join()) {}

Trace::~Trace() { finish({}); }

View Trace::watch(const View& array) {
    if (!np::is_inexact(array.dtype)) {
        fail(ErrorKind::Type, "a gradient is taken with respect to floats or complex numbers, not ",
             np::name(array.dtype));
    }
    if (is_finished_) fail(ErrorKind::Value, "the trace has finished");
    View copy = duplicate(array);
    copy.storage->label = array.storage->label;  // So that another thread's trace is noticed.
    leaves_.push_back(static_cast<int>(recording_->steps().size()));
    inputs_.push_back({copy.device(), copy.dtype, copy.layout});
    recording_->add(copy, {recording_->source_of(array)}, pass_on);
    return copy;
}

void Trace::finish(std::span<const View> outputs) {
    if (std::exchange(is_finished_, true)) return;
    outputs_ = sources_of(*recording_, outputs);
    recording_->leave();
}

std::vector<View> Trace::pull_back(std::span<const View> cotangents, bool is_last) {
    if (!is_finished_ || !recording_ || cotangents.size() != outputs_.size()) {
        fail(ErrorKind::Value, "the trace cannot pull these cotangents back");
    }
    if (leaves_.empty()) return {};
    const std::shared_ptr<Recording> recording = is_last ? std::move(recording_) : recording_;
    const bool releases = recording.use_count() == 1;
    const SilentTape tape;
    std::deque<Step>& steps = recording->steps();
    Cotangents sums(steps, leaves_);
    int position = static_cast<int>(steps.size());
    for (std::size_t i = 0; i < outputs_.size(); ++i) sums.add(outputs_[i], cotangents[i]);

    while (--position > leaves_.front()) {
        if (std::ranges::binary_search(leaves_, position)) continue;
        Step& step = steps[position];
        if (sums.of(position).storage) {
            Flow flow(sums, position, step.sources);
            step.rule(flow);
        }
        sums.release(position);
        if (releases) step.rule = {};
    }
    std::vector<View> gradients;
    gradients.reserve(leaves_.size());
    for (std::size_t i = 0; i < leaves_.size(); ++i) gradients.push_back(gradient_for(inputs_[i], sums.of(leaves_[i])));
    return gradients;
}

bool is_traced(const View& array) { return Recording::tracing(array) != nullptr; }

View stop_gradient(const View& array) {
    View copy = duplicate(array);
    copy.storage->label = 0;
    return copy;
}

View with_gradient(const View& result, std::span<const View> inputs, PullBack pull_back) {
    View copy = stop_gradient(result);
    Recording* recording = tracing_any(inputs);
    if (recording == nullptr || copy.size() == 0) return copy;
    Step& step = recording->add(copy, sources_of(*recording, inputs));
    std::vector<View> saved;
    for (const View& input : inputs) saved.push_back(save(input));
    step.rule = [pull_back = std::move(pull_back), result = save(copy), saved = std::move(saved)](Flow& flow) {
        const std::vector<View> cotangents = pull_back(flow.cotangent(), result, saved);
        for (int i = 0; i < std::ssize(saved); ++i) {
            if (flow.wants(i)) flow.give(i, np::as_dtype(cotangents.at(i), saved[i].dtype));
        }
    };
    return copy;
}

void refuse_gradient(const View& result, std::span<const View> inputs, std::string step) {
    Recording* recording = tracing_any(inputs);
    if (recording == nullptr || !np::is_inexact(result.dtype) || result.size() == 0) return;
    recording->add(whole_of(result), sources_of(*recording, inputs), refusal(std::move(step)));
}

}  // namespace numfuse::grad
