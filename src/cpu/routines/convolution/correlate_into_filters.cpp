#include <algorithm>
#include <vector>

#include "cpu/backend.h"
#include "cpu/loops.h"
#include "cpu/loops/multiply.h"
#include "cpu/routines/convolution/footprint.h"
#include "cpu/threads.h"

namespace numfuse::cpu {
namespace {

// Small filters have too few tiles to share out, so their positions are cut into stretches as well. These bound them.
constexpr std::int64_t kEnoughTasks = 64;
constexpr std::int64_t kFewestBoxes = 4;
constexpr std::int64_t kFreeBytes = 1 << 20;  ///< Their sums may take this much, or a quarter of what the target does.

/// A task sums a tile of the filters over a stretch of the positions. The stretches follow from the shapes alone, and
/// their sums are added in order.
class FilterCorrelator {
  public:
    explicit FilterCorrelator(const Correlation& problem)
        : p_(problem),
          multiplier_(multiplier(problem.dtype)),
          size_(register_size(problem.dtype)),
          inputs_(split_inputs(problem)),
          columns_(problem.columns.count, kBlockColumns, multiplier_.width),
          boxes_(problem, kBlockDepth) {
        const std::int64_t blocks = p_.groups.count * inputs_.count();
        const std::int64_t channel_bytes = p_.groups.count * p_.columns.count * size_;
        const std::int64_t room = std::max(kFreeBytes, boxes_.count() * size_of(boxes_[0]) * channel_bytes / 4);
        const std::int64_t wanted = std::min({kEnoughTasks / (blocks * columns_.count()), boxes_.count() / kFewestBoxes,
                                              room / (channel_bytes * p_.inputs.count * p_.taps())});
        stretches_ = Split(boxes_.count(), ceil_div(boxes_.count(), std::max<std::int64_t>(wanted, 1)));
        columns_ = narrowed_for_threads(columns_, blocks * stretches_.count(), multiplier_.width);
        tiles_ = blocks * columns_.count();
        tile_bytes_ = Scratch::room_for(inputs_.longest() * p_.taps() * columns_.longest() * size_);
    }

    void run() {
        const bool is_split = stretches_.count() > 1;
        const std::int64_t count = stretches_.count() * tiles_;
        const Buffer partial = is_split ? Buffer(backend().allocator(), count * tile_bytes_) : Buffer();
        const std::int64_t footprint = Scratch::room_for(Footprint(p_, boxes_[0], inputs_[0], columns_[0]).bytes());
        const std::int64_t panel = Scratch::room_for(size_of(boxes_[0]) * multiplier_.width * size_);
        Scratch scratch(count, footprint + panel + (is_split ? 0 : tile_bytes_));
        share_out(count, [&](Tasks& tasks) {
            std::byte* const memory = scratch.claim();
            Desk desk{memory, memory + footprint};
            while (const auto task = tasks.next()) {
                std::byte* const sums = is_split ? partial.data() + *task * tile_bytes_ : memory + footprint + panel;
                sum_stretch(desk, tile(*task % tiles_), stretches_[*task / tiles_], sums);
                if (!is_split) store(tile(*task), sums);
            }
        });
        if (is_split) add_stretches(partial.data());
    }

  private:
    struct Tile {
        std::int64_t group;
        Range inputs;
        Range columns;
    };

    /// What one thread works with.
    struct Desk {
        std::byte* footprint;
        std::byte* panel;
        std::vector<std::int64_t> windows;
        std::vector<std::int64_t> terms;
        std::vector<std::int64_t> rows;
        std::vector<std::int64_t> positions;
    };

    [[nodiscard]] Tile tile(std::int64_t number) const {
        const std::int64_t rest = number / columns_.count();
        return {rest / inputs_.count(), inputs_[rest % inputs_.count()], columns_[number % columns_.count()]};
    }

    void sum_stretch(Desk& desk, const Tile& tile, Range stretch, std::byte* sums) const {
        const std::int64_t rows = tile.inputs.count * p_.taps();
        Lattice().add(rows, tile.columns.count * size_).list_offsets(desk.rows);
        for (std::int64_t done = 0; done < stretch.count; ++done) {
            const Box box = boxes_[stretch.first + done];
            const Footprint footprint(p_, box, tile.inputs, tile.columns);
            footprint.load(desk.footprint, tile.group);
            footprint.windows().list_offsets(desk.windows);
            footprint.terms().list_offsets(desk.terms);
            const std::byte* const target = p_.target + tile.group * p_.groups.step.target + target_offset(p_, box);
            // With the channels last, a panel is short pieces far apart, which the processor does not foresee.
            const bool looks_ahead = p_.columns.step.target == size_;
            if (looks_ahead) target_lattice(p_, box).list_offsets(desk.positions);
            const std::int64_t to_next_box =
                target_offset(p_, boxes_[(stretch.first + done + 1) % boxes_.count()]) - target_offset(p_, box);
            for_each_panel(tile.columns, multiplier_.width, [&](Range some) {
                target_lattice(p_, box)
                    .add(some.count, p_.columns.step.target)
                    .read(desk.panel, target + some.first * p_.columns.step.target, p_.dtype);
                const std::int64_t shift = (some.first - tile.columns.first) * size_;
                const bool is_last = some.first + some.count == tile.columns.first + tile.columns.count;
                const std::byte* const next =
                    target + (is_last ? to_next_box + tile.columns.first * size_ : (some.first + some.count) * size_);
                multiplier_.run({.rows = rows,
                                 .columns = some.count,
                                 .depth = size_of(box),
                                 .left = desk.footprint + (p_.is_columnwise() ? shift : 0),
                                 .row_offsets = desk.terms.data(),
                                 .depth_offsets = desk.windows.data(),
                                 .right = desk.panel,
                                 .out = sums + shift,
                                 .out_offsets = desk.rows.data(),
                                 .accumulates = done > 0,
                                 .columnwise = p_.is_columnwise(),
                                 .next = looks_ahead ? next : nullptr,
                                 .next_offsets = desk.positions.data()});
            });
        }
    }

    void add_stretches(std::byte* partial) const {
        const AccumulateLoop accumulate =
            p_.dtype == DType::Float64 ? loops().accumulate.back() : loops().accumulate.front();
        share_out(tiles_, [&](Tasks& tasks) {
            while (const auto task = tasks.next()) {
                const Tile each = tile(*task);
                std::byte* const total = partial + *task * tile_bytes_;
                for (std::int64_t stretch = 1; stretch < stretches_.count(); ++stretch) {
                    accumulate(total, total + stretch * tiles_ * tile_bytes_,
                               each.inputs.count * p_.taps() * each.columns.count);
                }
                store(each, total);
            }
        });
    }

    void store(const Tile& tile, const std::byte* sums) const {
        std::byte* const to = p_.filters + tile.group * p_.groups.step.filters +
                              tile.inputs.first * p_.inputs.step.filters + tile.columns.first * p_.columns.step.filters;
        filter_lattice(p_, tile.inputs.count)
            .add(tile.columns.count, p_.columns.step.filters)
            .write(to, p_.dtype, sums);
    }

    const Correlation& p_;
    const Multiplier& multiplier_;
    std::int64_t size_;  ///< Of an element that is multiplied.
    Split inputs_;
    Split columns_;
    Boxes boxes_;
    std::int64_t tiles_ = 0;
    std::int64_t tile_bytes_ = 0;
    Split stretches_;  ///< Of the boxes.
};

}  // namespace

void correlate_into_filters(const Correlation& problem) { FilterCorrelator(problem).run(); }

}  // namespace numfuse::cpu
