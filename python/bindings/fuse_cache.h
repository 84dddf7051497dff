#pragma once

#include <memory>
#include <vector>

#include "fuse_result.h"
#include "runtime/backoff.h"

namespace numfuse::np::python {

/// A fused function: its body, and the recordings of its latest signatures.
class FusedCache {
  public:
    nb::object call(nb::handle body, const Call& call);

    int traverse(visitproc visit, void* arg) const;

  private:
    struct Recording;
    struct Entry;

    static constexpr int kMostEntries = 64;

    std::shared_ptr<Entry> find(const CallSignature& signature);
    std::shared_ptr<Entry> add(const CallSignature& signature);
    nb::object record(nb::handle body, const Call& call, CallSignature& signature, Entry& entry);

    // The most recent first. A body may call its own function again, so whatever is in use is shared.
    std::vector<std::shared_ptr<Entry>> entries_;
    Backoff backoff_{kMostEntries};
};

}  // namespace numfuse::np::python
