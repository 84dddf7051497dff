#include <cmath>
#include <cstring>
#include <limits>
#include <span>

#include "cpu/threads.h"
#include "cpu/updates.h"
#include "ops/scalar/half.h"

namespace numfuse::cpu {
namespace {

// These are part of the order of every such sum: changing one changes results.
constexpr std::int64_t kLeastSortedWidth = 16;
constexpr std::int64_t kMostTables = 16;
constexpr std::int64_t kPointsPerChunk = 1 << 16;

template <class T>
void add_row(std::byte* row, std::int64_t stride, std::span<const double> totals) {
    for (const double total : totals) {
        scalar::Bits<T> bits;
        std::memcpy(&bits, row, sizeof(bits));
        const double sum = scalar::widen(scalar::from_bits<T>(bits)) + total;
        if constexpr (scalar::is_half<T>) {
            bits = scalar::to_bits(scalar::round_to_half(sum));
        } else {
            bits = scalar::to_bits(static_cast<T>(sum));
        }
        std::memcpy(row, &bits, sizeof(bits));
        row += stride;
    }
}

/// `T` is the type in which registers hold the updates.
template <class T>
class Summer {
  public:
    Summer(const Program& program, const Arguments& arguments, const Routes& routes)
        : program_(program), arguments_(arguments), routes_(routes), table_(arguments.table()) {
        const DType target = program.nest.scatter.value().target;
        add_row_ = target == DType::Float16   ? add_row<scalar::f16>
                   : target == DType::Float32 ? add_row<float>
                                              : add_row<double>;
    }

    /// For narrow rows: each stretch of the updates is summed into a table of its own.
    void through_tables() const {
        const std::int64_t size = table_.rows * table_.width;
        const std::int64_t tables =
            std::clamp<std::int64_t>(table_.count * table_.width / std::max(2 * size, kPointsPerChunk), 1, kMostTables);
        const std::int64_t stretch = ceil_div(table_.count, tables);
        const std::int64_t pitch = size + 16;  // Threads must not share a cache line.
        std::vector<double> totals(tables * pitch, -0.0);
        share_out(tables, [&](Tasks& tasks) {
            while (const auto task = tasks.next()) {
                for_each_update(program_, arguments_, routes_, *task * stretch,
                                std::min(table_.count, (*task + 1) * stretch),
                                [&](const Updates& updates) { add_to_table(&totals[*task * pitch], updates); });
            }
        });
        for (std::int64_t other = 1; other < tables; ++other) accumulate(totals.data(), &totals[other * pitch], size);
        for (std::int64_t row = 0; row < table_.rows; ++row) {
            const auto sums = std::span(totals).subspan(row * table_.width, table_.width);
            // A row that nothing was added to may overlap one that something was.
            if (!std::ranges::all_of(sums, [](double sum) { return sum == 0 && std::signbit(sum); }))
                apply(row, 0, sums);
        }
    }

    /// For wide rows: the updates are taken in the order of their rows, in chunks of equal length.
    void through_sort() const {
        const std::vector<Entry> entries = sort();
        const std::int64_t columns = std::min<std::int64_t>(table_.width, tile_capacity(program_));
        const std::int64_t chunk = std::max<std::int64_t>(kPointsPerChunk / table_.width, 64);
        const std::int64_t chunks = ceil_div(table_.count, chunk);
        std::vector<double> ends(2 * chunks * table_.width, -0.0);  // The totals of each chunk's first and last row.
        const auto entries_of = [&](std::int64_t number) {
            return std::span(entries).subspan(number * chunk, std::min(chunk, table_.count - number * chunk));
        };

        share_out(chunks, [&](Tasks& tasks) {
            Frame& frame = Frame::enter(program_, arguments_, routes_, tile_capacity(program_));
            for (Tile* tile : {&frame.outer, &frame.inner})
                tile->walk(program_.nest, arguments_, axes_from(0, program_.nest.rank()));
            while (const auto task = tasks.next()) {
                for (std::int64_t column = 0; column < table_.width; column += columns) {
                    sum_chunk(frame, entries_of(*task), column, std::min(columns, table_.width - column),
                              &ends[2 * *task * table_.width + column]);
                }
            }
        });
        const auto row_of = [&](std::int64_t end) {
            return end % 2 == 0 ? entries_of(end / 2).front().row : entries_of(end / 2).back().row;
        };
        for (std::int64_t end = 0; end < 2 * chunks; ++end) {
            const auto sums = std::span(ends).subspan(end * table_.width, table_.width);
            const bool goes_on = end + 1 < 2 * chunks && row_of(end + 1) == row_of(end);
            goes_on ? accumulate(sums.data() + table_.width, sums.data(), table_.width) : apply(row_of(end), 0, sums);
        }
    }

