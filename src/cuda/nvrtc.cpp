#include "cuda/nvrtc.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <memory>
#include <vector>

#include "core/counters.h"
#include "core/disk_cache.h"
#include "core/error.h"
#include "core/immortal.h"
#include "core/library.h"
#include "core/processors.h"
#include "ir/print.h"

namespace numfuse::cuda {
namespace {

constexpr std::string_view kDeviceSource =
#include "device_source.inc"
    ;

struct Nvrtc {
    using Program = struct OpaqueProgram*;
    static constexpr int kOutOfMemory = 1;

    Nvrtc() : library(find_library("libnvrtc.so.13")) {
        if (!library) {
            fail(ErrorKind::Device, "cannot use cuda: NVRTC 13 does not load (", library.failure(),
                 "); pip install 'numfuse[cuda]' brings it");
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
        int (*count_targets)(int* count) = nullptr;
        int (*get_targets)(int* targets) = nullptr;
        library.bind(count_targets, "nvrtcGetNumSupportedArchs");
        library.bind(get_targets, "nvrtcGetSupportedArchs");
        int count = 0;
        count_targets(&count);
        targets.resize(count);
        get_targets(targets.data());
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
    std::vector<int> targets;  ///< The compute capabilities that it knows, in ascending order.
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
        const int status = get_size(program, &size);
        std::string bytes(size, '\0');
        if (status != 0 || get(program, bytes.data()) != 0) fail(ErrorKind::Device, "NVRTC could not give its result");
        return bytes;
    };

    std::vector<const char*> pointers(options.size());
    std::ranges::transform(options, pointers.begin(), &std::string::c_str);
    if (const int status = api.compile(program, static_cast<int>(pointers.size()), pointers.data()); status != 0) {
        fail(status == Nvrtc::kOutOfMemory ? ErrorKind::Memory : ErrorKind::Device, "NVRTC ", api.version,
             " could not compile a kernel (", status, "):\n", fetch(api.log_size, api.log).c_str());
    }
    return fetch(api.cubin_size, api.cubin);
}

const std::string& headers() {
    static const std::string source = text(scalar_source(), kDeviceSource, kPreamble);
    return source;
}

/// A kernel to compile, and what came of that.
struct Job {
    Job(const std::string& kernel_source, int capability, bool fast_math)
        : source(kernel_source),
          options{"--std=c++17",
                  "-default-device",
                  "--minimal",
                  "--no-cache",
                  text("--gpu-architecture=sm_", capability),
                  fast_math ? "--use_fast_math" : "--fmad=false"} {
        static const std::string headers_digest = disk_cache::digest(headers());
        key = text("nvrtc ", nvrtc().version, ' ', join(options, " "), '\n', headers_digest, '\n', source);
    }

    std::string source;
    std::vector<std::string> options;
    std::string key;
    std::optional<std::string> cubin;
    std::exception_ptr failure;
};

void run_side_by_side(const std::vector<Job*>& jobs) {
    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
        for (std::size_t i = next++; i < jobs.size(); i = next++) {
            try {
                jobs[i]->cubin = run_nvrtc(headers() + jobs[i]->source, jobs[i]->options);
            } catch (...) {
                jobs[i]->failure = std::current_exception();
            }
        }
    };
    // A helper for which the system has no thread is deferred, and finds nothing left.
    std::vector<std::future<void>> helpers(std::min<std::size_t>(jobs.size(), usable_processors()) - 1);
    for (std::future<void>& helper : helpers) helper = std::async(work);
    work();
}

void finish(std::vector<Job>& jobs) {
    std::vector<Job*> missing;
    for (Job& job : jobs) {
        job.cubin = disk_cache::load(job.key);
        if (!job.cubin) missing.push_back(&job);
    }
    if (missing.empty()) return;
    run_side_by_side(missing);
    for (const Job* job : missing) {
        if (!job->cubin) continue;
        ++counters.compiles;
        disk_cache::store(job->key, *job->cubin);
    }
}

struct Jobs {
    std::vector<Job> expected;
    std::vector<Job> finished;  ///< Those that were expected last.

    void expect(Job job) {
        if (std::ranges::count(expected, job.key, &Job::key) == 0) expected.push_back(std::move(job));
    }
};

Jobs& jobs() {
    static auto& all = immortal<Jobs>();
    return all;
}

}  // namespace

void require_nvrtc() { nvrtc(); }

int target_for(int capability) {
    const std::vector<int>& targets = nvrtc().targets;
    const auto after = std::ranges::upper_bound(targets, capability);
    if (after != targets.begin() && after[-1] / 10 == capability / 10) return after[-1];
    fail(ErrorKind::Device, "cannot use a GPU of compute capability ", capability / 10, '.', capability % 10,
         ": NVRTC ", nvrtc().version,
         after == targets.begin() ? " no longer knows it" : " is too old for it; pip install -U nvidia-cuda-nvrtc");
}

std::string compile(const std::string& kernel_source, int capability, bool fast_math) {
    const Job wanted(kernel_source, capability, fast_math);
    auto& [expected, finished] = jobs();
    if (std::ranges::count(finished, wanted.key, &Job::key) == 0) {
        jobs().expect(wanted);
        std::vector<Job> batch = std::exchange(expected, {});
        finish(batch);
        if (batch.size() > 1) finished.clear();
        std::ranges::move(batch, std::back_inserter(finished));
    }
    const auto found = std::ranges::find(finished, wanted.key, &Job::key);
    Job done = std::move(*found);
    finished.erase(found);
    if (!done.cubin) std::rethrow_exception(done.failure);
    return std::move(*done.cubin);
}

void expect_to_compile(const std::string& kernel_source, int capability, bool fast_math) {
    jobs().expect(Job(kernel_source, capability, fast_math));
}

}  // namespace numfuse::cuda
