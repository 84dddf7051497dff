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

/// A worker is a thread, or a warp if the lines are contiguous. With `OnlyTotal` it leaves its segment's fold as a
/// carry and writes no result, and the last segment has no worker.
template <class Fold, int Lanes, bool OnlyTotal>
__forceinline__ void scan_segment(const ScanParameters& p) {
    using Element = typename Fold::Element;
    using Total = typename Fold::Total;
    constexpr int kBatch = 8;

    const int lane = threadIdx.x % Lanes;
    const i64 worker = (i64{blockIdx.x} * kScanThreads + threadIdx.x) / Lanes;
    const i64 inner = Lanes == 1 ? p.lines.inner : 1;
    const i64 segments = p.segments - OnlyTotal;
    const i64 column = worker % inner;
    const i64 segment = worker / inner % segments;
    const i64 slab = worker / inner / segments;
    if (slab >= p.lines.outer) return;

    const i64 first = (slab * p.lines.length + segment * p.segment) * inner + column;
    const i64 count = ::min(p.segment, p.lines.length - segment * p.segment);
    const Element* const input = static_cast<const Element*>(p.input) + first;
    Total* const carry = static_cast<Total*>(p.carries) + (slab * (p.segments - 1) + segment) * inner + column;

    bool has_total = !OnlyTotal && segment > 0;
    Total total = has_total ? carry[-inner] : Total{};
    for (i64 done = 0; done < count; done += kBatch * Lanes) {
        Element batch[kBatch];
        NUMFUSE_UNROLL
        for (int j = 0; j < kBatch; ++j) batch[j] = input[::min(done + j * Lanes + lane, count - 1) * inner];
        NUMFUSE_UNROLL
        for (int j = 0; j < kBatch; ++j) {
            if (done + j * Lanes >= count) break;
            Total running = Fold::lift(batch[j]);
            if constexpr (Lanes > 1) running = scan_warp(running, [](Total a, Total b) { return Fold::combine(a, b); });
            if (has_total) running = Fold::combine(total, running);
            has_total = true;
            total = Lanes > 1 ? from_last_lane(running) : running;
            if (const i64 at = done + j * Lanes + lane; !OnlyTotal && at < count) {
                static_cast<Element*>(p.result)[first + at * inner] = Fold::lower(running);
            }
        }
    }
    if (OnlyTotal && lane == 0) *carry = total;
}

}  // namespace numfuse::device
