#include "export/routines.h"

#include <functional>
#include <numeric>

#include "core/error.h"
#include "export/support/panels.h"
#include "export/support/window.h"
#include "export/values.h"
#include "ir/matrices.h"
#include "ir/print.h"
#include "ir/window.h"

namespace numfuse::aot {
namespace {

using support::Convolution;

/// From this many matrices on, threads share the stack instead of each product.
constexpr std::int64_t kFewestSharedMatrices = 8;

std::int64_t product_of(const std::int64_t* first, const std::int64_t* last) {
    return std::accumulate(first, last, std::int64_t{1}, std::multiplies<>());
}

/// In elements.
std::int64_t step(const Tensor& tensor, int axis) { return tensor.layout->strides[axis] / itemsize(tensor.dtype); }

std::string shape_of(const Tensor& tensor, std::string_view separator = " x ") {
    return join(tensor.layout->shape, separator);
}

/// Each pass of a convolution is a forward one, with its arrays in other roles.
Convolution as_forward(const RoutineCall& call) {
    const Window window = Window::from_options(call.options);
    const Tensor& in = call.inputs[0];
    const Tensor& filter = call.inputs[1];
    const Tensor& out = call.result;
    // The steps of an array whose axis `grouped` holds the groups, each with its `inner` axis, which may be that one.
    const auto steps = [&](const Tensor& tensor, int outer, int grouped, int inner) -> Convolution::Steps {
        const std::int64_t group = tensor.layout->shape[grouped] / window.groups * step(tensor, grouped);
        return {step(tensor, outer), group, step(tensor, inner)};
    };
    const Dims& in_shape = in.layout->shape;
    const Dims& out_shape = out.layout->shape;
    Convolution c{.images = in_shape[0],
                  .groups = window.groups,
                  .channels = in_shape[1] / window.groups,
                  .filters = out_shape[1] / window.groups,
                  .input = steps(in, 0, 1, 1),
                  .filter = steps(filter, 0, 0, 1),
                  .output = steps(out, 0, 1, 1)};
    if (call.routine == Routine::ConvInputGrad) c.filter = steps(filter, 1, 0, 0);
    if (call.routine == Routine::ConvWeightGrad) {
        c = {out_shape[1],       window.groups,          in_shape[0],        out_shape[0] / window.groups,
             steps(in, 1, 1, 0), steps(filter, 1, 1, 0), steps(out, 1, 0, 0)};
    }
    for (int i = 2; i < in_shape.size(); ++i) {
        const Window::Axis& given = window.axes[i - 2];
        Convolution::Axis& axis = c.axes[i + Window::kMostAxes - in_shape.size()];
        axis = {in_shape[i], filter.layout->shape[i], out_shape[i], given.stride, given.dilation, given.before, 1,
                step(in, i), step(filter, i),         step(out, i)};
        if (call.routine == Routine::ConvWeightGrad) std::swap(axis.stride, axis.dilation);
        if (call.routine == Routine::ConvInputGrad) {
            axis.spacing = std::exchange(axis.stride, 1);
            axis.before = given.reach(axis.taps) - 1 - given.before;
            c.filter_start += (axis.taps - 1) * axis.filter_step;
            axis.filter_step = -axis.filter_step;
        }
    }
    return c;
}

class Printer {
  public:
    Printer(const RoutineCall& call, std::span<const int> blocks, Memory& memory)
        : call_(call), blocks_(blocks), memory_(memory), type_(type_name(call.inputs[0].dtype)) {}

