#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "cpu/traversal.h"

/// What the ways of scattering have in common: they take the nest's points as updates of a table's rows.
namespace numfuse::cpu {

/// Reads a scatter's indices as int64, a stretch at a time. Some may be negative, and count from the end.
class IndexReader {
  public:
    IndexReader(const Table& table, DType dtype) : table_(table), dtype_(dtype) {}

    /// Valid until the next call.
    const std::int64_t* read(std::int64_t first, std::int64_t count) {
        const std::byte* const from = table_.indices + first * table_.index_stride;
        if (dtype_ == DType::Int64 && table_.index_stride == 8) return reinterpret_cast<const std::int64_t*>(from);
        narrow_.resize(round_up(count, kChunk));
        wide_.resize(narrow_.size());
        const auto bytes = [](std::vector<std::int64_t>& numbers) {
            return reinterpret_cast<std::byte*>(numbers.data());
        };
        loops().gather(dtype_)(bytes(narrow_), from, {1, count, 0, table_.index_stride});
        loops().map(Op::cast, dtype_, DType::Int64)(static_cast<int>(count), bytes(wide_), bytes(narrow_), nullptr,
                                                    nullptr, 0);
        return wide_.data();
    }

  private:
    Table table_;
    DType dtype_;
    std::vector<std::int64_t> narrow_;
    std::vector<std::int64_t> wide_;
};

inline std::int64_t wrapped(std::int64_t index, std::int64_t rows) { return index + (index >> 63 & rows); }

inline constexpr std::int64_t kUpdatesAhead = 12;

/// Some consecutive updates, or part of one that is wider than a tile.
struct Updates {
    const std::int64_t* indices;
    std::int64_t count;
    std::int64_t known;  ///< The indices go on for up to `kUpdatesAhead` more, to prefetch by.
    std::int64_t first_column;
    std::int64_t columns;
    const std::byte* values;  ///< A register.
    Traffic& traffic;         ///< Fetches the operands of the next updates, for whoever has time to advance it.
};

/// Computes the updates from `first` to `end` on this thread, and gives them to `take` in order.
template <class Take>
void for_each_update(const Program& program, const Arguments& arguments, const Routes& routes, std::int64_t first,
                     std::int64_t end, Take take) {
    constexpr std::int64_t kMostPoints = 1024;  // Operands and the table then come from memory at the same time.
    const Table table = arguments.table();
    const std::int64_t capacity = std::min<std::int64_t>({tile_capacity(program), kMostPoints, arguments.rows()});
    const std::int64_t step = std::max<std::int64_t>(capacity / table.width, 1);
    Frame& frame = Frame::enter(program, arguments, routes, static_cast<int>(capacity));
    frame.outer.walk(program.nest, arguments, axes_from(0, program.nest.rank()));
    IndexReader reader(table, program.nest.scatter.value().index);
    for (; first < end; first += step) {
        const std::int64_t count = std::min(step, end - first);
        const std::int64_t known = std::min(count + kUpdatesAhead, end - first);
        const std::int64_t* const indices = reader.read(first, known);
        for (std::int64_t column = 0; column < table.width; column += capacity) {
            const std::int64_t columns = std::min(capacity, table.width - column);
            frame.outer.cover(first * table.width + column, static_cast<int>(count * columns));
            frame.run(program.after, frame.outer);
            frame.expect(program.after, frame.outer, -1);
            take(Updates{indices, count, known, column, columns, frame[program.after.sink], frame.traffic()});
            frame.traffic().clear();
        }
    }
}

/// Adds in float64, on all threads, in an order that follows from the indices. False if it is not for this scatter.
bool scatter_sum(const Program& program, const Arguments& arguments, const Routes& routes);

}  // namespace numfuse::cpu