  private:
    struct Entry {
        std::uint32_t row;
        std::uint32_t position;
    };

    template <class From>
    static void accumulate(double* __restrict totals, const From* __restrict values, std::int64_t count) {
        constexpr int kBlock = 8;  // A fixed count is what -O2 vectorises.
        std::int64_t first = 0;
        for (; first + kBlock <= count; first += kBlock) {
            for (int i = 0; i < kBlock; ++i) totals[first + i] += values[first + i];
        }
        for (; first < count; ++first) totals[first] += values[first];
    }

    void apply(std::int64_t row, std::int64_t column, std::span<const double> sums) const {
        add_row_(table_.target + row * table_.row_stride + column * table_.column_stride, table_.column_stride, sums);
    }

    void add_to_table(double* totals, const Updates& updates) const {
        const auto* const values = reinterpret_cast<const T*>(updates.values);
        const std::int64_t rows = table_.rows;
        const std::int64_t width = table_.width;
        if (width == 1) {
#pragma GCC unroll 4
            for (std::int64_t i = 0; i < updates.count; ++i) totals[wrapped(updates.indices[i], rows)] += values[i];
            return;
        }
        for (std::int64_t i = 0; i < updates.count; ++i)
            accumulate(totals + wrapped(updates.indices[i], rows) * width, values + i * width, width);
    }

    [[nodiscard]] std::vector<Entry> sort() const {
        IndexReader reader(table_, program_.nest.scatter.value().index);
        const std::span indices(reader.read(0, table_.count), table_.count);
        std::vector<std::uint32_t> starts(table_.rows + 1);
        for (const std::int64_t index : indices) ++starts[wrapped(index, table_.rows) + 1];
        std::partial_sum(starts.begin(), starts.end(), starts.begin());
        std::vector<Entry> entries(table_.count);
        for (std::uint32_t position = 0; position < indices.size(); ++position) {
            const auto row = static_cast<std::uint32_t>(wrapped(indices[position], table_.rows));
            entries[starts[row]++] = {row, position};
        }
        return entries;
    }

    /// Rows that lie within the chunk go to the target. The first and the last go to `ends`.
    void sum_chunk(Frame& frame, std::span<const Entry> entries, std::int64_t column, std::int64_t columns,
                   double* ends) const {
        const std::size_t step = std::max<std::size_t>(std::min(tile_capacity(program_), 512) / columns, 1);
        const auto cover = [&](Tile& tile, std::size_t first) {
            tile.clear();
            for (std::size_t i = first; i < std::min(first + step, entries.size()); ++i) {
                tile.add(entries[i].position * table_.width + column, static_cast<int>(columns));
            }
        };
        std::vector<double> inner(columns, -0.0);
        cover(frame.inner, 0);
        for (std::size_t first = 0; first < entries.size(); first += step) {
            std::swap(frame.outer, frame.inner);
            cover(frame.inner, first + step);
            frame.prefetch(program_.after, frame.inner);
            frame.run(program_.after, frame.outer);
            const auto* values = reinterpret_cast<const T*>(frame[program_.after.sink]);
            for (std::size_t i = first; i < std::min(first + step, entries.size()); ++i, values += columns) {
                const std::uint32_t row = entries[i].row;
                double* const totals = row == entries.front().row  ? ends
                                       : row == entries.back().row ? ends + table_.width
                                                                   : inner.data();
                accumulate(totals, values, columns);
                if (totals != inner.data() || entries[i + 1].row == row) continue;
                apply(row, column, inner);
                std::ranges::fill(inner, -0.0);
            }
        }
    }

    const Program& program_;
    const Arguments& arguments_;
    const Routes& routes_;
    Table table_;
    void (*add_row_)(std::byte* row, std::int64_t stride, std::span<const double> totals);
};

}  // namespace

bool scatter_sum(const Program& program, const Arguments& arguments, const Routes& routes) {
    const Scatter& scatter = program.nest.scatter.value();
    const DType work = program.nest.instructions[scatter.value].dtype;
    const Table table = arguments.table();
    // Both ways visit every row, so a table that is mostly left alone is updated in order, as NumPy would.
    const bool is_sparse = table.rows > 4 * table.count;
    if (scatter.op != Op::add || scatter.in_order || kind(work) != Kind::Float || kind(scatter.target) != Kind::Float ||
        is_sparse || table.count > std::numeric_limits<int>::max() / 4) {
        return false;
    }
    const auto sum = [&](const auto& summer) {
        table.width < kLeastSortedWidth ? summer.through_tables() : summer.through_sort();
    };
    work == DType::Float64 ? sum(Summer<double>(program, arguments, routes))
                           : sum(Summer<float>(program, arguments, routes));
    return true;
}

}  // namespace numfuse::cpu