    Step product(PanelsByOffset& panels) {
        const Product product(call_);
        const auto [m, n, k] = product.shape;
        const bool is_tiled = product.dtype == DType::Float32 || product.dtype == DType::Float64;
        const int rank = product.batch_rank;
        pass_input(0, "a");
        const bool is_packed = is_tiled && pass_in_panels(product, panels);
        if (!is_packed) pass_input(1, "b");
        pass_result("c");

        const Dims& shape = call_.result.layout->shape;
        if (product_of(shape.begin(), shape.begin() + rank) >= kFewestSharedMatrices)
            source_.line("NUMFUSE_THREADS(", rank, ')');
        for (int axis = 0; axis < rank; ++axis)
            source_.open("for (Index i", axis, " = 0; i", axis, " < ", shape[axis], "; ++i", axis, ')');
        const auto matrix = [&](std::string pointer, const Tensor& tensor) {
            for (int axis = 0; axis < rank; ++axis) {
                if (step(tensor, axis) != 0) pointer += text(" + i", axis, " * ", step(tensor, axis));
            }
            return text('{', pointer, ", ", step(tensor, rank), ", ", step(tensor, rank + 1), '}');
        };
        const std::string_view function = !is_tiled ? "multiply_plainly" : is_packed ? "multiply_packed" : "multiply";
        source_.line(function, '<', type_, ">({", m, ", ", n, ", ", k, "}, ", matrix("a", call_.inputs[0]), ", ",
                     is_packed ? "panels" : matrix("b", call_.inputs[1]), ", ", matrix("c", call_.result), ");");
        for (int axis = 0; axis < rank; ++axis) source_.close();
        return finish(
            text("matmul_", m, 'x', k, 'x', n), is_tiled ? "product" : "plain_product",
            text(shape_of(call_.inputs[0]), " times ", is_packed ? "weights of " : "", shape_of(call_.inputs[1]), '.'));
    }

    Step convolution() {
        const Convolution c = as_forward(call_);
        const DType dtype = call_.result.dtype;
        const DType wide = dtype == DType::Float64 ? dtype : DType::Float32;
        print_shape(c);
        pass_input(0, "x");
        if (const std::vector<std::byte> filters = memory_.constant(blocks_[1]); filters.empty()) {
            pass_input(1, "filters");
            pass_scratch("panels", wide, c.packed_size());
            source_.line("pack_filters<", type_, ">(kShape, filters, panels);");
        } else {
            const std::byte* const first = filters.data() + call_.inputs[1].layout->offset;
            const auto pack = dtype == DType::Float16   ? packed_filters<scalar::f16>
                              : dtype == DType::Float32 ? packed_filters<float>
                                                        : packed_filters<double>;
            pass("panels", stored_type(wide), false, {memory_.add_weights(pack(c, first), "filters"), 0});
        }
        pass_scratch("padded", wide, c.padded_size());
        pass_result("y");
        source_.line("convolve<", type_, ">(kShape, x, panels, padded, y);");
        return finish(text(name(call_.routine), '_', shape_of(call_.inputs[1], "x")), "convolution",
                      text("From ", shape_of(call_.inputs[0]), " and ", shape_of(call_.inputs[1]), " to ",
                           shape_of(call_.result), '.'));
    }

    /// A scan or a sort.
    Step along_lines() {
        const Dims& shape = call_.result.layout->shape;
        const std::int64_t length = shape[call_.axis];
        const std::string lines = text('{', product_of(shape.begin(), &shape[call_.axis]), ", ", length, ", ",
                                       product_of(&shape[call_.axis] + 1, shape.end()), '}');
        std::string function(name(call_.routine));
        pass_input(0, "in");
        if (call_.routine == Routine::Scan) {
            source_.line("accumulate<", type_, ">(", lines,
                         ", in, out, [](auto a, auto b) { return op::", info(call_.op).name, "(a, b); });");
            function += text('_', info(call_.op).name);
        } else {
            const std::int64_t item_bytes =
                2 * std::max<std::int64_t>(itemsize(call_.inputs[0].dtype), sizeof(std::int64_t));
            pass("items", text("SortItem<", type_, '>'), true, {memory_.add_block(length * item_bytes), 0});
            source_.line(function, "_lines<", type_, ">(", lines, ", in, items, out);");
        }
        pass_result("out");
        return finish(text(function, '_', shape_of(call_.result, "x")),
                      call_.routine == Routine::Scan ? "scan" : "sort",
                      text("Along axis ", call_.axis, " of ", shape_of(call_.result), '.'));
    }

