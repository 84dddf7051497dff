#pragma once

#include "export/support/lines.h"

namespace numfuse::support {

/// The running fold of each line.
template <class T, class Combine>
static void accumulate(Lines lines, const Stored<T>* in, Stored<T>* out, Combine combine) {
    const Index slab = lines.length * lines.after;
    for (Index first = 0; first < lines.before * slab; first += slab) {
        std::copy_n(in + first, lines.after, out + first);
        for (Index i = first + lines.after; i < first + slab; ++i)
            out[i] = encode<T>(combine(decode<T>(out[i - lines.after]), decode<T>(in[i])));
    }
}

}  // namespace numfuse::support
