#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <string>
#include <string_view>

/// What libFuzzer's targets share. Each defines `try_input`, which must neither crash nor fail an `expect`.
namespace numfuse::fuzz {

void try_input(std::string_view input);

inline void expect(bool condition, const char* what) {
    if (condition) return;
    std::cerr << "expected that " << what << '\n';
    std::abort();
}

/// The path of a file in memory that holds these bytes until the next call.
inline std::string file_with(std::string_view bytes) {
    static const int file = memfd_create("input", 0);
    expect(ftruncate(file, 0) == 0 && pwrite(file, bytes.data(), bytes.size(), 0) == std::ssize(bytes),
           "a file can be written");
    return "/proc/self/fd/" + std::to_string(file);
}

}  // namespace numfuse::fuzz

// NOLINTNEXTLINE(misc-definitions-in-headers,readability-identifier-naming): a target is one translation unit
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    numfuse::fuzz::try_input({reinterpret_cast<const char*>(data), size});
    return 0;
}
