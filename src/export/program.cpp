#include "export/program.h"

#include <algorithm>
#include <array>
#include <map>

#include "core/error.h"
#include "export/constants.h"
#include "export/loops.h"
#include "export/memory.h"
#include "export/routines.h"
#include "runtime/evaluate.h"
#include "runtime/execute.h"
#include "runtime/trace.h"

namespace numfuse::aot {
namespace {

using Versions = std::vector<Ref<Node>>;

/// A pending copy in C order.
Ref<Node> copy_of(const View& array) {
    const std::array operands{Operand::of(array)};
    const View copy = dispatch(primitive::Map{Op::cast, array.device(), array.dtype,
                                              dense_layout(array.shape(), itemsize(array.dtype)), operands});
    return copy.storage->version();
}

/// Whether the result's own memory can be the caller's.
bool can_be_output(const View& result, const Trace& trace, const Versions& earlier) {
    const Ref<Node>& version = result.storage->version();
    return covers_storage(result) && is_c_contiguous(*result.layout, itemsize(result.dtype)) &&
           std::ranges::count(trace.arguments(), version) + std::ranges::count(earlier, version) == 0;
}

/// What a function did to unknown arguments.
struct Traced {
    Versions inputs;
    Versions outputs;  ///< Null for one that has no elements.
    std::vector<Trace::IndexCheck> checks;

    [[nodiscard]] std::vector<Node*> wanted() const {
        std::vector<Node*> nodes;
        for (const Ref<Node>& output : outputs) {
            if (output) nodes.push_back(output.get());
        }
        for (const Trace::IndexCheck& check : checks)
            nodes.insert(nodes.end(), {check.least.get(), check.greatest.get()});
        return nodes;
    }
};

/// Also fills in what the program says of its outputs and its checks, but for their addresses.
Traced run_traced(const ArrayFunction& function, std::span<const View> examples, Program& program) {
    Trace trace;
    std::vector<View> arguments;
    for (const View& example : examples) arguments.push_back(trace.add_argument(example));

    Traced traced{trace.arguments()};
    for (const View& result : function(std::move(arguments))) {
        program.outputs.push_back({result.dtype, result.shape()});
        if (result.size() == 0) {
            traced.outputs.emplace_back();
        } else {
            const bool is_own = can_be_output(result, trace, traced.outputs) && result.storage->version()->is_pending();
            traced.outputs.push_back(is_own ? result.storage->version() : copy_of(result));
        }
    }
    if (trace.has_written_outside()) {
        fail(ErrorKind::Value,
             "cannot export a function that updates an array which outlives the call; take the array as an argument, "
             "and return its new values");
    }
    traced.checks = trace.checks();
    for (const Trace::IndexCheck& check : traced.checks)
        program.checks.push_back({{}, {}, check.axis, check.extent, trace.arguments_behind(*check.least)});

    const std::vector<Node*> wanted = traced.wanted();
    if (wanted.empty()) fail(ErrorKind::Value, "cannot export a function whose results have no elements");
    if (std::ranges::any_of(wanted, [&](const Node* node) { return node->device != wanted[0]->device; }))
        fail(ErrorKind::Value, "cannot export a function whose results are on several devices");
    fold_constants(wanted, traced.inputs);
    for (Ref<Node>& output : traced.outputs) {
        if (output && !output->is_pending())
            output = copy_of(view_of(output, dense_layout({output->bytes}, 1), DType::UInt8));
    }
    return traced;
}

/// Lays the steps of a plan into a program.
class Assembler {
  public:
    Assembler(const Traced& traced, Program& program) : traced_(traced), program_(program) {
        snapshot_.take(traced.wanted());
        blocks_.resize(snapshot_.nodes.size());
    }

    void assemble() {
        // Nothing that exists already may give its memory to a result.
        for (int node = snapshot_.pending; node < std::ssize(blocks_); ++node) snapshot_.claims[node].held = true;
        Plan plan(snapshot_, false);
        place_computed();
        find_blanks();
        for (Kernel& kernel : plan.kernels) add(kernel);
        for (int i = 0; i < std::ssize(traced_.outputs); ++i) {
            if (traced_.outputs[i]) memory_.assign(block_of(traced_.outputs[i]), Address::Space::Output, i);
        }
        resolve_addresses();
    }

  private:
    [[nodiscard]] int block_of(const Ref<Node>& node) const { return blocks_[node->mark]; }

