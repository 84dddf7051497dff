#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "graph/view.h"

/// What ran, or what would.
namespace numfuse {

struct KernelReport {
    std::string kind;              ///< "map", "reduce", "scatter" or "library".
    std::vector<std::string> ops;  ///< The names of the ops that it computes.
    std::int64_t bytes = 0;        ///< Read and written.
    std::string source;            ///< C++ or CUDA, without the shared headers. Only `explain` fills it in.
    std::string reason;            ///< Why it is not part of a later kernel.
    double seconds = 0;            ///< Only a profile fills it in.
};

struct Kernel;
struct Snapshot;
KernelReport report_of(const Kernel& kernel, const Snapshot& snapshot);

/// The kernels that evaluating these arrays would run now.
std::vector<KernelReport> explain(std::span<const View> arrays);

/// Compiles those kernels with NVRTC as for a GPU of compute capability 9.0, and gives their number. Needs no GPU.
int compile_for_cuda(std::span<const View> arrays);

/// Counts what happens from its construction until `stop`. Profiles may nest.
class Profile {
  public:
    Profile();
    Profile(const Profile&) = delete;
    Profile& operator=(const Profile&) = delete;
    ~Profile();

    void stop();

    [[nodiscard]] const std::vector<KernelReport>& kernels() const { return kernels_; }
    [[nodiscard]] std::int64_t plans() const;
    [[nodiscard]] std::int64_t compiles() const;
    /// The most bytes in use at once, beyond those in use at the start.
    [[nodiscard]] std::int64_t peak_bytes() const;

    static bool any_active();
    static void add_to_active(const KernelReport& kernel);

  private:
    struct Totals {
        std::int64_t plans = 0;
        std::int64_t compiles = 0;
        std::int64_t bytes = 0;
    };
    [[nodiscard]] Totals latest() const;

    std::vector<KernelReport> kernels_;
    Totals start_;
    Totals end_;  ///< Its `bytes` is the peak, as of the last time that another profile reset the counter.
    bool active_ = true;
};

}  // namespace numfuse
