#pragma once

#include "cuda/routines/device/warp.h"

// Device code: running folds. A `Fold` lifts elements to totals, combines those, and lowers them to elements again.

namespace numfuse::device {

template <class T, T (*Op)(T, T)>
struct Plain {
    using Element = T;
    using Total = T;

    static __forceinline__ T lift(T x) { return x; }
    static __forceinline__ T lower(T x) { return x; }
    static __forceinline__ T combine(T a, T b) { return Op(a, b); }
};

/// Sums in double precision. A float32 result then hardly depends on the order, and rises where the terms are positive.
template <class T>
struct WideSum {
    using Element = T;
    using Total = scalar::If<scalar::is_complex<T>, scalar::c128, scalar::f64>;

    static __forceinline__ Total lift(T x) { return scalar::cast<Total>(x); }
    static __forceinline__ T lower(Total x) { return scalar::cast<T>(x); }
    static __forceinline__ Total combine(Total a, Total b) { return scalar::add(a, b); }
};

/// Keeps the exponent apart. Otherwise a later stretch could overflow, and make a NaN of a product that is already 0.
template <class T>
struct ScaledProduct {
    using Element = T;
    struct Total {
        scalar::f64 fraction;
        i64 exponent;
    };

    static __forceinline__ Total scaled(scalar::f64 x, i64 exponent) {
        int more = 0;
        const scalar::f64 fraction = ::frexp(x, &more);
        return {fraction, exponent + more};
    }
    static __forceinline__ Total lift(T x) { return scaled(scalar::cast<scalar::f64>(x), 0); }
    static __forceinline__ T lower(Total x) {
        return scalar::cast<T>(::ldexp(x.fraction, static_cast<int>(scalar::clamp<i64>(x.exponent, -4096, 4096))));
    }
    static __forceinline__ Total combine(Total a, Total b) {
        return scaled(a.fraction * b.fraction, a.exponent + b.exponent);
    }
};

/// The fold of another's totals.
template <class Fold>
using Carries = Plain<typename Fold::Total, Fold::combine>;

/// The fold of what has been added so far, which need have no identity.
template <class Fold>
struct Running {
    using Total = typename Fold::Total;
    Total total{};
    bool is_empty = true;

    __forceinline__ void add(Total next) {
        total = is_empty ? next : Fold::combine(total, next);
        is_empty = false;
    }

    /// Adds the first `count` elements of a run, and puts the fold so far in the place of each.
    __forceinline__ void scan(typename Fold::Element (&run)[kScanRun], i64 count) {
        NUMFUSE_UNROLL
        for (int j = 0; j < kScanRun; ++j) {
            if (j >= count) break;
            add(Fold::lift(run[j]));
            run[j] = Fold::lower(total);
        }
    }

    /// Adds a total from each of a team's `Lanes` threads. Gives the fold up to this thread's.
    template <int Lanes>
    __forceinline__ Running add_from_team(Total own) {
        const Total through = scan_warp(own, [](Total a, Total b) { return Fold::combine(a, b); });
        Running before = *this;
        if constexpr (Lanes == 32) {
            add(from_last_lane(through));
        } else {
            __shared__ Total of_warp[Lanes / 32];
            __syncthreads();
            if (threadIdx.x % 32 == 31) of_warp[threadIdx.x / 32] = through;
            __syncthreads();
            for (int warp = 0; warp < Lanes / 32; ++warp) {
                if (warp == threadIdx.x / 32) before = *this;
                add(of_warp[warp]);
            }
        }
        const Total earlier = from_earlier_lane(through, 1);
        if (threadIdx.x % 32 > 0) before.add(earlier);
        return before;
    }
};

/// A worker's share of a line. With `OnlyTotal` it leaves its fold as a carry and writes no result, and a line's last
/// segment has no worker.
template <class Fold, bool OnlyTotal>
struct Segment {
    bool exists;
    i64 first;
    i64 count;
    typename Fold::Total* carry;
    Running<Fold> running;

    __forceinline__ Segment(const ScanParameters& p, i64 worker, i64 inner) {
        const i64 segments = p.segments - OnlyTotal;
        const i64 column = worker % inner;
        const i64 segment = worker / inner % segments;
        const i64 slab = worker / inner / segments;
        exists = slab < p.lines.outer;
        first = (slab * p.lines.length + segment * p.segment) * inner + column;
        count = ::min(p.segment, p.lines.length - segment * p.segment);
        carry = static_cast<typename Fold::Total*>(p.carries) + (slab * (p.segments - 1) + segment) * inner + column;
        if (exists && !OnlyTotal && segment > 0) running.add(carry[-inner]);
    }
};

/// For lines that lie side by side. A worker is a thread.
template <class Fold, bool OnlyTotal>
__forceinline__ void scan_columns(const ScanParameters& p) {
    using Element = typename Fold::Element;
    const i64 inner = p.lines.inner;
    Segment<Fold, OnlyTotal> segment(p, i64{blockIdx.x} * kScanThreads + threadIdx.x, inner);
    if (!segment.exists) return;
    for (i64 done = 0; done < segment.count; done += kScanRun) {
        const i64 first = segment.first + done * inner;
        const i64 step = inner * sizeof(Element);
        const int count = count_within<kScanRun, 1>(segment.count - done);
        Element run[kScanRun];
        load<Reach::Scalar>(run, static_cast<const char*>(p.input) + first * sizeof(Element), step, count);
        segment.running.scan(run, count);
        if (!OnlyTotal) store<Reach::Scalar>(run, static_cast<char*>(p.result) + first * sizeof(Element), step, count);
    }
    if (OnlyTotal) *segment.carry = segment.running.total;
}

/// The runs of a warp's lanes. They pass through shared memory, so that neighbouring lanes move neighbouring elements.
template <class T>
struct Runs {
    i64 first;  ///< Of the first lane's.
    i64 pitch;
    i64 width;
    i64 end;