  private:
    void print_shape(const Convolution& c) {
        const auto steps = [](const Convolution::Steps& one) {
            return text('{', one.outer, ", ", one.group, ", ", one.inner, "},");
        };
        source_.open("static constexpr Convolution kShape =");
        source_.line(c.images, ", ", c.groups, ", ", c.channels, ", ", c.filters,
                     ",  // Images, groups, channels and filters.");
        source_.line(steps(c.input), ' ', steps(c.filter), ' ', steps(c.output));
        source_.line("// Input, taps, output, stride, dilation, padding, spacing, and the three arrays' steps.");
        for (int i = 0; i < Window::kMostAxes; ++i) {
            const auto& [input, taps, output, stride, dilation, before, spacing, from, by, to] = c.axes[i];
            const std::array numbers{input, taps, output, stride, dilation, before, spacing, from, by, to};
            source_.line(i == 0 ? "{{" : " {", join(numbers, ", "), i + 1 == Window::kMostAxes ? "}}," : "},");
        }
        if (c.filter_start != 0) source_.line(c.filter_start, ",  // The first tap.");
        source_.close(";");
    }

    template <class T>
    static std::vector<std::byte> packed_filters(const Convolution& c, const std::byte* filters) {
        std::vector<std::byte> bytes(c.packed_size() * sizeof(scalar::Wide<T>));
        support::pack_filters<T>(c, reinterpret_cast<const support::Stored<T>*>(filters),
                                 reinterpret_cast<scalar::Wide<T>*>(bytes.data()));
        return bytes;
    }

    template <class T>
    static std::vector<std::byte> packed_matrix(const Tensor& b, const std::byte* storage, const ProductShape& shape) {
        const int rank = b.layout->rank();
        std::vector<std::byte> bytes(shape.k * support::padded_columns<T>(shape.n) * sizeof(T));
        const auto* const first = reinterpret_cast<const T*>(storage + b.layout->offset);
        support::pack<T>({first, step(b, rank - 2), step(b, rank - 1)}, shape.k, shape.n,
                         reinterpret_cast<T*>(bytes.data()));
        return bytes;
    }

    /// Passes a product's right operand packed, if it is one constant matrix.
    bool pass_in_panels(const Product& product, PanelsByOffset& panels) {
        const Tensor& b = call_.inputs[1];
        for (int axis = 0; axis < product.batch_rank; ++axis) {
            if (step(b, axis) != 0) return false;
        }
        const std::vector<std::byte> storage = memory_.constant(blocks_[1]);
        if (storage.empty()) return false;
        const auto pack = b.dtype == DType::Float32 ? packed_matrix<float> : packed_matrix<double>;
        const auto [m, n, k] = product.shape;
        const Location packed{memory_.add_weights(pack(b, storage.data(), product.shape), text(type_, k, 'x', n)), 0};
        const std::int64_t offset = memory_.address(packed).offset;
        panels[offset] = {offset, b.dtype, k, n};
        pass("panels", stored_type(b.dtype), false, packed);
        return true;
    }

    void pass(std::string name, std::string type, bool is_written, Location location) {
        step_.function.parameters.push_back({std::move(name), std::move(type), is_written, false});
        step_.arguments.push_back(location);
    }
    void pass_input(int position, std::string name) {
        const Tensor& input = call_.inputs[position];
        pass(std::move(name), stored_type(input.dtype), false, {blocks_[position], input.layout->offset});
    }
    void pass_result(std::string name) {
        pass(std::move(name), stored_type(call_.result.dtype), true, {blocks_.back(), call_.result.layout->offset});
    }
    void pass_scratch(std::string name, DType dtype, std::int64_t count) {
        pass(std::move(name), stored_type(dtype), true, {memory_.add_block(count * itemsize(dtype)), 0});
    }

    Step finish(std::string name, std::string_view header, std::string comment) {
        step_.function.name = std::move(name);
        step_.function.header = text("export/support/", header, ".h");
        step_.function.comment = std::move(comment);
        step_.function.body = source_.str();
        return std::move(step_);
    }

    const RoutineCall& call_;
    std::span<const int> blocks_;
    Memory& memory_;
    std::string_view type_;
    Source source_;
    Step step_;
};

}  // namespace

Step print_routine(const RoutineCall& call, std::span<const int> blocks, Memory& memory, PanelsByOffset& panels) {
    Printer printer(call, blocks, memory);
    switch (call.routine) {
        case Routine::Product: return printer.product(panels);
        case Routine::Conv:
        case Routine::ConvInputGrad:
        case Routine::ConvWeightGrad: return printer.convolution();
        case Routine::Scan:
        case Routine::Sort:
        case Routine::Argsort: return printer.along_lines();
        default: fail(ErrorKind::Value, "cannot export ", name(call.routine), " of values that depend on the inputs");
    }
}

}  // namespace numfuse::aot
