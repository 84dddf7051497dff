#include "cuda/series.h"

#include <array>

namespace numfuse::cuda {
namespace {

class GraphSeries final : public LaunchSeries {
  public:
    GraphSeries(Gpu& gpu, Driver::Graph graph) : gpu_(gpu), scratch_(shared_memory()) {
        const Driver& api = gpu.enter();
        api.check(api.instantiate_graph(&instance_, graph, 0), "build a graph");
    }

    ~GraphSeries() override {
        if (gpu_.is_reachable()) driver().destroy_graph_instance(instance_);
    }

    bool run() override {
        if (shared_memory() != scratch_) return false;
        const Driver& api = gpu_.enter();
        api.check(api.launch_graph(instance_, gpu_.stream()), "launch a graph");
        return true;
    }

  private:
    /// The kernels have these addresses too, which change when another kernel needs more room.
    std::array<std::byte*, 2> shared_memory() { return {gpu_.scratch(0), gpu_.counters(0)}; }

    Gpu& gpu_;
    std::array<std::byte*, 2> scratch_;
    Driver::GraphInstance instance_ = nullptr;
};

}  // namespace

std::unique_ptr<LaunchSeries> record_series(Gpu& gpu, const std::function<void()>& launch) {
    const Driver& api = gpu.enter();
    api.check(api.begin_capture(gpu.stream(), Driver::kRelaxedCapture), "record a graph");
    Driver::Graph graph = nullptr;
    const auto destroy = [&api](Driver::Graph* ended) {
        if (*ended != nullptr) api.destroy_graph(*ended);
    };
    const std::unique_ptr<Driver::Graph, decltype(destroy)> owner(&graph, destroy);
    try {
        launch();
    } catch (...) {
        api.end_capture(gpu.stream(), &graph);
        throw;
    }
    api.check(api.end_capture(gpu.stream(), &graph), "record a graph");
    return std::make_unique<GraphSeries>(gpu, graph);
}

}  // namespace numfuse::cuda
