#include "array/compose.h"

#include <array>
#include <utility>

#include "array/promotion.h"
#include "array/strides.h"
#include "core/error.h"
#include "core/settings.h"

namespace numfuse::np {

Device common_device(std::string_view action, Inputs inputs) {
    const View* first = nullptr;
    for (const Input& input : inputs) {
        if (input.array == nullptr) continue;
        if (first == nullptr) {
            first = input.array;
        } else if (input.array->device() != first->device()) {
            fail(ErrorKind::Value, "cannot ", action, " arrays on ", first->device().name(), " and ",
                 input.array->device().name(), "; move one with .to_device()");
        }
    }
    return first != nullptr ? first->device() : settings().device;
}

View convert(const Input& input, DType dtype, Device device, LayoutRef layout) {
    if (input.array == nullptr) {
        return create(primitive::Fill{device, dtype, std::move(layout), element_of(input, dtype)});
    }
    return create(primitive::Map{Op::cast, device, dtype, std::move(layout), {static_cast<const Operand*>(&input), 1}});
}

View as_dtype(const View& array, DType dtype) {
    if (array.dtype == dtype) return array;
    const Input input = array;
    return convert(input, dtype, array.device(), result_layout({&input, 1}, dtype));
}

View map(Op op, DType dtype, Inputs inputs, Device device, LayoutRef layout) {
    std::array<Operand, 3> operands;
    std::array<View, 3> converted;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        const Input& input = inputs[i];
        const DType wanted = operand_dtype(op, dtype, static_cast<int>(i));
        if (input.array == nullptr) {
            operands[i] = Operand::of(element_of(input, wanted), wanted);
        } else if (input.dtype == wanted) {
            operands[i] = Operand::of(*input.array);
        } else {
            converted[i] = as_dtype(*input.array, wanted);
            operands[i] = Operand::of(converted[i]);
        }
    }
    const std::span<const Operand> used(operands.data(), inputs.size());
    return create(primitive::Map{op, device, result_dtype(op, dtype), std::move(layout), used});
}

View map(Op op, DType dtype, std::initializer_list<Input> inputs) {
    return map(op, dtype, inputs, common_device("combine", inputs), result_layout(inputs, result_dtype(op, dtype)));
}

}  // namespace numfuse::np
