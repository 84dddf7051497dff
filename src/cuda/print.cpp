#include "cuda/print.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <vector>

#include "core/layout.h"
#include "cuda/early_loads.h"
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
                schedule.mapping == Mapping::Transposed ? "true" : "active"} {
        for (const Stage& stage : order_.stages) {
            for (const int load : early_values(stage)) order_.kept[load] = true;
        }
    }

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
        const Group points{group, nest_.rank() - 1, 1, schedule_.ragged ? "points" : text(group),
                           "active && points > 0"};
        for (const int place : pooled(stage)) {
            source_.line("__shared__ Pool<", type_name(nest_.places[place].dtype), ", ", schedule_.threads, ", ",
                         schedule_.lanes, ", ", kPointsPerTrip, "> pool", place, ";");
        }
        if (schedule_.one_trip) {
            source_.open();
            source_.line("const Index trip = begin;");
        } else {
            source_.open("for (Index trip = begin; trip < end; trip += ", schedule_.lanes * kPointsPerTrip, ")");
        }
        for (const int fold : stage.folds) source_.line(type_of(fold), " t", fold, " = ", identity_of(fold), ";");
        print_early_loads(stage, points, [&] { open_groups(points); });
        open_groups(points);
        // A row this short may fill half of the trip. The test would hold up loads, and costs longer rows more than it
        // saves.
        if (schedule_.lanes == 1 && count_loads(late_values(stage)) == 0) source_.line("if (points == 0) break;");
        values_.compute(late_values(stage), points);
        for (const int fold : stage.folds) {
            source_.line("NUMFUSE_UNROLL for (int j = 0; j < ", group, "; ++j) if (", schedule_.ragged ? "j" : "0",
                         " < points) t", fold, " = op", fold, "(t", fold, ", ", operand_of(fold), ");");
        }
        values_.store_if_own(stage.stores, points);
        source_.close();
        for (const int fold : stage.folds) {
            source_.line("v", fold, "[0] = ",
                         schedule_.one_trip ? text('t', fold) : text("op", fold, "(v", fold, "[0], t", fold, ")"), ";");
        }
        source_.close();
        for (const int place : pooled(stage)) {
            source_.line("pool", place, ".write(a.address(", values_.parameters().origin(place), "), end, team, ",
                         word(Parameters::Teams), ");");
        }
    }

    /// Opens the loop over a thread's groups in one trip along a row.
    void open_groups(const Group& points) {
        const int run = schedule_.run;
        source_.open(is_unrolled() ? "NUMFUSE_UNROLL" : "_Pragma(\"unroll 1\")", " for (int u = 0; u < ",
                     kPointsPerTrip / points.size, "; ++u)");
        source_.line("const Index point = trip + (u * ", points.size, " / ", run, " * ", schedule_.lanes,
                     " + Lanes::lane()) * ", run, " + u * ", points.size, " % ", run, ";");
        source_.line("const int points = ",
                     schedule_.ragged ? count_of(points, "end - point") : text("point < end ? ", points.size, " : 0"),
                     ";");
        values_.unravel("points > 0 ? point : 0", nest_.outer_rank, nest_.rank());
    }

    void print_steps(const Stage& stage) {
        const int steps = early_values(stage).empty() ? 1 : kLoadsInFlight;
        const std::int64_t loads = steps * std::max<std::int64_t>(count_loads(stage.inner), 1);
        source_.open("_Pragma(\"unroll ", is_unrolled() ? ceil_div(kLoadsInFlight, loads) : 1,
                     "\") for (Index trip = begin + Lanes::lane(); trip < end; trip += ", steps * schedule_.lanes, ")");
        print_early_loads(stage, rows_, [&] { open_steps(steps); });
        open_steps(steps);
        source_.line("if (point >= end) break;");
        values_.compute(late_values(stage), rows_);
        for (const int fold : stage.folds) {
            source_.line("NUMFUSE_UNROLL for (int j = 0; j < ", rows_.size, "; ++j) v", fold, "[j] = op", fold, "(v",
                         fold, "[j], ", operand_of(fold), ");");
        }
        values_.store_if_own(stage.stores, rows_);
        source_.close();
        source_.close();
    }

    /// Opens the loop over a thread's steps in one trip across the rows.
    void open_steps(int steps) {
        source_.open("NUMFUSE_UNROLL for (int u = 0; u < ", steps, "; ++u)");
        source_.line("const Index point = trip + u * ", schedule_.lanes, ";");
        values_.unravel("point < end ? point : trip", nest_.outer_rank, nest_.rank());
    }

    template <class Open>
    void print_early_loads(const Stage& stage, const Group& group, Open open_loop) {
        const std::vector<int> loads = early_values(stage);
        if (loads.empty()) return;
        open_loop();
        values_.compute(loads, group);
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

    [[nodiscard]] bool is_unrolled() const { return schedule_.resident || nest_.cost() <= kMostUnrolledCost; }

    [[nodiscard]] std::vector<int> early_values(const Stage& stage) const {
        return is_unrolled() ? early_loads(nest_, schedule_.mapping, stage) : std::vector<int>();
    }
    [[nodiscard]] std::vector<int> late_values(const Stage& stage) const {
        std::vector<int> late;
        std::ranges::set_difference(stage.inner, early_values(stage), std::back_inserter(late));
        return late;
    }
    [[nodiscard]] std::int64_t count_loads(const std::vector<int>& values) const {
        return std::ranges::count(values, Code::Load, [this](int value) { return nest_.instructions[value].code; });
    }

    /// The places that the stage stores through shared memory.
    [[nodiscard]] std::vector<int> pooled(const Stage& stage) const {
        std::vector<int> places;
        for (const Store& store : stage.stores) {
            if (schedule_.reaches[store.place].way == Reach::Pooled) places.push_back(store.place);
        }
        return places;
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
