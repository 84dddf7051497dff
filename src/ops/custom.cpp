#include "ops/custom.h"

#include <algorithm>
#include <deque>
#include <vector>

#include "core/disk_cache.h"
#include "core/error.h"
#include "core/immortal.h"

namespace numfuse {
namespace {

constexpr int kMostOps = 30'000;
/// Nothing is known of it, so it is taken to be like one of the dearer math functions.
constexpr int kCost = 20;

constexpr std::string_view kSurroundings =
#include "custom_source.inc"
    ;

struct Definition {
    std::string name;
    std::string function;
    std::string source;
    OpInfo info;
};

std::deque<Definition>& definitions() {
    static auto& all = immortal<std::deque<Definition>>();
    return all;
}

const Definition& definition_of(Op op) { return definitions()[static_cast<int>(op) - kOpCount]; }

std::string function_body(std::string_view code) {
    const std::size_t last = code.find_last_not_of(" \t\r\n");
    if (last == std::string_view::npos) fail(ErrorKind::Value, "a kernel's code is empty");
    const bool has_return = code.find("return") != std::string_view::npos;
    if (has_return && code.find(';') != std::string_view::npos) return text("#line 1 \"kernel\"\n", code, '\n');
    return text("return\n#line 1 \"kernel\"\n", code, "\n;\n");
}

}  // namespace

Op define_op(const std::string& name, std::span<const std::string> parameters, std::string_view code) {
    const auto arity = static_cast<int>(parameters.size());
    if (arity < 1 || arity > kMostCustomOperands) {
        fail(ErrorKind::Value, "a kernel has 1 to ", kMostCustomOperands, " parameters, not ", arity);
    }
    const std::string rest = text("(T ", join(parameters, ", T "), ") {\n", function_body(code), "}\n");
    // Named by its content, so that other processes find its kernels in the disk cache.
    const std::string id = "f" + disk_cache::digest(text(name, '\n', rest));
    std::string function = text("numfuse::custom::apply<numfuse::custom::", id, '>');

    auto& all = definitions();
    if (const auto same = std::ranges::find(all, function, &Definition::function); same != all.end())
        return same->info.op;
    if (all.size() == kMostOps) fail(ErrorKind::Value, "a process may define at most ", kMostOps, " kernels");
    const auto op = static_cast<Op>(kOpCount + all.size());
    std::string source = text("struct ", id, " {\ntemplate <class T>\nstatic T numfuse_call", rest, "};\n");
    Definition& added = all.emplace_back(Definition{name, std::move(function), std::move(source), info(Op::add)});
    added.info = {op, added.name, arity, dtypes::kReals, OpRole::Helper, ResultRule::Same, kCost, dtypes::kNone};
    return op;
}

const OpInfo& custom_info(Op op) { return definition_of(op).info; }

std::string_view custom_function(Op op) { return definition_of(op).function; }

std::string custom_source(std::span<const Op> ops) {
    if (ops.empty()) return {};
    std::string source = text(kSurroundings, "namespace numfuse::custom {\n");
    for (const Op op : ops) source += definition_of(op).source;
    return source + "}\n";
}

}  // namespace numfuse
