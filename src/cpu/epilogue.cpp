#include "ir/epilogue.h"
#include "cpu/routines/routines.h"
#include "cpu/traversal.h"

namespace numfuse::cpu {

bool run_as_epilogue(const RoutineCall& routine, const Program& program, const Arguments& arguments,
                     const Routes& routes) {
    if (!walks_in_order(program.nest, arguments, routine.result)) return call(routine, nullptr);
    const int capacity = program.patch_loop != nullptr ? kChunk : tile_capacity(program);
    const std::int64_t step = program.patch_loop != nullptr ? 1 << 24 : capacity;
    return call(routine, [&](std::span<const Stretch> stretches) {
        Frame& frame = Frame::enter(program, arguments, routes, capacity);
        frame.outer.walk(program.nest, arguments, axes_from(0, program.nest.rank()));
        for (const auto [first, count] : stretches) {
            for (std::int64_t done = 0; done < count; done += step) {
                frame.outer.cover(first + done, static_cast<int>(std::min(step, count - done)));
                program.patch_loop != nullptr ? frame.outer.run(program.patch_loop, frame.registers())
                                              : frame.run(program.after, frame.outer);
            }
        }
        frame.leave();
    });
}

}  // namespace numfuse::cpu
