#include "plan/lower.h"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>
#include <utility>

#include "plan/legality.h"

namespace numfuse {
namespace {

constexpr int kLeastRowsToTurn = 256;
constexpr int kLeastWindowsToTurn = 32;
constexpr int kLoadsPerStore = 2;
constexpr int kLeastPointsToUnroll = 1024;
constexpr int kMostUnrolledOps = 384;
constexpr int kMostUnrolledOperands = 128;

void drop_idle_rows(Part& part) {
    if (!part.has_idle_rows()) return;
    for (; part.inner != 0; part.inner &= part.inner - 1) part.narrow(std::countr_zero(part.inner), 0, 1);
}

/// Whether each row reads what the row before it does, one element further on.
bool is_sliding_window(const Part& part, const Use& use) {
    int axis = part.rank() - 1;
    while (axis >= 0 && (has_axis(part.inner, axis) || part.extents[axis] == 1)) --axis;
    return use.form == Use::Form::Loaded && use.access.moves_along(part.inner) && axis >= 0 &&
           part.extents[axis] >= kLeastWindowsToTurn && use.access.strides[axis] == itemsize(use.dtype);
}

/// Where each row is set against one table, as points are against centres, it is faster to keep many rows at hand and
/// to step through the table. On the CPU, so it is for sliding windows. Only folds that have the same order either way
/// may be turned.
bool pays_to_turn(const Graph& graph, const Part& part) {
    const auto folds = std::ranges::count(part.uses, Use::Form::Folded, &Use::form);
    if (folds == 0 || is_across(part.direction)) return false;
    const auto slides = [&](const Use& use) { return graph.device.is_cpu() && is_sliding_window(part, use); };
    // The CPU fills a tile of short rows piece by piece for each load, which costs more than a strided store does.
    const auto loads = std::ranges::count(part.uses, Use::Form::Loaded, &Use::form);
    const bool is_short =
        graph.device.is_cpu() && product(part.extents, part.inner) <= kSequentialFold &&
        (loads >= kLoadsPerStore * std::ssize(part.outputs) || std::ranges::any_of(part.uses, slides));
    const auto allows = [&](const Use& use) {
        if (use.form == Use::Form::Folded) return is_short || is_order_free(graph[use.vertex].op, use.dtype);
        if (use.form == Use::Form::Gathered) return false;
        return use.form != Use::Form::Loaded || !use.access.moves_along(part.inner) ||
               !use.access.moves_along(~part.inner) || slides(use);
    };
    const auto is_per_row = [&](const Output& output) { return !output.access.moves_along(part.inner); };
    return std::ranges::all_of(part.uses, allows) && (is_short || std::ranges::all_of(part.outputs, is_per_row)) &&
           product(part.extents, ~part.inner) >= kLeastRowsToTurn &&
           (folds == 1 || product(part.extents, part.inner) <= longest_resident_row(Direction::Across));
}

/// Unrolling pays where the copies share work, or where they share cache lines that a row would visit once each.
bool pays_to_unroll(const Part& part, int axis) {
    return std::ranges::any_of(part.uses, [&](const Use& use) {
        if (use.form == Use::Form::Computed || use.form == Use::Form::Unrolled) {
            return use.access.strides[axis] == 0 && use.access.moves_along(kAllAxes);
        }
        return use.form == Use::Form::Loaded && part.direction == Direction::AlongStrided &&
               use.access.moves_along(part.inner) && use.access.strides[axis] == itemsize(use.dtype);
    });
}

void copy_along(int axis, std::vector<Part>& copies) {
    const std::int64_t extent = copies[0].extents[axis].fix();
    for (const Part& copy : std::exchange(copies, {})) {
        for (std::int64_t index = 0; index < extent; ++index) copies.emplace_back(copy).narrow(axis, index, index + 1);
    }
}

/// The part once for each index of its unrolled axes.
std::vector<Part> unroll(const Part& part) {
    std::vector<Part> copies{part};
    for (const Output& output : part.outputs) {
        for (int axis = 0; output.is_shared && axis < part.rank(); ++axis) {
            if (output.access.strides[axis] == 0) copy_along(axis, copies);
        }
    }
    if (part.sealed || product(part.extents) < kLeastPointsToUnroll) return copies;
    for (int axis = 0; axis < part.rank(); ++axis) {
        if (has_axis(part.inner, axis) || part.extents[axis] > kTinyExtent || !pays_to_unroll(part, axis)) continue;
        const std::int64_t count = copies[0].extents[axis].fix() * std::ssize(copies);
        if (count * part.ops <= kMostUnrolledOps && count * part.operands <= kMostUnrolledOperands)
            copy_along(axis, copies);
    }
    return copies;
}

class Emitter {
  public:
    explicit Emitter(const Graph& graph) : graph_(graph) {}

