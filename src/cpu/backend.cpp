#include "cpu/backend.h"

#include <optional>

#include "core/immortal.h"
#include "core/settings.h"
#include "cpu/compiler.h"
#include "cpu/copy.h"
#include "cpu/fused.h"
#include "cpu/memory.h"
#include "cpu/routines/routines.h"
#include "cpu/traversal.h"

namespace numfuse::cpu {
namespace {

/// A nest is hot once it has done this much work, in the units of `OpInfo::cost`: some tens of milliseconds' worth.
constexpr double kHotWork = 2e8;

/// Asking whether the compiler is done is a system call, so it happens once in this much work.
constexpr double kWorkBetweenPolls = 1e7;

class CpuExecutable final : public Executable {
  public:
    explicit CpuExecutable(const Nest& nest) : interpreted_(nest) {}

    void prepare(const Arguments& /*arguments*/) override {
        if (settings().cpu_tier == CpuTier::Compiled && !settled_) compile(true);
    }

    void run(const Arguments& arguments) override {
        prepare(arguments);
        const bool may_compile = settings().cpu_tier != CpuTier::Interpreter;
        if (may_compile && !settled_ && work_ >= next_look_) compile(false);

        const Program& program = may_compile && compiled_ ? *compiled_ : interpreted_;
        const Routes routes = choose_routes(program, arguments);
        if (program.nest.scatter) {
            run_scatter(program, arguments, routes);
        } else if (program.stages.empty()) {
            run_map(program, arguments, routes);
        } else if (program.nest.direction == Direction::Across) {
            run_across(program, arguments, routes);
        } else {
            run_along(program, arguments, routes);
        }
        work_ += static_cast<double>(arguments.rows() * arguments.row_length()) * program.cost;
    }

    [[nodiscard]] std::string source(const Arguments& /*arguments*/) const override {
        return print_fused_loops(interpreted_, 1);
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