    template <class Move>
    __forceinline__ void for_each_element(Move move) const {
        const int column = threadIdx.x % kScanRun;
        NUMFUSE_UNROLL
        for (int j = 0; j < kScanRun; ++j) {
            const int lane = (j * 32 + threadIdx.x % 32) / kScanRun;
            const i64 at = first + lane * pitch + column;
            move(j, board(threadIdx.x / 32 * 32 + lane)[column], at, column < width && at < end);
        }
    }

    static __forceinline__ T* board(int thread) {
        __shared__ T runs[kScanThreads][kScanRun + 1];  // The padding spreads them over the banks.
        return runs[thread];
    }

    __forceinline__ void read(T (&run)[kScanRun], const T* from) const {
        for_each_element([&](int j, T&, i64 at, bool exists) { run[j] = exists ? from[at] : T{}; });
        __syncwarp();
        for_each_element([&](int j, T& place, i64, bool) { place = run[j]; });
        __syncwarp();
        NUMFUSE_UNROLL
        for (int j = 0; j < kScanRun; ++j) run[j] = board(threadIdx.x)[j];
    }

    __forceinline__ void write(const T (&run)[kScanRun], T* to) const {
        NUMFUSE_UNROLL
        for (int j = 0; j < kScanRun; ++j) board(threadIdx.x)[j] = run[j];
        __syncwarp();
        for_each_element([&](int, T& place, i64 at, bool exists) {
            if (exists) to[at] = place;
        });
    }
};

/// For contiguous lines, each of which one thread folds in order.
template <class Fold>
__forceinline__ void scan_rows_in_order(const ScanParameters& p) {
    using Element = typename Fold::Element;
    const i64 length = p.lines.length;
    const i64 first = (i64{blockIdx.x} * kScanThreads + threadIdx.x / 32 * 32) * length;
    Running<Fold> running;
    for (i64 done = 0; done < length; done += kScanRun) {
        const Runs<Element> runs{first + done, length, length - done, p.lines.outer * length};
        Element run[kScanRun];
        runs.read(run, static_cast<const Element*>(p.input));
        running.scan(run, length - done);
        runs.write(run, static_cast<Element*>(p.result));
    }
}

/// As that, for lines so short that a block moves many whole ones as one stretch of memory.
template <class Fold>
__forceinline__ void scan_short_rows(const ScanParameters& p) {
    using Element = typename Fold::Element;
    constexpr int kCapacity = short_scan_capacity(sizeof(Element));
    __shared__ Element board[kCapacity + kCapacity / 32];
    // The gaps spread the lines over the banks.
    const auto place = [&](u32 at) -> Element& { return board[at + at / 32]; };
    const int length = p.lines.length;
    const int stretch = kCapacity / length * length;
    const i64 first = i64{blockIdx.x} * stretch;
    const int count = ::min(i64{stretch}, p.lines.outer * length - first);
    const auto for_each_element = [&](auto move) {
        NUMFUSE_UNROLL
        for (int j = 0; j < kCapacity / kScanThreads; ++j) {
            if (const int at = j * kScanThreads + threadIdx.x; at < count) move(j, at);
        }
    };

    Element moved[kCapacity / kScanThreads];
    for_each_element([&](int j, int at) { moved[j] = (static_cast<const Element*>(p.input) + first)[at]; });
    for_each_element([&](int j, int at) { place(at) = moved[j]; });
    __syncthreads();
    for (int line = threadIdx.x * length; line < count; line += kScanThreads * length) {
        typename Fold::Total total = Fold::lift(place(line));
        for (int at = line + 1; at < line + length; ++at) {
            total = Fold::combine(total, Fold::lift(place(at)));
            place(at) = Fold::lower(total);
        }
    }
    __syncthreads();
    for_each_element([&](int, int at) { (static_cast<Element*>(p.result) + first)[at] = place(at); });
}

/// For contiguous lines. A worker is a team: a warp or a block.
template <class Fold, int Lanes, bool OnlyTotal>
__forceinline__ void scan_rows(const ScanParameters& p) {
    using Element = typename Fold::Element;
    Segment<Fold, OnlyTotal> segment(p, (i64{blockIdx.x} * kScanThreads + threadIdx.x) / Lanes, 1);
    if (!segment.exists) return;
    const i64 end = segment.first + segment.count;
    for (i64 first = segment.first; first < end; first += Lanes * kScanRun) {
        const Runs<Element> runs{first + threadIdx.x % Lanes / 32 * 32 * kScanRun, kScanRun, kScanRun, end};
        Element run[kScanRun];
        runs.read(run, static_cast<const Element*>(p.input));
        Running<Fold> own;
        NUMFUSE_UNROLL
        for (int j = 0; j < kScanRun; ++j) own.add(Fold::lift(run[j]));
        Running<Fold> before = segment.running.template add_from_team<Lanes>(own.total);
        if constexpr (!OnlyTotal) {
            before.scan(run, kScanRun);
            runs.write(run, static_cast<Element*>(p.result));
        }
    }
    if (OnlyTotal && threadIdx.x % Lanes == 0) *segment.carry = segment.running.total;
}

}  // namespace numfuse::device
