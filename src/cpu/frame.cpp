#include "cpu/frame.h"

#include <algorithm>
#include <limits>

#include "cpu/indirect.h"

namespace numfuse::cpu {
namespace {

constexpr int kCacheLine = 64;

/// A smaller output may still be in the cache when the next kernel reads it.
constexpr std::int64_t kLeastStreamedBytes = std::int64_t{16} << 20;
constexpr std::int64_t kLeastPrefetchedPoints = 1 << 16;

/// With fewer calls than this, a block reads its inputs steadily enough for the processor's own prefetcher.
constexpr int kLeastCallsToPrefetch = 3;

/// A loop that copies elements of a register's size, unconverted.
GatherLoop register_gather(DType dtype) { return loops().gather(dtype == DType::Float16 ? DType::Float32 : dtype); }

void write_indices(std::byte* to, std::int64_t first, const Patch& patch) {
    auto* index = reinterpret_cast<std::int64_t*>(to);
    for (std::int64_t row = 0; row < patch.rows; ++row) {
        std::int64_t next = first + row * patch.row_stride;
        for (std::int64_t column = 0; column < patch.columns; ++column, next += patch.column_stride) *index++ = next;
    }
}

/// A store must not overwrite, through a borrowed register, elements that a load has yet to deliver.
void avoid_hazards(const Block& loading, const Block& storing, const Arguments& arguments, Routes& routes) {
    for (const Block::Store& store : storing.stores) {
        for (const Block::Load& load : loading.loads) {
            if (arguments.origin(load.place) != arguments.origin(store.place)) continue;
            routes[store.place].stream = false;
            if (load.last_use == std::numeric_limits<int>::max()) {
                routes[load.place].borrow = false;
            } else if (load.last_use > store.value) {
                routes[store.place].borrow = false;
            }
        }
    }
}

}  // namespace

Routes choose_routes(const Program& program, const Arguments& arguments) {
    const Nest& nest = program.nest;
    Routes routes(static_cast<int>(nest.places.size()));
    for (int place = 0; place < routes.size(); ++place) {
        const DType dtype = nest.places[place].dtype;
        routes[place].borrow = dtype != DType::Float16 && arguments.is_aligned(place, alignment(dtype));
    }
    const Block& last = program.stages.empty() ? program.after : program.stages.back().inner;
    const std::int64_t points = arguments.rows() * arguments.row_length();
    for (const Block::Store& store : last.stores) {
        const DType dtype = nest.places[store.place].dtype;
        routes[store.place].stream =
            dtype != DType::Float16 && points * itemsize(dtype) * std::ssize(last.stores) >= kLeastStreamedBytes;
    }
    avoid_hazards(program.after, program.after, arguments, routes);
    for (const Program::Stage& stage : program.stages) {
        avoid_hazards(stage.before, program.after, arguments, routes);
        avoid_hazards(stage.inner, last, arguments, routes);
    }
    return routes;
}

Frame& Frame::enter(const Program& program, const Arguments& arguments, const Routes& routes, int capacity,
                    int tiles_per_row) {
    thread_local Frame instance;
    Frame& frame = instance;
    frame.program_ = &program;
    frame.arguments_ = &arguments;
    frame.routes_ = &routes;
    frame.capacity_ = static_cast<int>(round_up(capacity, kCacheLine));

    const std::array<std::int64_t, 3> elements{kCacheLine, frame.capacity_,
                                               std::int64_t{frame.capacity_} * tiles_per_row};
    std::array<std::int64_t, 4> starts{};
    for (std::size_t area = 0; area < elements.size(); ++area)
        starts[area + 1] = starts[area] + elements[area] * program.bytes_per_element[area];
    if (std::ssize(frame.memory_) * kCacheLine < starts.back()) frame.memory_.resize(starts.back() / kCacheLine);

    frame.prefetch_ = arguments.rows() * arguments.row_length() >= kLeastPrefetchedPoints;
    frame.homes_.clear();
    frame.kept_.clear();
    for (const Register& each : program.registers) {
        const auto area = static_cast<std::size_t>(each.size);
        if (each.size == Register::Size::Row) frame.kept_.push_back(static_cast<int>(frame.homes_.size()));
        frame.homes_.push_back(reinterpret_cast<std::byte*>(frame.memory_.data()) + starts[area] +
                               elements[area] * each.offset);
    }
    frame.registers_ = frame.homes_;

    for (const int value : program.numbers)
        frame.fill(value, arguments.number(program.nest.instructions[value].source), kChunk);
    for (const Block::Load& load : program.uniform.loads) frame.repeat(load, arguments.offset(load.place));
    frame.streams_.clear();
    for (const Call& call : program.uniform.calls) call(kChunk, frame.registers_.data());
    frame.spread(program.spreads, 1, capacity);
    return frame;
}

void Frame::leave() const {
    if (std::ranges::any_of(*routes_, &Route::stream)) loops().fence();
}

void Frame::run(const Block& block, const Tile& tile, bool reload, int ahead) {
    for (const Block::Load& each : block.loads) {
        if (reload || !each.again) load(each, tile);
    }
    if (std::ssize(block.calls) >= kLeastCallsToPrefetch) expect(block, tile, ahead);
    for (const Block::Store& each : block.stores) {
        if (!each.in_place || program_->registers[each.value].size != Register::Size::Tile) continue;
        std::byte* const target = (*routes_)[each.place].stream ? nullptr : borrowed(each.place, tile);
        registers_[each.value] = target != nullptr ? target : homes_[each.value];
    }
    compute(block, tile);
    for (const Block::Store& each : block.stores) store(each, tile);
}

void Frame::expect(const Block& block, const Tile& tile, int ahead, int share, int shares) {
    if (!prefetch_) return;
    for (const Block::Load& load : block.loads) {
        const int size = itemsize(program_->registers[load.value].dtype);
        const int bytes = tile.count() * size;
        const std::int64_t distance = ahead < 0 ? bytes : arguments_->stride(load.place, ahead);
        if (load.again || load.gather == nullptr || distance == 0) continue;
        if (const std::byte* const now = tile.contiguous(load.place, size)) {
            streams_.push_back({now + distance + std::ptrdiff_t{bytes} * share / shares, bytes / shares});
        }
    }
}

void Frame::prefetch(const Block& block, const Tile& tile) const {
    for (const Block::Load& load : block.loads) {
        const int size = itemsize(program_->registers[load.value].dtype);
        tile.for_each_patch(load.place, [&](std::int64_t offset, const Patch& patch, int /*position*/) {
            if (load.gather == nullptr || patch.column_stride != size) return;
            const std::byte* const first = arguments_->buffer(load.place) + offset;
            for (std::int64_t byte = 0; byte < patch.columns * size; byte += kCacheLine)
                __builtin_prefetch(first + byte);
        });
    }
}

std::byte* Frame::borrowed(int place, const Tile& tile) const {
    if (!(*routes_)[place].borrow || tile.count() % kChunk != 0) return nullptr;
    return tile.contiguous(place, itemsize(program_->nest.places[place].dtype));
}

void Frame::repeat(const Block::Load& load, std::int64_t offset) {
    constexpr Patch kEverywhere{1, kChunk, 0, 0};
    std::byte* const to = registers_[load.value];
    load.gather != nullptr ? load.gather(to, arguments_->buffer(load.place) + offset, kEverywhere)
                           : write_indices(to, offset, kEverywhere);
}

void Frame::load(const Block::Load& load, const Tile& tile) {
    if (program_->registers[load.value].size == Register::Size::Chunk) return repeat(load, tile.corner(load.place));
    const int size = register_size(program_->registers[load.value].dtype);
    if (std::byte* const memory = load.gather != nullptr ? borrowed(load.place, tile) : nullptr) {
        registers_[load.value] = memory;
        return;
    }
    std::byte* const home = registers_[load.value] = homes_[load.value];
    tile.for_each_patch(load.place, [&](std::int64_t offset, const Patch& patch, int position) {
        std::byte* const to = home + std::ptrdiff_t{position} * size;
        load.gather != nullptr ? load.gather(to, arguments_->buffer(load.place) + offset, patch)
                               : write_indices(to, offset, patch);
    });
}

/// The loops run from L1 and leave memory idle, so a share of the next tile is fetched before each of them.
void Frame::compute(const Block& block, const Tile& tile) {
    int calls_left = static_cast<int>(block.calls.size());
    for (const Call& call : block.calls) {
        for (Stream& stream : streams_) {
            const int stop = stream.bytes - stream.bytes / calls_left;
            for (; stream.bytes > stop; stream.bytes -= kCacheLine, stream.next += kCacheLine)
                __builtin_prefetch(stream.next, 0, 2);
        }
        --calls_left;
        call.place < 0 ? call(tile.count(), registers_.data()) : gather(call, tile);
    }
    streams_.clear();
}

void Frame::gather(const Call& call, const Tile& tile) {
    const DType dtype = program_->registers[call.result].dtype;
    const auto* const offsets = reinterpret_cast<const std::int64_t*>(registers_[call.operands[0]]);
    const bool uniform = call.uniform != 0;
    tile.for_each_patch(call.place, [&](std::int64_t offset, const Patch& patch, int position) {
        gather_indirectly(registers_[call.result] + std::ptrdiff_t{position} * register_size(dtype),
                          arguments_->buffer(call.place) + offset, patch, uniform ? offsets : offsets + position,
                          uniform, dtype);
    });
}

void Frame::store(const Block::Store& store, const Tile& tile) {
    const int size = register_size(program_->registers[store.value].dtype);
    const bool stream = (*routes_)[store.place].stream;
    tile.for_each_patch(store.place, [&](std::int64_t offset, const Patch& patch, int position) {
        std::byte* const to = arguments_->buffer(store.place) + offset;
        const std::byte* const from = registers_[store.value] + std::ptrdiff_t{position} * size;
        if (to == from) return;
        const std::int64_t row_bytes = patch.columns * size;
        if (stream && patch.column_stride == size && patch.row_stride == row_bytes) {
            loops().stream(to, from, patch.rows * row_bytes);
        } else if (stream && patch.column_stride == size && row_bytes >= 4 * kCacheLine) {
            for (std::int64_t row = 0; row < patch.rows; ++row)
                loops().stream(to + row * patch.row_stride, from + row * row_bytes, row_bytes);
        } else {
            store.scatter(to, patch, from);
        }
    });
}

void Frame::spread(const std::vector<Spread>& spreads, int rows, int length) {
    for (const auto [from, to] : spreads) {
        const DType dtype = program_->registers[from].dtype;
        register_gather(dtype)(registers_[to], registers_[from], {rows, length, register_size(dtype), 0});
    }
}

void Frame::select_tile(int number) {
    for (const int value : kept_) {
        registers_[value] =
            homes_[value] + std::ptrdiff_t{number} * capacity_ * register_size(program_->registers[value].dtype);
    }
}

void Frame::fill(int value, const Value& element, int count) {
    loops().gather(program_->registers[value].dtype)(registers_[value], element.bytes.data(), {1, count, 0, 0});
}

}  // namespace numfuse::cpu
