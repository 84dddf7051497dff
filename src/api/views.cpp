#include "array/views.h"

#include <numeric>

#include "api/bridge.h"
#include "array/accumulation.h"
#include "array/assign.h"
#include "array/creation.h"
#include "array/gather.h"
#include "array/ordering.h"
#include "array/reshape.h"
#include "array/scatter.h"
#include "array/strides.h"
#include "numfuse/error.h"
#include "numfuse/indexing.h"
#include "numfuse/manipulation.h"

/// Views, splitting and joining, gathers and scatters.
namespace numfuse::v1 {
namespace {

/// `x[:, :, subscript]`, with `axis` colons.
Array along(const Array& x, int axis, const Subscript& subscript) {
    std::vector<Subscript> key(axis, Slice{});
    key.push_back(subscript);
    return x[key];
}

int axis_among(int axis, int rank) {
    return locked([&] { return np::normalise_axis(axis, rank); });
}

void require(bool condition, const char* message) {
    if (!condition) throw ValueError(message);
}

const View& index_array(const Array& indices) {
    const View& view = unwrap(indices);
    if (np::is_inexact(view.dtype))
        fail(ErrorKind::Index, "arrays used as indices must be of integer (or boolean) type");
    return view;
}

np::Selection selected(const Array& x, const Key& key) {
    std::vector<np::KeyItem> items;
    for (const Index& index : Access::items(key)) {
        const Array* array = Access::array(index);
        items.push_back({Access::subscript(index), array != nullptr ? index_array(*array) : View()});
    }
    if (std::ssize(items) > kMaxRank) fail(ErrorKind::Index, "too many indices for array");
    return np::select(unwrap(x), items);
}

void update_at(Op op, const Array& x, const Key& key, const Operand& value) {
    locked([&] {
        const np::Input input = unwrap(value);
        np::update_at(op, selected(x, key), &input);
    });
}

}  // namespace

Array Array::operator[](const Subscript& subscript) const { return (*this)[std::span(&subscript, 1)]; }
Array Array::operator[](std::initializer_list<Subscript> key) const { return (*this)[std::span(key)]; }

Array Array::operator[](std::span<const Subscript> key) const {
    return wrapped([&] {
        SmallVector<np::Subscript, 4> subscripts;
        for (const Subscript& subscript : key) subscripts.push_back(Access::subscript(subscript));
        return np::index(unwrap(*this), {subscripts.begin(), subscripts.end()});
    });
}

const Array Array::operator[](const Key& key) const {
    return wrapped([&] {
        np::Selection selection = selected(*this, key);
        return selection.picks.empty() ? np::copy(selection.rest, selection.rest.dtype)
                                       : np::gather(std::move(selection));
    });
}

Array Array::T() const {
    return wrapped([&] { return np::transpose(unwrap(*this)); });
}

Array Array::reshape(const Shape& shape) const {
    return wrapped([&] { return np::reshape(unwrap(*this), unwrap(shape)); });
}

Array Array::view(DType dtype) const {
    return wrapped([&] { return np::reinterpret(unwrap(*this), unwrap(dtype)); });
}

Array transpose(const Array& x, const std::vector<int>& axes) {
    return wrapped([&] { return np::transpose(unwrap(x), {axes.begin(), axes.end()}); });
}

Array swapaxes(const Array& x, int axis1, int axis2) {
    std::vector<int> axes(x.ndim());
    std::iota(axes.begin(), axes.end(), 0);
    std::swap(axes[axis_among(axis1, x.ndim())], axes[axis_among(axis2, x.ndim())]);
    return transpose(x, axes);
}

Array expand_dims(const Array& x, int axis) { return along(x, axis_among(axis, x.ndim() + 1), newaxis); }

Array squeeze(const Array& x, int axis) {
    require(x.shape(axis) == 1, "cannot select an axis to squeeze out which has size not equal to one");
    return along(x, axis_among(axis, x.ndim()), 0);
}

Array broadcast_to(const Array& x, const Shape& shape) {
    return wrapped([&] { return np::broadcast_to(unwrap(x), unwrap(shape)); });
}

Array concatenate(const Arrays& arrays, int axis) {
    return wrapped([&] { return np::concatenate(unwrap(arrays), axis); });
}

Array stack(const Arrays& arrays, int axis) {
    require(!arrays.empty(), "need at least one array to stack");
    const Shape shape = arrays.front().shape();
    Arrays pieces;
    for (const Array& array : arrays) {
        require(array.shape() == shape, "all input arrays must have the same shape");
        pieces.push_back(expand_dims(array, axis));
    }
    return concatenate(pieces, axis);
}

Arrays split(const Array& x, std::int64_t sections, int axis) {
    const std::int64_t extent = x.shape(axis);
    require(sections > 0, "number sections must be larger than 0.");
    require(extent % sections == 0, "array split does not result in an equal division");
    std::vector<std::int64_t> indices;
    for (std::int64_t i = 1; i < sections; ++i) indices.push_back(i * (extent / sections));
    return split(x, indices, axis);
}

Arrays split(const Array& x, std::initializer_list<std::int64_t> indices, int axis) {
    return split(x, std::vector(indices), axis);
}

Arrays split(const Array& x, const std::vector<std::int64_t>& indices, int axis) {
    axis = axis_among(axis, x.ndim());
    Arrays pieces;
    std::int64_t start = 0;
    for (const std::int64_t stop : indices) pieces.push_back(along(x, axis, Slice{std::exchange(start, stop), stop}));
    pieces.push_back(along(x, axis, Slice{start}));
    return pieces;
}

Arrays unstack(const Array& x, int axis) {
    axis = axis_among(axis, x.ndim());
    Arrays pieces;
    for (std::int64_t i = 0, extent = x.shape(axis); i < extent; ++i) pieces.push_back(along(x, axis, i));
    return pieces;
}

void setitem(const Array& x, const Key& key, const Operand& value) {
    locked([&] {
        np::Selection selection = selected(x, key);
        selection.picks.empty() ? np::assign(selection.rest, unwrap(value))
                                : np::assign(std::move(selection), unwrap(value));
    });
}

void add_at(const Array& x, const Key& key, const Operand& value) { update_at(Op::add, x, key, value); }
void multiply_at(const Array& x, const Key& key, const Operand& value) { update_at(Op::multiply, x, key, value); }
void minimum_at(const Array& x, const Key& key, const Operand& value) { update_at(Op::minimum, x, key, value); }
void maximum_at(const Array& x, const Key& key, const Operand& value) { update_at(Op::maximum, x, key, value); }

Array take(const Array& x, const Array& indices, std::optional<int> axis) {
    const Array source = x.ndim() == 0 ? x[newaxis] : x;
    const Array positions = indices.dtype() == bool_ ? indices.astype(uint8) : indices;
    if (axis.has_value()) axis = axis_among(*axis, source.ndim());
    return wrapped([&] { return np::take(unwrap(source), index_array(positions), axis, np::IndexMode::Raise); });
}

Array take_along_axis(const Array& x, const Array& indices, int axis) {
    return wrapped([&] {
        const View& positions = unwrap(indices);
        if (!is_integer(positions.dtype)) fail(ErrorKind::Index, "`indices` must be an integer array");
        require(positions.rank() == x.ndim(), "`indices` and `x` must have the same number of dimensions");
        return np::gather(np::select_along_axis(unwrap(x), positions, axis_among(axis, x.ndim())));
    });
}

Array flatnonzero(const Array& x) {
    return wrapped([&] { return np::flat_nonzero(unwrap(x)); });
}

}  // namespace numfuse::v1
