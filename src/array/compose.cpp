#include "array/compose.h"

#include <array>
#include <utility>

#include "array/promotion.h"
#include "array/strides.h"
#include "core/error.h"
#include "core/settings.h"

namespace numfuse::np {
namespace {

[[gnu::noinline]] View map_converted(Op op, DType dtype, Inputs inputs, Device device, LayoutRef layout) {
    std::array<View, 3> arrays;
    std::array<Input, 3> converted;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        const View* array = inputs[i].array;
        if (array != nullptr) arrays[i] = as_dtype(*array, operand_dtype(op, dtype, static_cast<int>(i)));
        converted[i] = array != nullptr ? Input(arrays[i]) : inputs[i];
    }
    return map(op, dtype, {converted.data(), inputs.size()}, device, std::move(layout));
}

}  // namespace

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

View in_c_order(const View& array) {
    const int size = itemsize(array.dtype);
    if (is_c_contiguous(*array.layout, size)) return array;
    return convert(array, array.dtype, array.device(), dense_layout(array.shape(), size));
}

View as_dtype(const View& array, DType dtype) {
    if (array.dtype == dtype) return array;
    const Input input = array;
    return convert(input, dtype, array.device(), result_layout({&input, 1}, dtype));
}

View laid_out(View values, LayoutRef layout) {
    for (int axis = 0; axis < layout->rank(); ++axis) {
        if (layout->size == 0 || (layout->shape[axis] > 1 && layout->strides[axis] != values.layout->strides[axis])) {
            return convert(values, values.dtype, values.device(), std::move(layout));
        }
    }
    values.layout = std::move(layout);
    return values;
}

View map(Op op, DType dtype, Inputs inputs, Device device, LayoutRef layout) {
    const int count = static_cast<int>(inputs.size());
    for (int i = 0; i < count; ++i) {
        if (inputs[i].array != nullptr && inputs[i].dtype != operand_dtype(op, dtype, i)) [[unlikely]] {
            return map_converted(op, dtype, inputs, device, std::move(layout));
        }
    }
    const auto operand = [&](int i) -> Operand {
        if (i >= count) return {};
        const DType wanted = operand_dtype(op, dtype, i);
        return inputs[i].array != nullptr ? Operand::of(*inputs[i].array)
                                          : Operand{nullptr, element_of(inputs[i], wanted), wanted};
    };
    const std::array operands{operand(0), operand(1), operand(2)};
    return create(
        primitive::Map{op, device, result_dtype(op, dtype), std::move(layout), {operands.data(), inputs.size()}});
}

View map(Op op, DType dtype, std::initializer_list<Input> inputs) {
    return map(op, dtype, inputs, common_device("combine", inputs), result_layout(inputs, result_dtype(op, dtype)));
}

}  // namespace numfuse::np
