#include <cmath>
#include <cstring>
#include <limits>
#include <span>

#include "cpu/backend.h"
#include "cpu/threads.h"
#include "cpu/updates.h"
#include "ops/scalar/half.h"

namespace numfuse::cpu {
namespace {

// These are part of the order of every such sum: changing one changes results.
constexpr std::int64_t kMostTables = 16;
constexpr std::int64_t kLeastPointsPerTable = 1 << 16;
constexpr std::int64_t kLeastCountedWidth = 8;
constexpr int kMostUpdatesOfAQuietRow = 32;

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

template <class To, class From>
void accumulate(To* __restrict totals, const From* __restrict values, std::int64_t count) {
    constexpr int kBlock = 8;  // A fixed count is what -O2 vectorises.
    std::int64_t first = 0;
    for (; first + kBlock <= count; first += kBlock) {
        for (int i = 0; i < kBlock; ++i) totals[first + i] += values[first + i];
    }
    for (; first < count; ++first) totals[first] += values[first];
}

/// Sums each stretch of the updates into tables of its own, and then adds those to the target. Busy rows are summed in
/// float64. Quiet ones, which few updates go to, are summed as `T`, the type of the updates: that halves the cache
/// that a large table takes. Narrow rows all count as busy, since counting their updates would cost as much as adding.
template <class T>
class Summer {
  public:
    Summer(const Program& program, const Arguments& arguments, const Routes& routes)
        : program_(program),
          arguments_(arguments),
          routes_(routes),
          table_(arguments.table()),
          busy_rows_(table_.rows) {
        if (table_.width >= kLeastCountedWidth) count_updates();
        const std::int64_t points_per_table = std::max(4 * table_.rows * table_.width, kLeastPointsPerTable);
        tables_ = std::clamp<std::int64_t>(table_.count * table_.width / points_per_table, 1, kMostTables);
        busy_ = Buffer(backend().allocator(), tables_ * pitch(busy_rows_) * sizeof(double));
        quiet_ = Buffer(backend().allocator(), tables_ * pitch(quiet_rows_) * sizeof(T));
    }

    void run() const {
        const std::int64_t stretch = ceil_div(table_.count, tables_);
        share_out(tables_, [&](Tasks& tasks) {
            while (const auto task = tasks.next()) {
                std::fill_n(busy(*task, 0), busy_rows_ * table_.width, -0.0);
                std::fill_n(quiet(*task, 0), quiet_rows_ * table_.width, T{-0.0});
                for_each_update(program_, arguments_, routes_, *task * stretch,
                                std::min(table_.count, (*task + 1) * stretch), [&](const Updates& updates) {
                                    slots_.empty() ? add_narrow(*task, updates) : add_wide(*task, updates);
                                });
            }
        });
        const std::int64_t step = ceil_div(kLeastPointsPerTable, table_.width * tables_);
        share_out(ceil_div(table_.rows, step), [&](Tasks& tasks) {
            while (const auto task = tasks.next())
                add_to_target(*task * step, std::min(table_.rows, (*task + 1) * step));
        });
    }

  private:
    static constexpr int kUntouched = std::numeric_limits<int>::min();

    void count_updates() {
        IndexReader reader(table_, program_.nest.scatter->index);
        slots_.resize(table_.rows);
        for (const std::int64_t index : std::span(reader.read(0, table_.count), table_.count))
            ++slots_[wrapped(index, table_.rows)];
        busy_rows_ = 0;
        for (int& slot : slots_) {
            slot = slot == 0                        ? kUntouched
                   : slot > kMostUpdatesOfAQuietRow ? static_cast<int>(busy_rows_++)
                                                    : ~static_cast<int>(quiet_rows_++);
        }
    }

    /// From one table to the next. Threads must not share a cache line.
    [[nodiscard]] std::int64_t pitch(std::int64_t rows) const { return round_up(rows * table_.width, 16) + 32; }
    [[nodiscard]] double* busy(std::int64_t table, std::int64_t slot) const {
        return reinterpret_cast<double*>(busy_.data()) + table * pitch(busy_rows_) + slot * table_.width;
    }
    [[nodiscard]] T* quiet(std::int64_t table, std::int64_t slot) const {
        return reinterpret_cast<T*>(quiet_.data()) + table * pitch(quiet_rows_) + slot * table_.width;
    }

