#pragma once

#include <cstdint>
#include <span>
#include <variant>

#include "core/value.h"
#include "graph/recording.h"
#include "ir/routine.h"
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

/// Reads each element from where `array` has it, moved by that element's offset. `array` has the layout's shape, with
/// stride 0 along the axes that are indexed. `offsets` is int64, counts bytes, broadcasts to that shape, and must
/// stay within the storage.
struct Gather {
    const View* array;
    const View* offsets;
    LayoutRef layout;
    const Layout* reach = nullptr;  ///< For a tape, if it is known: each offset is that of an element of this.
};

/// For each i in turn, `target[indices[i], :] = op(target[indices[i], :], values[i, :])`. The result is empty.
///
/// `op` works in the dtype of `values`, to and from which the target's elements are cast; `Op::cast` just assigns.
/// `target` has 2 axes, and its rows may overlap so long as those that are hit do not. `indices` is a vector of any
/// integer dtype, which may count from the end, and has been checked. `values` has exactly the shape (n, width).
/// Both may overlap the target. Unless `in_order`, a float sum is formed in a wider type and in an order that follows
/// from the indices.
struct Scatter {
    Op op;
    const View* target;
    const View* indices;
    const View* values;
    bool in_order;
};

/// A routine on arrays that are not empty, and lie as it needs them. One that is not aligned is copied into C order.
struct Call {
    Recipe recipe;
    std::span<const View> arrays;
    DType dtype;  ///< Of the result.
    LayoutRef layout;
};

}  // namespace primitive

using Primitive =
    std::variant<primitive::Empty, primitive::Fill, primitive::Iota, primitive::Map, primitive::Reduce, primitive::Join,
                 primitive::Assign, primitive::Gather, primitive::Scatter, primitive::Call>;

/// Records the primitive, or runs it now if it is tiny, touches shared memory or laziness is off.
View dispatch(const Primitive& primitive);

/// The same view of a new storage that starts at the same version: a copy that costs nothing until one is written.
/// The array's memory must not be shared.
View twin(const View& array);

/// Hears every primitive that is dispatched during its life, recorded or not. If there are several, all hear.
class Tape {
  public:
    Tape();
    Tape(const Tape&) = delete;
    Tape& operator=(const Tape&) = delete;
    virtual ~Tape();

    /// Called while the target still has its old values.
    virtual void expect(const primitive::Scatter& /*scatter*/) {}
    virtual void hear(const Primitive& primitive, const View& result) = 0;
    virtual void hear_transfer(const View& /*array*/, const View& /*copy*/) {}

    [[nodiscard]] Tape* outer() const { return outer_; }
    static Tape* innermost() { return innermost_; }
    static bool any_listening() { return innermost_ != nullptr; }

  private:
    static inline Tape* innermost_ = nullptr;
    Tape* outer_;
};

}  // namespace numfuse
