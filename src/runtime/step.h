#pragma once

#include <utility>

#include "graph/view.h"
#include "runtime/dispatch.h"
#include "runtime/evaluate.h"

namespace numfuse {

/// Makes one operation of the few primitives that are dispatched during its life. Nothing runs between them, so their
/// intermediates fuse even where laziness is off, memory is shared or the record is due for a cut. None may write.
class Step {
  public:
    /// A tape would keep the intermediates, pending, while shared memory changes under them.
    Step() { open_ = Tape::any_listening() ? nullptr : this; }
    Step(const Step&) = delete;
    Step& operator=(const Step&) = delete;
    ~Step() { open_ = nullptr; }

    static Step* open() { return open_; }

    /// True only for the first primitive that is recorded, before which the record may still be cut.
    bool begins() { return !std::exchange(has_begun_, true); }
    void run_at_end() { must_run_ = true; }

    /// Computes the result if any of the primitives could not have waited. The intermediates should be gone by now.
    void finish(const View& result) const {
        if (must_run_) evaluate(*result.storage);
    }

  private:
    static inline Step* open_ = nullptr;
    bool has_begun_ = false;
    bool must_run_ = false;
};

}  // namespace numfuse
