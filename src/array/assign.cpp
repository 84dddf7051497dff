#include "array/assign.h"

#include <array>
#include <string_view>
#include <utility>

#include "array/compose.h"
#include "array/promotion.h"
#include "array/strides.h"
#include "core/error.h"

namespace numfuse::np {
namespace {

void check_shape(std::string_view role, const Dims& shape, const View& target) {
    if (broadcasts_to(shape, target.shape())) return;
    fail(ErrorKind::Value, "could not broadcast ", role, " from shape ", shape_text(shape), " into shape ",
         shape_text(target.shape()));
}

}  // namespace

void check_writeable(const Array& target) {
    if (!target.writeable) fail(ErrorKind::Value, "assignment destination is read-only");
}

View without_leading_ones(View value, int rank) {
    const Layout& layout = *value.layout;
    int first = 0;
    while (layout.rank() - first > rank && layout.shape[first] == 1) ++first;
    if (first > 0) {
        value.layout = make_layout(layout.offset, Dims(layout.shape.begin() + first, layout.shape.end()),
                                   Dims(layout.strides.begin() + first, layout.strides.end()));
    }
    return value;
}

void assign(const Array& target, const Input& value, const Input* mask) {
    check_writeable(target);
    const Device device = common_device("assign between", std::array<Input, 3>{target, value, mask ? *mask : value});
    if (mask != nullptr) {
        check_cast(*mask, DType::Bool, Casting::Safe);
        check_shape("where mask", mask->layout().shape, target);
    }
    if (value.array == nullptr) {
        store(target, convert(value, target.dtype, device, layout_like(target, target.dtype)), mask);
        return;
    }
    View source = without_leading_ones(*value.array, target.rank());
    check_shape("input array", source.shape(), target);
    store(target, std::move(source), mask);
}

void store(const View& target, View value, const Input* mask) {
    if (target.size() == 0) return;
    if (mask != nullptr) {
        const std::array<Input, 3> choice{*mask, value, target};
        value = map(Op::where, target.dtype, choice, target.device(), layout_like(target, target.dtype));
    } else if (value.dtype != target.dtype) {
        value = convert(value, target.dtype, target.device(), layout_like(target, target.dtype));
    }
    dispatch(primitive::Assign{&target, std::move(value)});
}

}  // namespace numfuse::np
