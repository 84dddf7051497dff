#include "cuda/routines/launcher.h"

namespace numfuse::cuda {
namespace {

constexpr std::string_view kSource =
#include "routines_nonzero.inc"
    ;
constexpr KernelFamily kNonzero{kSource, "NonzeroParameters", device::kNonzeroThreads};

}  // namespace

void nonzero(Launcher launcher, const RoutineCall& call) {
    const std::int64_t segments = ceil_div(call.inputs[0].layout->size, device::kNonzeroSegment);
    const std::int64_t blocks = ceil_div(segments, device::kNonzeroThreads / 32);
    const Buffer ends = launcher.allocate(segments * itemsize(DType::Int64));
    device::NonzeroParameters parameters{.mask = reinterpret_cast<const scalar::u8*>(first_element(call.inputs[0])),
                                         .positions = reinterpret_cast<scalar::i64*>(first_element(call.result)),
                                         .ends = reinterpret_cast<scalar::i64*>(ends.data()),
                                         .size = call.inputs[0].layout->size,
                                         .room = call.result.layout->size};
    if (segments > 1) {
        launcher.launch(kNonzero, "list_segment<true>(p)", blocks, &parameters);
        scan(launcher, Op::add, DType::Int64, {1, segments - 1, 1}, ends.data(), ends.data());
    }
    launcher.launch(kNonzero, "list_segment<false>(p)", blocks, &parameters);
}

}  // namespace numfuse::cuda
