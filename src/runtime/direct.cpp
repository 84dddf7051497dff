#include "runtime/direct.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "cpu/copy.h"
#include "runtime/devices.h"
#include "runtime/evaluate.h"

namespace numfuse::direct {
namespace {

struct alignas(64) Register {
    std::array<std::byte, kMostElements * sizeof(Value)> bytes;
    std::byte* data() { return bytes.data(); }
};

/// Three operands and a result. Loops read whole chunks, so these must not be uninitialised.
std::array<Register, 4> registers;

bool is_computed(const View& array) { return !array.storage->version()->is_pending(); }

void read(Register& to, const View& array, const Dims& shape) {
    cpu::gather(to.data(), memory(array) + array.layout->offset, array.dtype, shape,
                broadcast_strides(*array.layout, shape.size()));
}

void write(const View& array, Register& from) {
    cpu::scatter(memory(array) + array.layout->offset, array.dtype, array.shape(), array.layout->strides, from.data());
}

}  // namespace

View allocate(Device device, DType dtype, const LayoutRef& layout) {
    Buffer buffer(backend(device).allocator(), layout->size * itemsize(dtype));
    return view_of(Ref<Node>::make(device, std::move(buffer)), layout, dtype);
}

std::optional<View> run(const primitive::Fill& fill) {
    if (!is_tiny(fill.device, *fill.layout)) return std::nullopt;
    View result = allocate(kCpu, fill.dtype, fill.layout);
    const int size = itemsize(fill.dtype);
    for (std::int64_t i = 0; i < result.size(); ++i)
        cpu::copy_element(memory(result) + i * size, fill.value.bytes.data(), size);
    return result;
}

std::optional<View> run(const primitive::Iota& iota) {
    if (!iota.device.is_cpu() || iota.count > kMostElements || Capture::active() != nullptr) return std::nullopt;
    View result = allocate(kCpu, DType::Int64, dense_layout({iota.count}, itemsize(DType::Int64)));
    auto* const first = reinterpret_cast<std::int64_t*>(memory(result));
    std::iota(first, first + iota.count, 0);
    return result;
}

std::optional<View> run(const primitive::Map& map) {
    const auto is_ready = [](const Operand& operand) {
        return operand.array == nullptr || is_computed(*operand.array);
    };
    if (!is_tiny(map.device, *map.layout) || !std::ranges::all_of(map.operands, is_ready)) return std::nullopt;

    const cpu::Loops& loops = cpu::loops();
    for (std::size_t i = 0; i < map.operands.size(); ++i) {
        if (const auto& [array, number, dtype] = map.operands[i]; array != nullptr) {
            read(registers[i], *array, map.layout->shape);
        } else {
            loops.gather(dtype)(registers[i].data(), number.bytes.data(), {1, map.layout->size, 0, 0});
        }
    }
    const DType input = map.operands[map.op == Op::where ? 1 : 0].dtype;
    const bool is_copy = map.op == Op::cast && input == map.dtype;
    if (!is_copy) {
        loops.map(map.op, input, map.dtype)(static_cast<int>(map.layout->size), registers[3].data(),
                                            registers[0].data(), registers[1].data(), registers[2].data(), 0);
    }
    View result = allocate(kCpu, map.dtype, map.layout);
    write(result, registers[is_copy ? 0 : 3]);
    return result;
}

std::optional<View> run(const primitive::Reduce& reduce) {
    const View& array = *reduce.array;
    if (!is_tiny(array.device(), *array.layout) || !is_computed(array)) return std::nullopt;
    const Reduction reduction = arrange_reduction(reduce.op, array, reduce.axes);
    const auto rows = static_cast<int>(reduction.result->size);
    const auto length = static_cast<int>(array.size()) / rows;
    if (reduction.direction == Direction::Across && length > kSequentialFold) return std::nullopt;

    const cpu::Loops& loops = cpu::loops();
    read(registers[0], {array.storage, reduction.input, array.dtype}, reduction.input->shape);
    loops.fold(reduction.op, array.dtype)(rows, length, registers[1].data(), registers[0].data());
    View result = allocate(kCpu, array.dtype, reduction.result);
    loops.scatter(array.dtype)(memory(result), {1, rows, 0, itemsize(array.dtype)}, registers[1].data());
    return result;
}

std::optional<View> run(const primitive::Join& join) {
    if (!is_tiny(join.pieces[0].device(), *join.layout) || !std::ranges::all_of(join.pieces, is_computed))
        return std::nullopt;
    View result = allocate(kCpu, join.pieces[0].dtype, join.layout);
    std::byte* place = memory(result);
    for (const View& piece : join.pieces) {
        if (piece.size() == 0) continue;
        read(registers[0], piece, piece.shape());
        cpu::scatter(place, piece.dtype, piece.shape(), join.layout->strides, registers[0].data());
        place += piece.shape()[join.axis] * join.layout->strides[join.axis];
    }
    return result;
}

std::optional<View> run(const primitive::Assign& assign) {
    const View& target = *assign.target;
    if (!is_tiny(target.device(), *target.layout) || !is_computed(assign.value)) return std::nullopt;
    settle(*target.storage);
    read(registers[0], assign.value, target.shape());
    write(target, registers[0]);
    return View();
}

}  // namespace numfuse::direct
