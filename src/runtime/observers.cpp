#include "runtime/observers.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <unordered_map>

#include "core/immortal.h"
#include "core/text.h"
#include "runtime/devices.h"

namespace numfuse {
namespace {

/// Whatever the locale.
std::string decimal(double number, int places) {
    std::array<char, 64> digits{};
    return {digits.data(), std::to_chars(digits.begin(), digits.end(), number, std::chars_format::fixed, places).ptr};
}

/// As in "model.py:4,5 main.py:20".
std::string places_of(std::span<const SourceLine> lines) {
    std::string places;
    std::string_view file;
    for (const SourceLine& line : lines) {
        const std::string_view name = line.file.substr(line.file.rfind('/') + 1);
        places +=
            std::exchange(file, line.file) == line.file ? text(',', line.number) : text(' ', name, ':', line.number);
    }
    std::ranges::replace_if(places, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, '?');
    return places;
}

/// The code follows the first kernel that has it. Later ones only refer to that.
std::string source_or_reference(std::string source, std::int64_t number) {
    static auto& first_users = immortal<std::unordered_map<std::string, std::int64_t>>();
    if (source.empty()) return "\n";
    const auto [first, is_new] = first_users.try_emplace(std::move(source), number);
    if (!is_new) return text("; source as for kernel ", first->second, '\n');
    return text('\n', first->first, first->first.ends_with('\n') ? "" : "\n");
}

void print(Kernel& kernel, const KernelReport& report, std::chrono::duration<double> time) {
    static std::int64_t number = 0;
    std::string entry = text("numfuse: kernel ", ++number, " on ", report.device.name(), ": ", report.kind, ", ",
                             report.bytes, " bytes");
    if (settings().debug >= Debug::Times) {
        const double gigabytes = static_cast<double>(report.bytes) / 1e9;
        entry += text(", ", decimal(time.count() * 1e3, 3), " ms, ", decimal(gigabytes / time.count(), 1), " GB/s");
    }
    entry += text("; ops: ", report.ops.empty() ? "copy or fill" : join(report.ops, " "));
    if (!report.lines.empty()) entry += text("; at", places_of(report.lines));
    if (report.run_by.has_value()) entry += text("; run by", places_of({&*report.run_by, 1}));
    entry += text("; cut: ", report.reason);
    entry += settings().debug >= Debug::Source ? source_or_reference(source_of(kernel, backend(report.device)), number)
                                               : "\n";
    std::fwrite(entry.data(), 1, entry.size(), stderr);
}

}  // namespace

void announce(Kernel& kernel, KernelReport report, Profile::Clock::time_point start) {
    const Profile::Clock::time_point end = Profile::Clock::now();
    if (report.run_by.has_value()) {
        const SourceLine line = current_line();
        report.run_by = line.is_known() ? std::optional(line) : std::nullopt;
    }
    if (settings().debug != Debug::Nothing) print(kernel, report, end - start);
    Profile::add_kernel(std::move(report), start, end);
}

}  // namespace numfuse
