#include <cstring>

#include "cpu/memory_fold.h"
#include "cpu/threads.h"
#include "cpu/traversal.h"

namespace numfuse::cpu {
namespace {

/// How many elements of a row are folded in sequence. Part of the order of every sum: changing it changes results.
std::int64_t stretch_length(std::int64_t length, std::int64_t results) {
    constexpr std::int64_t kMostTotals = 1 << 18;
    const std::int64_t stretches = std::clamp<std::int64_t>(kMostTotals / results, 1, 256);
    return std::max(longest_resident_row(Direction::Across), ceil_div(length, stretches));
}

/// As many positions of all the rows as fit in a tile, and if possible make up whole chunks.
std::int64_t positions_per_tile(std::int64_t capacity, std::int64_t rows) {
    const std::int64_t most = std::min(capacity / rows, longest_resident_row(Direction::Across));
    const std::int64_t unit = kChunk / std::gcd(rows, kChunk);
    return most >= unit ? most / unit * unit : std::max<std::int64_t>(most, 1);
}

class Across {
  public:
    Across(const Program& program, const Arguments& arguments, const Routes& routes)
        : program_(program),
          arguments_(arguments),
          routes_(routes),
          rows_(arguments.rows()),
          length_(arguments.row_length()),
          stretch_(stretch_length(length_, arguments.results())),
          stretches_(ceil_div(length_, stretch_)) {
        // Later stages find the first one's input in the cache only if tiles are narrow. Else memory likes them wide.
        const std::int64_t capacity = program.stages.size() > 1 ? 1024 : std::min(2 * tile_capacity(program), 4096);
        const std::int64_t width = arguments.extent(program.nest.outer_rank - 1);
        band_ = width >= 128 ? width : rows_;
        tiles_per_band_ = ceil_div(band_, capacity);
        tile_ = std::min(band_, round_up(ceil_div(band_, tiles_per_band_), kChunk));
        tiles_per_band_ = ceil_div(band_, tile_);
        tiles_ = rows_ / band_ * tiles_per_band_;
        if (tiles_ == 1 && may_stack_positions()) stacked_ = positions_per_tile(tile_capacity(program), rows_);
        if (band_ == width) memory_fold_ = MemoryFold::find(program, arguments);
    }

    void run() const {
        if (stretches_ > 1) return run_in_stretches();
        for_each_task(tiles_, length_, [&](Frame& frame, std::int64_t tile) {
            const std::int64_t row = cover(frame, tile);
            for (const Program::Stage& stage : program_.stages) run_stretch(frame, stage, row, 0, length_);
            frame.run(program_.after, frame.outer);
        });
    }

  private:
    /// Not if there is a later stage, or a load that is one value for all the points of a tile.
    [[nodiscard]] bool may_stack_positions() const {
        const auto is_one_value = [&](const Block::Load& load) {
            return program_.registers[load.value].size == Register::Size::Chunk;
        };
        return program_.stages.size() == 1 && std::ranges::none_of(program_.stages[0].inner.loads, is_one_value);
    }

    /// Shares out `count` jobs that each take a tile through `steps` elements of its rows.
    template <class Job>
    void for_each_task(std::int64_t count, std::int64_t steps, Job job) const {
        const Nest& nest = program_.nest;
        Axes inner_first = axes_from(nest.outer_rank, nest.rank());
        for (int axis = 0; axis < nest.outer_rank; ++axis) inner_first.push_back(axis);
        const std::int64_t step = ceil_div(points_per_task(program_, count * steps * tile_), steps * tile_);

        share_out(ceil_div(count, step), [&](Tasks& tasks) {
            Frame& frame = Frame::enter(program_, arguments_, routes_, static_cast<int>(tile_ * stacked_),
                                        program_.stages.size() > 1 ? static_cast<int>(length_) : 1);
            frame.outer.walk(program_.nest, arguments_, axes_from(0, nest.outer_rank));
            frame.inner.walk(program_.nest, arguments_, inner_first);
            while (const auto task = tasks.next()) {
                for (std::int64_t i = *task * step; i < std::min(count, (*task + 1) * step); ++i) job(frame, i);
            }
            frame.leave();
        });
    }

    /// Moves to a tile of rows, and gives the first.
    std::int64_t cover(Frame& frame, std::int64_t tile) const {
        const std::int64_t within = tile % tiles_per_band_ * tile_;
        const std::int64_t row = tile / tiles_per_band_ * band_ + within;
        frame.outer.cover(row, static_cast<int>(std::min(tile_, band_ - within)));
        return row;
    }

    void run_stretch(Frame& frame, const Program::Stage& stage, std::int64_t row, std::int64_t first,
                     std::int64_t end) const {
        frame.run(stage.before, frame.outer);
        if (stacked_ > 1 && !memory_fold_)
            frame.repeat_rows(stage.before, frame.outer.count(), static_cast<int>(stacked_));
        // NumPy sums each piece by itself, so one long sequence would have up to four times its error.
        const std::int64_t group = program_.nest.direction == Direction::AcrossPieces ? kSequentialFold : end - first;
        fold_in_sequence(frame, stage, row, first, std::min(end, first + group));
        for (first += group; first < end; first += group) {
            frame.earlier_totals.resize(bytes_of(stage));
            save_totals(frame, stage, frame.earlier_totals.data());
            fold_in_sequence(frame, stage, row, first, std::min(end, first + group));
            const std::byte* earlier = frame.earlier_totals.data();
            for (const Block::Fold& fold : stage.inner.folds) {
                fold.combine(frame.outer.count(), frame[fold.value], earlier, frame[fold.value], nullptr, 0);
                earlier += bytes_of(fold);
            }
        }
    }

