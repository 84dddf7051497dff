#include <algorithm>

#include "cpu/loops.h"
#include "cpu/routines/lines.h"
#include "cpu/threads.h"

namespace numfuse::cpu {
namespace {

/// A fold is quicker than a search, so a long row's blocks are folded, and only the one that wins is searched.
constexpr std::int64_t kBlockBytes = 8192;

class Finder {
  public:
    Finder(Op op, DType dtype)
        : search_(loops().extreme(op, dtype)),
          fold_(loops().fold(kind(dtype) != Kind::Float ? op
                             : op == Op::minimum        ? Op::lowest
                                                        : Op::highest,
                             dtype)),
          size_(itemsize(dtype)),
          longest_searched_(std::min<std::int64_t>(longest_extreme_row(dtype), kBlockBytes / size_)) {}

    /// For consecutive rows.
    void find(std::int64_t rows, std::int64_t length, const std::byte* values, std::int64_t* positions) const {
        share_stretches(rows, ceil_div(2 * kRoutineGrain, length), [&](std::int64_t first, std::int64_t end) {
            const std::byte* row = values + first * length * size_;
            if (length <= longest_searched_)
                return search_(static_cast<int>(end - first), static_cast<int>(length), row, positions + first);
            for (; first < end; ++first, row += length * size_) positions[first] = in_row(length, row, rows == 1);
        });
    }

  private:
    std::int64_t in_row(std::int64_t length, const std::byte* values, bool may_share) const {
        std::int64_t found = 0;
        if (length <= longest_searched_) return search_(1, static_cast<int>(length), values, &found), found;

        const std::int64_t block = length * size_ > 2 * kBlockBytes ? kBlockBytes / size_ : longest_searched_;
        const std::int64_t whole = length / block;
        SmallVector<std::uint64_t, 64> room(static_cast<int>(ceil_div((whole + 1) * size_, sizeof(std::uint64_t))));
        auto* const extremes = reinterpret_cast<std::byte*>(room.data());
        const auto fold_blocks = [&](std::int64_t first, std::int64_t end) {
            fold_(static_cast<int>(end - first), static_cast<int>(block), extremes + first * size_,
                  values + first * block * size_);
        };
        may_share ? share_stretches(whole, kBlocksPerTask, fold_blocks) : fold_blocks(0, whole);
        if (const auto rest = static_cast<int>(length % block); rest > 0)
            fold_(1, rest, extremes + whole * size_, values + whole * block * size_);

        const std::int64_t start = in_row(ceil_div(length, block), extremes, false) * block;
        return start + in_row(std::min(block, length - start), values + start * size_, false);
    }

    static constexpr std::int64_t kBlocksPerTask = 64;

    ExtremeLoop search_;
    FoldLoop fold_;
    std::int64_t size_;
    std::int64_t longest_searched_;
};

}  // namespace

void find_extremes(const RoutineCall& call) {
    const Tensor& input = call.inputs[0];
    const std::int64_t rows = call.result.layout->size;
    Finder(call.op, input.dtype)
        .find(rows, input.layout->size / rows, first_element(input),
              reinterpret_cast<std::int64_t*>(first_element(call.result)));
}

}  // namespace numfuse::cpu
