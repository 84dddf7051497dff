#include "runtime/direct.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "cpu/copy.h"
#include "cpu/custom.h"
#include "cpu/indirect.h"
#include "cpu/routines/routines.h"
#include "cpu/traversal.h"
#include "runtime/devices.h"
#include "runtime/evaluate.h"

namespace numfuse::direct {
namespace {

/// From this size on, a tiny array has room for its last chunk, which saves a copy when it is written and read.
constexpr std::int64_t kLeastPadded = cpu::kChunk / 2;

constexpr std::int64_t kSmallFactor = 32;
constexpr std::int64_t kLongestKey = 4 * kMostElements;
static_assert(kLongestKey * sizeof(std::int64_t) >= (kMostElements + cpu::kChunk) * sizeof(Value));

struct alignas(64) Register {
    std::array<std::byte, kLongestKey * sizeof(std::int64_t)> bytes;
    std::byte* data() { return bytes.data(); }
    std::int64_t* integers() { return reinterpret_cast<std::int64_t*>(bytes.data()); }
};

/// Three operands and a result. Loops read whole chunks, so these must not be uninitialised.
std::array<Register, 4> registers;

bool is_tiny(const View& array) { return direct::is_tiny(array.device(), array.size()); }

/// For work that is one tight loop, which a few thousand elements take no longer over than over a launch.
bool is_small(Device device, std::int64_t size) { return direct::is_tiny(device, ceil_div(size, kSmallFactor)); }

std::byte* first_element(const View& array) { return memory(array) + array.layout->offset; }

/// Whether the elements lie in memory as they would in a register.
bool lies_as_register(const Layout& layout, DType dtype) {
    return dtype != DType::Float16 && is_c_contiguous(layout, itemsize(dtype));
}

/// The array's elements, broadcast to `space`, as loops want them: where they are if possible, else in `spare`.
const std::byte* read(const View& array, const Layout& space, Register& spare) {
    const Layout& layout = *array.layout;
    const Buffer& buffer = array.storage->version()->buffer;
    const std::byte* const first = buffer.data() + layout.offset;
    const bool has_room = layout.offset + round_up(space.size, cpu::kChunk) * itemsize(array.dtype) <= buffer.bytes();
    if (has_room && layout.size == space.size && lies_as_register(layout, array.dtype) &&
        (reinterpret_cast<std::intptr_t>(first) & (alignment(array.dtype) - 1)) == 0) {
        return first;
    }
    cpu::gather(spare.data(), first, array.dtype, space.shape, layout);
    return spare.data();
}

/// The same, for elements that a write is about to change.
const std::byte* read_apart(const View& array, const Dims& shape, Register& to) {
    cpu::gather(to.data(), first_element(array), array.dtype, shape, *array.layout);
    return to.data();
}

/// A vector of integers, as int64.
std::int64_t* read_positions(const View& indices, Register& to) {
    if (itemsize(indices.dtype) == sizeof(std::int64_t)) {
        read_apart(indices, indices.shape(), to);
    } else {
        const std::byte* const narrow = read(indices, *indices.layout, registers[3]);
        cpu::loops().map(Op::cast, indices.dtype, DType::Int64)(static_cast<int>(indices.size()), to.data(), narrow,
                                                                nullptr, nullptr, 0);
    }
    return to.integers();
}

/// A new array with the elements that `compute` puts into a register, of which it may fill the last chunk.
template <class Compute>
View produce(DType dtype, const LayoutRef& layout, Compute compute) {
    View result = allocate(kCpu, dtype, layout);
    const bool is_in_place = layout->size >= kLeastPadded && lies_as_register(*layout, dtype);
    compute(is_in_place ? memory(result) : registers[3].data());
    if (!is_in_place) cpu::scatter(memory(result), dtype, *layout, registers[3].data());
    return result;
}

/// Folds each of `rows` runs of `length` values in sequence, as a kernel does across its rows.
void fold_across(Op op, DType dtype, int rows, int length, std::byte* totals, const std::byte* values) {
    const cpu::Loops& loops = cpu::loops();
    const std::int64_t size = cpu::register_size(dtype);
    std::byte* const turned = registers[1].data();
    cpu::register_gather(dtype)(turned, values, {length, rows, size, length * size});
    loops.gather(dtype)(totals, identity(op, dtype).bytes.data(), {1, rows, 0, 0});
    const cpu::MapLoop combine = loops.map(op, dtype, dtype);
    for (std::int64_t i = 0; i < length; ++i) combine(rows, totals, totals, turned + i * rows * size, nullptr, 0);
}

/// Some elements of a vector, side by side.
const std::byte* read_leaf(const View& vector, std::int64_t first, int count, Register& spare) {
    const std::int64_t stride = vector.layout->strides[0];
    const std::byte* const start = first_element(vector) + first * stride;
    const int size = itemsize(vector.dtype);
    if (stride == size && (reinterpret_cast<std::intptr_t>(start) & (size - 1)) == 0) return start;
    cpu::loops().gather(vector.dtype)(spare.data(), start, {1, count, 0, stride});
    return spare.data();
}

View dot_vectors(const View& a, const View& b) {
    static_assert(cpu::kLeaf <= kMostElements && kSmallFactor <= cpu::kLeaf);
    const auto sum = cpu::loops().products[a.dtype == DType::Float32 ? 0 : 1].along;
    View result = allocate(kCpu, a.dtype, scalar_layout());
    std::byte* total = a.size() > cpu::kLeaf ? registers[2].data() : memory(result);
    int leaves = 0;
    for (std::int64_t first = 0; first < a.size(); first += cpu::kLeaf, total += itemsize(a.dtype), ++leaves) {
        const auto count = static_cast<int>(std::min<std::int64_t>(cpu::kLeaf, a.size() - first));
        sum(1, count, total, read_leaf(a, first, count, registers[0]), 0, read_leaf(b, first, count, registers[1]), 0);
    }
    if (leaves > 1) cpu::loops().fold(Op::add, a.dtype)(1, leaves, memory(result), registers[2].data());
    return result;
}

/// Only for contiguous rows of one leaf, which a kernel would sum along.
std::optional<View> dot_rows(const View& matrix, const View& vector) {
    const int size = itemsize(matrix.dtype);
    const Layout& layout = *matrix.layout;
    if (layout.strides[1] != size || layout.strides[0] <= size || layout.shape[1] > cpu::kLeaf || !is_aligned(matrix))
        return std::nullopt;
    const auto count = static_cast<int>(layout.shape[1]);
    View result = allocate(kCpu, matrix.dtype, dense_layout({layout.shape[0]}, size));
    cpu::loops().products[matrix.dtype == DType::Float32 ? 0 : 1].along(
        static_cast<int>(layout.shape[0]), count, memory(result), first_element(matrix), layout.strides[0],
        read_leaf(vector, 0, count, registers[0]), 0);
    return result;
}

/// Turns a key into offsets along an axis, and counts them. Nothing if the key does not suit the axis.
std::optional<std::int64_t> read_offsets(const View& key, std::int64_t extent, std::int64_t stride, Register& to) {
    if (key.dtype == DType::Bool) {
        if (key.size() != extent) return std::nullopt;
        const std::byte* const mask = read(key, *key.layout, registers[3]);
        std::int64_t count = 0;
        for (std::int64_t i = 0; i < extent; count += int{mask[i++] != std::byte{0}}) to.integers()[count] = i * stride;
        return count;
    }
    for (std::int64_t& position : std::span(read_positions(key, to), key.size())) {
        if (position < -extent || position >= extent) return std::nullopt;
        position = (position < 0 ? position + extent : position) * stride;
    }
    return key.size();
}

}  // namespace

View allocate(Device device, DType dtype, const LayoutRef& layout) {
    const std::int64_t count = layout->size;
    const bool is_padded = device.is_cpu() && count >= kLeastPadded && count <= kMostElements;
    Buffer buffer(backend(device).allocator(), (is_padded ? round_up(count, cpu::kChunk) : count) * itemsize(dtype));
    return view_of(Ref<Node>::make(device, std::move(buffer), count * itemsize(dtype)), layout, dtype);
}

std::optional<View> run(const primitive::Fill& fill) {
    if (!is_tiny(fill.device, fill.layout->size)) return std::nullopt;
    View result = allocate(kCpu, fill.dtype, fill.layout);
    const DType bits = fill.dtype == DType::Float16 ? DType::UInt16 : fill.dtype;
    cpu::loops().gather(bits)(memory(result), fill.value.bytes.data(), {1, result.size(), 0, 0});
    return result;
}

std::optional<View> run(const primitive::Iota& iota) {
    if (!is_tiny(iota.device, iota.count)) return std::nullopt;
    View result = allocate(kCpu, DType::Int64, dense_layout({iota.count}, itemsize(DType::Int64)));
    auto* const first = reinterpret_cast<std::int64_t*>(memory(result));
    std::iota(first, first + iota.count, 0);
    return result;
}

std::optional<View> run(const primitive::Map& map) {
    const Layout& space = *map.layout;
    const auto is_ready = [](const Operand& operand) {
        return operand.array == nullptr || is_computed(*operand.array);
    };
    if (!is_tiny(map.device, space.size) || !std::ranges::all_of(map.operands, is_ready)) return std::nullopt;

    const cpu::Loops& loops = cpu::loops();
    std::array<const std::byte*, 3> operands{};
    unsigned uniform = 0;
    for (std::size_t i = 0; i < map.operands.size(); ++i) {
        const auto& [array, number, dtype] = map.operands[i];
        if (array != nullptr && array->size() > 1) {
            operands[i] = read(*array, space, registers[i]);
            continue;
        }
        const std::byte* const element = array != nullptr ? first_element(*array) : number.bytes.data();
        loops.gather(dtype)(registers[i].data(), element, {1, cpu::kChunk, 0, 0});
        operands[i] = registers[i].data();
        uniform |= 1U << i;
    }
    const DType input = map.operands[map.op == Op::where ? 1 : 0].dtype;
    return produce(map.dtype, map.layout, [&](std::byte* result) {
        const auto count = static_cast<int>(space.size);
        const std::int64_t size = cpu::register_size(input);
        if (map.op == Op::cast && input == map.dtype)
            return cpu::register_gather(input)(result, operands[0], {1, count, 0, uniform != 0 ? 0 : size});
        cpu::map_loop(map.op, input, map.dtype)(count, result, operands[0], operands[1], operands[2], uniform);
    });
}

std::optional<View> run(const primitive::Reduce& reduce) {
    const View& array = *reduce.array;
    if (!is_tiny(array) || !is_computed(array)) return std::nullopt;
    const Reduction reduction = arrange_reduction(reduce.op, array, reduce.axes);
    if (reduction.direction == Direction::AcrossPieces) return std::nullopt;
    const auto rows = static_cast<int>(reduction.result->size);
    const auto length = static_cast<int>(array.size()) / rows;
    const std::byte* const values = read({array.storage, reduction.input, array.dtype}, *reduction.input, registers[0]);

    std::byte* const totals = registers[2].data();
    if (reduction.direction == Direction::Across && length > kSequentialFold) {
        fold_across(reduction.op, array.dtype, rows, length, totals, values);
    } else {
        cpu::loops().fold(reduction.op, array.dtype)(rows, length, totals, values);
    }
    View result = allocate(kCpu, array.dtype, reduction.result);
    cpu::loops().scatter(array.dtype)(memory(result), {1, rows, 0, itemsize(array.dtype)}, totals);
    return result;
}

std::optional<View> run(const primitive::Join& join) {
    if (!is_tiny(join.pieces[0].device(), join.layout->size) || !std::ranges::all_of(join.pieces, is_computed))
        return std::nullopt;
    View result = allocate(kCpu, join.pieces[0].dtype, join.layout);
    std::byte* place = memory(result);
    for (const View& piece : join.pieces) {
        if (piece.size() == 0) continue;
        cpu::scatter(place, piece.dtype, {0, piece.shape(), join.layout->strides},
                     read(piece, *piece.layout, registers[0]));
        place += piece.shape()[join.axis] * join.layout->strides[join.axis];
    }
    return result;
}

std::optional<View> run(const primitive::Assign& assign) {
    const View& target = *assign.target;
    const View& value = assign.value;
    if (!is_tiny(target)) return std::nullopt;
    if (!is_computed(value)) {
        // Such a write would be a kernel of its own, and would make each later use of the target wait for it.
        const bool is_partial = target.size() * itemsize(target.dtype) < target.storage->bytes();
        const bool has_begun = is_computed(target) || target.storage->version()->kind == NodeKind::Write;
        if (!is_partial || !has_begun || Tape::any_listening()) return std::nullopt;
        evaluate(*value.storage);
    }
    settle(*target.storage);
    const bool may_overlap = value.storage == target.storage || value.storage->is_shared();
    const std::byte* const values =
        may_overlap ? read_apart(value, target.shape(), registers[0]) : read(value, *target.layout, registers[0]);
    cpu::scatter(first_element(target), target.dtype, *target.layout, values);
    return View();
}

std::optional<View> run(const primitive::Gather& gather) {
    const View& array = *gather.array;
    if (!is_tiny(array) || !is_computed(array) || !is_computed(*gather.offsets)) return std::nullopt;
    read_apart(*gather.offsets, array.shape(), registers[0]);
    return produce(array.dtype, gather.layout, [&](std::byte* result) {
        cpu::for_each_patch(array.shape(), *array.layout, [&](const cpu::Patch& patch, std::int64_t offset, int first) {
            cpu::gather_indirectly(result + std::ptrdiff_t{first} * cpu::register_size(array.dtype),
                                   first_element(array) + offset, patch, registers[0].integers() + first, array.dtype);
        });
    });
}

std::optional<View> run(const primitive::Scatter& scatter) {
    const auto& [op, target, indices, values, in_order] = scatter;
    const bool only_assigns = op == Op::cast && values->dtype == target->dtype;
    if (!only_assigns || !is_tiny(*values) || !is_computed(*values) || !is_computed(*indices)) return std::nullopt;
    settle(*target->storage);
    const Layout& table = *target->layout;
    const cpu::ScatterLoop write = cpu::loops().scatter(target->dtype);
    const std::byte* row = read_apart(*values, values->shape(), registers[0]);
    for (const std::int64_t index : std::span(read_positions(*indices, registers[1]), indices->size())) {
        write(first_element(*target) + (index < 0 ? index + table.shape[0] : index) * table.strides[0],
              {1, table.shape[1], 0, table.strides[1]}, row);
        row += table.shape[1] * cpu::register_size(target->dtype);
    }
    return View();
}

std::optional<View> run(const primitive::Call& call) {
    const bool is_search = call.recipe.routine == Routine::Extreme;
    const auto is_ready = [&](const View& array) {
        return (is_search ? is_small(array.device(), array.size()) : is_tiny(array)) && is_computed(array) &&
               is_aligned(array);
    };
    if (!is_tiny(kCpu, call.layout->size) || !std::ranges::all_of(call.arrays, is_ready)) return std::nullopt;
    View result = allocate(kCpu, call.dtype, call.layout);
    RoutineCall bound{call.recipe, {}, {memory(result), call.layout.get(), call.dtype}};
    for (const View& array : call.arrays) bound.inputs.push_back({memory(array), array.layout.get(), array.dtype});
    cpu::call(bound);
    return result;
}

std::optional<View> dot(const View& a, const View& b) {
    const bool is_float = a.dtype == DType::Float32 || a.dtype == DType::Float64;
    if (!is_float || a.size() == 0 || !is_small(a.device(), a.size()) || !is_computed(a) || !is_computed(b) ||
        Tape::any_listening()) {
        return std::nullopt;
    }
    return a.rank() == 1 ? dot_vectors(a, b) : dot_rows(a, b);
}

std::optional<View> take_rows(const View& array, const View& key) {
    if (array.rank() == 0 || array.size() == 0 || key.rank() != 1 || key.size() == 0) return std::nullopt;
    const Layout& layout = *array.layout;
    const int size = itemsize(array.dtype);
    const std::int64_t width = array.rank() == 1 ? 1 : array.size() / layout.shape[0];
    if (!key.device().is_cpu() || !is_tiny(array.device(), ceil_div(key.size() * width, kLongestKey / kMostElements)) ||
        !is_computed(array) || !is_computed(key) || (array.rank() > 1 && !is_c_contiguous(layout, size)) ||
        Tape::any_listening()) {
        return std::nullopt;
    }
    const std::int64_t count = read_offsets(key, layout.shape[0], layout.strides[0], registers[0]).value_or(0);
    if (count == 0) return std::nullopt;

    Dims shape = layout.shape;
    shape[0] = count;
    View result = allocate(kCpu, array.dtype, dense_layout(shape, size));
    cpu::pick_runs(memory(result), first_element(array), {registers[0].integers(), static_cast<std::size_t>(count)},
                   width * size);
    return result;
}

}  // namespace numfuse::direct
