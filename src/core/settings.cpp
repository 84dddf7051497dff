#include "core/settings.h"

#include <array>
#include <charconv>
#include <cstdlib>
#include <optional>

#include "core/error.h"
#include "core/processors.h"

namespace numfuse {
namespace {

/// An empty variable counts as unset.
std::optional<std::string> variable(const char* name) {
    const char* value = std::getenv(name);
    if (value == nullptr || *value == '\0') return std::nullopt;
    return value;
}

template <class T, std::size_t N>
void read_choice(const char* name, const std::array<std::pair<std::string_view, T>, N>& choices, T& setting) {
    const auto value = variable(name);
    if (!value) return;
    std::vector<std::string_view> words;
    for (const auto& [word, meaning] : choices) {
        words.push_back(word);
        if (word != *value) continue;
        setting = meaning;
        return;
    }
    fail(ErrorKind::Value, name, " is '", *value, "'; use one of ", join(words, ", "));
}

void read_flag(const char* name, bool& setting) {
    constexpr std::array<std::pair<std::string_view, bool>, 6> kFlags{
        {{"1", true}, {"0", false}, {"true", true}, {"false", false}, {"True", true}, {"False", false}}};
    read_choice(name, kFlags, setting);
}

int thread_count() {
    const auto value = variable("NUMFUSE_THREADS");
    if (!value) return std::min(usable_processors(), kMaxThreads);
    int threads = 0;
    const char* end = value->data() + value->size();
    if (std::from_chars(value->data(), end, threads).ptr != end || threads < 1 || threads > kMaxThreads) {
        fail(ErrorKind::Value, "NUMFUSE_THREADS is '", *value, "'; use a number from 1 to ", kMaxThreads);
    }
    return threads;
}

std::string cache_dir() {
    if (const auto chosen = variable("NUMFUSE_CACHE_DIR")) return *chosen;
    if (const auto caches = variable("XDG_CACHE_HOME")) return *caches + "/numfuse";
    if (const auto home = variable("HOME")) return *home + "/.cache/numfuse";
    return {};
}

}  // namespace

Settings settings_from_environment() {
    constexpr std::array<std::pair<std::string_view, CpuTier>, 3> kTiers{
        {{"auto", CpuTier::Auto}, {"interpreter", CpuTier::Interpreter}, {"compiled", CpuTier::Compiled}}};
    constexpr std::array<std::pair<std::string_view, Debug>, 4> kLevels{
        {{"0", Debug::Nothing}, {"1", Debug::Kernels}, {"2", Debug::Times}, {"3", Debug::Source}}};
    Settings read;
    read_flag("NUMFUSE_LAZY", read.lazy);
    read_flag("NUMFUSE_DETERMINISTIC", read.deterministic);
    read_flag("NUMFUSE_FAST_MATH", read.fast_math);
    read_choice("NUMFUSE_CPU_TIER", kTiers, read.cpu_tier);
    read_choice("NUMFUSE_DEBUG", kLevels, read.debug);
    read.threads = thread_count();
    read.device = Device::parse(variable("NUMFUSE_DEVICE").value_or("cpu"));
    read.cpu_isa = variable("NUMFUSE_CPU_ISA").value_or("");
    read.compiler = variable("NUMFUSE_COMPILER").value_or(read.compiler);
    read.cache_dir = cache_dir();
    if (const auto toolkit = variable("CUDA_HOME")) read.library_dirs.push_back(*toolkit + "/lib64");
    return read;
}

}  // namespace numfuse
