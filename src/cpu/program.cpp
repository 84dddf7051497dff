#include "cpu/program.h"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "cpu/custom.h"

namespace numfuse::cpu {
namespace {

class Builder {
  public:
    Builder(Program& program, Variant variant)
        : program_(program), nest_(program.nest), order_(nest_, Keep::Computed), variant_(variant) {}

    void build() {
        for (int value = 0; value < std::ssize(nest_.instructions); ++value) {
            const bool uniform = order_.levels[value] == Level::Uniform || is_shared_by_rows(value);
            const auto size = uniform              ? Register::Size::Chunk
                              : order_.kept[value] ? Register::Size::Row
                                                   : Register::Size::Tile;
            program_.registers.push_back({nest_.instructions[value].dtype, size, -1});
            if (nest_.instructions[value].code == Code::Number) program_.numbers.push_back(value);
        }
        if (order_.stages.empty()) find_offsets_of_rows();
        program_.uniform = block(order_.uniform, {}, {}, Level::Uniform, program_.spreads);
        for (const Stage& stage : order_.stages) {
            Program::Stage& built = program_.stages.emplace_back();
            built.before = block(stage.before, {}, {}, Level::Outer, built.spreads);
            built.inner = block(stage.inner, stage.folds, stage.stores, Level::Inner, built.spreads);
            share_memory(built.inner);
        }
        program_.after = block(order_.after, {}, order_.stores, Level::Outer, program_.spreads);
        if (order_.stages.empty()) share_memory(program_.after);
        for (Register& each : program_.registers) {
            if (each.offset < 0) each.offset = reserve(each);
        }
        program_.tile_bytes = program_.bytes_of(Register::Size::Tile);
    }

  private:
    [[nodiscard]] bool moves_between_rows(int place) const {
        const StrideClass* const strides = nest_.places[place].strides.data();
        return std::count(strides, strides + nest_.outer_rank, StrideClass::Zero) < nest_.outer_rank;
    }

    /// A gather of whole rows needs just one offset for each. That holds for all that the offsets are computed from
    /// too, unless any of it is needed at each point.
    void find_offsets_of_rows() {
        const std::vector<Instruction>& instructions = nest_.instructions;
        const auto per_row = [&](int value) -> bool& { return program_.registers[value].per_row; };
        const auto is_tile = [&](int value) { return program_.registers[value].size == Register::Size::Tile; };
        for (int value = 0; value < std::ssize(instructions); ++value) {
            const auto& [code, dtype, op, source, operands] = instructions[value];
            per_row(value) = is_tile(value) && code != Code::Gather &&
                             (code == Code::Compute || nest_.places[source].strides.back() == StrideClass::Zero);
        }
        for (const Store& store : nest_.stores) per_row(store.value) = false;
        if (nest_.scatter) per_row(nest_.scatter->value) = false;
        for (bool has_changed = true; std::exchange(has_changed, false);) {
            for (int value = 0; value < std::ssize(instructions); ++value) {
                if (instructions[value].code != Code::Compute) continue;
                for (const int operand : std::span(instructions[value].operands).first(instructions[value].arity())) {
                    if (!is_tile(operand) || per_row(operand) == per_row(value)) continue;
                    per_row(operand) = per_row(value) = false;
                    has_changed = true;
                }
            }
        }
    }

    /// Whether it is a load or an index that has one value in a tile across the rows, and that only arithmetic uses.
    [[nodiscard]] bool is_shared_by_rows(int value) const {
        const Instruction& load = nest_.instructions[value];
        if (!is_across(nest_.direction) || variant_ == Variant::FewRows) return false;
        if (load.code != Code::Load && load.code != Code::Index) return false;

        const auto folds_it = [value](const Instruction& each) {
            return each.code == Code::Fold && each.operands[0] == value;
        };
        return !moves_between_rows(load.source) && std::ranges::none_of(nest_.instructions, folds_it) &&
               std::ranges::count(nest_.stores, value, &Store::value) == 0;
    }

    Block block(std::span<const int> values, std::span<const int> folds, std::span<const Store> stores, Level level,
                std::vector<Spread>& spreads) {
        Block built;
        for (const int value : values) {
            const Instruction& instruction = nest_.instructions[value];
            if (instruction.arity() > 0) built.calls.push_back(call(value, level, spreads));
            if (instruction.code == Code::Compute) built.cost += info(instruction.op).cost;
            if (instruction.code != Code::Load && instruction.code != Code::Index) continue;
            const GatherLoop gather = instruction.code == Code::Load ? loops().gather(instruction.dtype) : nullptr;
            built.loads.push_back({value, instruction.source, gather, std::ranges::count(loaded_, value) > 0});
            built.loads.back().streams =
                gather != nullptr && !built.loads.back().again && moves_between_rows(instruction.source);
            loaded_.push_back(value);
        }
        for (const int value : folds) {
            const auto& [code, dtype, op, source, operands] = nest_.instructions[value];
            built.folds.push_back({value, spread(operands[0], level, spreads), loops().fold(op, dtype),
                                   loops().map(op, dtype, dtype), identity(op, dtype)});
        }
        for (const auto [place, value] : stores) {
            const auto is_value = [value = value](const Block::Store& other) { return other.value == value; };
            const bool in_place = (level == Level::Inner || order_.stages.empty()) &&
                                  nest_.instructions[value].arity() > 0 && std::ranges::count(values, value) > 0 &&
                                  std::ranges::none_of(built.stores, is_value);
            built.stores.push_back(
                {spread(value, level, spreads), place, loops().scatter(nest_.places[place].dtype), in_place});
        }
        if (nest_.scatter && level == Level::Outer) built.sink = spread(nest_.scatter->value, level, spreads);
        for (Block::Load& load : built.loads) {
            const bool read_later = level == Level::Outer && !order_.stages.empty();
            load.last_use = read_later ? kToTheEnd : last_use(built, load.value);
        }
        return built;
    }