    void place_computed() {
        for (int position = snapshot_.pending; position < std::ssize(blocks_); ++position) {
            const Node& node = *snapshot_.nodes[position];
            const auto input = std::ranges::find(traced_.inputs, &node, &Ref<Node>::get);
            blocks_[position] = input == traced_.inputs.end() ? memory_.add_constant(node) : memory_.add_block(0);
            if (input != traced_.inputs.end()) {
                memory_.assign(blocks_[position], Address::Space::Input,
                               static_cast<int>(input - traced_.inputs.begin()));
            }
        }
    }

    /// An array from `empty` that is filled piece by piece needs no place among the weights.
    void find_blanks() {
        is_blank_.resize(blocks_.size());
        for (const Node* node : std::span(snapshot_.nodes).first(snapshot_.pending)) {
            if (node->kind != NodeKind::Write || node->inputs[0].node->is_pending()) continue;
            const std::vector<std::byte> bytes = memory_.constant(block_of(node->inputs[0].node));
            is_blank_[node->inputs[0].node->mark] = !bytes.empty() && bytes == std::vector<std::byte>(bytes.size());
        }
    }

    void add(Kernel& kernel) {
        for (const auto [node, donor] : kernel.results)
            blocks_[node] = donor >= 0 ? blocks_[donor] : memory_.add_block(snapshot_.nodes[node]->bytes);
        if (kernel.is_routine()) {
            const Node& node = *snapshot_.nodes[kernel.results[0].node];
            std::vector<int> blocks;
            for (const Input& input : node.inputs) blocks.push_back(block_of(input.node));
            blocks.push_back(blocks_[node.mark]);
            add(print_routine(routine_call(node), blocks, memory_, panels_));
        }
        for (Launch& launch : kernel.launches) {
            for (std::size_t i = 0; i < launch.numbers.size(); ++i) {
                if (launch.number_sources[i] >= 0) launch.numbers[i] = snapshot_.numbers[launch.number_sources[i]];
            }
            std::vector<int> blocks(launch.buffers.size());
            std::ranges::transform(launch.buffers, blocks.begin(),
                                   [this](int node) { return node < 0 ? -1 : blocks_[node]; });
            for (const Instruction& instruction : launch.nest.instructions) {
                if (instruction.code == Code::Load && is_blank_[launch.buffers[instruction.source]])
                    blocks[instruction.source] = -1;
            }
            add(print_nest(launch, blocks));
        }
    }

    void add(Step step) {
        for (const Location& argument : step.arguments)
            memory_.use(argument.block, static_cast<int>(program_.calls.size()));
        std::string key = step.function.body;
        for (const auto& [name, type, is_written, is_apart] : step.function.parameters)
            key += text(' ', name, ' ', type, is_written, is_apart);
        const auto [known, is_new] = functions_.try_emplace(std::move(key), static_cast<int>(functions_.size()));
        if (is_new) program_.functions.push_back(std::move(step.function));
        program_.calls.push_back({known->second, {}});
        arguments_.push_back(std::move(step.arguments));
    }

    void resolve_addresses() {
        const auto end = static_cast<int>(program_.calls.size());
        for (const Trace::IndexCheck& check : traced_.checks) {
            memory_.use(block_of(check.least), end);
            memory_.use(block_of(check.greatest), end);
        }
        program_.arena_bytes = memory_.plan_arena();
        for (int call = 0; call < end; ++call) {
            for (const Location& argument : arguments_[call])
                program_.calls[call].arguments.push_back(memory_.address(argument));
        }
        for (std::size_t i = 0; i < traced_.checks.size(); ++i) {
            program_.checks[i].least = memory_.address({block_of(traced_.checks[i].least), 0});
            program_.checks[i].greatest = memory_.address({block_of(traced_.checks[i].greatest), 0});
        }
        for (const auto& [offset, panels] : panels_) program_.panels.push_back(panels);
        program_.weights = std::move(memory_.weights);
    }

    const Traced& traced_;
    Program& program_;
    Snapshot snapshot_;
    Memory memory_;
    std::vector<int> blocks_;  ///< Of the snapshot's nodes.
    std::vector<bool> is_blank_;
    std::map<std::string, int> functions_;
    std::vector<std::vector<Location>> arguments_;  ///< Of each call.
    PanelsByOffset panels_;
};

}  // namespace

Program compile(const ArrayFunction& function, std::span<const View> examples) {
    Program program;
    const Traced traced = run_traced(function, examples, program);
    // The plan must find the inputs in memory.
    std::vector<Node*> inputs;
    for (const Ref<Node>& input : traced.inputs) inputs.push_back(input.get());
    evaluate(std::move(inputs));
    Assembler(traced, program).assemble();
    return program;
}

}  // namespace numfuse::aot
