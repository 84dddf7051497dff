#include "cuda/print.h"

#include <algorithm>
#include <array>

#include "core/layout.h"
#include "cuda/values.h"

namespace numfuse::cuda {
namespace {

/// Above this cost, a loop's body is long enough to hide the latency of its own loads.
constexpr int kMostUnrolledCost = 80;
/// More of them take registers, and so threads, and gain nothing.
constexpr int kLoadsInFlight = 4;

/// Prints the loops of a kernel. A thread that has no row of its own works on the last one, and stores nothing, so
/// that the whole block meets every barrier.
class KernelPrinter {
  public:
    KernelPrinter(const Nest& nest, const Schedule& schedule)
        : nest_(nest),
          schedule_(schedule),
          order_(nest, schedule.resident ? Keep::Everything : Keep::Nothing),
          values_(nest, schedule, order_, source_),
          rows_{schedule.rows_per_team(), nest.outer_rank - 1, schedule.pitch, "rows",
                schedule.mapping == Mapping::Transposed ? "true" : "active"} {}

    std::string print() && {
        values_.open_kernel(values_.parameters().count());
        source_.line("Index block = block_number(", word(Parameters::Backwards, "bool"), ");");
        schedule_.mapping == Mapping::Transposed ? print_square() : print_rows();
        source_.close();
        return print_custom_ops(nest_) + source_.str();
    }

  private:
    [[nodiscard]] std::string count_of(const Group& group, const std::string& room) const {
        return text("count_within<", group.size, ", ", group.pitch, ">(", room, ")");
    }

    void print_square() {
        const int down = schedule_.square_axis;
        const int last = nest_.rank() - 1;
        const int side = schedule_.side;
        values_.unravel("block", 0, nest_.rank());
        source_.line("const Index top = x", down, " *= ", side, ", left = x", last, " *= ", side, ";");
        source_.line("const Index height = ", word(Parameters::extent(down)),
                     " - top, width = ", word(Parameters::extent(last)), " - left;");
        for (int place = 0; place < schedule_.reaches.size(); ++place) {
            if (schedule_.reaches[place].way != Reach::Square) continue;
            source_.line("__shared__ Square<", type_name(nest_.places[place].dtype), ", ", side, "> square", place,
                         ";");
            source_.line("square", place, ".fetch<", schedule_.threads, ">(", values_.address(place), ", ",
                         values_.stride(place, last), ", height, width);");
        }
        source_.line("__syncthreads();");
        const int per_row = side / schedule_.group;
        source_.line("const int column = threadIdx.x % ", per_row, " * ", schedule_.group, ";");
        source_.line("if (column >= width) return;");
        source_.line("const int rows = ", schedule_.ragged ? count_of(rows_, "width - column") : text(rows_.size), ";");
        source_.line("x", last, " += column;");
        source_.open("for (int row = threadIdx.x / ", per_row, "; row < ", side,
                     " && row < height; row += ", schedule_.threads / per_row, ")");
        source_.line("x", down, " = top + row;");
        print_results(rows_);
        source_.close();
    }

    void print_rows() {
        const bool across = schedule_.mapping != Mapping::Along;
        source_.line("using Lanes = Team<", schedule_.threads, ", ", schedule_.lanes, ", ", across ? "true" : "false",
                     ">;");
        schedule_.stacked ? find_stacked_team() : find_team();
        find_rows();

        for (int value = 0; value < std::ssize(order_.kept); ++value) {
            if (order_.kept[value])
                source_.line(type_of(value), " v", value, "[", kPointsPerTrip / schedule_.group, "][", schedule_.group,
                             "];");
        }
        if (!order_.stages.empty()) {
            source_.line("const Index begin = ", schedule_.split ? text("split * ", word(Parameters::Stretch)) : "0",
                         ";");
            source_.line("const Index end = min(begin + ", word(Parameters::Stretch), ", ", word(Parameters::RowLength),
                         ");");
        }
        for (const Stage& stage : order_.stages) print_stage(stage);
        if (order_.stores.empty()) return;
        // One lane is about to overwrite what the others may not have loaded yet.
        if (schedule_.lanes > 1 && order_.stages.back().folds.empty()) source_.line("__syncthreads();");
        source_.line("if (!active || Lanes::lane() != 0) return;");
        const bool is_ragged_map = schedule_.ragged && order_.stages.empty();
        is_ragged_map ? print_ragged_map() : print_results(rows_);
    }

