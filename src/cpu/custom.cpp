#include "cpu/custom.h"

#include <map>

#include "core/error.h"
#include "core/immortal.h"
#include "cpu/compiler.h"
#include "ir/print.h"
#include "ops/custom.h"

namespace numfuse::cpu {
namespace {

/// It stops at the count, since users' code may trap on whatever fills the rest of a chunk.
std::string print_loop(Op op, DType dtype) {
    const int bytes = kChunk * register_size(dtype);
    Source source;
    source.open(
        "extern \"C\" void loop(int count, char* out, const char* p0, const char* p1, const char* p2, "
        "unsigned uniform)");
    source.open("for (; count > 0; count -= ", kChunk, ", out += ", bytes, ")");
    const auto operand = [dtype](int i) { return text("load<", type_name(dtype), ">(p", i, ", i)"); };
    source.line("const int length = count < ", kChunk, " ? count : ", kChunk, ";");
    source.line("#pragma GCC ivdep");
    source.line("for (int i = 0; i < length; ++i) store(out, i, ",
                print_compute({Code::Compute, dtype, op, -1, {0, 1, 2}}, operand), ");");
    for (int i = 0; i < info(op).arity; ++i) source.line("if ((uniform & ", 1 << i, ") == 0) p", i, " += ", bytes, ";");
    source.close();
    source.close();
    return custom_source({&op, 1}) + source.str();
}

struct Compiled {
    Library library;
    MapLoop loop = nullptr;
};

}  // namespace

MapLoop custom_loop(Op op, DType dtype) {
    static auto& all = immortal<std::map<std::pair<Op, DType>, Compiled>>();
    Compiled& compiled = all[{op, dtype}];
    if (compiled.loop != nullptr) return compiled.loop;

    const std::shared_ptr<Compilation> compilation = Compilation::start(print_loop(op, dtype), false, true);
    compilation->is_over(true);
    if (!compilation->library()) {
        fail(ErrorKind::Value, "cannot compile the kernel '", info(op).name, "' for ", info(dtype).name, ": ",
             compilation->complaint());
    }
    compiled.library = compilation->library();
    compiled.library.bind(compiled.loop, "loop");
    return compiled.loop;
}

}  // namespace numfuse::cpu
