#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "cpu/loops/hints.h"
#include "cpu/loops/vector/transpose.h"

namespace numfuse::cpu::NUMFUSE_ISA {
namespace {  // Each instruction set needs its own copy.

/// The same elements in the same order, as one row if they are evenly spaced.
inline Patch flattened(const Patch& patch) {
    if (patch.rows == 0 || patch.columns == 0) return {1, 0, 0, 1};
    if (patch.columns == 1) return {1, patch.rows, 0, patch.row_stride};
    if (patch.row_stride != patch.columns * patch.column_stride) return patch;
    return {1, patch.rows * patch.columns, 0, patch.column_stride};
}

/// Gathers and scatters elements of the size of `T`.
template <class T>
class Copier {
  public:
    static void gather(std::byte* to, const std::byte* from, const Patch& given) {
        const Patch patch = flattened(given);
        const std::int64_t pitch = patch.columns * kSize;
        if (patch.rows == 1) return gather_rows(to, from, patch);
        if (patch.row_stride == 0) return repeat_row(to, from, patch);
        if (patch.columns == 2) return gather_narrow<2>(to, from, patch);
        if (patch.columns == 3) return gather_narrow<3>(to, from, patch);
        if (patch.columns == 4) return gather_narrow<4>(to, from, patch);
        if constexpr (kSize < 16) {
            if (patch.column_stride == 0 && pitch < kVectorBytes) return fill_short_rows(to, from, patch);
            if (is_transposed(patch) && Transposer<T>::fits(patch.columns, patch.rows)) {
                return Transposer<T>::run(to, pitch, from, patch.column_stride, patch.columns, patch.rows);
            }
        }
        gather_rows(to, from, patch);
    }

    static void scatter(std::byte* to, const Patch& given, const std::byte* from) {
        const Patch patch = flattened(given);
        const std::int64_t pitch = patch.columns * kSize;
        if (patch.rows > 1 && patch.columns == 2) return scatter_narrow<2>(to, patch, from);
        if (patch.rows > 1 && patch.columns == 3) return scatter_narrow<3>(to, patch, from);
        if (patch.rows > 1 && patch.columns == 4) return scatter_narrow<4>(to, patch, from);
        if (patch.row_stride == kSize && patch.column_stride == patch.rows * kSize) {
            // The patch is one block of memory, which is the register's transpose.
            return gather(to, from, {patch.columns, patch.rows, kSize, pitch});
        }
        if constexpr (kSize < 16) {
            if (is_transposed(patch) && Transposer<T>::fits(patch.rows, patch.columns)) {
                return Transposer<T>::run(to, patch.column_stride, from, pitch, patch.rows, patch.columns);
            }
        }
        for (std::int64_t row = 0; row < patch.rows; ++row, to += patch.row_stride, from += pitch) {
            switch (patch.column_stride) {
                case kSize: copy_bytes(to, from, pitch); break;
                case -kSize: copy_row<-1>(to + kSize - pitch, from + pitch - kSize, patch.columns); break;
                default: copy_row(to, patch.column_stride, from, kSize, patch.columns);
            }
        }
    }

  private:
    static constexpr std::int64_t kSize = sizeof(T);

    NUMFUSE_INLINE T read(const std::byte* from) {
        T element;
        std::memcpy(&element, from, kSize);
        return element;
    }
    NUMFUSE_INLINE void write(std::byte* to, T element) { std::memcpy(to, &element, kSize); }

    static bool is_transposed(const Patch& patch) { return patch.row_stride == kSize && patch.column_stride != 0; }

    /// Short runs are copied by overlapping vectors, as a call would cost more than they do.
    NUMFUSE_INLINE void copy_bytes(std::byte* to, const std::byte* from, std::int64_t bytes) {
        constexpr std::int64_t kStep = 16;
        if (bytes < kStep || bytes > 8 * kStep) return static_cast<void>(std::memcpy(to, from, bytes));
        for (std::int64_t done = 0; done < bytes - kStep; done += kStep) std::memcpy(to + done, from + done, kStep);
        std::memcpy(to + bytes - kStep, from + bytes - kStep, kStep);
    }

    /// Likewise for one element, many times over.
    NUMFUSE_INLINE void fill_row(std::byte* to, T element, std::int64_t count) {
        if constexpr (kSize < 16) {
            if (count * kSize >= kVectorBytes) return fill_vectors(to, Vector<T>{} + element, count * kSize);
        }
        for (std::int64_t i = 0; i < count; ++i) write(to + i * kSize, element);
    }

    template <class V>
    NUMFUSE_INLINE void fill_vectors(std::byte* to, V lanes, std::int64_t bytes) {
        std::byte* const last = to + bytes - sizeof lanes;
#pragma GCC unroll 2
        for (; to < last; to += sizeof lanes) std::memcpy(to, &lanes, sizeof lanes);
        std::memcpy(last, &lanes, sizeof lanes);
    }