    void print_results(const Group& group) {
        values_.compute(order_.after, group);
        values_.store(order_.stores, group);
    }

    /// Tests for the end would give each load an address of its own, and have it wait for the point before. So a group
    /// that sticks out goes a point at a time, and the others have none.
    void print_ragged_map() {
        source_.open("if (rows == ", rows_.size, ")");
        print_results({rows_.size, rows_.axis, rows_.pitch, text(rows_.size)});
        source_.line("return;");
        source_.close();
        source_.open("_Pragma(\"unroll 1\") for (int left = rows; left > 0; --left, x", rows_.axis, " += ", rows_.pitch,
                     ")");
        print_results({.axis = rows_.axis});
        source_.close();
    }

    void find_team() {
        if (schedule_.split) {
            source_.line("const int split = u32(block) / ", word(Parameters::RowBlocks, "u32"), ";");
            source_.line("block -= split * ", word(Parameters::RowBlocks), ";");
        }
        source_.line("const Index team = block * Lanes::kTeams + Lanes::number();");
        source_.line("const bool active = team < ", word(Parameters::Teams), ";");
        if (order_.stages.empty()) source_.line("if (!active) return;");
        values_.unravel(text("active ? team : ", word(Parameters::Teams), " - 1"), 0, nest_.outer_rank);
    }

    void find_stacked_team() {
        const int last = rows_.axis;
        values_.unravel("block", 0, nest_.rank());
        source_.line("x", last - 1, " = x", last - 1, " * ", schedule_.threads / 32, " + threadIdx.x / 32;");
        source_.line("x", last, " = x", last, " * 32 + threadIdx.x % 32;");
        source_.line("const bool active = x", last - 1, " < ", word(Parameters::extent(last - 1)), " && x", last, " / ",
                     rows_.pitch, " * ", rows_.pitch * rows_.size, " < ", word(Parameters::extent(last)), ";");
    }

    /// Turns the last outer index from a slot into the first of the team's rows, and counts those.
    void find_rows() {
        const std::string index = text('x', rows_.axis);
        if (rows_.size > 1)
            source_.line(index, " += ", index, " / ", rows_.pitch, " * ", rows_.pitch * (rows_.size - 1), ";");
        const bool ragged = schedule_.ragged && schedule_.mapping != Mapping::Along;
        source_.line(
            "const int rows = ",
            ragged ? count_of(rows_, text(word(Parameters::extent(rows_.axis)), " - ", index)) : text(rows_.size), ";");
        if (ragged && rows_.pitch > 1) source_.line("if (rows == 0) ", index, " = 0;");
    }

    void print_stage(const Stage& stage) {
        values_.compute(stage.before, rows_);
        for (const int fold : stage.folds) {
            const std::string_view type = type_of(fold);
            Instruction step{
                Code::Compute, nest_.instructions[fold].dtype, nest_.instructions[fold].op, -1, {0, 1, -1}};
            source_.line("const auto op", fold, " = [](", type, " p0, ", type, " p1) { return ",
                         print_compute(step, [](int i) { return text('p', i); }), "; };");
            source_.line(type, " v", fold, "[", rows_.size, "];");
            source_.line("fill(v", fold, ", ", identity_of(fold), ");");
        }
        schedule_.mapping == Mapping::Along ? print_trips(stage) : print_steps(stage);
        for (const int fold : stage.folds) source_.line("Lanes::fold(v", fold, ", op", fold, ");");
        if (schedule_.split && !stage.folds.empty()) print_relay(stage);
    }

