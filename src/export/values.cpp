#include "export/values.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "ir/print.h"

namespace numfuse::aot {
namespace {

using Terms = std::vector<std::pair<std::string, std::int64_t>>;

template <class T>
std::string float_literal(T number, std::string_view type, std::string_view suffix) {
    const std::string_view sign = std::signbit(number) ? "-" : "";
    if (!std::isfinite(number))
        return text(sign, std::isinf(number) ? "op::infinity<" : "op::not_a_number<", type, ">()");
    std::array<char, 32> buffer{};
    const std::string digits(buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), number).ptr);
    return text(digits, digits.find_first_of(".e") == std::string::npos ? ".0" : "", suffix);
}

/// The sum of `constant` and each variable times its factor, all divided by `unit`.
std::string sum_of(const Terms& terms, std::int64_t constant, std::int64_t unit) {
    std::string sum;
    const auto add = [&](std::int64_t amount, const std::string& variable) {
        if (amount == 0) return;
        const std::int64_t factor = std::abs(amount) / unit;
        sum += sum.empty() ? (amount < 0 ? "-" : "") : (amount < 0 ? " - " : " + ");
        sum += variable.empty() ? text(factor) : factor == 1 ? variable : text(variable, " * ", factor);
    };
    for (const auto& [variable, factor] : terms) add(factor, variable);
    add(constant, "");
    return sum.empty() ? "0" : sum;
}

bool is_encoded(DType dtype) { return dtype == DType::Bool || dtype == DType::Float16; }

std::string cast_to(DType to, DType from, const std::string& value) {
    return to == from ? value : text("op::cast<", type_name(to), ">(", value, ')');
}

}  // namespace

std::string stored_type(DType dtype) {
    return std::string(dtype == DType::Bool ? "u8" : dtype == DType::Float16 ? "u16" : type_name(dtype));
}

std::string literal(const Value& value, DType dtype) {
    switch (kind(dtype)) {
        case Kind::Bool: return value.as<std::uint8_t>() != 0 ? "true" : "false";
        case Kind::Signed: {
            const auto number = cast(value, dtype, DType::Int64).as<std::int64_t>();
            const bool is_least = number == std::numeric_limits<std::int64_t>::min();
            return text(type_name(dtype), '{', is_least ? text(number + 1, " - 1") : text(number), '}');
        }
        case Kind::Unsigned:
            return text(type_name(dtype), '{', cast(value, dtype, DType::UInt64).as<std::uint64_t>(), "U}");
        case Kind::Complex: {
            const DType part = real_dtype(dtype);
            Value imaginary;
            std::copy_n(value.bytes.begin() + itemsize(part), itemsize(part), imaginary.bytes.begin());
            return text(type_name(dtype), '{', literal(value, part), ", ", literal(imaginary, part), '}');
        }
        case Kind::Float: break;
    }
    if (dtype == DType::Float16) return text("f16{", literal(cast(value, dtype, DType::Float32), DType::Float32), '}');
    return dtype == DType::Float32 ? float_literal(value.as<float>(), "f32", "F")
                                   : float_literal(value.as<double>(), "f64", "");
}

Values::Values(const Launch& launch, std::span<const int> blocks, Step& step)
    : nest_(launch.nest), arguments_(launch.nest, launch.sizes.data(), nullptr, launch.numbers.data()) {
    find_reaches(blocks);
    assign_parameters(step);
    name_values();
}

std::string Values::counter(int axis) const {
    const bool is_outer = axis < nest_.outer_rank;
    std::string letter = is_outer ? "i" : "j";
    if ((is_outer ? nest_.outer_rank : nest_.inner_rank) == 1) return letter;
    return text(letter, is_outer ? axis : axis - nest_.outer_rank);
}

bool Values::is_transposed(int axis) const {
    constexpr std::int64_t kCacheLine = 64;
    return std::ranges::any_of(reaches_, [axis](const Reach& reach) {
        const auto is_unit = [&](const auto& one) { return one.second == itemsize(reach.dtype); };
        return reach.block >= 0 && std::abs(reach.strides[axis].second) >= kCacheLine &&
               std::ranges::any_of(reach.strides, is_unit);
    });
}

void Values::find_reaches(std::span<const int> blocks) {
    const auto places = static_cast<int>(nest_.places.size());
    for (int place = 0; place < places; ++place) {
        Reach& reach = reaches_.emplace_back(Reach{blocks[place], nest_.places[place].dtype, arguments_.offset(place)});
        for (int axis = 0; axis < nest_.rank(); ++axis)
            reach.strides.emplace_back(counter(axis), extent(axis) == 1 ? 0 : arguments_.stride(place, axis));
    }
    for (const Store& store : nest_.stores) reaches_[store.place].is_written = true;
    if (!nest_.scatter) return;

    // A table's members follow the places, and its two offsets are where a place has its offset and first stride.
    const auto member = [&](int i) { return arguments_.stride(places, i - 1); };
    rows_ = member(3);
    width_ = member(4);
    const Terms element{{"row", member(5)}, {"column", width_ == 1 ? 0 : member(6)}};
    reaches_.push_back({blocks[places], nest_.scatter->target, member(0), element, true});
    reaches_.push_back({blocks[places + 1], nest_.scatter->index, member(1), {{"update", member(7)}}});
}