    void fold_in_sequence(Frame& frame, const Program::Stage& stage, std::int64_t row, std::int64_t first,
                          std::int64_t end) const {
        const int count = frame.outer.count();
        for (const Block::Fold& fold : stage.inner.folds) frame.fill(fold.value, fold.identity, count);
        if (memory_fold_) {
            const std::int64_t piece = arguments_.extent(program_.nest.rank() - 1);
            while (first < end) {
                const std::int64_t run = std::min(end - first, piece - first % piece);
                frame.inner.cover(first * rows_ + row, count);
                memory_fold_->fold_across(frame.inner, run, frame[stage.inner.folds[0].value]);
                first += run;
            }
            return;
        }
        for (std::int64_t position = first; position < end; position += stacked_) {
            const auto positions = static_cast<int>(std::min(stacked_, end - position));
            frame.select_tile(static_cast<int>(position));
            frame.inner.cover(position * rows_ + row, positions * count);
            frame.run(stage.inner, frame.inner, true, stacked_ > 1 ? -1 : program_.nest.rank() - 1);
            for (const Block::Fold& fold : stage.inner.folds) combine(frame, fold, count, positions);
        }
    }

    /// Folds a tile's positions into the totals, one after another.
    void combine(Frame& frame, const Block::Fold& fold, int count, int positions) const {
        const std::ptrdiff_t size = register_size(program_.registers[fold.value].dtype);
        std::byte* const totals = frame[fold.value];
        const std::byte* next = frame[fold.operand];
        const std::byte* const end = next + round_up(std::int64_t{positions} * count, kChunk) * size;
        for (int i = 0; i < positions; ++i, next += count * size) {
            // A loop reads whole chunks, and the tile may be the end of an array.
            const bool overruns = end - next < round_up(count, kChunk) * size;
            if (overruns) frame.totals.resize(round_up(count, kChunk) * size);
            if (overruns) std::memcpy(frame.totals.data(), next, count * size);
            fold.combine(count, totals, totals, overruns ? frame.totals.data() : next, nullptr, 0);
        }
    }

    void run_in_stretches() const {
        const Program::Stage& stage = program_.stages[0];
        const std::int64_t bytes_per_job = bytes_of(stage);
        std::vector<std::byte> totals(stretches_ * tiles_ * bytes_per_job);

        for_each_task(stretches_ * tiles_, stretch_, [&](Frame& frame, std::int64_t job) {
            const std::int64_t first = job / tiles_ * stretch_;
            run_stretch(frame, stage, cover(frame, job % tiles_), first, std::min(length_, first + stretch_));
            save_totals(frame, stage, totals.data() + job * bytes_per_job);
        });
        for_each_task(tiles_, stretches_, [&](Frame& frame, std::int64_t tile) {
            cover(frame, tile);
            frame.run(stage.before, frame.outer);
            const std::byte* own = totals.data() + tile * bytes_per_job;
            for (const Block::Fold& fold : stage.inner.folds) {
                std::memcpy(frame[fold.value], own, bytes_of(fold));
                for (std::int64_t stretch = 1; stretch < stretches_; ++stretch) {
                    fold.combine(frame.outer.count(), frame[fold.value], frame[fold.value],
                                 own + stretch * tiles_ * bytes_per_job, nullptr, 0);
                }
                own += bytes_of(fold);
            }
            frame.run(program_.after, frame.outer);
        });
    }

    void save_totals(const Frame& frame, const Program::Stage& stage, std::byte* to) const {
        for (const Block::Fold& fold : stage.inner.folds) to = std::copy_n(frame[fold.value], bytes_of(fold), to);
    }

    [[nodiscard]] std::int64_t bytes_of(const Program::Stage& stage) const {
        std::int64_t bytes = 0;
        for (const Block::Fold& fold : stage.inner.folds) bytes += bytes_of(fold);
        return bytes;
    }

    [[nodiscard]] std::int64_t bytes_of(const Block::Fold& fold) const {
        return round_up(tile_, kChunk) * register_size(program_.registers[fold.value].dtype);
    }

    const Program& program_;
    const Arguments& arguments_;
    const Routes& routes_;
    std::int64_t rows_;
    std::int64_t length_;
    std::int64_t stretch_;
    std::int64_t stretches_;
    std::int64_t band_;  ///< Rows that no tile runs past the end of: those of the last outer axis, if it is long.
    std::int64_t tile_;
    std::int64_t tiles_per_band_;
    std::int64_t tiles_;
    std::int64_t stacked_ = 1;  ///< The positions in a tile. There are several where all the rows leave it room.
    std::optional<MemoryFold> memory_fold_;
};

}  // namespace

void run_across(const Program& program, const Arguments& arguments, const Routes& routes) {
    Across(program, arguments, routes).run();
}

}  // namespace numfuse::cpu