    void add_narrow(std::int64_t table, const Updates& updates) const {
        const auto [indices, count, first_column, width, bytes] = updates;
        const auto* const values = reinterpret_cast<const T*>(bytes);
        double* const totals = busy(table, 0);
        const std::int64_t rows = table_.rows;
        if (width == 1) {
#pragma GCC unroll 4
            for (std::int64_t i = 0; i < count; ++i) totals[wrapped(indices[i], rows)] += values[i];
            return;
        }
        for (std::int64_t i = 0; i < count; ++i)
            accumulate(totals + wrapped(indices[i], rows) * width, values + i * width, width);
    }

    void add_wide(std::int64_t table, const Updates& updates) const {
        constexpr std::int64_t kRowsAhead = 6;
        constexpr std::int64_t kMostBytesAhead = 512;
        const auto [indices, count, first_column, columns, bytes] = updates;
        const auto* const values = reinterpret_cast<const T*>(bytes);
        double* const busy_rows = busy(table, 0) + first_column;
        T* const quiet_rows = quiet(table, 0) + first_column;
        const std::int64_t width = table_.width;
        const std::int64_t row_bytes = std::min<std::int64_t>(columns * sizeof(T), kMostBytesAhead);
        for (std::int64_t i = -kRowsAhead; i < count; ++i) {
            if (const int ahead = i + kRowsAhead < count ? slots_[wrapped(indices[i + kRowsAhead], table_.rows)] : 0;
                ahead < 0) {
                const auto* const row = reinterpret_cast<const std::byte*>(quiet_rows + ~ahead * width);
                for (std::int64_t byte = 0; byte < row_bytes; byte += kCacheLine) prefetch_line(row + byte);
            }
            if (i < 0) continue;
            const int slot = slots_[wrapped(indices[i], table_.rows)];
            slot >= 0 ? accumulate(busy_rows + slot * width, values + i * columns, columns)
                      : accumulate(quiet_rows + ~slot * width, values + i * columns, columns);
        }
    }

    void add_to_target(std::int64_t first, std::int64_t end) const {
        const DType target = program_.nest.scatter->target;
        const auto add = target == DType::Float16   ? add_row<scalar::f16>
                         : target == DType::Float32 ? add_row<float>
                                                    : add_row<double>;
        std::vector<double> sums(table_.width);
        for (std::int64_t row = first; row < end; ++row) {
            const std::int64_t slot = slots_.empty() ? row : slots_[row];
            if (slot == kUntouched) continue;
            std::ranges::fill(sums, -0.0);
            for (std::int64_t table = 0; table < tables_; ++table) {
                slot >= 0 ? accumulate(sums.data(), busy(table, slot), table_.width)
                          : accumulate(sums.data(), quiet(table, ~slot), table_.width);
            }
            // A row that nothing was added to may overlap one that something was.
            if (std::ranges::all_of(sums, [](double sum) { return sum == 0 && std::signbit(sum); })) continue;
            add(table_.target + row * table_.row_stride, table_.column_stride, sums);
        }
    }

    const Program& program_;
    const Arguments& arguments_;
    const Routes& routes_;
    Table table_;
    std::vector<int> slots_;  ///< Each row's place among the busy ones, or the complement of that among the quiet ones.
    std::int64_t busy_rows_;
    std::int64_t quiet_rows_ = 0;
    std::int64_t tables_ = 1;
    Buffer busy_;
    Buffer quiet_;
};

}  // namespace

bool scatter_sum(const Program& program, const Arguments& arguments, const Routes& routes) {
    const Scatter& scatter = program.nest.scatter.value();
    const DType work = program.nest.instructions[scatter.value].dtype;
    const Table table = arguments.table();
    // The tables have every row, so a table that is mostly left alone is updated in order, as NumPy would.
    const bool is_sparse = table.rows > 4 * table.count;
    if (scatter.op != Op::add || scatter.in_order || kind(work) != Kind::Float || kind(scatter.target) != Kind::Float ||
        is_sparse || table.count > std::numeric_limits<int>::max() / 4) {
        return false;
    }
    work == DType::Float64 ? Summer<double>(program, arguments, routes).run()
                           : Summer<float>(program, arguments, routes).run();
    return true;
}

}  // namespace numfuse::cpu