    void add(const Part& part) {
        // What a vertex reads comes after it in the graph, and numbers read nothing.
        std::vector<int> order(part.uses.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, std::greater(),
                                 [&](int use) { return static_cast<unsigned>(part.uses[use].vertex); });

        std::vector<int> values(part.uses.size());
        for (const int position : order) {
            SmallVector<int, 3> operands;
            for (const int operand : part.uses[position].operands) operands.push_back(values[operand]);
            if (!part.uses[position].opaque) values[position] = emit(part, part.uses[position], operands);
        }
        for (const auto& [vertex, access, use, is_shared] : part.outputs) {
            if (is_shared && std::ranges::count(places_, Located{vertex, part.uses[use].dtype, access}) > 0) continue;
            if (const Vertex& write = graph_[vertex]; write.scatters() && part.sealed) {
                launch_.nest.scatter = {write.op, values[use], write.dtype, write.inputs[2].dtype, write.in_order};
                continue;
            }
            launch_.nest.stores.push_back({static_cast<int>(places_.size()), values[use]});
            places_.push_back({vertex, part.uses[use].dtype, access});
        }
    }

    /// Orders the axes as a nest has them, outer before inner, and describes each place in those.
    Launch finish(const Part& part, Tracer& tracer) && {
        Sizes extents = outer_first(part.extents, part.inner);
        std::vector<Access*> accesses;
        for (Located& place : places_) {
            place.access.strides = outer_first(place.access.strides, part.inner);
            accesses.push_back(&place.access);
        }
        const int first_inner = part.rank() - std::popcount(part.inner);
        const Axes positions = coalesce(extents, accesses, axis_bit(first_inner));

        Nest& nest = launch_.nest;
        nest.direction = part.inner != 0 ? part.direction : Direction::Along;
        nest.outer_rank = std::accumulate(positions.begin(), positions.begin() + first_inner, -1, std::ranges::max) + 1;
        nest.inner_rank = extents.size() - nest.outer_rank;
        if (nest.outer_rank == 0) {
            nest.outer_rank = 1;
            extents.insert(0, 1);
            for (Access* access : accesses) access->strides.insert(0, 0);
        }

        const auto pass = [&](Size size) { launch_.size_formulas.push_back(tracer.position_of(size)); };
        pass(part.results);
        std::ranges::for_each(extents, pass);
        for (const auto& [vertex, dtype, access] : places_) {
            launch_.buffers.push_back(vertex);
            Place& place = nest.places.emplace_back(Place{dtype, {}});
            pass(access.offset);
            for (const Size stride : access.strides) {
                pass(stride);
                const bool unit = vertex >= 0 && stride == itemsize(dtype);
                place.strides.push_back(stride == 0 ? StrideClass::Zero : unit ? StrideClass::Unit : StrideClass::Any);
            }
        }
        if (nest.scatter) {
            const int write = part.outputs[0].vertex;
            std::ranges::for_each(graph_[write].table, pass);
            launch_.buffers.insert(launch_.buffers.end(), {write, graph_[write].inputs[2].vertex});
        }
        launch_.sizes.resize(launch_.size_formulas.size());
        nest.number_count = static_cast<int>(launch_.numbers.size());
        return std::move(launch_);
    }

