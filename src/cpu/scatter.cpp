#include <array>
#include <cstring>

#include "cpu/updates.h"
#include "ops/scalar/all.h"
#include "ops/scalar_types.h"

namespace numfuse::cpu {
namespace {

using UpdateLoop = void (*)(const Table& table, const Updates& updates);

template <class T, class Combine>
void update_in_order(const Table& given, const Updates& updates) {
    const Table table = given;  // A copy cannot be changed by the stores below, so it stays in registers.
    const auto [indices, count, known, first_column, columns, values, traffic] = updates;
    std::byte* const corner = table.target + first_column * table.column_stride;
    const auto update = [values = values](std::byte* element, std::int64_t position) {
        T value;
        std::memcpy(&value, element, sizeof(T));
        value = Combine()(value, scalar::load<T>(values, position));
        std::memcpy(element, &value, sizeof(T));
    };
    for (std::int64_t i = 0; i < count; ++i) {
        std::byte* const row = corner + wrapped(indices[i], table.rows) * table.row_stride;
        if (columns == 1) {
            update(row, i);
        } else {
            for (std::int64_t column = 0; column < columns; ++column)
                update(row + column * table.column_stride, i * columns + column);
        }
    }
}

template <class Combine>
constexpr auto loops_of(Combine /*combine*/) {
    return for_each_dtype([]<DType Of>() -> UpdateLoop {
        if constexpr (Of == DType::Float16 || Of == DType::Bool) {
            return nullptr;
        } else {
            return &update_in_order<ScalarType<Of>, Combine>;
        }
    });
}

/// The loop of a common op that needs no cast; else null.
UpdateLoop own_loop(Op op, DType dtype) {
    static constexpr std::array kLoops{
        std::pair(Op::cast, loops_of([](auto /*old*/, auto value) { return value; })),
        std::pair(Op::add, loops_of([](auto a, auto b) { return scalar::add(a, b); })),
        std::pair(Op::subtract, loops_of([](auto a, auto b) { return scalar::subtract(a, b); })),
        std::pair(Op::minimum, loops_of([](auto a, auto b) { return scalar::minimum(a, b); })),
        std::pair(Op::maximum, loops_of([](auto a, auto b) { return scalar::maximum(a, b); })),
    };
    const auto found = std::ranges::find_if(kLoops, [op](const auto& entry) { return entry.first == op; });
    return found == kLoops.end() ? nullptr : found->second[static_cast<std::size_t>(dtype)];
}

/// Any op and pair of dtypes, through the interpreter's loops. It takes updates in batches that repeat no row.
class GeneralUpdater {
  public:
    GeneralUpdater(const Scatter& scatter, DType work, const Table& table)
        : table_(table),
          work_size_(register_size(work)),
          target_size_(register_size(scatter.target)),
          gather_(loops().gather(scatter.target)),
          scatter_(loops().scatter(scatter.target)),
          widen_(loops().map(Op::cast, scatter.target, work)),
          combine_(scatter.op == Op::cast ? nullptr : loops().map(scatter.op, work, work)),
          narrow_(
              loops().map(Op::cast, scatter.op == Op::cast ? work : result_dtype(scatter.op, work), scatter.target)) {}

    void operator()(const Updates& updates) {
        for (std::vector<Value>& each : registers_) each.resize(round_up(updates.count * updates.columns, kChunk));
        for (std::int64_t first = 0; first < updates.count;) {
            std::uint64_t seen = 0;  // Rows with the same low bits end a batch too, which is merely cautious.
            rows_.clear();
            for (std::int64_t i = first; i < updates.count; ++i) {
                const std::int64_t row = wrapped(updates.indices[i], table_.rows);
                const std::uint64_t bit = std::uint64_t{1} << row % 64;
                if ((seen & bit) != 0) break;
                seen |= bit;
                rows_.push_back(table_.target + row * table_.row_stride + updates.first_column * table_.column_stride);
            }
            apply(updates.values + first * updates.columns * work_size_, updates.columns);
            first += std::ssize(rows_);
        }
    }

  private:
    void apply(const std::byte* values, std::int64_t columns) {
        const auto count = static_cast<int>(std::ssize(rows_) * columns);
        const Patch row{1, columns, 0, table_.column_stride};
        const auto at = [this](int which) { return reinterpret_cast<std::byte*>(registers_[which].data()); };
        std::memcpy(at(2), values, static_cast<std::size_t>(count) * work_size_);
        if (combine_ != nullptr) {
            for (std::int64_t i = 0; i < std::ssize(rows_); ++i)
                gather_(at(0) + i * columns * target_size_, rows_[i], row);
            widen_(count, at(1), at(0), nullptr, nullptr, 0);
            combine_(count, at(3), at(1), at(2), nullptr, 0);
        }
        narrow_(count, at(0), at(combine_ != nullptr ? 3 : 2), nullptr, nullptr, 0);
        for (std::int64_t i = 0; i < std::ssize(rows_); ++i)
            scatter_(rows_[i], row, at(0) + i * columns * target_size_);
    }

    Table table_;
    int work_size_;
    int target_size_;
    GatherLoop gather_;
    ScatterLoop scatter_;
    MapLoop widen_;
    MapLoop combine_;
    MapLoop narrow_;
    std::array<std::vector<Value>, 4> registers_;
    std::vector<std::byte*> rows_;
};

}  // namespace

void run_scatter(const Program& program, const Arguments& arguments, const Routes& routes) {
    if (scatter_sum(program, arguments, routes)) return;
    const Scatter& scatter = program.nest.scatter.value();
    const DType work = program.nest.instructions[scatter.value].dtype;
    const Table table = arguments.table();
    if (const UpdateLoop loop = work == scatter.target ? own_loop(scatter.op, work) : nullptr) {
        for_each_update(program, arguments, routes, 0, table.count,
                        [&](const Updates& updates) { loop(table, updates); });
    } else {
        for_each_update(program, arguments, routes, 0, table.count, GeneralUpdater(scatter, work, table));
    }
}

}  // namespace numfuse::cpu
