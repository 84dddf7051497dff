#pragma once

#include <span>

#include "core/value.h"
#include "graph/reduction.h"
#include "graph/view.h"

/// Turns operations on views into nodes. Nothing here is empty, and nothing runs.
namespace numfuse {

/// An operand of a map: an array, or a number that is passed to the kernel as an argument.
struct Operand {
    const View* array = nullptr;
    Value number;  ///< Used if there is no array.
    DType dtype = DType::Bool;

    static Operand of(const View& view) { return {&view, {}, view.dtype}; }
    static Operand of(const Value& value, DType dtype) { return {nullptr, value, dtype}; }
};

/// A new array whose storage starts at this version.
inline View view_of(Ref<Node> version, LayoutRef layout, DType dtype) {
    return {Ref<Storage>::make(std::move(version)), std::move(layout), dtype};
}

Ref<Node> record_iota(Device device, const LayoutRef& layout);
Ref<Node> record_map(Op op, Device device, DType dtype, const LayoutRef& layout, std::span<const Operand> operands);
Ref<Node> record_join(std::span<const View> pieces, int axis, const LayoutRef& layout);
Ref<Node> record_reduce(const View& array, const Reduction& reduction);

/// The version of the target's storage after the value has been written to it.
Ref<Node> record_write(const View& target, const View& value);

/// See `primitive::Gather`, `primitive::Scatter` and `primitive::Call`.
Ref<Node> record_gather(const View& array, const View& offsets, const LayoutRef& layout);
Ref<Node> record_scatter(Op op, const View& target, const View& indices, const View& values, bool in_order);
Ref<Node> record_call(const Recipe& recipe, std::span<const View> arrays, DType dtype, const LayoutRef& layout);

/// Whether each element of the view lies at an address that suits its dtype.
bool is_aligned(const View& view);

/// Whether the view has each byte of its storage once, at positive strides.
bool covers_storage(const View& view);

}  // namespace numfuse