    Call call(int value, Level level, std::vector<Spread>& spreads) {
        const Instruction& instruction = nest_.instructions[value];
        Call made{.result = value, .place = instruction.source};
        if (instruction.code == Code::Compute)
            made.loop = map_loop(instruction.op, nest_.input_dtype(instruction), instruction.dtype);
        for (int i = 0; i < instruction.arity(); ++i) {
            const int operand = instruction.operands[i];
            const bool is_chunk = program_.registers[operand].size == Register::Size::Chunk;
            made.operands[i] =
                is_chunk ? operand
                         : spread(operand, level, spreads,
                                  variant_ == Variant::LongRows ? Register::Size::Chunk : Register::Size::Tile);
            const bool uniform = program_.registers[made.operands[i]].size == Register::Size::Chunk;
            made.uniform |= unsigned{uniform} << i;
            made.steps[i] = uniform ? 0 : register_size(nest_.instructions[operand].dtype);
        }
        made.steps[3] = register_size(instruction.dtype);
        return made;
    }

    /// The register that has the value for each point of a tile of this level.
    int spread(int value, Level level, std::vector<Spread>& spreads, Register::Size size = Register::Size::Tile) {
        const Level own = order_.levels[value];
        if (own == level || (own == Level::Outer && is_across(nest_.direction))) return value;
        const auto [known, is_new] = spread_.try_emplace({value, size}, static_cast<int>(program_.registers.size()));
        if (is_new) {
            program_.registers.push_back({nest_.instructions[value].dtype, size, -1});
            (own == Level::Uniform ? program_.spreads : spreads).push_back({value, known->second});
        }
        return known->second;
    }

    [[nodiscard]] int last_use(const Block& block, int value) const {
        if (std::ranges::count(block.folds, value, &Block::Fold::operand) > 0) return kToTheEnd;
        if (std::ranges::count(block.stores, value, &Block::Store::value) > 0 || value == block.sink) return kToTheEnd;
        int last = -1;
        for (const Call& each : block.calls) {
            if (std::ranges::count(nest_.instructions[each.result].operands, value) > 0) last = each.result;
        }
        return last;
    }

    /// Lets results reuse the memory of dead ones of their element size, so that a tile's registers stay in L1.
    void share_memory(const Block& block) {
        struct Slot {
            int offset;
            int size;
            int busy_until;
        };
        std::vector<Slot> slots;
        // Stored results come first and in order, so that those that are interleaved in memory lie evenly apart.
        for (const Block::Store& store : block.stores) {
            Register& result = program_.registers[store.value];
            if (result.size == Register::Size::Tile && result.offset < 0) result.offset = reserve(result);
        }
        for (const Call& each : block.calls) {
            Register& result = program_.registers[each.result];
            if (result.size != Register::Size::Tile || result.offset >= 0) continue;
            const int size = register_size(result.dtype);
            // Rows would overwrite the offsets of those after them.
            const int free_by = each.place >= 0 ? each.result - 1 : each.result;
            auto slot = std::ranges::find_if(
                slots, [&](const Slot& one) { return one.size == size && one.busy_until <= free_by; });
            if (slot == slots.end()) slot = slots.insert(slot, {reserve(result), size, 0});
            slot->busy_until = last_use(block, each.result);
            result.offset = slot->offset;
        }
    }

    int reserve(const Register& each) {
        int& used = program_.bytes_per_element[static_cast<std::size_t>(each.size)];
        return std::exchange(used, used + register_size(each.dtype));
    }

    Program& program_;
    const Nest& nest_;
    Stages order_;
    Variant variant_;
    std::vector<int> loaded_;
    std::map<std::pair<int, Register::Size>, int> spread_;
};

/// A block of one loop or two keeps its intermediates in the processor, and passes over a contiguous load just once.
int bytes_in_use(const Program& program) {
    int bytes = 0;
    const int fastest = is_across(program.nest.direction) ? program.nest.outer_rank - 1 : program.nest.rank() - 1;
    const auto add = [&](int value) {
        const Register& each = program.registers[value];
        bytes += each.size == Register::Size::Chunk ? 0 : register_size(each.dtype);
    };
    for_each_tiled_block(program, [&](const Block& block) {
        if (block.calls.size() > 2) bytes += program.tile_bytes;
        for (const Block::Load& load : block.loads) {
            const Place& place = program.nest.places[load.place];
            if (load.streams && (place.strides[fastest] != StrideClass::Unit || place.dtype == DType::Float16))
                add(load.value);
        }
        for (const Block::Fold& fold : block.folds) add(fold.operand);
        for (const Block::Store& store : block.stores) add(store.value);
    });
    for (const Program::Stage& stage : program.stages) {
        for (const Spread& spread : stage.spreads) add(spread.to);
        for (const Block::Load& load : stage.before.loads) {
            if (is_across(program.nest.direction)) add(load.value);
        }
    }
    return std::min(bytes, program.tile_bytes);
}

}  // namespace

Program::Program(const Nest& source, Variant variant) : nest(source), cost(source.cost()) {
    Builder(*this, variant).build();
    if (stages.empty() && after.calls.size() == 1 && after.calls[0].place < 0 && !nest.scatter) recount_tile_bytes();
}

void Program::recount_tile_bytes() { tile_bytes = bytes_in_use(*this); }

}  // namespace numfuse::cpu
