#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/device.h"

namespace numfuse {

/// How CPU kernels run. The results are the same in each.
enum class CpuTier : std::uint8_t {
    Auto,         ///< Interpreted, until a hot kernel has been compiled in the background.
    Interpreter,  ///< Never compiled.
    Compiled,     ///< Every kernel waits for the compiler. For tests.
};

/// What is printed to stderr as kernels run. Each level adds to those before it.
enum class Debug : std::uint8_t { Nothing, Kernels, Times, Source };

struct Settings {
    bool lazy = true;
    bool deterministic = true;
    bool fast_math = false;
    int threads = 1;
    Device device;  ///< Where new arrays go.
    CpuTier cpu_tier = CpuTier::Auto;
    Debug debug = Debug::Nothing;
    std::string cpu_isa;                    ///< The widest vector instructions to use; empty for the processor's best.
    std::string compiler = "c++";           ///< The program that compiles hot CPU kernels.
    std::string cache_dir;                  ///< Where compiled kernels are kept; empty for memory only.
    std::vector<std::string> library_dirs;  ///< Searched for NVIDIA's libraries before the system's folders.
};

inline constexpr int kMaxThreads = 1024;

/// The defaults, overridden by the NUMFUSE_* variables. A value that makes no sense is an error that names it.
Settings settings_from_environment();

inline Settings& settings() {
    static Settings current = settings_from_environment();
    return current;
}

}  // namespace numfuse
