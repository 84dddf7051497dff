#pragma once

#include "cpu/routines/sort_key.h"
#include "export/support/lines.h"

// Stable sorts with NaNs last. Positions break the ties, because std::stable_sort allocates.

namespace numfuse::support {

template <class T>
struct SortItem {
    typename cpu::SortKey<T>::Key key;
    Index position;

    bool operator<(const SortItem& other) const {
        return key < other.key || (key == other.key && position < other.position);
    }
};

/// Calls `put(place, line, position)` for each element: it belongs at `place`, and is that far into the `line`.
template <class T, class Put>
static void rank_lines(Lines lines, const Stored<T>* in, SortItem<T>* items, Put put) {
    using Keys = cpu::SortKey<T>;
    for (Index line = 0; line < lines.before * lines.after; ++line) {
        const Index first = line / lines.after * lines.length * lines.after + line % lines.after;
        for (Index i = 0; i < lines.length; ++i)
            items[i] = {Keys::of(op::bit_cast<typename Keys::Raw>(in[first + i * lines.after])), i};
        std::sort(items, items + lines.length);
        for (Index i = 0; i < lines.length; ++i) put(first + i * lines.after, in + first, items[i].position);
    }
}

/// `items` is room for one line.
template <class T>
static void sort_lines(Lines lines, const Stored<T>* in, SortItem<T>* items, Stored<T>* out) {
    rank_lines<T>(lines, in, items, [&](Index place, const Stored<T>* line, Index position) {
        out[place] = line[position * lines.after];
    });
}

template <class T>
static void argsort_lines(Lines lines, const Stored<T>* in, SortItem<T>* items, i64* out) {
    rank_lines<T>(lines, in, items,
                  [&](Index place, const Stored<T>* /*line*/, Index position) { out[place] = position; });
}

}  // namespace numfuse::support
