#pragma once

#include <array>
#include <cstddef>
#include <string>

#include "core/library.h"

namespace numfuse::cuda {

/// The part of the CUDA driver's API that numfuse uses. It is loaded at run time, so that one build serves machines
/// with and without a GPU, and needs no toolkit to compile.
struct Driver {
    using Status = int;
    using Context = struct OpaqueContext*;
    using Stream = struct OpaqueStream*;
    using Event = struct OpaqueEvent*;
    using Module = struct OpaqueModule*;
    using Function = struct OpaqueFunction*;
    using Graph = struct OpaqueGraph*;
    using GraphInstance = struct OpaqueGraphInstance*;

    struct LaunchAttribute {
        int id;
        alignas(8) std::array<int, 16> value;
    };
    struct LaunchConfig {
        std::array<unsigned, 3> blocks;
        std::array<unsigned, 3> threads;
        unsigned shared_bytes;
        Stream stream;
        const LaunchAttribute* attributes;
        unsigned attribute_count;
    };

    static constexpr Status kOutOfMemory = 2;
    static constexpr int kCapabilityMajor = 75;
    static constexpr int kCapabilityMinor = 76;
    static constexpr unsigned kNonBlockingStream = 1;
    static constexpr unsigned kUntimedEvent = 2;
    static constexpr int kRelaxedCapture = 2;
    static constexpr int kPointersDevice = 9;
    /// A programmatic dependent launch: the kernel may start before the last has ended, and waits for that itself.
    static constexpr LaunchAttribute kEarlyStart{6, {1}};

    /// Throws a `Device` error that says what is missing.
    Driver();

    /// Throws a `Device` error, unless the status is success.
    void check(Status status, const char* action) const {
        if (status != 0) report(status, action);
    }

    /// A driver that was started before a fork is of no use in the child.
    static inline bool is_in_forked_child = false;

    Library library;
    int device_count = 0;

    Status (*get_device)(int* device, int ordinal) = nullptr;
    Status (*get_attribute)(int* value, int attribute, int device) = nullptr;
    Status (*retain_context)(Context* context, int device) = nullptr;
    Status (*set_context)(Context context) = nullptr;
    Status (*create_stream)(Stream* stream, unsigned flags) = nullptr;
    Status (*wait_for_stream)(Stream stream) = nullptr;
    Status (*wait_for_context)() = nullptr;
    Status (*create_event)(Event* event, unsigned flags) = nullptr;
    Status (*record_event)(Event event, Stream stream) = nullptr;
    Status (*await_event)(Stream stream, Event event, unsigned flags) = nullptr;
    Status (*ask_about_pointer)(void* answer, int attribute, const std::byte* device) = nullptr;
    Status (*allocate)(std::byte** device, std::size_t bytes) = nullptr;
    Status (*release)(std::byte* device) = nullptr;
    Status (*set_bytes)(std::byte* device, unsigned char value, std::size_t bytes, Stream stream) = nullptr;
    Status (*copy_to_device)(std::byte* device, const void* host, std::size_t bytes, Stream stream) = nullptr;
    Status (*copy_to_host)(void* host, const std::byte* device, std::size_t bytes, Stream stream) = nullptr;
    Status (*copy_on_device)(std::byte* to, const std::byte* from, std::size_t bytes, Stream stream) = nullptr;
    Status (*load_module)(Module* module, const void* image) = nullptr;
    Status (*unload_module)(Module module) = nullptr;
    Status (*get_function)(Function* function, Module module, const char* name) = nullptr;
    Status (*launch)(const LaunchConfig* config, Function function, void** parameters, void** extra) = nullptr;
    Status (*exchange_capture_mode)(int* mode) = nullptr;
    Status (*begin_capture)(Stream stream, int mode) = nullptr;
    Status (*end_capture)(Stream stream, Graph* graph) = nullptr;
    Status (*instantiate_graph)(GraphInstance* instance, Graph graph, unsigned long long flags) = nullptr;
    Status (*launch_graph)(GraphInstance instance, Stream stream) = nullptr;
    Status (*destroy_graph)(Graph graph) = nullptr;
    Status (*destroy_graph_instance)(GraphInstance instance) = nullptr;

  private:
    [[noreturn]] void report(Status status, const char* action) const;

    Status (*describe_)(Status status, const char** text) = nullptr;
};

/// Loaded and initialised on first use.
const Driver& driver();

}  // namespace numfuse::cuda
