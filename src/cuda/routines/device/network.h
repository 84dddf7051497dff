#pragma once

#include "cuda/routines/device/order.h"

// Device code: a bitonic network that sorts short lines in shared memory. Positions break ties, so it is stable.

namespace numfuse::device {

template <class Order>
__forceinline__ void sort_short_lines(const NetworkParameters& p) {
    using Key = typename Order::Key;
    using Source = typename Order::Source;
    __shared__ Key keys[kNetworkSlots];
    __shared__ scalar::u16 positions[kNetworkSlots];

    const int slots = 1 << p.slot_bits;
    const auto for_each_element = [&](auto visit) {
        for (int slot = threadIdx.x; slot < kNetworkSlots; slot += kNetworkThreads) {
            const i64 line = (i64{blockIdx.x} * kNetworkSlots + slot) >> p.slot_bits;
            const int position = slot & (slots - 1);
            if (line < p.lines && position < p.length) visit(slot, line, position);
        }
    };
    for_each_element([&](int slot, i64 line, int position) {
        keys[slot] = Order::key(Line<Source>(p.input, line, p.length)[position]);
        positions[slot] = position;
    });

    // Every exchange puts the lesser first, so the slots past a line's end can be left out as if they held the
    // greatest.
    for (int merged = 2; merged <= slots; merged *= 2) {
        for (int distance = merged / 2; distance > 0; distance /= 2) {
            __syncthreads();
            for (int pair = threadIdx.x; pair < kNetworkSlots / 2; pair += kNetworkThreads) {
                const int a = 2 * pair - (pair & (distance - 1));
                const int b = a ^ (2 * distance == merged ? merged - 1 : distance);
                if ((b & (slots - 1)) >= p.length) continue;
                const Key first = keys[a];
                const Key second = keys[b];
                const int from_first = positions[a];
                const int from_second = positions[b];
                if (second < first || (!(first < second) && from_second < from_first)) {
                    keys[a] = second;
                    keys[b] = first;
                    positions[a] = from_second;
                    positions[b] = from_first;
                }
            }
        }
    }
    __syncthreads();

    for_each_element([&](int slot, i64 line, int position) {
        if (p.values.data != nullptr) {
            Line<Source>(p.values, line, p.length)[position] = Line<Source>(p.input, line, p.length)[positions[slot]];
        } else {
            Line<i64>(p.positions, line, p.length)[position] = positions[slot];
        }
    });
}

}  // namespace numfuse::device
