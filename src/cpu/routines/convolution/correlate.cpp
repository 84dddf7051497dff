#include <algorithm>
#include <vector>

#include "cpu/backend.h"
#include "cpu/loops.h"
#include "cpu/loops/multiply.h"
#include "cpu/routines/convolution/footprint.h"
#include "cpu/threads.h"

namespace numfuse::cpu {
namespace {

/// A task's sums and its footprint stay in L2 if each has up to this many elements.
constexpr std::int64_t kBlockElements = 60 << 10;
constexpr std::int64_t kMostPositions = 1024;

/// A task is a box of positions by a range of columns. It goes through the inputs a block at a time, so the order of
/// a sum depends on neither, and they may follow the number of threads.
class Correlator {
  public:
    Correlator(const Correlation& problem, const Finish& finish)
        : p_(problem),
          multiplier_(multiplier(problem.dtype)),
          size_(register_size(problem.dtype)),
          inputs_(split_inputs(problem)),
          columns_(problem.columns.count, kBlockColumns, multiplier_.width),
          boxes_(problem, std::min(kMostPositions, kBlockElements / std::max(inputs_.longest(), columns_.longest()))),
          is_in_place_(size_ == itemsize(problem.dtype) && problem.columns.step.target == size_) {
        columns_ = narrowed_for_threads(columns_, boxes_.count() * p_.groups.count, multiplier_.width);
        if (finish && stretch_length() >= kShortestStretch) finish_ = &finish;
    }

    [[nodiscard]] bool finishes() const { return finish_ != nullptr; }

    void run() {
        // With few boxes, it costs less to pack each panel where it is used than to send them all through memory.
        if (boxes_.count() > 2) pack_all_panels();
        const std::int64_t footprint = Scratch::room_for(Footprint(p_, boxes_[0], inputs_[0], columns_[0]).bytes());
        const std::int64_t panel = Scratch::room_for(inputs_.longest() * p_.taps() * multiplier_.width * size_);
        const std::int64_t sums = is_in_place_ ? 0 : Scratch::room_for(size_of(boxes_[0]) * columns_.longest() * size_);
        Scratch scratch(task_count(), footprint + panel + sums);
        share_out(task_count(), [&](Tasks& tasks) {
            std::byte* const memory = scratch.claim();
            Desk desk{memory, memory + footprint, memory + footprint + panel};
            while (const auto task = tasks.next()) {
                const std::int64_t rest = *task / columns_.count();
                run_task(desk, rest % p_.groups.count, boxes_[rest / p_.groups.count],
                         columns_[*task % columns_.count()]);
            }
        });
    }

  private:
    /// What one thread works with.
    struct Desk {
        std::byte* footprint;
        std::byte* panel;
        std::byte* sums;
        std::vector<std::int64_t> windows;
        std::vector<std::int64_t> terms;
        std::vector<std::int64_t> rows;
        std::vector<Stretch> stretches;
    };

    /// Of the first task's share of the target.
    [[nodiscard]] std::int64_t stretch_length() const {
        std::vector<std::int64_t> offsets;
        std::vector<Stretch> stretches;
        list_stretches(offsets, stretches, 0, boxes_[0], columns_[0]);
        return stretches[0].count;
    }

    void list_stretches(std::vector<std::int64_t>& offsets, std::vector<Stretch>& stretches, std::int64_t start,
                        const Box& box, Range columns) const {
        const std::int64_t size = itemsize(p_.dtype);
        const bool has_columns_last = p_.columns.step.target == size;
        target_lattice(p_, box).list_offsets(offsets);
        stretches.clear();
        for (const std::int64_t offset : offsets)
            extend(stretches, {(start + offset) / size, has_columns_last ? columns.count : 1});
        const std::size_t each = stretches.size();
        for (std::size_t i = 0; !has_columns_last && i < each * (columns.count - 1); ++i)
            stretches.push_back({stretches[i].first + p_.columns.step.target / size, stretches[i].count});
    }

    [[nodiscard]] std::int64_t task_count() const { return boxes_.count() * p_.groups.count * columns_.count(); }

    /// A panel is the filters of some inputs, for the columns of one multiplication.
    void pack_panel(std::byte* to, std::int64_t group, Range inputs, Range columns) const {
        const std::byte* const from = p_.filters + group * p_.groups.step.filters +
                                      inputs.first * p_.inputs.step.filters + columns.first * p_.columns.step.filters;
        filter_lattice(p_, inputs.count).add(columns.count, p_.columns.step.filters).read(to, from, p_.dtype);
    }

