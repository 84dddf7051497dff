#pragma once

#include "export/support/tile.h"

#ifdef NUMFUSE_BLAS
#include <cblas.h>
#endif

// Matrix products of f32 and f64. The result's rows are contiguous, and each operand's rows or columns are.

namespace numfuse::support {

#ifdef NUMFUSE_BLAS

template <class T>
static void multiply(ProductSize size, Matrix<const T> a, Matrix<const T> b, Matrix<T> c) {
    const auto form = [](Matrix<const T> matrix) { return matrix.column_step == 1 ? CblasNoTrans : CblasTrans; };
    const auto leading = [](Matrix<const T> matrix) { return std::max(matrix.row_step, matrix.column_step); };
    const auto call = [&](auto gemm) {
        gemm(CblasRowMajor, form(a), form(b), size.m, size.n, size.k, 1, a.data, leading(a), b.data, leading(b), 0,
             c.data, c.row_step);
    };
    if constexpr (op::is_same<T, f32>) {
        call(cblas_sgemm);
    } else {
        call(cblas_dgemm);
    }
}

/// The panels were turned into rows when the weights were loaded.
template <class T>
static void multiply_packed(ProductSize size, Matrix<const T> a, const T* panels, Matrix<T> c) {
    multiply<T>(size, a, {panels, padded_columns<T>(size.n), 1}, c);
}

#else

// A block of the left operand stays in the second cache, and a stretch of one panel in the first.
constexpr Index kBlockRows = 144;
constexpr Index kBlockColumns = 256;
template <class T>
constexpr Index kBlockDepth = 1536 / sizeof(T);

/// One block of the result. `find_panels(tile, first_term, first_column)` gives a tile its panels, and returns those
/// that will be wanted next if they are worth fetching ahead.
template <class T, class FindPanels>
static void multiply_block(ProductSize size, Matrix<const T> a, FindPanels find_panels, Matrix<T> c) {
    constexpr Index kOneRun = 0;
    const Index depth = even_piece(size.k, kBlockDepth<T>, 1);
    const Index tiles = pieces_of(size.m, kTileRows);
    Tile<T> tile{};
    tile.run_offsets = &kOneRun;
    tile.run_count = 1;
    tile.term_step = a.column_step;
    tile.out_row_step = c.row_step;
    for (Index term = 0; term < size.k; term += depth) {
        tile.run_length = std::min(depth, size.k - term);
        tile.adds = term > 0;
        const Index share = pieces_of(tile.run_length, tiles);
        for (Index column = 0; column < size.n; column += kTileColumns<T>) {
            tile.columns = std::min(kTileColumns<T>, size.n - column);
            const T* const next = find_panels(tile, term, column);
            for (Index row = 0, fetched = 0; row < size.m; row += kTileRows) {
                for (const Index end = std::min(fetched + share, tile.run_length); next && fetched < end; ++fetched) {
                    for (Index panel = 0; panel < kTilePanels; ++panel)
                        __builtin_prefetch(next + panel * tile.panel_step + fetched * kPanelWidth<T>, 0, 2);
                }
                tile.row_count = std::min<Index>(kTileRows, size.m - row);
                for (Index i = 0; i < tile.row_count; ++i) tile.rows[i] = &a(row + i, term);
                tile.out = &c(row, column);
                multiply_tile(tile);
            }
        }
    }
}

/// Calls `multiply(size, first_row, first_column)` for each block of the result.
template <class Multiply>
static void for_each_block(ProductSize size, Multiply multiply) {
    const Index rows = even_piece(size.m, kBlockRows, kTileRows);
    const Index row_blocks = pieces_of(size.m, rows);
    const Index blocks = row_blocks * pieces_of(size.n, kBlockColumns);
    NUMFUSE_THREADS_IF(blocks > 1)
    for (Index block = 0; block < blocks; ++block) {
        const Index row = block % row_blocks * rows;
        const Index column = block / row_blocks * kBlockColumns;
        multiply({std::min(rows, size.m - row), std::min(kBlockColumns, size.n - column), size.k}, row, column);
    }
}

/// With a right operand that `pack` has made panels of.
template <class T>
[[gnu::noinline]] static void multiply_packed(ProductSize size, Matrix<const T> a, const T* panels, Matrix<T> c) {
    for_each_block(size, [&](ProductSize block, Index first_row, Index first_column) {
        const auto find_panels = [&](Tile<T>& tile, Index term, Index column) {
            tile.panels = panels + (first_column + column) * size.k + term * kPanelWidth<T>;
            tile.panel_step = size.k * kPanelWidth<T>;
            const bool has_next = first_column + column + 2 * kTileColumns<T> <= size.n;
            return has_next ? tile.panels + kTileColumns<T> * size.k : nullptr;
        };
        multiply_block<T>(block, a.from(first_row, 0), find_panels, c.from(first_row, first_column));
    });
}

template <class T>
[[gnu::noinline]] static void multiply(ProductSize size, Matrix<const T> a, Matrix<const T> b, Matrix<T> c) {
    for_each_block(size, [&](ProductSize block, Index first_row, Index first_column) {
        alignas(64) T panels[kBlockDepth<T> * kTileColumns<T>];
        const auto find_panels = [&](Tile<T>& tile, Index term, Index column) -> const T* {
            pack(b.from(term, first_column + column), tile.run_length, tile.columns, panels);
            tile.panels = panels;
            tile.panel_step = tile.run_length * kPanelWidth<T>;
            return nullptr;
        };
        multiply_block<T>(block, a.from(first_row, 0), find_panels, c.from(first_row, first_column));
    });
}

#endif

}  // namespace numfuse::support
