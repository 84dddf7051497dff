#include "cpu/patch_loop.h"

#include <algorithm>
#include <cstdlib>

#include "cpu/threads.h"
#include "cpu/traversal.h"
#include "ir/print.h"

namespace numfuse::cpu {
namespace {

constexpr std::int64_t kShortestRow = 8;
constexpr std::int64_t kLongestRow = 2048;

bool is_cheap(const Nest& nest, const Instruction& instruction) {
    if (instruction.dtype == DType::Float16) return false;
    if (instruction.code != Code::Compute) return instruction.code == Code::Number || instruction.code == Code::Load;
    return info(instruction.op).cost <= info(Op::divide).cost &&
           loops().inlines(instruction.op, nest.input_dtype(instruction), instruction.dtype);
}

class Printer {
  public:
    explicit Printer(const Program& program) : nest_(program.nest), block_(program.after) {}

    std::string print() && {
        source_.line("struct Steps { char* buffer; long row, column; };");
        source_.open(
            "extern \"C\" void patch_loop(long rows, long columns, const Steps* steps, const long* offsets, "
            "void* const* registers)");
        print_uniform_values();
        for (const Block::Load& load : block_.loads) print_cursor(load.place);
        for (const Block::Store& store : block_.stores) print_cursor(store.place);
        source_.open("for (long row = 0; row < rows; ++row)");
        print_loads(true);
        source_.line("#pragma GCC ivdep");
        source_.open("for (long i = 0; i < columns; ++i)");
        print_loads(false);
        for (const Call& call : block_.calls) {
            source_.line("const auto v", call.result, " = ",
                         print_compute(nest_.instructions[call.result], [](int value) { return text('v', value); }),
                         ";");
        }
        for (const auto [place, value] : nest_.stores) source_.line("store(", element(place), ", v", value, ");");
        for (int depth = 0; depth < 3; ++depth) source_.close();
        return source_.str();
    }

  private:
    /// The frame has computed these.
    void print_uniform_values() {
        for (int value = 0; value < std::ssize(nest_.instructions); ++value) {
            if (std::ranges::count(block_.loads, value, &Block::Load::value) > 0 ||
                std::ranges::count(block_.calls, value, &Call::result) > 0) {
                continue;
            }
            source_.line("const auto v", value, " = load<", type(value), ">(registers[", value, "], 0);");
        }
    }

    void print_cursor(int place) {
        source_.line("const Steps p", place, "{steps[", place, "].buffer + offsets[", place, "], steps[", place,
                     "].row, steps[", place, "].column};");
    }

    void print_loads(bool once_a_row) {
        for (const Block::Load& load : block_.loads) {
            if ((nest_.places[load.place].strides.back() == StrideClass::Zero) != once_a_row) continue;
            source_.line("const auto v", load.value, " = load<", type(load.value), ">(", element(load.place), ");");
        }
    }

    /// An address and a position, as `load` and `store` take them.
    [[nodiscard]] std::string element(int place) const {
        const StrideClass stride = nest_.places[place].strides.back();
        const std::string row = text('p', place, ".buffer + row * p", place, ".row");
        if (stride == StrideClass::Any) return text(row, " + i * p", place, ".column, 0");
        return text(row, stride == StrideClass::Unit ? ", i" : ", 0");
    }

    [[nodiscard]] std::string_view type(int value) const { return type_name(nest_.instructions[value].dtype); }

    const Nest& nest_;
    const Block& block_;
    Source source_;
};

}  // namespace

bool suits_patch_loop(const Nest& nest, const Arguments& arguments) {
    const int last = nest.rank() - 1;
    const std::int64_t width = arguments.extent(last);
    if (nest.inner_rank > 0 || nest.scatter || width < kShortestRow) return false;
    bool leaps = false;
    for (int place = 0; place < std::ssize(nest.places); ++place) {
        if (nest.places[place].strides[last] != StrideClass::Any) continue;
        // The interpreter shuffles whole vectors for shorter strides.
        if (std::abs(arguments.stride(place, last)) < kCacheLine) return false;
        leaps = true;
    }
    if (leaps ? transposed_axis(nest, arguments).has_value() : last == 0 || width > kLongestRow) return false;
    for (int place = 0; place < std::ssize(nest.places); ++place) {
        if (!arguments.is_aligned(place, alignment(nest.places[place].dtype))) return false;
    }
    return std::ranges::all_of(nest.instructions, [&](const Instruction& each) { return is_cheap(nest, each); });
}

std::string print_patch_loop(const Program& program) { return Printer(program).print(); }

void install_patch_loop(Program& program, const Library& library) { library.bind(program.patch_loop, "patch_loop"); }

void run_patch_loop(const Program& program, const Arguments& arguments, const Routes& routes) {
    constexpr std::int64_t kMostPoints = 1 << 24;
    const std::int64_t points = arguments.rows();
    const std::int64_t width = std::min(arguments.extent(program.nest.rank() - 1), kLongestRow);
    const std::int64_t step = round_up(std::min(points_per_task(program, points), kMostPoints), width);
    share_out(ceil_div(points, step), [&](Tasks& tasks) {
        Frame& frame = Frame::enter(program, arguments, routes, kChunk);
        frame.outer.walk(program.nest, arguments, axes_from(0, program.nest.rank()));
        while (const auto task = tasks.next()) {
            frame.outer.cover(*task * step, static_cast<int>(std::min(step, points - *task * step)));
            frame.outer.run(program.patch_loop, frame.registers());
        }
    });
}

}  // namespace numfuse::cpu
