#include "cuda/values.h"

#include <algorithm>
#include <array>
#include <vector>

namespace numfuse::cuda {

namespace {

/// Of shared memory, which would otherwise limit how many blocks run at once.
constexpr int kMostBoardBytes = 24 << 10;

}  // namespace

std::string reach_name(const Reach& reach) {
    constexpr std::array kWays{"Vector", "Scalar", "Unaligned"};
    return text("Reach::", kWays[reach.way]);
}

void ValuePrinter::open_kernel(int words) {
    source_.line("using namespace numfuse::device;");
    source_.line("using Index = ", schedule_.wide ? "i64" : "int", ";");
    source_.open("extern \"C\" __global__ void __launch_bounds__(", schedule_.threads, ") kernel(const Words<", words,
                 "> a)");
    source_.line("await_last_kernel();");
    compute(order_.uniform, {});
}

void ValuePrinter::unravel(const std::string& number, int first, int end) {
    source_.line("Index x", first, " = ", number, ";");
    for (int axis = end - 1; axis > first; --axis) {
        source_.line("Index x", axis, " = split_off(x", first, ", ", word(Parameters::slots(axis)), ", a.word[",
                     Parameters::magic(axis), "]);");
    }
}

/// Points that do not exist, or whose indices their owner may have overwritten by now, may have any offset. Those read
/// the place's origin.
std::string ValuePrinter::gather(const Instruction& instruction, const Group& group) const {
    const int place = instruction.source;
    return text("load_anywhere<", type_name(instruction.dtype), ">(", group.is_own, " && j < ", group.count, " ? ",
                address(place), " + j * ", group.pitch, " * ", stride(place, group.axis), " + ",
                element(instruction.operands[0]), " : a.address(", parameters_.origin(place), "))");
}

void ValuePrinter::compute(std::span<const int> values, const Group& group) {
    const auto is_computed = [this](int value) { return nest_.instructions[value].arity() > 0; };
    packs_.clear();
    for (const int value : values) {
        if (!order_.kept[value])
            source_.line(type_name(nest_.instructions[value].dtype), " v", value, "[", group.size, "];");
        if (!is_computed(value)) load(value, group);
    }
    if (std::ranges::none_of(values, is_computed)) return;
    source_.open("NUMFUSE_UNROLL for (int j = 0; j < ", group.size, "; ++j)");
    for (const int value : values) {
        const Instruction& instruction = nest_.instructions[value];
        if (instruction.code == Code::Gather) source_.line(element(value), " = ", gather(instruction, group), ";");
        if (instruction.code != Code::Compute) continue;
        source_.line(element(value), " = ",
                     print_compute(nest_.instructions[value], [this](int operand) { return element(operand); }), ";");
    }
    source_.close();
}

void ValuePrinter::load(int value, const Group& group) {
    const auto& [code, dtype, op, source, operands] = nest_.instructions[value];
    if (code == Code::Number) {
        source_.line(element(value), " = a.number<", type_name(dtype), ">(", parameters_.number(source), ");");
    } else if (code == Code::Index) {
        source_.line("count_from(", array(value), ", a.word[", parameters_.origin(source), "]", offset(source, "i64"),
                     ", ", stride(source, group.axis, "i64"), " * ", group.pitch, ");");
    } else if (const Reach& reach = schedule_.reaches[source]; reach.way == Reach::Square) {
        source_.line("square", source, ".read(", array(value), ", row, column);");
    } else if (reach.members > 1) {
        const auto [pack, is_new] = packs_.try_emplace(reach.first, text("pack", value));
        if (is_new) load_pack(pack->second, reach, group);
        source_.line("unpack<", int{reach.member}, ">(", array(value), ", ", pack->second, ");");
    } else {
        source_.line(transfer("load", source, array(value), group));
    }
}

void ValuePrinter::load_pack(const std::string& name, const Reach& reach, const Group& group) {
    const int members = reach.members;
    source_.line(type_name(nest_.places[reach.first].dtype), " ", name, "[", group.size * members, "];");
    if (reach.way == Reach::Interleaved) {
        source_.line("load_members<", members, ">(", name, ", ", address(reach.first), ", ", group.count, ");");
    } else {
        source_.line("load_vectors<", members, ">(", name, ", ", address(reach.first), ", ",
                     stride(reach.first, group.axis), " * ", group.pitch, ", ", group.count, ");");
    }
}

void ValuePrinter::store(std::span<const Store> stores, const Group& group) {
    for (const auto [place, value] : stores) {
        const Reach& reach = schedule_.reaches[place];
        if (reach.member == 0)
            source_.line(type_name(nest_.places[place].dtype), " out", place, "[", group.size * reach.members, "];");
    }
    for (const auto [place, value] : stores) {
        const Reach& reach = schedule_.reaches[place];
        const std::string target = reach.way == Reach::Interleaved
                                       ? text(reach.first, "[j * ", int{reach.members}, " + ", int{reach.member}, "]")
                                       : text(place, "[j]");
        source_.line("NUMFUSE_UNROLL for (int j = 0; j < ", group.size, "; ++j) out", target, " = ", element(value),
                     ";");
    }
    for (const auto [place, value] : stores) {
        const Reach& reach = schedule_.reaches[place];
        if (reach.way != Reach::Interleaved) {
            source_.line(transfer("store", place, text("out", place), group));
        } else if (reach.member == 0) {
            const bool has_board = schedule_.mapping == Mapping::Map && group.size > 1 &&
                                   (board_bytes_ += schedule_.threads * reach.members * 16) <= kMostBoardBytes;
            if (has_board) source_.line("__shared__ uint4 board", place, "[", schedule_.threads * reach.members, "];");
            source_.line("store_members<", int{reach.members}, ">(out", place, ", ", address(place), ", ", group.count,
                         has_board ? text(", board", place) : "", ");");
        }
    }
}

void ValuePrinter::store_if_own(std::span<const Store> stores, const Group& group) {
    std::vector<Store> alone;
    for (const auto [place, value] : stores) {
        const std::string elements = text("[&](int j) { return ", element(value), "; }");
        if (schedule_.reaches[place].way == Reach::Paired) {
            source_.line("store_in_pairs(", elements, ", a.address(", parameters_.origin(place), "), Index(0",
                         offset(place, "Index"), "), ", group.is_own, ");");
        } else if (schedule_.reaches[place].way == Reach::Pooled) {
            source_.line("pool", place, ".put<", group.size, ">(", elements, ", end, point, points);");
        } else {
            alone.push_back({place, value});
        }
    }
    if (alone.empty()) return;
    source_.open("if (", group.is_own, ")");
    store(alone, group);
    source_.close();
}

std::string ValuePrinter::transfer(const char* function, int place, const std::string& values,
                                   const Group& group) const {
    return text(function, "<", reach_name(schedule_.reaches[place]), ">(", values, ", ", address(place), ", ",
                stride(place, group.axis), " * ", group.pitch, ", ", group.count, ");");
}

std::string ValuePrinter::array(int value) const { return text('v', value, order_.kept[value] ? "[u]" : ""); }

std::string ValuePrinter::element(int value) const {
    const Level level = order_.levels[value];
    const bool single = level == Level::Uniform || (level == Level::Outer && schedule_.mapping == Mapping::Along);
    return array(value) + (single ? "[0]" : "[j]");
}

std::string ValuePrinter::address(int place) const {
    return text("a.address(", parameters_.origin(place), ") + (0", offset(place, "Index"), ")");
}

std::string ValuePrinter::offset(int place, const char* type) const {
    std::string terms;
    for (int axis = 0; axis < nest_.rank(); ++axis) {
        if (nest_.places[place].strides[axis] != StrideClass::Zero)
            terms += text(" + x", axis, " * ", stride(place, axis, type));
    }
    return terms;
}

std::string ValuePrinter::stride(int place, int axis, const char* type) const {
    const StrideClass stride = nest_.places[place].strides[axis];
    if (stride == StrideClass::Any) return word(parameters_.stride(place, axis), type);
    return text(stride == StrideClass::Unit ? itemsize(nest_.places[place].dtype) : 0);
}

}  // namespace numfuse::cuda
