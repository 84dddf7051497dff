#include "cpu/routines/convolution/blocks.h"

#include "core/settings.h"
#include "cpu/backend.h"
#include "cpu/copy.h"
#include "cpu/loops/multiply.h"

namespace numfuse::cpu {
namespace {

constexpr int kAxes = Correlation::kAxes;

TapSteps filter_steps(const Correlation& problem) {
    TapSteps steps{};
    std::ranges::transform(problem.axes, steps.begin(), [](const auto& axis) { return axis.step.filters; });
    return steps;
}

Lattice& add_taps(Lattice& lattice, const Correlation& problem, const TapSteps& steps) {
    for (int axis = 0; axis < kAxes; ++axis) lattice.add(problem.axes[axis].taps, steps[axis]);
    return lattice;
}

/// Whether one step leads through the taps of an input and on to the next input's.
bool has_taps_innermost(const Correlation& problem) {
    Lattice terms;
    return add_taps(terms.add(problem.inputs.count, problem.inputs.step.filters), problem, filter_steps(problem))
               .rank() < 2;
}

}  // namespace

std::int64_t size_of(const Box& box) {
    std::int64_t size = 1;
    for (const Range& range : box) size *= range.count;
    return size;
}

Boxes::Boxes(const Correlation& problem, std::int64_t most) {
    for (int axis = kAxes - 1; axis >= 0; --axis) {
        splits_[axis] = Split(problem.axes[axis].positions, most);
        most /= splits_[axis].longest();
    }
}

std::int64_t Boxes::count() const {
    std::int64_t count = 1;
    for (const Split& split : splits_) count *= split.count();
    return count;
}

Box Boxes::operator[](std::int64_t number) const {
    Box box{};
    for (int axis = kAxes - 1; axis >= 0; number /= splits_[axis--].count()) {
        box[axis] = splits_[axis][number % splits_[axis].count()];
    }
    return box;
}

Split split_inputs(const Correlation& problem) {
    constexpr std::int64_t kLine = 16;  // Fewer channels would use only a part of each cache line.
    if (problem.is_columnwise()) return {problem.inputs.count, 1};
    return {problem.inputs.count, kBlockDepth / problem.taps(), kLine};
}

Split narrowed_for_threads(Split columns, std::int64_t tasks_each, std::int64_t width) {
    constexpr std::int64_t kFewestColumns = 32;
    const std::int64_t wanted = settings().threads > 1 ? 3 * settings().threads : 1;
    while (tasks_each * columns.count() < wanted && columns.longest() > std::max(width, kFewestColumns)) {
        columns = Split(columns.total(), columns.longest() / 2, width);
    }
    return columns;
}

Lattice& Lattice::add(std::int64_t count, std::int64_t step) {
    if (count == 1) return *this;
    if (!shape_.empty() && strides_.back() == count * step) {
        shape_.back() *= count;
        strides_.back() = step;
    } else {
        shape_.push_back(count);
        strides_.push_back(step);
    }
    return *this;
}

void Lattice::list_offsets(std::vector<std::int64_t>& offsets) const {
    offsets.assign(1, 0);
    for (int axis = rank() - 1; axis >= 0; --axis) {
        const std::size_t inner = offsets.size();
        offsets.resize(inner * shape_[axis]);
        std::int64_t* to = offsets.data() + inner;
        for (std::int64_t i = 1, shift = strides_[axis]; i < shape_[axis]; ++i, shift += strides_[axis]) {
            for (std::size_t j = 0; j < inner; ++j) *to++ = offsets[j] + shift;
        }
    }
}

void Lattice::read(std::byte* to, const std::byte* array, DType dtype) const {
    gather(to, array, dtype, shape_, {0, shape_, strides_});
}

void Lattice::write(std::byte* array, DType dtype, const std::byte* from) const {
    scatter(array, dtype, {0, shape_, strides_}, from);
}

Lattice target_lattice(const Correlation& problem, const Box& box) {
    Lattice lattice;
    for (int axis = 0; axis < kAxes; ++axis) lattice.add(box[axis].count, problem.axes[axis].step.target);
    return lattice;
}

std::int64_t target_offset(const Correlation& problem, const Box& box) {
    std::int64_t offset = 0;
    for (int axis = 0; axis < kAxes; ++axis) offset += box[axis].first * problem.axes[axis].step.target;
    return offset;
}

Lattice term_lattice(const Correlation& problem, std::int64_t inputs, std::int64_t input_step,
                     const TapSteps& tap_steps) {
    Lattice terms;
    if (has_taps_innermost(problem)) return add_taps(terms.add(inputs, input_step), problem, tap_steps);
    return add_taps(terms, problem, tap_steps).add(inputs, input_step);
}

Lattice filter_lattice(const Correlation& problem, std::int64_t inputs) {
    return term_lattice(problem, inputs, problem.inputs.step.filters, filter_steps(problem));
}

Scratch::Scratch(std::int64_t tasks, std::int64_t bytes_each)
    : bytes_each_(bytes_each),
      memory_(backend().allocator(), std::min<std::int64_t>(tasks, settings().threads) * bytes_each) {}

std::int64_t Scratch::room_for(std::int64_t bytes) {
    constexpr std::int64_t kCacheLine = 64;
    return round_up(bytes + Multiplication::kOverrun, kCacheLine);
}

}  // namespace numfuse::cpu