/// The elements of one dtype in one block share a pointer. It starts at the first of them, so that kernels which
/// differ only in where they work are equal.
void Values::assign_parameters(Step& step) {
    std::vector<Function::Parameter>& parameters = step.function.parameters;
    for (const bool written : {false, true}) {
        for (const Reach& first : reaches_) {
            if (first.block < 0 || first.parameter >= 0) continue;
            const auto shares = [&](const Reach& other) {
                return other.block == first.block && other.dtype == first.dtype;
            };
            const auto writes = [&](const Reach& other) { return shares(other) && other.is_written; };
            if (std::ranges::any_of(reaches_, writes) != written) continue;

            std::int64_t start = first.offset;
            bool is_apart = true;
            for (const Reach& other : reaches_) {
                if (shares(other)) start = std::min(start, other.offset);
                if (other.block == first.block && !shares(other) && (written || other.is_written)) is_apart = false;
            }
            start -= start % alignment(first.dtype);
            for (Reach& other : reaches_) {
                if (!shares(other)) continue;
                other.parameter = static_cast<int>(parameters.size());
                other.offset -= start;
            }
            parameters.push_back({"", stored_type(first.dtype), written, is_apart});
            step.arguments.push_back({first.block, start});
        }
    }
    const auto read = std::ranges::count(parameters, false, &Function::Parameter::is_written);
    for (std::ptrdiff_t i = 0; i < std::ssize(parameters); ++i) {
        const bool is_alone = (i < read ? read : std::ssize(parameters) - read) == 1;
        parameters[i].name = text(i < read ? "in" : "out", is_alone ? "" : text(i < read ? i : i - read));
        parameters_.push_back(parameters[i].name);
    }
}

void Values::name_values() {
    int count = 0;
    for (const Instruction& instruction : nest_.instructions) {
        const bool is_number = instruction.code == Code::Number;
        variables_.push_back(is_number ? "" : text('v', count++));
        names_.push_back(is_number ? literal(arguments_.number(instruction.source), instruction.dtype)
                                   : variables_.back());
        AxisMask axes = 0;
        for (int i = 0; i < instruction.arity(); ++i) axes |= axes_[instruction.operands[i]];
        for (int axis = 0; axis < nest_.rank() && !is_number && instruction.source >= 0; ++axis) {
            if (reaches_[instruction.source].strides[axis].second != 0) axes |= axis_bit(axis);
        }
        axes_.push_back(axes);
    }
}

bool Values::Reach::is_whole() const {
    const int size = itemsize(dtype);
    return offset % size == 0 &&
           std::ranges::all_of(strides, [size](const auto& one) { return one.second % size == 0; });
}

std::string Values::load(const Reach& reach, const std::string& moved) const {
    const std::string& pointer = parameters_[reach.parameter];
    const std::string bytes = sum_of(reach.strides, reach.offset, 1);
    std::string element = text(pointer, '[', sum_of(reach.strides, reach.offset, itemsize(reach.dtype)), ']');
    if (!moved.empty()) {
        element = text("read_at(", pointer, ", ", moved, bytes == "0" ? "" : text(" + ", bytes), ')');
    } else if (!reach.is_whole()) {
        element = text("read_at(", pointer, ", ", bytes, ')');
    }
    return is_encoded(reach.dtype) ? text("decode<", type_name(reach.dtype), ">(", element, ')') : element;
}

std::string Values::store(const Reach& reach, const std::string& value) const {
    const std::string& pointer = parameters_[reach.parameter];
    const std::string element = is_encoded(reach.dtype) ? text("encode(", value, ')') : value;
    if (!reach.is_whole())
        return text("write_at(", pointer, ", ", sum_of(reach.strides, reach.offset, 1), ", ", element, ");");
    return text(pointer, '[', sum_of(reach.strides, reach.offset, itemsize(reach.dtype)), "] = ", element, ';');
}

std::string Values::expression(int value) const {
    const Instruction& instruction = nest_.instructions[value];
    if (instruction.code == Code::Compute)
        return print_compute(instruction, [this](int operand) { return names_[operand]; });
    const Reach& reach = reaches_[instruction.source];
    if (instruction.code == Code::Index) return sum_of(reach.strides, reach.offset, 1);
    if (reach.block < 0) return literal({}, reach.dtype);
    return load(reach, instruction.code == Code::Gather ? names_[instruction.operands[0]] : "");
}

std::string Values::statement(const Store& one) const { return store(reaches_[one.place], names_[one.value]); }

std::vector<std::string> Values::update(const Scatter& scatter) const {
    const Reach& table = reaches_[reaches_.size() - 2];
    const Reach& indices = reaches_.back();
    Terms point;
    std::int64_t points = 1;
    for (int axis = nest_.rank() - 1; axis >= 0; points *= extent(axis--))
        point.emplace(point.begin(), counter(axis), extent(axis) == 1 ? 0 : points);

    const std::string position = sum_of(point, 0, 1);
    std::vector<std::string> lines;
    const auto define = [&lines](std::string_view name, std::int64_t stride, const std::string& expression) {
        if (stride != 0) lines.push_back(text("const Index ", name, " = ", expression, ';'));
    };
    const std::int64_t row_stride = table.strides[0].second;
    define("update", row_stride == 0 ? 0 : indices.strides[0].second,
           width_ == 1 ? position : text('(', position, ") / ", width_));
    define("row", row_stride, text("from_start(", load(indices), ", ", rows_, ')'));
    define("column", table.strides[1].second, text('(', position, ") % ", width_));

    DType dtype = nest_.instructions[scatter.value].dtype;
    std::string value = names_[scatter.value];
    if (scatter.op != Op::cast) {
        value = text("op::", info(scatter.op).name, '(', cast_to(dtype, scatter.target, load(table)), ", ", value, ')');
        dtype = result_dtype(scatter.op, dtype);
    }
    lines.push_back(store(table, cast_to(scatter.target, dtype, value)));
    return lines;
}

}  // namespace numfuse::aot
