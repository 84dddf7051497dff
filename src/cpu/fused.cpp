#include "cpu/fused.h"

#include <algorithm>
#include <set>
#include <span>

#include "ir/print.h"

namespace numfuse::cpu {
namespace {

/// Calls `first` to `end - 1` of a block.
struct Run {
    int first;
    int end;
};

template <class SomeProgram, class Visit>
void for_each_tiled_block(SomeProgram& program, Visit visit) {
    for (auto& stage : program.stages) visit(stage.inner);
    if (program.stages.empty()) visit(program.after);
}

std::vector<Run> find_runs(const Nest& nest, const Block& block, int shortest) {
    const auto inlines = [&](const Call& call) {
        const Instruction& instruction = nest.instructions[call.result];
        return loops().inlines(instruction.op, nest.input_dtype(instruction), instruction.dtype);
    };
    std::vector<Run> runs;
    const auto calls = block.calls.begin();
    for (auto first = calls; first != block.calls.end();) {
        const auto end = std::find_if_not(first, block.calls.end(), inlines);
        if (end - first >= shortest) runs.push_back({static_cast<int>(first - calls), static_cast<int>(end - calls)});
        first = std::find_if(end, block.calls.end(), inlines);
    }
    return runs;
}

std::span<const int> operands_of(const Program& program, const Call& call) {
    return std::span(call.operands).first(program.nest.instructions[call.result].arity());
}

bool is_needed_after(const Program& program, const Block& block, Run run, int value) {
    const auto reads_it = [&](const Call& call) { return std::ranges::count(operands_of(program, call), value) > 0; };
    return program.registers[value].size == Register::Size::Row ||
           std::any_of(block.calls.begin() + run.end, block.calls.end(), reads_it) ||
           std::ranges::count(block.folds, value, &Block::Fold::operand) > 0 ||
           std::ranges::count(block.stores, value, &Block::Store::value) > 0;
}

std::string loop_name(const Call& first) { return text("loop_", first.result); }

void print_loop(Source& source, const Program& program, const Block& block, Run run) {
    const auto calls = std::span(block.calls).subspan(run.first, run.end - run.first);
    const auto type = [&](int value) { return type_name(program.registers[value].dtype); };
    // GCC does not vectorise loads of bool.
    const auto held = [&](int value) { return program.registers[value].dtype == DType::Bool ? "u8" : type(value); };
    const auto is_uniform = [&](int value) { return program.registers[value].size == Register::Size::Chunk; };
    std::set<int> inputs;
    std::vector<int> outputs;
    for (const Call& call : calls) {
        for (const int operand : operands_of(program, call)) {
            if (std::ranges::count(calls, operand, &Call::result) == 0) inputs.insert(operand);
        }
        if (is_needed_after(program, block, run, call.result)) outputs.push_back(call.result);
    }

    source.open("extern \"C\" void ", loop_name(calls[0]), "(int count, void* const* registers)");
    for (const int value : inputs) {
        const std::string pointer = text("static_cast<const ", held(value), "*>(registers[", value, "])");
        is_uniform(value) ? source.line("const ", type(value), " v", value, " = *", pointer, ";")
                          : source.line("const auto* r", value, " = ", pointer, ";");
    }
    for (const int value : outputs)
        source.line("auto* r", value, " = static_cast<", held(value), "*>(registers[", value, "]);");
    source.line("const long padded = (count + ", kChunk - 1, "L) / ", kChunk, " * ", kChunk, ";");
    source.line("#pragma GCC ivdep");
    source.open("for (long i = 0; i < padded; ++i)");
    for (const int value : inputs) {
        if (!is_uniform(value)) source.line("const ", type(value), " v", value, " = r", value, "[i];");
    }
    for (const Call& call : calls) {
        Instruction instruction = program.nest.instructions[call.result];
        instruction.operands = call.operands;
        source.line("const ", type(call.result), " v", call.result, " = ",
                    print_compute(instruction, [](int value) { return text('v', value); }), ";");
    }
    for (const int value : outputs) source.line("r", value, "[i] = v", value, ";");
    source.close();
    source.close();
}

}  // namespace

std::string print_fused_loops(const Program& program, int shortest_run) {
    Source source;
    for_each_tiled_block(program, [&](const Block& block) {
        for (const Run run : find_runs(program.nest, block, shortest_run)) print_loop(source, program, block, run);
    });
    return source.str();
}

void install_fused_loops(Program& program, const Library& library) {
    for_each_tiled_block(program, [&](Block& block) {
        const std::vector<Run> runs = find_runs(program.nest, block, kShortestRun);
        for (auto run = runs.rbegin(); run != runs.rend(); ++run) {
            Call& first = block.calls[run->first];
            library.bind(first.fused, loop_name(first).c_str());
            block.calls.erase(block.calls.begin() + run->first + 1, block.calls.begin() + run->end);
        }
    });
}

}  // namespace numfuse::cpu
