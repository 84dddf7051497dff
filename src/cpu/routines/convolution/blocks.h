#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <vector>

#include "core/buffer.h"
#include "core/layout.h"
#include "cpu/routines/convolution/correlation.h"

/// How a correlation is cut into blocks that fit the caches.
namespace numfuse::cpu {

/// The products that are summed in registers at a time. Their right factor stays in L1.
inline constexpr std::int64_t kBlockDepth = 288;
/// The columns of a block, which share the cost of loading its footprint.
inline constexpr std::int64_t kBlockColumns = 256;

struct Range {
    std::int64_t first;
    std::int64_t count;
};

/// Equal ranges of about `most`, but for the last, each a multiple of `unit`.
class Split {
  public:
    Split() = default;
    Split(std::int64_t total, std::int64_t most, std::int64_t unit = 1)
        : total_(total), length_(round_up(ceil_div(total, ceil_div(total, std::max(most, unit))), unit)) {}

    [[nodiscard]] std::int64_t count() const { return ceil_div(total_, length_); }
    [[nodiscard]] std::int64_t total() const { return total_; }
    [[nodiscard]] std::int64_t longest() const { return std::min(length_, total_); }
    Range operator[](std::int64_t i) const { return {i * length_, std::min(length_, total_ - i * length_)}; }

  private:
    std::int64_t total_ = 1;
    std::int64_t length_ = 1;
};

/// Calls `visit` with the columns of each multiplication.
template <class Visit>
void for_each_panel(Range columns, std::int64_t width, Visit visit) {
    for (std::int64_t done = 0; done < columns.count; done += width) {
        visit(Range{columns.first + done, std::min(width, columns.count - done)});
    }
}

/// Positions of the target.
using Box = std::array<Range, Correlation::kAxes>;

std::int64_t size_of(const Box& box);

/// The target in boxes of up to `most` positions. None is larger than the first along any axis.
class Boxes {
  public:
    Boxes(const Correlation& problem, std::int64_t most);

    [[nodiscard]] std::int64_t count() const;
    Box operator[](std::int64_t number) const;

  private:
    std::array<Split, Correlation::kAxes> splits_;
};

/// As many inputs as, with their taps, make up a block's depth.
Split split_inputs(const Correlation& problem);

/// Narrower ranges, if the threads would otherwise lack work. `tasks_each` is the number of tasks for each range.
Split narrowed_for_threads(Split columns, std::int64_t tasks_each, std::int64_t width);

/// Evenly spaced places along several axes, slowest first.
class Lattice {
  public:
    Lattice& add(std::int64_t count, std::int64_t step);

    /// Of each place, in bytes.
    void list_offsets(std::vector<std::int64_t>& offsets) const;

    /// Between the array that starts at a place of the lattice and a dense one, in which float16 is float32.
    void read(std::byte* to, const std::byte* array, DType dtype) const;
    void write(std::byte* array, DType dtype, const std::byte* from) const;

    [[nodiscard]] int rank() const { return shape_.size(); }

  private:
    Dims shape_;
    Dims strides_;
};

/// The target's elements in a box, and how far in the first one lies.
Lattice target_lattice(const Correlation& problem, const Box& box);
std::int64_t target_offset(const Correlation& problem, const Box& box);

using TapSteps = std::array<std::int64_t, Correlation::kAxes>;

/// The terms of one sum, for an array with these steps: each tap of each of `inputs`, in an order in which the filters
/// are quick to read.
Lattice term_lattice(const Correlation& problem, std::int64_t inputs, std::int64_t input_step,
                     const TapSteps& tap_steps);
/// The same for the filters themselves.
Lattice filter_lattice(const Correlation& problem, std::int64_t inputs);

/// Memory for each thread that may work on this many tasks. The pool is not to be used from those threads.
class Scratch {
  public:
    Scratch(std::int64_t tasks, std::int64_t bytes_each);

    std::byte* claim() { return memory_.data() + claimed_++ * bytes_each_; }

    /// What to set aside for a factor of a `Multiplication`, so that whatever follows starts a cache line.
    static std::int64_t room_for(std::int64_t bytes);

  private:
    std::int64_t bytes_each_;
    Buffer memory_;
    std::atomic<std::int64_t> claimed_ = 0;
};

}  // namespace numfuse::cpu
