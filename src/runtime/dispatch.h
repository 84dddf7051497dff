#pragma once

#include <cstdint>
#include <span>
#include <variant>

#include "core/value.h"
#include "graph/recording.h"
#include "ops/op.h"

/// The primitives that every array function is composed of, and the one point that they all pass.
///
/// Callers have done NumPy's part: dtypes are exactly those that the op takes, shapes broadcast, axes exist and all
/// arrays are on one device. A `layout` is that of a new array (`dense_layout`, in any axis order).
namespace numfuse {

namespace primitive {

/// An array whose values are unspecified.
struct Empty {
    Device device;
    DType dtype;
    LayoutRef layout;
};

/// An array with one value everywhere.
struct Fill {
    Device device;
    DType dtype;
    LayoutRef layout;
    Value value;
};

/// The int64 values 0, 1, ... `count - 1`.
struct Iota {
    Device device;
    std::int64_t count;
};

/// An elementwise op on operands that broadcast to the layout's shape. `Op::cast` to the same dtype is a copy.
struct Map {
    Op op;
    Device device;
    DType dtype;  ///< Of the result.
    LayoutRef layout;
    std::span<const Operand> operands;
};

/// Folds `axes` with an op that has an `identity`, in the array's dtype. The result keeps them, with extent 1, and
/// its other axes lie in the array's memory order. Folding no elements gives the identity.
struct Reduce {
    Op op;
    const View* array;
    AxisMask axes;
};

/// Arrays of one dtype, end to end along `axis`.
struct Join {
    std::span<const View> pieces;
    int axis;
    LayoutRef layout;
};

/// Writes `value`, which has the target's dtype, broadcasts to its shape and may overlap it. The result is empty.
/// A value that nothing else refers to is taken over, so `x += y` is one node.
struct Assign {
    const View* target;
    View value;
};

}  // namespace primitive

using Primitive = std::variant<primitive::Empty, primitive::Fill, primitive::Iota, primitive::Map, primitive::Reduce,
                               primitive::Join, primitive::Assign>;

/// Records the primitive, or runs it now if it is tiny, touches shared memory or laziness is off.
View dispatch(const Primitive& primitive);

/// Hears every primitive that is dispatched during its life, recorded or not. Tapes nest like scopes, and all hear.
class Tape {
  public:
    Tape();
    Tape(const Tape&) = delete;
    Tape& operator=(const Tape&) = delete;
    virtual ~Tape();

    virtual void hear(const Primitive& primitive, const View& result) = 0;

    [[nodiscard]] Tape* outer() const { return outer_; }
    static bool any_listening();

  private:
    Tape* outer_;
};

}  // namespace numfuse
