#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/small_vector.h"
#include "core/value.h"
#include "ir/index_facts.h"
#include "ops/op.h"

namespace numfuse {

/// How the operand of a reduction lies in memory, or would if it were stored. With the numbers of folded and kept
/// elements this is all that the order of a float sum may depend on.
enum class Direction : std::uint8_t {
    Along,         ///< Its fastest axis is folded.
    AlongStrided,  ///< Its fastest axes are kept, but they are short.
    Across,        ///< Its fastest axis is kept.
    AcrossPieces,  ///< On the CPU: its fastest axes are folded, but they are short, and the next are kept.
};

/// Whether vectors hold one element each of several rows.
constexpr bool is_across(Direction direction) {
    return direction == Direction::Across || direction == Direction::AcrossPieces;
}

/// The most elements that a row may have if the result of one fold is to be used inside the next.
constexpr std::int64_t longest_resident_row(Direction direction) { return is_across(direction) ? 256 : 32768; }

enum class StrideClass : std::uint8_t { Zero, Unit, Any };

/// A place in memory that moves with the loop indices. For `Code::Index` it is the offset itself that is wanted.
struct Place {
    DType dtype;
    SmallVector<StrideClass, 4> strides;
};

enum class Code : std::uint8_t {
    Number,   ///< Argument number `source`.
    Load,     ///< The element at place `source`.
    Index,    ///< The offset of place `source`, as an int64.
    Compute,  ///< `op` of `operands`.
    Gather,   ///< The element that lies operand 0 bytes after place `source`.
    Fold,     ///< `op` of operand 0 over the inner axes.
};

/// Defines the value whose number is its position.
struct Instruction {
    Code code;
    DType dtype;
    Op op = Op::cast;
    int source = -1;
    std::array<int, 3> operands{-1, -1, -1};

    [[nodiscard]] int arity() const {
        return code == Code::Compute ? info(op).arity : int{code == Code::Fold || code == Code::Gather};
    }
    auto operator<=>(const Instruction&) const = default;
};

struct Store {
    int place;
    int value;
};

/// Takes the points of a nest, in order, as updates of the rows of a table. See `primitive::Scatter`.
struct Scatter {
    Op op;
    int value;
    DType target;
    DType index;
    bool in_order;
};

/// The arguments of a `Scatter`. Strides count bytes.
struct Table {
    std::byte* target;
    std::byte* indices;
    std::int64_t count;  ///< Of indices.
    std::int64_t rows;
    std::int64_t width;
    std::int64_t row_stride;
    std::int64_t column_stride;
    std::int64_t index_stride;
};

/// A loop nest: what a back end runs. Its outer axes are parallel, and there is at least one. Its inner axes, if any,
/// are those that its folds run over. Extents, addresses and numbers are not part of it but of its `Arguments`.
///
/// A load and a store either touch the same element at each point of the nest, or never meet.
struct Nest {
    int outer_rank = 1;
    int inner_rank = 0;
    Direction direction = Direction::Along;
    bool fast_math = false;
    int number_count = 0;
    std::vector<Place> places;
    std::vector<Instruction> instructions;
    std::vector<Store> stores;
    std::optional<Scatter> scatter;  ///< In place of stores, and of inner axes.

    [[nodiscard]] int rank() const { return outer_rank + inner_rank; }
    /// The dtype that a `Compute` works in.
    [[nodiscard]] DType input_dtype(const Instruction& instruction) const;
    /// Of one point, in the units of `OpInfo::cost`.
    [[nodiscard]] int cost() const;
    /// Equal for equal nests, and only for them.
    [[nodiscard]] std::string key() const;
};

/// What one run of a nest is given.
class Arguments {
  public:
    /// `sizes` holds the results, the extents, then each place's offset and strides in bytes. A `Table`'s members
    /// follow in order, with offsets for its pointers, whose buffers follow the places'.
    Arguments(const Nest& nest, const std::int64_t* sizes, std::byte* const* buffers, const Value* numbers)
        : outer_rank_(nest.outer_rank),
          rank_(nest.rank()),
          places_(static_cast<int>(nest.places.size())),
          sizes_(sizes),
          buffers_(buffers),
          numbers_(numbers) {}

    /// How many results each of the folded reductions has in all. The nest may compute just some, or several a row.
    [[nodiscard]] std::int64_t results() const { return sizes_[0]; }
    [[nodiscard]] std::int64_t extent(int axis) const { return sizes_[1 + axis]; }
    [[nodiscard]] std::int64_t rows() const { return product(0, outer_rank_); }
    [[nodiscard]] std::int64_t row_length() const { return product(outer_rank_, rank_); }
    [[nodiscard]] std::int64_t points() const { return product(0, rank_); }

    [[nodiscard]] std::int64_t offset(int place) const { return *sizes_of(place); }
    [[nodiscard]] std::int64_t stride(int place, int axis) const { return sizes_of(place)[1 + axis]; }
    [[nodiscard]] std::byte* buffer(int place) const { return buffers_[place]; }
    /// The address at which all indices are 0, as an integer.
    [[nodiscard]] std::int64_t origin(int place) const {
        return reinterpret_cast<std::intptr_t>(buffers_[place]) + offset(place);
    }
    [[nodiscard]] const Value& number(int position) const { return numbers_[position]; }

    [[nodiscard]] Table table() const {
        const std::int64_t* const own = sizes_of(places_);
        return {
            buffers_[places_] + own[0], buffers_[places_ + 1] + own[1], own[2], own[3], own[4], own[5], own[6], own[7]};
    }

    /// Whether the place's address is a multiple of `bytes`, a power of two, whatever its indices. Axis `except` stays
    /// 0.
    [[nodiscard]] bool is_aligned(int place, int bytes, int except = -1) const {
        std::int64_t bits = origin(place);
        for (int axis = 0; axis < rank_; ++axis) bits |= axis == except ? 0 : stride(place, axis);
        return (bits & (bytes - 1)) == 0;
    }

    /// Those of a scatter's index array, if it will not change; a back end may add to them.
    IndexFacts* facts = nullptr;

  private:
    [[nodiscard]] const std::int64_t* sizes_of(int place) const {
        return sizes_ + std::ptrdiff_t{place + 1} * (rank_ + 1);
    }
    [[nodiscard]] std::int64_t product(int first, int end) const {
        std::int64_t count = 1;
        for (int axis = first; axis < end; ++axis) count *= extent(axis);
        return count;
    }

    int outer_rank_;
    int rank_;
    int places_;
    const std::int64_t* sizes_;
    std::byte* const* buffers_;
    const Value* numbers_;
};

}  // namespace numfuse
