#include "cpu/backend.h"

#include <optional>

#include "core/immortal.h"
#include "core/settings.h"
#include "cpu/compiler.h"
#include "cpu/copy.h"
#include "cpu/fused.h"
#include "cpu/memory.h"
#include "cpu/pack.h"
#include "cpu/routines/routines.h"
#include "cpu/traversal.h"

namespace numfuse::cpu {
namespace {

/// A nest is hot once it has done this much work, in the units of `OpInfo::cost`: some tens of milliseconds' worth.
constexpr double kHotWork = 2e8;

/// Asking whether the compiler is done is a system call, so it happens once in this much work.
constexpr double kWorkBetweenPolls = 1e7;

/// A program, and its compiled twin once it has one.
class Tiers {
  public:
    Tiers(const Nest& nest, bool long_rows) : interpreted_(nest, long_rows) {}

    /// The one to run now, for this many points.
    const Program& choose(std::int64_t points) {
        const CpuTier tier = settings().cpu_tier;
        if (tier == CpuTier::Interpreter) return interpreted_;
        if (!settled_ && (tier == CpuTier::Compiled || work_ >= next_look_)) compile(tier == CpuTier::Compiled);
        work_ += static_cast<double>(points) * interpreted_.cost;
        return compiled_ ? *compiled_ : interpreted_;
    }

  private:
    void compile(bool wait) {
        next_look_ = work_ + kWorkBetweenPolls;
        if (!compilation_) {
            const std::string loops_source = print_fused_loops(interpreted_);
            settled_ = loops_source.empty();
            if (!settled_) compilation_ = Compilation::start(loops_source, interpreted_.nest.fast_math, wait);
        }
        if (!compilation_ || !compilation_->is_over(wait)) return;
        settled_ = true;
        if (!compilation_->library()) return;
        Program program = interpreted_;
        install_fused_loops(program, compilation_->library(), !wait);
        compiled_ = std::move(program);
    }

    Program interpreted_;
    std::shared_ptr<Compilation> compilation_;
    std::optional<Program> compiled_;
    double work_ = 0;
    double next_look_ = kHotWork;
    bool settled_ = false;  ///< It is compiled, or never will be.
};

class CpuExecutable final : public Executable {
  public:
    explicit CpuExecutable(Nest nest) : nest_(std::move(nest)) {}

    void prepare(const Arguments& arguments) override { tiers_for(arguments).choose(0); }

    void run(const Arguments& given) override {
        const Program& program = tiers_for(given).choose(given.rows() * given.row_length());
        const PackedTables packed(program, given);
        const Arguments& arguments = packed.arguments();
        const Routes routes = choose_routes(program, arguments);
        if (nest_.scatter) {
            run_scatter(program, arguments, routes);
        } else if (program.stages.empty()) {
            run_map(program, arguments, routes);
        } else if (nest_.direction == Direction::Across) {
            run_across(program, arguments, routes);
        } else {
            run_along(program, arguments, routes);
        }
    }

    [[nodiscard]] std::string source(const Arguments& arguments) const override {
        return print_fused_loops(Program(nest_, has_long_rows(arguments)), 1);
    }

  private:
    [[nodiscard]] bool has_long_rows(const Arguments& arguments) const {
        return nest_.direction != Direction::Across && arguments.row_length() > kLeaf;
    }

    Tiers& tiers_for(const Arguments& arguments) {
        const bool long_rows = has_long_rows(arguments);
        std::unique_ptr<Tiers>& tiers = long_rows ? for_long_rows_ : for_others_;
        if (!tiers) tiers = std::make_unique<Tiers>(nest_, long_rows);
        return *tiers;
    }

    Nest nest_;
    std::unique_ptr<Tiers> for_long_rows_;
    std::unique_ptr<Tiers> for_others_;
};

class CpuBackend final : public Backend {
  public:
    Allocator& allocator() override { return pool_; }
    void upload(std::byte* device, const std::byte* host, std::int64_t bytes) override {
        copy_bytes(device, host, bytes);
    }
    void download(std::byte* host, const std::byte* device, std::int64_t bytes) override {
        copy_bytes(host, device, bytes);
    }
    void synchronize() override {}
    void call(const RoutineCall& routine) override { cpu::call(routine); }

  private:
    std::shared_ptr<Executable> make_executable(const Nest& nest) override {
        return std::make_shared<CpuExecutable>(nest);
    }

    HostPool pool_;
};

}  // namespace

Backend& backend() {
    static Backend& instance = immortal<CpuBackend>();
    return instance;
}

}  // namespace numfuse::cpu
