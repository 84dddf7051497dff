#include "ir/epilogue.h"

#include <algorithm>

namespace numfuse {

bool walks_in_order(const Nest& nest, const Arguments& arguments, const Tensor& result) {
    const int place = nest.stores[0].place;
    std::int64_t stride = itemsize(result.dtype);
    for (int axis = nest.rank() - 1; axis >= 0; stride *= arguments.extent(axis--)) {
        if (arguments.extent(axis) > 1 && arguments.stride(place, axis) != stride) return false;
    }
    return arguments.offset(place) == 0 && arguments.rows() == result.layout->size;
}

std::optional<BiasAndFloor> as_bias_and_floor(const Nest& nest) {
    const auto is_bias = [&](const Instruction& each) {
        if (each.code != Code::Load) return false;
        const auto& strides = nest.places[each.source].strides;
        return nest.rank() == 2 && strides[0] == StrideClass::Zero && strides[1] == StrideClass::Unit;
    };
    const Instruction* rest = &nest.instructions[nest.stores[0].value];
    // Takes off an op that has such an operand, and gives that operand's source.
    const auto take_off = [&](Op op, auto suits) {
        for (int side = 0; side < 2 && rest->code == Code::Compute && rest->op == op; ++side) {
            const Instruction& operand = nest.instructions[rest->operands[side]];
            if (!suits(operand)) continue;
            rest = &nest.instructions[rest->operands[1 - side]];
            return operand.source;
        }
        return -1;
    };
    BiasAndFloor found;
    found.floor = take_off(Op::maximum, [](const Instruction& each) { return each.code == Code::Number; });
    found.bias = take_off(Op::add, is_bias);
    const bool is_all = rest->code == Code::Load && !is_bias(*rest) && std::max(found.bias, found.floor) >= 0;
    return is_all ? std::optional(found) : std::nullopt;
}

}  // namespace numfuse
