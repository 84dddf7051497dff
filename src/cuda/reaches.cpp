#include "cuda/reaches.h"

#include <algorithm>

#include "core/layout.h"
#include "ir/places.h"

namespace numfuse::cuda {
namespace {

constexpr std::int64_t kMostInterleaved = 4;
constexpr int kSectorBytes = 32;
/// Of a point, over all places that go through shared memory. More would limit how many blocks run at once.
constexpr int kMostPooledBytes = 8;

bool is_stored(const Nest& nest, int place) { return std::ranges::count(nest.stores, place, &Store::place) > 0; }

bool is_loaded(const Nest& nest, int place) {
    return std::ranges::any_of(nest.instructions, [place](const Instruction& each) {
        return each.code == Code::Load && each.source == place;
    });
}

/// The place whose elements lie `distance` bytes after those of `first`, and is stored if that is; -1 if there is none.
int place_after(const Nest& nest, const Arguments& arguments, int first, std::int64_t distance) {
    for (int place = 0; place < std::ssize(nest.places); ++place) {
        if (follows(nest, arguments, place, first, distance) && is_stored(nest, place) == is_stored(nest, first))
            return place;
    }
    return -1;
}

/// Gives a way to the `count` places that lie side by side from `first` on, if they are all there and have none yet.
template <class Suits>
void join_places(const Nest& nest, const Arguments& arguments, int first, std::int64_t count, Reach::Way way,
                 Suits suits, Schedule& schedule) {
    Axes places;
    for (std::int64_t member = 0; member < count; ++member) {
        const int place = place_after(nest, arguments, first, member * itemsize(nest.places[first].dtype));
        if (place < 0 || schedule.reaches[place].way != Reach::Scalar || !suits(place)) return;
        places.push_back(place);
    }
    for (int member = 0; member < count; ++member)
        schedule.reaches[places[member]] = {way, static_cast<std::uint8_t>(member), static_cast<std::uint8_t>(count),
                                            places[0]};
}

/// Finds places that together fill a stretch of memory, so that a group of all of them moves in whole vectors.
void find_interleaved(const Nest& nest, const Arguments& arguments, int axis, Schedule& schedule) {
    const auto is_in_memory = [&](int place) { return arguments.buffer(place) != nullptr; };
    for (int first = 0; first < std::ssize(nest.places); ++first) {
        const int size = itemsize(nest.places[first].dtype);
        const std::int64_t stride = arguments.stride(first, axis);
        if (stride > size && stride <= kMostInterleaved * size && stride % size == 0 &&
            arguments.is_aligned(first, std::min(schedule.group * size, kVectorBytes), axis)) {
            join_places(nest, arguments, first, stride / size, Reach::Interleaved, is_in_memory, schedule);
        }
    }
}

/// Finds loads that make one vector at each point, as those of a short axis that has been unrolled do.
void find_packed(const Nest& nest, const Arguments& arguments, Schedule& schedule) {
    const auto is_only_loaded = [&](int place) { return is_loaded(nest, place) && !is_stored(nest, place); };
    for (int first = 0; first < std::ssize(nest.places); ++first) {
        const int count = kVectorBytes / itemsize(nest.places[first].dtype);
        if (count > 1 && schedule.reaches[first].way == Reach::Scalar && arguments.is_aligned(first, kVectorBytes))
            join_places(nest, arguments, first, count, Reach::Packed, is_only_loaded, schedule);
    }
}

}  // namespace

void choose_reaches(const Nest& nest, const Arguments& arguments, int axis, Schedule& schedule) {
    schedule.reaches.clear();
    for (int place = 0; place < std::ssize(nest.places); ++place) {
        const auto& [dtype, strides] = nest.places[place];
        const bool is_vector =
            schedule.pitch == 1 && strides[axis] == StrideClass::Unit &&
            arguments.is_aligned(place, std::min(schedule.group * itemsize(dtype), kVectorBytes), axis);
        const bool is_aligned = arguments.is_aligned(place, alignment(dtype));
        schedule.reaches.push_back({is_vector ? Reach::Vector : is_aligned ? Reach::Scalar : Reach::Unaligned});
    }
    if (schedule.pitch == 1 && schedule.group > 1) find_interleaved(nest, arguments, axis, schedule);
    find_packed(nest, arguments, schedule);
}

void fill_sectors(const Nest& nest, const Arguments& arguments, Schedule& schedule) {
    int pooled_bytes = 0;
    for (const Store& store : nest.stores) {
        const auto& [dtype, strides] = nest.places[store.place];
        const int size = itemsize(dtype);
        Reach::Way& way = schedule.reaches[store.place].way;
        if (strides.back() != StrideClass::Unit || (way != Reach::Vector && way != Reach::Scalar)) continue;
        const bool is_dense = nest.rank() == 2 && arguments.stride(store.place, 0) == arguments.row_length() * size;
        const bool is_piecemeal = schedule.lanes * schedule.group * size <= kSectorBytes;
        if (is_dense && is_piecemeal && pooled_bytes + size <= kMostPooledBytes) {
            way = Reach::Pooled;
            pooled_bytes += size;
        } else if (way == Reach::Vector && !schedule.ragged && size == 8 && schedule.group * size == kSectorBytes) {
            way = Reach::Paired;
        }
    }
}

bool rereads_rows(const Nest& nest, const Arguments& arguments, int axis) {
    for (int place = 0; place < std::ssize(nest.places); ++place) {
        const std::int64_t stride = arguments.stride(place, axis);
        const auto is_read_below = [&](int rows) { return place_after(nest, arguments, place, rows * stride) >= 0; };
        if (stride != 0 && is_loaded(nest, place) && (is_read_below(1) || is_read_below(2))) return true;
    }
    return false;
}

}  // namespace numfuse::cuda
