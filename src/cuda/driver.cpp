#include "cuda/driver.h"

#include <pthread.h>

#include "core/error.h"
#include "core/immortal.h"

namespace numfuse::cuda {

Driver::Driver() : library("libcuda.so.1") {
    if (!library) {
        fail(ErrorKind::Device, "cannot use cuda: the NVIDIA driver does not load (", library.failure(),
             "); it is not installed, or this machine has no NVIDIA GPU");
    }
    Status (*initialise)(unsigned flags) = nullptr;
    Status (*count_devices)(int* count) = nullptr;
    Status (*get_version)(int* version) = nullptr;
    library.bind(describe_, "cuGetErrorString");
    library.bind(get_version, "cuDriverGetVersion");
    int version = 0;
    check(get_version(&version), "query the NVIDIA driver");
    if (version < 13000) {
        fail(ErrorKind::Device, "cannot use cuda: the NVIDIA driver is for CUDA ", version / 1000, '.',
             version % 1000 / 10, ", and numfuse needs 13 (driver 580 or later)");
    }
    library.bind(initialise, "cuInit");
    library.bind(count_devices, "cuDeviceGetCount");
    library.bind(get_device, "cuDeviceGet");
    library.bind(get_attribute, "cuDeviceGetAttribute");
    library.bind(retain_context, "cuDevicePrimaryCtxRetain");
    library.bind(set_context, "cuCtxSetCurrent");
    library.bind(create_stream, "cuStreamCreate");
    library.bind(wait_for_stream, "cuStreamSynchronize");
    library.bind(wait_for_context, "cuCtxSynchronize");
    library.bind(create_event, "cuEventCreate");
    library.bind(record_event, "cuEventRecord");
    library.bind(await_event, "cuStreamWaitEvent");
    library.bind(ask_about_pointer, "cuPointerGetAttribute");
    library.bind(allocate, "cuMemAlloc_v2");
    library.bind(release, "cuMemFree_v2");
    library.bind(set_bytes, "cuMemsetD8Async");
    library.bind(copy_to_device, "cuMemcpyHtoDAsync_v2");
    library.bind(copy_to_host, "cuMemcpyDtoHAsync_v2");
    library.bind(copy_on_device, "cuMemcpyDtoDAsync_v2");
    library.bind(load_module, "cuModuleLoadData");
    library.bind(unload_module, "cuModuleUnload");
    library.bind(get_function, "cuModuleGetFunction");
    library.bind(launch, "cuLaunchKernelEx");
    library.bind(exchange_capture_mode, "cuThreadExchangeStreamCaptureMode");
    library.bind(begin_capture, "cuStreamBeginCapture_v2");
    library.bind(end_capture, "cuStreamEndCapture");
    library.bind(instantiate_graph, "cuGraphInstantiateWithFlags");
    library.bind(launch_graph, "cuGraphLaunch");
    library.bind(destroy_graph, "cuGraphDestroy");
    library.bind(destroy_graph_instance, "cuGraphExecDestroy");
    check(initialise(0), "start the NVIDIA driver");
    pthread_atfork(nullptr, nullptr, [] { is_in_forked_child = true; });
    check(count_devices(&device_count), "count the GPUs");
}

void Driver::report(Status status, const char* action) const {
    const char* description = nullptr;
    describe_(status, &description);
    fail(status == kOutOfMemory ? ErrorKind::Memory : ErrorKind::Device, "cuda could not ", action, ": ",
         description != nullptr ? description : "unknown error", " (", status, ")");
}

const Driver& driver() {
    static const Driver& loaded = immortal<Driver>();
    return loaded;
}

}  // namespace numfuse::cuda