    void print_trips(const Stage& stage) {
        const int group = schedule_.group;
        const int run = schedule_.run;
        const Group points{group, nest_.rank() - 1, 1, schedule_.ragged ? "points" : text(group),
                           "active && points > 0"};
        if (schedule_.one_trip) {
            source_.open();
            source_.line("const Index trip = begin;");
        } else {
            source_.open("for (Index trip = begin; trip < end; trip += ", schedule_.lanes * kPointsPerTrip, ")");
        }
        for (const int fold : stage.folds) source_.line(type_of(fold), " t", fold, " = ", identity_of(fold), ";");
        const bool unrolled = schedule_.resident || nest_.cost() <= kMostUnrolledCost;
        source_.open(unrolled ? "NUMFUSE_UNROLL" : "_Pragma(\"unroll 1\")", " for (int u = 0; u < ",
                     kPointsPerTrip / group, "; ++u)");
        source_.line("const Index point = trip + (u * ", group, " / ", run, " * ", schedule_.lanes,
                     " + Lanes::lane()) * ", run, " + u * ", group, " % ", run, ";");
        source_.line("const int points = ",
                     schedule_.ragged ? count_of(points, "end - point") : text("point < end ? ", group, " : 0"), ";");
        values_.unravel("points > 0 ? point : 0", nest_.outer_rank, nest_.rank());
        values_.compute(stage.inner, points);
        for (const int fold : stage.folds) {
            source_.line("NUMFUSE_UNROLL for (int j = 0; j < ", group, "; ++j) if (", schedule_.ragged ? "j" : "0",
                         " < points) t", fold, " = op", fold, "(t", fold, ", ", operand_of(fold), ");");
        }
        print_stores(stage, points);
        source_.close();
        for (const int fold : stage.folds) {
            source_.line("v", fold, "[0] = ",
                         schedule_.one_trip ? text('t', fold) : text("op", fold, "(v", fold, "[0], t", fold, ")"), ";");
        }
        source_.close();
    }

    void print_steps(const Stage& stage) {
        const auto is_load = [this](int value) { return nest_.instructions[value].code == Code::Load; };
        const auto loads = std::max<std::int64_t>(std::ranges::count_if(stage.inner, is_load), 1);
        const std::int64_t unroll = nest_.cost() <= kMostUnrolledCost ? ceil_div(kLoadsInFlight, loads) : 1;
        source_.open("_Pragma(\"unroll ", unroll,
                     "\") for (Index point = begin + Lanes::lane(); point < end; point += ", schedule_.lanes, ")");
        values_.unravel("point", nest_.outer_rank, nest_.rank());
        values_.compute(stage.inner, rows_);
        for (const int fold : stage.folds) {
            source_.line("NUMFUSE_UNROLL for (int j = 0; j < ", rows_.size, "; ++j) v", fold, "[j] = op", fold, "(v",
                         fold, "[j], ", operand_of(fold), ");");
        }
        print_stores(stage, rows_);
        source_.close();
    }

    void print_stores(const Stage& stage, const Group& group) {
        if (stage.stores.empty()) return;
        source_.open("if (", group.is_own, ")");
        values_.store(stage.stores, group);
        source_.close();
    }

    void print_relay(const Stage& stage) {
        source_.line("const int splits = ", word(Parameters::Splits, "int"), ";");
        source_.line("const Relay<Lanes> relay{a.address(", int{Parameters::Scratch},
                     ") + i64{block} * splits * Lanes::kTeams * ", relayed_bytes(nest_, schedule_), ", splits};");
        std::vector<int> offsets{0};
        for (const int fold : stage.folds) {
            source_.line("relay.leave(v", fold, ", ", offsets.back(), ", split);");
            offsets.push_back(offsets.back() + relayed_bytes(nest_.instructions[fold], schedule_));
        }
        source_.line("if (!relay.is_last(reinterpret_cast<u32*>(a.address(", int{Parameters::Counters},
                     ")) + block)) return;");
        for (std::size_t i = 0; i < stage.folds.size(); ++i) {
            const int fold = stage.folds[i];
            source_.line("relay.collect<", schedule_.lanes, ">(v", fold, ", ", offsets[i], ", ", identity_of(fold),
                         ", op", fold, ");");
        }
    }

    [[nodiscard]] std::string_view type_of(int value) const { return type_name(nest_.instructions[value].dtype); }
    [[nodiscard]] std::string operand_of(int fold) const {
        return values_.element(nest_.instructions[fold].operands[0]);
    }

    [[nodiscard]] std::string identity_of(int fold) const {
        const Instruction& instruction = nest_.instructions[fold];
        const auto [low, high] = identity(instruction.op, instruction.dtype).as<std::array<std::uint64_t, 2>>();
        return text("from_bits<", type_of(fold), ">(", low, "ULL, ", high, "ULL)");
    }

    const Nest& nest_;
    const Schedule& schedule_;
    Stages order_;
    Source source_;
    ValuePrinter values_;
    Group rows_;
};

}  // namespace

std::string print_kernel(const Nest& nest, const Schedule& schedule) { return KernelPrinter(nest, schedule).print(); }

}  // namespace numfuse::cuda
