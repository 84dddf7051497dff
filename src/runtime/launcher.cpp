#include "runtime/launcher.h"

#include <chrono>

#include "runtime/execute.h"
#include "runtime/observers.h"

namespace numfuse {

void Launcher::bind(Kernel& kernel, const Snapshot& snapshot) {
    if (kernel.is_routine()) {
        const Node& node = *snapshot.nodes[kernel.routine];
        BoundRoutine& routine = routines_[node.mark] = {routine_call(node), {}, {node.layout}};
        for (const Input& input : node.inputs) {
            routine.inputs.push_back(input.node->mark);
            routine.layouts.push_back(input.layout);
        }
    }
    for (Launch& launch : kernel.launches) {
        for (std::size_t i = 0; i < launch.numbers.size(); ++i) {
            if (launch.number_sources[i] >= 0) launch.numbers[i] = snapshot.numbers[launch.number_sources[i]];
        }
    }
}

void Launcher::prepare(Kernel& kernel, Backend& device) {
    for (Launch& launch : kernel.launches) executable_of(launch, device).prepare(arguments(launch));
}

void Launcher::launch(Kernel& kernel, Backend& device, Stop stop) {
    if (device.is_asynchronous() || !is_long(kernel)) return start(kernel, device);
    const LongWork work(stop);
    start(kernel, device);
}

bool Launcher::is_long(const Kernel& kernel) const {
    std::int64_t elements = 0;
    for (const Launch& launch : kernel.launches) elements += launch.points();
    if (kernel.is_routine()) {
        for (const LayoutRef& layout : routines_.at(kernel.routine).layouts) elements += layout->size;
    }
    return elements >= LongWork::kLeastElements;
}

void Launcher::start(Kernel& kernel, Backend& device) {
    if (kernel.is_routine()) {
        BoundRoutine& routine = routines_.at(kernel.routine);
        for (int i = 0; i < routine.inputs.size(); ++i) routine.call.inputs[i].data = data[routine.inputs[i]];
        routine.call.result.data = data[kernel.results[0].node];
        if (kernel.launches.empty()) return device.call(routine.call);
        Launch& epilogue = kernel.launches[0];
        return executable_of(epilogue, device).run_after(device, routine.call, arguments(epilogue));
    }
    for (Launch& launch : kernel.launches) executable_of(launch, device).run(arguments(launch));
}

void Launcher::launch_timed(Kernel& kernel, Backend& device, Stop stop, KernelReport report) {
    device.synchronize();
    const auto start = std::chrono::steady_clock::now();
    launch(kernel, device, stop);
    device.synchronize();
    announce(kernel, std::move(report), start);
}

Arguments Launcher::arguments(Launch& launch) {
    buffers_.clear();
    for (const int node : launch.buffers) buffers_.push_back(node < 0 ? nullptr : data[node]);
    Arguments bound(launch.nest, launch.sizes.data(), buffers_.data(), launch.numbers.data());
    // The CPU's memory can change under a version, while it is lent.
    if (Node* indices = launch.nest.scatter ? versions[launch.buffers.back()] : nullptr) {
        if (!indices->device.is_cpu()) bound.facts = &indices->index_facts();
    }
    return bound;
}

}  // namespace numfuse