  private:
    struct Located {
        int vertex;
        DType dtype;
        Access access;

        bool operator==(const Located&) const = default;
    };

    static Sizes outer_first(const Sizes& sizes, AxisMask inner) {
        Sizes ordered;
        for (const bool is_inner : {false, true}) {
            for (int axis = 0; axis < sizes.size(); ++axis) {
                if (has_axis(inner, axis) == is_inner) ordered.push_back(sizes[axis]);
            }
        }
        return ordered;
    }

    int emit(const Part& part, const Use& use, const SmallVector<int, 3>& operands) {
        switch (use.form) {
            case Use::Form::Number: return number(use.dtype, use.number, {});
            case Use::Form::Index: return located(Code::Index, {-1, use.dtype, in_elements(use.access)});
            case Use::Form::Computed: return compute(graph_[use.vertex].op, use.dtype, operands);
            case Use::Form::Folded:
                return value({Code::Fold, use.dtype, graph_[use.vertex].op, -1, {operands[0], -1, -1}});
            case Use::Form::Unrolled: return fold_in_sequence(graph_[use.vertex].op, use.dtype, operands);
            case Use::Form::Gathered: {
                const Use& source = part.uses[use.operands[0]];
                return located(Code::Gather, {source.vertex, source.dtype, source.access}, operands[1]);
            }
            case Use::Form::Chosen: return operands[0];
            case Use::Form::Open:
            case Use::Form::Loaded: break;
        }
        return located(Code::Load, {use.vertex, use.dtype, use.access});
    }

    static Access in_elements(Access access) {
        constexpr int kSize = itemsize(DType::Int64);
        access.offset = access.offset / kSize;
        for (Size& stride : access.strides) stride = stride / kSize;
        return access;
    }

    int compute(Op op, DType dtype, const SmallVector<int, 3>& operands) {
        if (op == Op::cast && launch_.nest.instructions[operands[0]].dtype == dtype) return operands[0];
        Instruction instruction{Code::Compute, dtype, op};
        std::ranges::copy(operands, instruction.operands.begin());
        return value(instruction);
    }

    int fold_in_sequence(Op op, DType dtype, const SmallVector<int, 3>& operands) {
        int total = number(dtype, -1, identity(op, dtype));
        for (const int operand : operands) total = compute(op, dtype, {total, operand});
        return total;
    }

    int number(DType dtype, int source, const Value& fixed) {
        int position = 0;
        while (position < std::ssize(launch_.numbers) &&
               (launch_.number_sources[position] != source || launch_.numbers[position] != fixed)) {
            ++position;
        }
        if (position == std::ssize(launch_.numbers)) {
            launch_.number_sources.push_back(source);
            launch_.numbers.push_back(fixed);
        }
        return value({.code = Code::Number, .dtype = dtype, .source = position});
    }

    int located(Code code, const Located& place, int operand = -1) {
        const int position = static_cast<int>(std::ranges::find(places_, place) - places_.begin());
        if (position == std::ssize(places_)) places_.push_back(place);
        return value({.code = code, .dtype = place.dtype, .source = position, .operands = {operand, -1, -1}});
    }

    int value(const Instruction& instruction) {
        const auto [known, is_new] = values_.try_emplace(instruction, static_cast<int>(values_.size()));
        if (is_new) launch_.nest.instructions.push_back(instruction);
        return known->second;
    }

    const Graph& graph_;
    Launch launch_;
    std::vector<Located> places_;
    std::map<Instruction, int> values_;
};

}  // namespace

Launch lower(const Graph& graph, Part part, Tracer& tracer) {
    drop_idle_rows(part);
    if (pays_to_turn(graph, part)) part.direction = Direction::Across;
    const std::vector<Part> copies = unroll(part);
    Emitter emitter(graph);
    for (const Part& copy : copies) emitter.add(copy);
    return std::move(emitter).finish(copies[0], tracer);
}

}  // namespace numfuse
