#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "cpu/program.h"
#include "cpu/routes.h"
#include "cpu/tile.h"
#include "cpu/traffic.h"

namespace numfuse::cpu {

/// One thread's registers, and the steps that all traversals are made of.
class Frame {
  public:
    /// The calling thread's frame, ready for tiles of up to `capacity` points, `tiles_per_row` of which make a row.
    /// It has computed the uniform values.
    static Frame& enter(const Program& program, const Arguments& arguments, const Routes& routes, int capacity,
                        int tiles_per_row = 1);

    /// Makes sure that what this thread has written is visible to the others.
    void leave() const;

    /// Loads, computes and stores. Folding is left to the caller. `reload` is false if the tile is the one that the
    /// stage before had. `ahead` is the axis along which the next tile lies, or -1 if it follows this one.
    void run(const Block& block, const Tile& tile, bool reload = true, int ahead = -1);

    /// Has the next `run` prefetch one of several shares of what the block will load for the tile ahead of this one.
    void expect(const Block& block, const Tile& tile, int ahead, int share = 0, int shares = 1);

    /// Prefetches at once what the block will load a few steps along an axis, for a tile of many short pieces.
    void prefetch(const Block& block, const Tile& tile, int axis) const;

    /// Repeats each of `rows` outer values `length` times.
    void spread(const std::vector<Spread>& spreads, int rows, int length);
    /// Follows the `rows` values in each of the block's registers with copies of them, up to `times` in all.
    void repeat_rows(const Block& block, int rows, int times);
    /// Points the registers that are kept along a row at this tile of it.
    void select_tile(int number);
    void fill(int value, const Value& element, int count);

    [[nodiscard]] std::byte* const* registers() const { return registers_.data(); }
    Traffic& traffic() { return traffic_; }
    [[nodiscard]] std::byte* operator[](int value) const { return registers_[value]; }

    /// Tiles for the traversal to use, and room for the totals of tiles.
    Tile outer;
    Tile inner;
    std::vector<std::byte> totals;
    std::vector<std::byte> earlier_totals;

  private:
    struct alignas(64) Line {
        std::array<std::byte, 64> bytes;
    };

    /// The patch that a load's own memory has been filled from.
    struct Contents {
        std::int64_t corner = 0;
        int count = 0;
        int columns = 0;
        const Tile* tile = nullptr;
        bool operator==(const Contents&) const = default;
    };

    [[nodiscard]] bool needs_prefetch(const Block& block, const Tile& tile, int ahead) const;
    void repeat(const Block::Load& load, std::int64_t offset);
    void load(const Block::Load& load, const Tile& tile);
    void compute(const Block& block, const Tile& tile);
    void gather(const Call& call, const Tile& tile);
    void store(const Block::Store& store, const Tile& tile);
    void store_interleaved(std::span<const Block::Store> stores, const Tile& tile);
    [[nodiscard]] std::byte* borrowed(int place, const Tile& tile, bool may_be_ragged) const;

    const Program* program_ = nullptr;
    const Arguments* arguments_ = nullptr;
    const Routes* routes_ = nullptr;
    int capacity_ = 0;
    unsigned tiles_ = 0;
    std::int64_t points_ = 0;
    bool is_one_row_ = false;  ///< Then every load comes from memory, though none moves between rows.
    std::vector<Line> memory_;
    std::vector<std::byte*> homes_;      ///< Each register's own memory.
    std::vector<std::byte*> registers_;  ///< Where each is now: there, or in an array.
    std::vector<Contents> contents_;
    std::vector<int> kept_;
    Traffic traffic_;
};

}  // namespace numfuse::cpu
