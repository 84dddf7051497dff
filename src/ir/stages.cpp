#include "ir/stages.h"

#include <algorithm>
#include <span>

namespace numfuse {
namespace {

Level level_of(const Nest& nest, const Place& place) {
    for (int axis = nest.rank() - 1; axis >= 0; --axis) {
        if (place.strides[axis] != StrideClass::Zero) return axis < nest.outer_rank ? Level::Outer : Level::Inner;
    }
    return Level::Uniform;
}

std::span<const int> operands_of(const Instruction& instruction) {
    return std::span(instruction.operands).first(instruction.arity());
}

/// Fills in the inner values that the stage's folds and stores need. `available` are those that it need not compute.
void find_inner_values(const Nest& nest, Stages& all, Stage& stage, const std::vector<bool>& available) {
    std::vector<bool> needed(nest.instructions.size());
    for (const int fold : stage.folds) needed[nest.instructions[fold].operands[0]] = true;
    for (const Store& store : stage.stores) needed[store.value] = true;
    for (int value = static_cast<int>(needed.size()) - 1; value >= 0; --value) {
        if (!needed[value] || all.levels[value] != Level::Inner) continue;
        if (available[value]) {
            all.kept[value] = true;
            continue;
        }
        stage.inner.push_back(value);
        for (const int operand : operands_of(nest.instructions[value])) needed[operand] = true;
    }
    std::ranges::reverse(stage.inner);
}

}  // namespace

Stages::Stages(const Nest& nest, Keep keep) : kept(nest.instructions.size()) {
    std::vector<int> ready;  // How many stages must be over before a value can be computed.
    for (const Instruction& instruction : nest.instructions) {
        const bool placed =
            instruction.code == Code::Load || instruction.code == Code::Index || instruction.code == Code::Gather;
        Level level = placed ? level_of(nest, nest.places[instruction.source]) : Level::Uniform;
        int earliest = 0;
        if (instruction.code == Code::Gather) level = std::max(level, Level::Outer);
        for (const int operand : operands_of(instruction)) {
            level = std::max(level, levels[operand]);
            earliest = std::max(earliest, ready[operand]);
        }
        levels.push_back(instruction.code == Code::Fold ? Level::Outer : level);
        ready.push_back(earliest + int{instruction.code == Code::Fold});
    }

    int count = std::ranges::max(ready);
    std::vector<Store> inner_stores;
    for (const Store& store : nest.stores) {
        const bool inner = level_of(nest, nest.places[store.place]) == Level::Inner;
        (inner ? inner_stores : stores).push_back(store);
        if (inner) count = std::max(count, ready[store.value] + 1);
    }
    stages.resize(count);
    if (count > 0) stages.back().stores = std::move(inner_stores);

    for (int value = 0; value < std::ssize(levels); ++value) {
        if (nest.instructions[value].code == Code::Fold) {
            stages[ready[value] - 1].folds.push_back(value);
        } else if (levels[value] == Level::Uniform) {
            uniform.push_back(value);
        } else if (levels[value] == Level::Outer) {
            (ready[value] < count ? stages[ready[value]].before : after).push_back(value);
        }
    }

    std::vector<bool> available(levels.size());
    for (Stage& stage : stages) {
        find_inner_values(nest, *this, stage, available);
        for (const int value : stage.inner) {
            const bool computed = nest.instructions[value].arity() > 0;
            available[value] = keep == Keep::Everything || (keep == Keep::Computed && computed);
        }
    }
}

}  // namespace numfuse