    /// They lie in the order in which a task reads them.
    [[nodiscard]] std::byte* packed_panel(std::int64_t group, Range inputs, Range columns) const {
        const std::int64_t earlier_inputs = group * p_.inputs.count + inputs.first;
        return panels_.data() + (earlier_inputs * p_.columns.count + inputs.count * columns.first) * p_.taps() * size_;
    }

    void pack_all_panels() {
        const std::int64_t elements = p_.groups.count * p_.inputs.count * p_.columns.count * p_.taps();
        panels_ = Buffer(backend().allocator(), Scratch::room_for(elements * size_));
        const Split blocks(p_.groups.count * inputs_.count(),
                           kBlockElements * p_.groups.count * inputs_.count() / elements);
        share_out(blocks.count(), [&](Tasks& tasks) {
            while (const auto task = tasks.next()) {
                const auto [first, count] = blocks[*task];
                for (std::int64_t block = first; block < first + count; ++block) {
                    const std::int64_t group = block / inputs_.count();
                    const Range inputs = inputs_[block % inputs_.count()];
                    for_each_panel({0, p_.columns.count}, multiplier_.width, [&](Range columns) {
                        pack_panel(packed_panel(group, inputs, columns), group, inputs, columns);
                    });
                }
            }
        });
    }

    const std::byte* find_panel(const Desk& desk, std::int64_t group, Range inputs, Range columns) const {
        if (panels_.data() != nullptr) return packed_panel(group, inputs, columns);
        pack_panel(desk.panel, group, inputs, columns);
        return desk.panel;
    }

    void run_task(Desk& desk, std::int64_t group, const Box& box, Range columns) const {
        std::byte* const target =
            p_.target + group * p_.groups.step.target + columns.first * p_.columns.step.target + target_offset(p_, box);
        std::byte* const sums = is_in_place_ ? target : desk.sums;
        const Lattice rows =
            is_in_place_ ? target_lattice(p_, box) : Lattice().add(size_of(box), columns.count * size_);
        rows.list_offsets(desk.rows);

        for (std::int64_t block = 0; block < inputs_.count(); ++block) {
            const Footprint footprint(p_, box, inputs_[block], columns);
            footprint.load(desk.footprint, group);
            footprint.windows().list_offsets(desk.windows);
            footprint.terms().list_offsets(desk.terms);
            const Split depths(std::ssize(desk.terms), 2 * kBlockDepth);
            for_each_panel(columns, multiplier_.width, [&](Range some) {
                const std::byte* const panel = find_panel(desk, group, inputs_[block], some);
                const std::int64_t shift = (some.first - columns.first) * size_;
                for (std::int64_t part = 0; part < depths.count(); ++part) {
                    multiplier_.run({.rows = size_of(box),
                                     .columns = some.count,
                                     .depth = depths[part].count,
                                     .left = desk.footprint + (p_.is_columnwise() ? shift : 0),
                                     .row_offsets = desk.windows.data(),
                                     .depth_offsets = desk.terms.data() + depths[part].first,
                                     .right = panel + depths[part].first * some.count * size_,
                                     .out = sums + shift,
                                     .out_offsets = desk.rows.data(),
                                     .accumulates = block > 0 || part > 0,
                                     .columnwise = p_.is_columnwise()});
                }
            });
        }
        if (!is_in_place_)
            target_lattice(p_, box).add(columns.count, p_.columns.step.target).write(target, p_.dtype, sums);
        if (!finishes()) return;
        list_stretches(desk.rows, desk.stretches, target - p_.target, box, columns);
        (*finish_)(desk.stretches);
    }

    const Correlation& p_;
    const Multiplier& multiplier_;
    std::int64_t size_;  ///< Of an element that is multiplied.
    Split inputs_;
    Split columns_;
    Boxes boxes_;
    bool is_in_place_;  ///< The sums are formed in the target itself.
    Buffer panels_;
    const Finish* finish_ = nullptr;
};

}  // namespace

bool correlate(const Correlation& problem, const Finish& finish) {
    Correlator correlator(problem, finish);
    correlator.run();
    return correlator.finishes();
}

}  // namespace numfuse::cpu
