#include "ir/nest.h"

namespace numfuse {

DType Nest::input_dtype(const Instruction& instruction) const {
    return instructions[instruction.operands[instruction.op == Op::where ? 1 : 0]].dtype;
}

int Nest::cost() const {
    int total = static_cast<int>(places.size());
    for (const Instruction& instruction : instructions)
        total += instruction.arity() > 0 ? info(instruction.op).cost : 0;
    return total;
}

std::string Nest::key() const {
    std::string key;
    const auto put = [&key](auto... fields) {
        for (const auto field : {static_cast<std::int16_t>(fields)...}) {
            key.append(reinterpret_cast<const char*>(&field), sizeof(field));
        }
    };
    put(outer_rank, inner_rank, direction, fast_math, number_count, places.size(), instructions.size());
    for (const Place& place : places) {
        put(place.dtype);
        for (const StrideClass stride : place.strides) put(stride);
    }
    for (const auto& [code, dtype, op, source, operands] : instructions) {
        put(code, dtype, op, source, operands[0], operands[1], operands[2]);
    }
    for (const Store& store : stores) put(store.place, store.value);
    if (scatter) put(scatter->op, scatter->value, scatter->target, scatter->index, scatter->in_order);
    return key;
}

}  // namespace numfuse
