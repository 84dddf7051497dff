#include "cuda/schedule.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <numeric>

#include "core/layout.h"
#include "cuda/reaches.h"

namespace numfuse::cuda {
namespace {

constexpr int kWarp = 32;
constexpr int kLeastStripes = 4;
constexpr int kSharedBytes = 48 << 10;

/// Below this, a thread for each point fills the GPU better than groups do.
constexpr std::int64_t kLeastGroupedPoints = 1 << 15;
/// Above this cost, a group's copies of the code gain nothing and compile slowly.
constexpr int kMostGroupedCost = 600;
constexpr int kPlainFoldCost = 7;

/// Enough to keep any GPU busy. Not the device's own number, so that the order of a sum does not need it.
constexpr std::int64_t kEnoughBlocks = 2048;

int power_of_two(std::int64_t at_least, int most) {
    return static_cast<int>(std::bit_ceil(static_cast<std::uint64_t>(std::clamp<std::int64_t>(at_least, 1, most))));
}

bool needs_wide_indices(const Nest& nest, const Arguments& arguments) {
    constexpr std::int64_t kNarrow = (std::int64_t{1} << 31) - (1 << 24);  // Threads past the end count on a little.
    if (arguments.rows() >= kNarrow / 2 || arguments.row_length() >= kNarrow / 2) return true;
    for (int place = 0; place < std::ssize(nest.places); ++place) {
        std::int64_t span = 0;
        for (int axis = 0; axis < nest.rank(); ++axis)
            span += std::abs(arguments.stride(place, axis)) * (arguments.extent(axis) - 1);
        if (span >= kNarrow) return true;
    }
    return false;
}

/// As many points as make one widest access, of the largest elements that move along the axis.
int natural_group(const Nest& nest, int axis) {
    int largest = 2;
    for (int place = 0; place < std::ssize(nest.places); ++place) {
        const auto is_index = [place](const Instruction& each) {
            return each.code == Code::Index && each.source == place;
        };
        if (nest.places[place].strides[axis] == StrideClass::Zero || std::ranges::any_of(nest.instructions, is_index))
            continue;
        largest = std::max(largest, itemsize(nest.places[place].dtype));
    }
    return kVectorBytes / largest;
}

/// Groups points along the last outer axis.
void group_rows(const Nest& nest, const Arguments& arguments, int most, Grid& grid) {
    Schedule& schedule = grid.schedule;
    const int axis = nest.outer_rank - 1;
    const std::int64_t extent = arguments.extent(axis);
    const bool worthwhile = arguments.points() >= kLeastGroupedPoints && nest.cost() <= kMostGroupedCost;
    schedule.group = worthwhile ? std::min(natural_group(nest, axis), most) : 1;
    while (extent % schedule.group != 0 && extent < std::int64_t{8} * schedule.group) schedule.group /= 2;
    choose_reaches(nest, arguments, axis, schedule);

    // Neighbouring threads must touch neighbouring elements wherever a thread cannot take a whole vector.
    const auto is_whole = [](const Reach& reach) {
        return reach.way == Reach::Vector || reach.way == Reach::Interleaved;
    };
    const auto stores_whole = [&](const Store& store) { return is_whole(schedule.reaches[store.place]); };
    const bool whole = nest.inner_rank > 0 ? std::ranges::any_of(schedule.reaches, is_whole)
                                           : std::ranges::all_of(nest.stores, stores_whole);
    if (!whole && worthwhile) {
        // A reduction's ragged groups idle at every step, but a map's just end sooner.
        const std::int64_t room = extent / (nest.inner_rank > 0 ? 4 * kWarp : kWarp);
        const int stripes = std::clamp(natural_group(nest, axis), kLeastStripes, most);
        schedule.group = room >= stripes ? stripes : room >= kLeastStripes ? kLeastStripes : 1;
        schedule.pitch = schedule.group > 1 ? kWarp : 1;
        choose_reaches(nest, arguments, axis, schedule);
    }
    const int span = schedule.group * schedule.pitch;
    schedule.ragged = extent % span != 0;
    grid.slots[axis] = ceil_div(extent, span) * schedule.pitch;
}

/// A stencil reads each row again for its neighbours. If those belong to the same block, L1 serves them instead of L2.
void stack_rows(const Nest& nest, const Arguments& arguments, Grid& grid) {
    const int last = nest.rank() - 1;
    const int warps = grid.schedule.threads / kWarp;
    if (last == 0 || grid.slots[last] / kWarp < 8 || grid.slots[last - 1] / warps < 8) return;
    grid.schedule.stacked = rereads_rows(nest, arguments, last - 1);
    if (!grid.schedule.stacked) return;
    grid.slots[last] = ceil_div(grid.slots[last], kWarp);
    grid.slots[last - 1] = ceil_div(grid.slots[last - 1], warps);
}

/// Turns operands that are contiguous along another axis round in shared memory. False if there are none.
bool transpose(const Nest& nest, const Arguments& arguments, Grid& grid) {
    const int last = nest.rank() - 1;
    const auto turns = [&](const Instruction& load, int axis) {
        return load.code == Code::Load && nest.places[load.source].strides[axis] == StrideClass::Unit &&
               std::abs(arguments.stride(load.source, last)) >= 32 &&
               arguments.is_aligned(load.source, alignment(load.dtype));
    };
    for (int axis = 0; axis < last && arguments.extent(last) >= 16; ++axis) {
        int bytes = 0;
        for (const Instruction& each : nest.instructions) bytes += turns(each, axis) ? itemsize(each.dtype) : 0;
        if (bytes == 0 || bytes * 32 * 33 > kSharedBytes || arguments.extent(axis) < 16) continue;

        Schedule& schedule = grid.schedule;
        schedule.mapping = Mapping::Transposed;
        schedule.square_axis = axis;
        schedule.side = bytes <= 4 && std::min(arguments.extent(axis), arguments.extent(last)) >= 64 ? 64 : 32;
        schedule.threads = 8 * schedule.side;
        schedule.group = nest.cost() <= kMostGroupedCost ? std::min(natural_group(nest, last), 4) : 1;
        schedule.ragged = arguments.extent(last) % schedule.group != 0;
        choose_reaches(nest, arguments, last, schedule);
        for (const Instruction& each : nest.instructions) {
            if (turns(each, axis)) schedule.reaches[each.source] = {Reach::Square};
        }
        for (const int spanned : {axis, last}) grid.slots[spanned] = ceil_div(arguments.extent(spanned), schedule.side);
        return true;
    }
    return false;
}

/// A run is one vector if the rows lie end to end, so it must divide them. Shorter runs keep neighbouring lanes on
/// neighbouring elements instead, where there are such lanes.
int run_of(std::int64_t length, std::int64_t rows) {
    const auto whole = static_cast<int>(std::gcd(length, 4));
    return rows == 1 || (length <= kPointsPerTrip && whole == 1) ? 4 : whole;
}

void schedule_along(const Nest& nest, const Arguments& arguments, Grid& grid) {
    Schedule& schedule = grid.schedule;
    const std::int64_t length = arguments.row_length();
    const int cost = nest.cost();
    const bool long_row = length > longest_resident_row(nest.direction);
    schedule.mapping = Mapping::Along;
    schedule.lanes = long_row ? 256 : power_of_two(ceil_div(length, kPointsPerTrip), 512);
    // The phases of small blocks overlap better, but they cannot be started as fast as plain folds finish.
    schedule.threads = std::max(schedule.lanes, cost <= kPlainFoldCost ? 256 : 128);
    schedule.run = nest.direction == Direction::Along ? run_of(length, arguments.results()) : 1;

    const std::int64_t trip = std::int64_t{schedule.lanes} * kPointsPerTrip;
    const std::int64_t trips = ceil_div(length, trip);
    grid.stretch =
        trip * (long_row ? std::clamp<std::int64_t>(trips * arguments.results() / (2 * kEnoughBlocks), 1, 32) : trips);
    schedule.one_trip = grid.stretch == trip;
    schedule.resident = trips == 1 && cost <= kMostGroupedCost;

    const int last = nest.rank() - 1;
    const bool straddles = nest.inner_rank > 1 && arguments.extent(last) % schedule.run != 0;
    schedule.group = straddles || cost > kMostGroupedCost ? 1 : schedule.run;
    schedule.ragged = length % schedule.group != 0;
    choose_reaches(nest, arguments, last, schedule);
    fill_sectors(nest, arguments, schedule);
}

void schedule_across(const Nest& nest, const Arguments& arguments, Grid& grid) {
    Schedule& schedule = grid.schedule;
    const std::int64_t length = arguments.row_length();
    const std::int64_t groups = ceil_div(arguments.results(), 4);
    const bool long_row = length > longest_resident_row(Direction::Across);
    schedule.mapping = Mapping::Across;
    if (length > kSequentialFold && (long_row || groups < kEnoughBlocks * 16)) {
        schedule.lanes =
            std::min(schedule.threads / power_of_two(groups, kWarp), power_of_two(length / 4, schedule.threads));
    }
    const std::int64_t wanted = 2 * kEnoughBlocks / ceil_div(groups, schedule.teams());
    // The last block folds the splits' totals alone. With the length's root, that takes as many steps as a split does.
    const auto balanced = static_cast<std::int64_t>(std::sqrt(length));
    const std::int64_t most = std::min(ceil_div(length, std::int64_t{schedule.lanes} * 32),
                                       std::max(balanced, std::int64_t{schedule.lanes} * 16));
    grid.stretch = ceil_div(length, long_row ? std::clamp<std::int64_t>(wanted, 1, most) : 1);
    group_rows(nest, arguments, 4, grid);
}

}  // namespace

Grid choose_grid(const Nest& nest, const Arguments& arguments) {
    Grid grid;
    Schedule& schedule = grid.schedule;
    schedule.wide = needs_wide_indices(nest, arguments);
    for (int axis = 0; axis < nest.rank(); ++axis) grid.slots.push_back(arguments.extent(axis));

    if (nest.inner_rank > 0) {
        nest.direction == Direction::Across ? schedule_across(nest, arguments, grid)
                                            : schedule_along(nest, arguments, grid);
        grid.splits = ceil_div(arguments.row_length(), grid.stretch);
        schedule.split = grid.splits > 1;
    } else if (!transpose(nest, arguments, grid)) {
        group_rows(nest, arguments, 8, grid);
        stack_rows(nest, arguments, grid);
    }
    for (int axis = 0; axis < nest.outer_rank; ++axis) grid.teams *= grid.slots[axis];
    const bool slots_are_blocks = schedule.mapping == Mapping::Transposed || schedule.stacked;
    grid.row_blocks = slots_are_blocks ? grid.teams : ceil_div(grid.teams, schedule.teams());
    return grid;
}

Schedule schedule_scatter(const Nest& nest, const Arguments& arguments, int most) {
    const int last = nest.rank() - 1;
    const Table table = arguments.table();
    Schedule schedule{.wide = needs_wide_indices(nest, arguments)};
    const std::int64_t natural = nest.cost() <= kMostGroupedCost ? std::min(natural_group(nest, last), most) : 1;
    schedule.group = static_cast<int>(std::gcd(natural, std::gcd(table.width, arguments.extent(last))));
    choose_reaches(nest, arguments, last, schedule);

    const DType dtype = nest.scatter.value().target;
    const std::int64_t bits = reinterpret_cast<std::intptr_t>(table.target) | table.row_stride;
    const bool is_vector =
        table.column_stride == itemsize(dtype) && bits % std::min(schedule.group * itemsize(dtype), kVectorBytes) == 0;
    const bool is_aligned = (bits | table.column_stride) % alignment(dtype) == 0;
    schedule.reaches.push_back({is_vector ? Reach::Vector : is_aligned ? Reach::Scalar : Reach::Unaligned});
    return schedule;
}

int relayed_bytes(const Instruction& fold, const Schedule& schedule) {
    return static_cast<int>(round_up(std::int64_t{itemsize(fold.dtype)} * schedule.rows_per_team(), kVectorBytes));
}

int relayed_bytes(const Nest& nest, const Schedule& schedule) {
    int bytes = 0;
    for (const Instruction& each : nest.instructions)
        bytes += each.code == Code::Fold ? relayed_bytes(each, schedule) : 0;
    return bytes;
}

}  // namespace numfuse::cuda
