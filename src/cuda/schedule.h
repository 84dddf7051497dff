#pragma once

#include <cstdint>

#include "ir/nest.h"

namespace numfuse::cuda {

/// How threads are laid over a nest.
enum class Mapping : std::uint8_t {
    Map,         ///< A thread has a group of points along the last axis.
    Transposed,  ///< As that, but a block has a square, through which some operands are turned round.
    Along,       ///< Neighbouring threads share a row, and each has groups of points along it.
    Across,      ///< A thread has a group of neighbouring rows, and every so many points of them.
};

/// How a thread gets at its elements of one place. device/memory.h and device/sectors.h describe the ways.
struct Reach {
    enum Way : std::uint8_t { Vector, Scalar, Unaligned, Square, Interleaved, Packed, Paired, Pooled };

    Way way = Scalar;
    std::uint8_t member = 0;   ///< Of places that are side by side, such as x, y and z: which this is,
    std::uint8_t members = 1;  ///< of how many,
    int first = 0;             ///< and the place of the first.

    bool operator==(const Reach&) const = default;
};

/// A thread folds this many points of a row in sequence, and then adds that to its total.
inline constexpr int kPointsPerTrip = kSequentialFold;

/// All that the source of a kernel depends on, besides its nest.
struct Schedule {
    Mapping mapping = Mapping::Map;
    int threads = 256;
    int group = 1;          ///< Points that a thread handles together.
    int pitch = 1;          ///< The distance between them: 1, or a warp if they cannot be stored as a vector.
    bool ragged = false;    ///< Whether a group may stick out of its axis.
    bool stacked = false;   ///< Whether the warps of a map's block take the same columns of neighbouring rows.
    bool wide = false;      ///< Whether indices need 64 bits.
    int square_axis = 0;    ///< With the last axis, this spans the square
    int side = 0;           ///< of this side.
    int lanes = 1;          ///< Threads that share a row.
    int run = 1;            ///< Along a row, lanes take turns at this many points each.
    bool one_trip = false;  ///< Whether one trip covers a row.
    bool resident = false;  ///< Whether a row stays in registers from stage to stage.
    bool split = false;     ///< Whether several blocks share a row.
    int bin_bits = 0;       ///< Of the number of a cell, for a scatter into tables in shared memory.
    SmallVector<Reach, 16> reaches;

    bool operator==(const Schedule&) const = default;

    [[nodiscard]] int teams() const { return threads / lanes; }
    /// The rows that a team has.
    [[nodiscard]] int rows_per_team() const { return mapping == Mapping::Along ? 1 : group; }
};

/// The numbers of one launch.
struct Grid {
    Schedule schedule;
    SmallVector<std::int64_t, 4> slots;  ///< For each axis, how many groups or squares it has.
    std::int64_t teams = 1;
    std::int64_t row_blocks = 1;
    std::int64_t splits = 1;
    std::int64_t stretch = 0;  ///< The points of a row that one split has.
    bool backwards = false;    ///< Whether the blocks start from the last.
};

/// `lanes`, `run`, `splits` and `stretch` fix the order of a sum, so they follow from the nest's direction, the length
/// of a row and `Arguments::results` alone.
Grid choose_grid(const Nest& nest, const Arguments& arguments);

/// For a scatter: a thread has a group of up to `most` columns, which never straddles two rows of the table. The way to
/// the target is the last of the reaches.
Schedule schedule_scatter(const Nest& nest, const Arguments& arguments, int most = 4);

/// The bytes that a team leaves for the last block: for this fold, or for all.
int relayed_bytes(const Instruction& fold, const Schedule& schedule);
int relayed_bytes(const Nest& nest, const Schedule& schedule);

}  // namespace numfuse::cuda
