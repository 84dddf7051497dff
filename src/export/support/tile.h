#pragma once

#include "export/support/panels.h"

// The innermost loop of products and convolutions: a few rows times a panel or two, with all sums in registers.

namespace numfuse::support {

#if defined(__AVX512F__)
constexpr int kVectorBytes = 64, kTileRows = 8, kTilePanels = 2;
#elif defined(__AVX__)
constexpr int kVectorBytes = 32, kTileRows = 6, kTilePanels = 1;
#elif defined(__aarch64__)
constexpr int kVectorBytes = 16, kTileRows = 6, kTilePanels = 1;
#else
constexpr int kVectorBytes = 16, kTileRows = 2, kTilePanels = 1;
#endif

template <class T>
constexpr Index kTileColumns = kTilePanels * kPanelWidth<T>;

/// The operands of one tile. The terms of each row lie in several runs, and those of a panel all in sequence.
template <class T>
struct Tile {
    const T* rows[kTileRows];
    Index row_count;
    const Index* run_offsets;  ///< From the start of a row.
    Index run_count;
    Index run_length;
    Index term_step;  ///< Within a run.
    const T* panels;
    Index panel_step;
    Index columns;  ///< At most `kTileColumns`.
    T* out;
    Index out_row_step;
    bool adds;  ///< To what `out` holds.
};

template <int Rows, int Panels, class T>
static void multiply_in_registers(const Tile<T>& tile) {
    using Vector [[gnu::vector_size(kVectorBytes), gnu::aligned(sizeof(T)), gnu::may_alias]] = T;
    constexpr int kLanes = kVectorBytes / sizeof(T);
    constexpr int kPerPanel = kPanelWidth<T> / kLanes;
    constexpr int kVectors = Panels * kPerPanel;

    Vector sums[Rows][kVectors] = {};
    const T* panel = tile.panels;
    for (Index run = 0; run < tile.run_count; ++run) {
        Index term = tile.run_offsets[run];
        NUMFUSE_PRAGMA(GCC unroll 4)
        for (Index left = tile.run_length; left > 0; --left, term += tile.term_step, panel += kPanelWidth<T>) {
            NUMFUSE_PRAGMA(GCC unroll 8)
            for (int row = 0; row < Rows; ++row) {
                NUMFUSE_PRAGMA(GCC unroll 4)
                for (int i = 0; i < kVectors; ++i) {
                    const T* const factors = panel + i / kPerPanel * tile.panel_step + i % kPerPanel * kLanes;
                    sums[row][i] += tile.rows[row][term] * *reinterpret_cast<const Vector*>(factors);
                }
            }
        }
    }

    // A tile at the right edge goes through a buffer.
    const bool is_whole = tile.columns == kVectors * kLanes;
    T edge[Rows][kVectors * kLanes];
    T* const out = is_whole ? tile.out : edge[0];
    const Index row_step = is_whole ? tile.out_row_step : kVectors * kLanes;
    const bool adds = is_whole && tile.adds;
    NUMFUSE_PRAGMA(GCC unroll 8)
    for (int row = 0; row < Rows; ++row) {
        NUMFUSE_PRAGMA(GCC unroll 4)
        for (int i = 0; i < kVectors; ++i) {
            Vector* const place = reinterpret_cast<Vector*>(out + row * row_step + i * kLanes);
            *place = adds ? *place + sums[row][i] : sums[row][i];
        }
    }
    for (int row = 0; row < Rows && !is_whole; ++row) {
        T* const results = tile.out + row * tile.out_row_step;
        for (Index i = 0; i < tile.columns; ++i) results[i] = tile.adds ? results[i] + edge[row][i] : edge[row][i];
    }
}

template <class T, int Rows = kTileRows>
static void multiply_tile(const Tile<T>& tile) {
    if constexpr (Rows > 1) {
        if (tile.row_count < Rows) return multiply_tile<T, Rows - 1>(tile);
    }
    if (tile.columns > kPanelWidth<T>) {
        multiply_in_registers<Rows, kTilePanels>(tile);
    } else {
        multiply_in_registers<Rows, 1>(tile);
    }
}

static constexpr Index pieces_of(Index whole, Index piece) { return (whole + piece - 1) / piece; }

/// The size that cuts `whole` into the fewest pieces of up to `most`, all about equal and multiples of `unit`.
static constexpr Index even_piece(Index whole, Index most, Index unit) {
    return pieces_of(pieces_of(whole, pieces_of(whole, most)), unit) * unit;
}

}  // namespace numfuse::support
