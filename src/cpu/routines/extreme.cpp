#include <algorithm>
#include <vector>

#include "cpu/copy.h"
#include "cpu/routines/lines.h"
#include "cpu/threads.h"

namespace numfuse::cpu {
namespace {

class Finder {
  public:
    Finder(Op op, DType dtype)
        : loop_(loops().extreme(op, dtype)), size_(itemsize(dtype)), block_(longest_extreme_row(dtype)) {}

    /// For consecutive rows.
    void find(std::int64_t rows, std::int64_t length, const std::byte* values, std::int64_t* positions) const {
        const std::int64_t step = ceil_div(2 * kRoutineGrain, length);
        share_stretches(rows, step, [&](std::int64_t first, std::int64_t end) {
            find_alone(end - first, length, values + first * length * size_, positions + first, rows == 1);
        });
    }

  private:
    void find_alone(std::int64_t rows, std::int64_t length, const std::byte* values, std::int64_t* positions,
                    bool may_share) const {
        if (length <= block_) return loop_(static_cast<int>(rows), static_cast<int>(length), values, positions);
        for (std::int64_t row = 0; row < rows; ++row)
            positions[row] = among_blocks(length, values + row * length * size_, may_share);
    }

    /// The first extreme of a long row is that of the first block whose extreme is the row's.
    std::int64_t among_blocks(std::int64_t length, const std::byte* values, bool may_share) const {
        const std::int64_t whole = length / block_;
        std::vector<std::int64_t> found(ceil_div(length, block_));
        may_share ? find(whole, block_, values, found.data()) : find_alone(whole, block_, values, found.data(), false);
        if (length % block_ > 0) find_alone(1, length % block_, values + whole * block_ * size_, &found.back(), false);

        std::vector<std::byte> extremes(found.size() * size_);
        for (std::int64_t block = 0; block < std::ssize(found); ++block) {
            found[block] += block * block_;
            copy_element(&extremes[block * size_], values + found[block] * size_, static_cast<int>(size_));
        }
        std::int64_t winner = 0;
        find_alone(1, std::ssize(found), extremes.data(), &winner, false);
        return found[winner];
    }

    ExtremeLoop loop_;
    std::int64_t size_;
    std::int64_t block_;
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
