#include "ir/print.h"

#include <vector>

namespace numfuse {

std::string print_compute(const Instruction& instruction, const std::function<std::string(int)>& operand) {
    std::vector<std::string> operands(instruction.arity());
    for (int i = 0; i < instruction.arity(); ++i) operands[i] = operand(instruction.operands[i]);
    const std::string target = instruction.op == Op::cast ? text('<', type_name(instruction.dtype), '>') : "";
    return text("op::", info(instruction.op).name, target, '(', join(operands, ", "), ')');
}

}  // namespace numfuse