    /// One store fills a row. What it writes past that, the next rows overwrite.
    static void fill_short_rows(std::byte* to, const std::byte* from, const Patch patch) {
        const std::int64_t pitch = patch.columns * kSize;
        const std::byte* const end = to + patch.rows * pitch;
        for (; end - to >= kVectorBytes; to += pitch, from += patch.row_stride) {
            const Vector<T> lanes = Vector<T>{} + read(from);
            std::memcpy(to, &lanes, sizeof lanes);
        }
        for (; to < end; to += pitch, from += patch.row_stride) fill_row(to, read(from), patch.columns);
    }

    /// With the step known, the compiler loads whole vectors and shuffles them.
    template <int Step>
    static void copy_row(std::byte* to, const std::byte* from, std::int64_t count) {
        NUMFUSE_INDEPENDENT
        for (std::int64_t i = 0; i < count; ++i) write(to + i * kSize, read(from + i * Step * kSize));
    }

    NUMFUSE_INLINE void copy_row(std::byte* to, std::int64_t to_stride, const std::byte* from, std::int64_t from_stride,
                                 std::int64_t count) {
#pragma GCC unroll 4
        for (; count > 0; --count, to += to_stride, from += from_stride) write(to, read(from));
    }

    static void gather_rows(std::byte* to, const std::byte* from, const Patch patch) {
        constexpr std::int64_t kRowsAhead = 4;
        const std::int64_t pitch = patch.columns * kSize;
        const bool far_apart =
            patch.rows > 2 * kRowsAhead && patch.column_stride == kSize && are_far_apart(patch.row_stride, pitch);
        for (std::int64_t row = 0; row < patch.rows; ++row, to += pitch, from += patch.row_stride) {
            if (far_apart) prefetch_run(from + kRowsAhead * patch.row_stride, pitch);
            switch (patch.column_stride) {
                case 0: fill_row(to, read(from), patch.columns); break;
                case kSize: copy_bytes(to, from, pitch); break;
                case -kSize: copy_row<-1>(to, from, patch.columns); break;
                case 2 * kSize: copy_row<2>(to, from, patch.columns); break;
                case 3 * kSize: copy_row<3>(to, from, patch.columns); break;
                case 4 * kSize: copy_row<4>(to, from, patch.columns); break;
                default: copy_row(to, kSize, from, patch.column_stride, patch.columns);
            }
        }
    }

    /// Gathers the first row, then doubles what is there.
    static void repeat_row(std::byte* to, const std::byte* from, const Patch patch) {
        gather_rows(to, from, {1, patch.columns, 0, patch.column_stride});
        const std::int64_t bytes = patch.rows * patch.columns * kSize;
        for (std::int64_t done = patch.columns * kSize; done < bytes; done *= 2) {
            copy_bytes(to + done, to, 2 * done <= bytes ? done : bytes - done);
        }
    }

    template <int Columns>
    NUMFUSE_INLINE void copy_narrow(std::int64_t rows, std::byte* to, std::int64_t to_row, std::int64_t to_column,
                                    const std::byte* from, std::int64_t from_row, std::int64_t from_column) {
        NUMFUSE_INDEPENDENT
        for (std::int64_t row = 0; row < rows; ++row) {
#pragma GCC unroll 4
            for (int i = 0; i < Columns; ++i) {
                write(to + row * to_row + i * to_column, read(from + row * from_row + i * from_column));
            }
        }
    }

    /// When each column is contiguous, whole vectors of them are interleaved.
    template <int Columns>
    static void gather_narrow(std::byte* to, const std::byte* from, const Patch patch) {
        constexpr std::int64_t kPitch = Columns * kSize;
        if (patch.row_stride != kSize) {
            copy_narrow<Columns>(patch.rows, to, kPitch, kSize, from, patch.row_stride, patch.column_stride);
        } else if (patch.column_stride == 0) {
            copy_narrow<Columns>(patch.rows, to, kPitch, kSize, from, kSize, 0);
        } else {
            copy_narrow<Columns>(patch.rows, to, kPitch, kSize, from, kSize, patch.column_stride);
        }
    }

    template <int Columns>
    static void scatter_narrow(std::byte* to, const Patch patch, const std::byte* from) {
        constexpr std::int64_t kPitch = Columns * kSize;
        if (patch.row_stride == kSize) {
            copy_narrow<Columns>(patch.rows, to, kSize, patch.column_stride, from, kPitch, kSize);
        } else {
            copy_narrow<Columns>(patch.rows, to, patch.row_stride, patch.column_stride, from, kPitch, kSize);
        }
    }
};

}  // namespace
}  // namespace numfuse::cpu::NUMFUSE_ISA
