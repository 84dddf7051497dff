#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "graph/view.h"
#include "runtime/origins.h"

/// What ran, or what would.
namespace numfuse {

struct KernelReport {
    std::string kind;              ///< "map", "reduce", "scatter" or "library".
    std::vector<std::string> ops;  ///< The names of the ops that it computes.
    std::int64_t bytes = 0;        ///< Read and written.
    std::string source;            ///< C++ or CUDA, without the shared headers. Only `explain` fills it in.
    std::string reason;            ///< Why it is not part of a later kernel.
    double seconds = 0;            ///< Only a profile fills it in.
    Device device;
    std::vector<SourceLine> lines;  ///< Where its work was written, so far as that is known, in order.
    /// The line that made it run, if `lines` do not tell all. Until it runs, only whether there is one counts.
    std::optional<SourceLine> run_by;
    /// The earlier kernels whose results it uses, each with the size of those. Only `explain` fills it in.
    std::vector<std::pair<int, std::int64_t>> inputs;

    bool operator==(const KernelReport&) const = default;
};

class Backend;
struct Kernel;
struct Snapshot;
KernelReport report_of(const Kernel& kernel, const Snapshot& snapshot);

/// For a kernel that other lines will run again. What the current line wrote, by calling a body that has no lines of
/// its own, is put down to them.
KernelReport report_for_replay(const Kernel& kernel, const Snapshot& snapshot);

/// Its generated code, without the shared headers.
std::string source_of(Kernel& kernel, Backend& device);

/// The kernels that evaluating these arrays would run now.
std::vector<KernelReport> explain(std::span<const View> arrays);

/// Compiles those kernels with NVRTC as for a GPU of compute capability 9.0, and gives their number. Needs no GPU.
int compile_for_cuda(std::span<const View> arrays);

/// A line that left the engine idle: it looked at a value that was pending, or ran a function elsewhere.
struct Stall {
    SourceLine line;
    std::string function;  ///< Empty for a look.

    bool operator==(const Stall&) const = default;
};

/// Counts what happens from its construction until `stop`. Profiles may nest.
class Profile {
  public:
    using Clock = std::chrono::steady_clock;
    using Subject = std::variant<KernelReport, Stall>;

    /// All the repeats of one kernel or stall. Only their sizes and times may differ, and the subject has neither.
    struct Tally {
        Subject subject;
        std::int64_t count = 0;
        std::int64_t bytes = 0;
        Clock::duration time{};
    };

    /// One of those repeats.
    struct Event {
        int tally;
        int thread;  ///< Numbered from 1, in the order in which profiles first met them.
        std::int64_t bytes;
        Clock::duration start;  ///< Since the profile's.
        Clock::duration time;
    };

    Profile();
    Profile(const Profile&) = delete;
    Profile& operator=(const Profile&) = delete;
    ~Profile();

    void stop();

    /// In the order in which they ended.
    [[nodiscard]] const std::deque<Event>& events() const { return events_; }
    [[nodiscard]] const std::vector<Tally>& tallies() const { return tallies_; }
    /// A report for each run, which takes much more room than its event.
    [[nodiscard]] std::vector<KernelReport> kernels() const;
    [[nodiscard]] std::int64_t plans() const;
    [[nodiscard]] std::int64_t compiles() const;
    /// The most bytes in use at once, beyond those in use at the start.
    [[nodiscard]] std::int64_t peak_bytes() const;
    [[nodiscard]] Clock::duration elapsed() const;

    static bool any_active() { return active_count_ > 0; }
    static void add_kernel(KernelReport kernel, Clock::time_point start, Clock::time_point end);
    /// One that ends now, at the current line.
    static void add_stall(std::string function, Clock::time_point start);
    /// Takes time that the program did not spend out of the active profiles' `elapsed`.
    static void excuse(Clock::duration time);

  private:
    struct Totals {
        std::int64_t plans = 0;
        std::int64_t compiles = 0;
        std::int64_t bytes = 0;
        Clock::time_point time;
    };
    [[nodiscard]] Totals latest() const;
    void add(const Subject& subject, std::int64_t bytes, Clock::time_point start, Clock::time_point end);

    static inline int active_count_ = 0;

    std::deque<Event> events_;
    std::vector<Tally> tallies_;
    std::multimap<std::size_t, int> tallies_by_hash_;
    Totals start_;
    Totals end_;  ///< Its `bytes` is the peak, as of the last time that another profile reset the counter.
    Clock::duration excused_{};
    std::optional<OriginWatch> watch_{std::in_place};  ///< For as long as it is active.
};

/// Marks the time in which the program looks at values. If a kernel has to run for that, profiles list it as a wait.
class Look {
  public:
    Look() {
        if (Profile::any_active()) [[unlikely]]
            begin();
    }
    Look(const Look&) = delete;
    Look& operator=(const Look&) = delete;
    ~Look() {
        if (is_outermost_) [[unlikely]]
            end();
    }

  private:
    void begin();
    static void end();

    bool is_outermost_ = false;
};

/// The bytes that a plain copy of a large array reads and writes in a second, measured at the first call for each
/// device. No profile counts that. Nothing if there is no room for the copy.
std::optional<double> copy_rate(Device device);

}  // namespace numfuse
