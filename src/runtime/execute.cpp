#include "runtime/execute.h"

#include <chrono>

#include "runtime/devices.h"
#include "runtime/plan_cache.h"
#include "runtime/report.h"

namespace numfuse {
namespace {

class Executor {
  public:
    void execute(std::span<Node* const> outputs) {
        snapshot_.take(outputs);
        Plan& plan = plan_for(snapshot_);
        Backend& device = backend(outputs[0]->device);

        data_.resize(snapshot_.nodes.size());
        for (std::size_t node = snapshot_.pending; node < data_.size(); ++node)
            data_[node] = snapshot_.nodes[node]->buffer.data();
        for (const int node : plan.survivors) snapshot_.nodes[node]->needed_before = true;
        for (Kernel& kernel : plan.kernels) run(kernel, device);
    }

  private:
    struct Result {
        Ref<Node> node;  ///< Storing one result may drop the last other reference to the next.
        Buffer buffer;
    };

    void run(Kernel& kernel, Backend& device) {
        SmallVector<Result, 4> results;
        for (const auto [position, donor] : kernel.results) {
            Node* node = snapshot_.nodes[position];
            results.push_back({Ref<Node>(node), donor < 0 ? Buffer(device.allocator(), node->bytes) : Buffer()});
            data_[position] = donor < 0 ? results.back().buffer.data() : data_[donor];
        }

        // A kernel that works in place must not fail between two of its launches.
        if (kernel.launches.size() > 1 || Profile::any_active()) {
            for (Launch& launch : kernel.launches) executable_of(launch, device).prepare(arguments(launch));
        }
        Profile::any_active() ? launch_timed(kernel, device) : launch_all(kernel, device);

        for (int i = 0; i < results.size(); ++i) {
            if (const int donor = kernel.results[i].donor; donor >= 0)
                results[i].buffer = std::move(snapshot_.nodes[donor]->buffer);
        }
        for (Result& result : results) result.node->become_data(std::move(result.buffer));
    }

    void launch_all(Kernel& kernel, Backend& device) {
        if (kernel.is_routine()) {
            const Node& node = *snapshot_.nodes[kernel.results[0].node];
            device.call(routine_call(node, data_[node.inputs[0].node->mark], data_[node.mark]));
        }
        for (Launch& launch : kernel.launches) executable_of(launch, device).run(arguments(launch));
    }

    void launch_timed(Kernel& kernel, Backend& device) {
        KernelReport report = report_of(kernel, snapshot_);
        device.synchronize();
        const auto start = std::chrono::steady_clock::now();
        launch_all(kernel, device);
        device.synchronize();
        report.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
        Profile::add_to_active(report);
    }

    Arguments arguments(Launch& launch) {
        buffers_.clear();
        for (const int node : launch.buffers) buffers_.push_back(node < 0 ? nullptr : data_[node]);
        for (std::size_t i = 0; i < launch.numbers.size(); ++i) {
            if (launch.number_sources[i] >= 0) launch.numbers[i] = snapshot_.numbers[launch.number_sources[i]];
        }
        Arguments bound(launch.nest, launch.sizes.data(), buffers_.data(), launch.numbers.data());
        // The CPU's memory can change under a version, while it is lent.
        if (Node* indices = launch.nest.scatter ? snapshot_.nodes[launch.buffers.back()] : nullptr) {
            if (!indices->device.is_cpu()) bound.facts = &indices->index_facts();
        }
        return bound;
    }

    Snapshot snapshot_;
    std::vector<std::byte*> data_;  ///< The memory of each node that has some.
    std::vector<std::byte*> buffers_;
};

}  // namespace

void execute(std::span<Node* const> outputs) {
    static Executor executor;
    executor.execute(outputs);
}

RoutineCall routine_call(const Node& node, std::byte* input, std::byte* result) {
    const Input& read = node.inputs[0];
    return {node.routine,
            node.op,
            node.axis,
            {input, read.layout.get(), read.dtype},
            {result, node.layout.get(), node.dtype}};
}

Executable& executable_of(Launch& launch, Backend& backend) {
    if (!launch.executable) launch.executable = backend.executable(launch.nest);
    return *launch.executable;
}

}  // namespace numfuse
