#include "cpu/tiers.h"

#include <algorithm>
#include <chrono>

#include "core/settings.h"
#include "cpu/fused.h"
#include "cpu/lookup.h"
#include "cpu/pack.h"
#include "cpu/patch_loop.h"
#include "cpu/patch_source.h"
#include "cpu/traversal.h"

namespace numfuse::cpu {
namespace {

/// A nest is hot once it has done this much work, in the units of `OpInfo::cost`: some tens of milliseconds' worth.
constexpr double kHotWork = 2e8;

/// Asking whether the compiler is done is a system call, so it happens once in this much work.
constexpr double kWorkBetweenPolls = 1e7;

/// The interpreter takes about this much longer over short or strided rows than their arithmetic would suggest.
constexpr double kPatchPenalty = 4;

constexpr int kTrials = 8;
constexpr std::int64_t kMostStackedRows = 256;

void traverse(const Program& program, const Arguments& given, const RoutineCall* routine = nullptr) {
    const PackedTables packed(program, given);
    const Arguments& arguments = packed.arguments();
    const Routes routes = choose_routes(program, arguments);
    if (routine != nullptr && run_as_epilogue(*routine, program, arguments, routes)) return;
    if (program.patch_loop != nullptr) {
        run_patch_loop(program, arguments, routes);
    } else if (program.nest.scatter) {
        run_scatter(program, arguments, routes);
    } else if (program.stages.empty()) {
        run_map(program, arguments, routes);
    } else if (is_across(program.nest.direction)) {
        run_across(program, arguments, routes);
    } else {
        run_along(program, arguments, routes);
    }
}

}  // namespace

Variant variant_for(const Nest& nest, const Arguments& arguments) {
    if (arguments.row_length() > kLeaf) {
        if (!is_across(nest.direction)) return Variant::LongRows;
        if (arguments.rows() <= kMostStackedRows) return Variant::FewRows;
    }
    return suits_patch_loop(nest, arguments) ? Variant::Patches : Variant::Plain;
}

Tiers::Tiers(const Nest& nest, Variant variant)
    : variant_(variant), interpreted_(nest, variant), lookup_key_(find_lookup_key(nest)), next_look_(kHotWork) {}

void Tiers::prepare() {
    const CpuTier tier = settings().cpu_tier;
    if (settled_ || tier == CpuTier::Interpreter) return;
    if (tier == CpuTier::Compiled || work_ >= next_look_) compile(tier == CpuTier::Compiled);
}

void Tiers::run(const Arguments& arguments, const RoutineCall* routine) {
    if (routine == nullptr && lookup_key_ && run_by_lookup(interpreted_, arguments, *lookup_key_)) return;
    if (settings().cpu_tier == CpuTier::Interpreter) return traverse(interpreted_, arguments, routine);
    prepare();
    if (compiled_ && has_hazard(*compiled_, arguments)) return traverse(interpreted_, arguments, routine);
    if (trials_ > 0 && routine == nullptr) return run_trial(arguments);
    const auto points = static_cast<double>(arguments.points());
    work_ += points * interpreted_.cost * (variant_ == Variant::Patches ? kPatchPenalty : 1);
    traverse(compiled_ ? *compiled_ : interpreted_, arguments, routine);
}

void Tiers::compile(bool wait) {
    const bool in_patches = variant_ == Variant::Patches;
    next_look_ = work_ + kWorkBetweenPolls;
    if (!compilation_) {
        const std::string source = in_patches ? PatchSource(interpreted_).code : print_fused_loops(interpreted_);
        settled_ = source.empty();
        if (!settled_) compilation_ = Compilation::start(source, interpreted_.nest.fast_math, wait);
    }
    if (!compilation_ || !compilation_->is_over(wait)) return;
    settled_ = true;
    if (!compilation_->library()) return;
    Program program = interpreted_;
    in_patches ? install_patch_loop(program, compilation_->library())
               : install_fused_loops(program, compilation_->library(), !wait);
    compiled_ = std::move(program);
    if (in_patches && !wait) trials_ = kTrials;
}

/// How a patch loop fares depends on the strides and the cache, so it is timed on real work.
void Tiers::run_trial(const Arguments& arguments) {
    const int turn = --trials_ % 2;
    const auto start = std::chrono::steady_clock::now();
    traverse(turn == 1 && compiled_ ? *compiled_ : interpreted_, arguments);
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    best_pace_[turn] = std::max(best_pace_[turn], static_cast<double>(arguments.rows()) / elapsed.count());
    if (trials_ == 0 && best_pace_[0] > best_pace_[1]) compiled_.reset();
}

}  // namespace numfuse::cpu
