#include "ir/print.h"

#include <algorithm>
#include <vector>

#include "ops/custom.h"

namespace numfuse {

std::string print_compute(const Instruction& instruction, const std::function<std::string(int)>& operand) {
    std::vector<std::string> operands(instruction.arity());
    for (int i = 0; i < instruction.arity(); ++i) operands[i] = operand(instruction.operands[i]);
    if (is_custom(instruction.op)) return text(custom_function(instruction.op), '(', join(operands, ", "), ')');
    const std::string target = instruction.op == Op::cast ? text('<', type_name(instruction.dtype), '>') : "";
    return text("op::", info(instruction.op).name, target, '(', join(operands, ", "), ')');
}

std::string print_custom_ops(const Nest& nest) {
    std::vector<Op> ops;
    for (const Instruction& each : nest.instructions) {
        if (is_custom(each.op) && std::ranges::count(ops, each.op) == 0) ops.push_back(each.op);
    }
    return custom_source(ops);
}

}  // namespace numfuse
