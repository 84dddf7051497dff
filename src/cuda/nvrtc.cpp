#include "cuda/nvrtc.h"

#include <algorithm>
#include <memory>
#include <vector>

#include "core/counters.h"
#include "core/disk_cache.h"
#include "core/error.h"
#include "core/immortal.h"
#include "core/library.h"
#include "ir/print.h"

namespace numfuse::cuda {
namespace {

constexpr std::string_view kDeviceSource =
#include "device_source.inc"
    ;

struct Nvrtc {
    using Program = struct OpaqueProgram*;

    Nvrtc() : library(find_library("libnvrtc.so.13")) {
        if (!library) {
            fail(ErrorKind::Device,
                 "cannot use cuda: NVRTC 13 (libnvrtc.so.13) is missing; pip install 'numfuse[cuda]' brings it");
        }
        int (*get_version)(int* major, int* minor) = nullptr;
        library.bind(get_version, "nvrtcVersion");
        library.bind(create, "nvrtcCreateProgram");
        library.bind(destroy, "nvrtcDestroyProgram");
        library.bind(compile, "nvrtcCompileProgram");
        library.bind(log_size, "nvrtcGetProgramLogSize");
        library.bind(log, "nvrtcGetProgramLog");
        library.bind(cubin_size, "nvrtcGetCUBINSize");
        library.bind(cubin, "nvrtcGetCUBIN");
        int major = 0;
        int minor = 0;
        get_version(&major, &minor);
        version = text(major, '.', minor);
        // NVRTC opens this by its bare name, which finds it outside the system's folders only if it is already loaded.
        const std::string folder = library.path().substr(0, library.path().rfind('/') + 1);
        builtins = Library(text(folder, "libnvrtc-builtins.so.", version));
    }

    Library library;
    Library builtins;
    std::string version;
    int (*create)(Program* program, const char* source, const char* name, int header_count, const char* const* headers,
                  const char* const* header_names) = nullptr;
    int (*destroy)(Program* program) = nullptr;
    int (*compile)(Program program, int option_count, const char* const* options) = nullptr;
    int (*log_size)(Program program, std::size_t* size) = nullptr;
    int (*log)(Program program, char* text) = nullptr;
    int (*cubin_size)(Program program, std::size_t* size) = nullptr;
    int (*cubin)(Program program, char* bytes) = nullptr;
};

const Nvrtc& nvrtc() {
    static const Nvrtc& loaded = immortal<Nvrtc>();
    return loaded;
}

std::string run_nvrtc(const std::string& source, const std::vector<std::string>& options) {
    const Nvrtc& api = nvrtc();
    Nvrtc::Program program = nullptr;
    if (api.create(&program, source.c_str(), "kernel.cu", 0, nullptr, nullptr) != 0)
        fail(ErrorKind::Memory, "NVRTC could not start");
    const std::unique_ptr<Nvrtc::Program, decltype(api.destroy)> owner(&program, api.destroy);
    const auto fetch = [program](auto get_size, auto get) {
        std::size_t size = 0;
        get_size(program, &size);
        std::string bytes(size, '\0');
        get(program, bytes.data());
        return bytes;
    };

    std::vector<const char*> pointers(options.size());
    std::ranges::transform(options, pointers.begin(), &std::string::c_str);
    if (api.compile(program, static_cast<int>(pointers.size()), pointers.data()) != 0) {
        fail(ErrorKind::Device, "NVRTC ", api.version, " could not compile a kernel:\n", fetch(api.log_size, api.log));
    }
    return fetch(api.cubin_size, api.cubin);
}

}  // namespace

void require_nvrtc() { nvrtc(); }

std::string compile(const std::string& kernel_source, int capability, bool fast_math) {
    static const std::string headers = text(scalar_source(), kDeviceSource, kPreamble);
    static const std::string headers_digest = disk_cache::digest(headers);
    const std::vector<std::string> options{"--std=c++17", "-default-device", text("--gpu-architecture=sm_", capability),
                                           fast_math ? "--use_fast_math" : "--fmad=false"};
    const std::string key =
        text("nvrtc ", nvrtc().version, ' ', join(options, " "), '\n', headers_digest, '\n', kernel_source);
    if (auto cached = disk_cache::load(key)) return std::move(*cached);

    std::string cubin = run_nvrtc(headers + kernel_source, options);
    ++counters.compiles;
    disk_cache::store(key, cubin);
    return cubin;
}

}  // namespace numfuse::cuda
