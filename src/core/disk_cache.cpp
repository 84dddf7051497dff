#include "core/disk_cache.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <random>
#include <sstream>
#include <vector>

#include "core/settings.h"
#include "core/text.h"

namespace numfuse::disk_cache {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t kMostBytes = std::uintmax_t{256} << 20;
constexpr int kStoresPerTrim = 256;

/// Makes the folder if need be, and tells whether it is this user's alone to write to.
bool is_private(const fs::path& folder) {
    mkdir(folder.c_str(), S_IRWXU);
    struct stat status{};
    return stat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

/// Entries are code that will be run. They have a folder of their own, as trimming removes any file in it.
std::optional<fs::path> private_folder() {
    if (settings().cache_dir.empty()) return std::nullopt;
    const fs::path folder = fs::path(settings().cache_dir) / "kernels";
    std::error_code ignored;
    fs::create_directories(folder.parent_path().parent_path(), ignored);
    return is_private(folder.parent_path()) && is_private(folder) ? std::optional(folder) : std::nullopt;
}

/// An entry holds its whole key, so two keys with one file name cannot be confused.
std::string entry(std::string_view key, std::string_view binary) { return text(key, '\0', binary, digest(binary)); }

/// Removes the oldest entries beyond the limit.
void trim(const fs::path& folder) {
    std::error_code error;
    std::vector<std::pair<fs::file_time_type, fs::path>> files;
    for (fs::directory_iterator file(folder, error); file != fs::directory_iterator(); file.increment(error)) {
        files.emplace_back(file->last_write_time(error), file->path());
    }
    std::ranges::sort(files, std::greater());
    std::uintmax_t kept = 0;
    for (const auto& [time, path] : files) {
        if (const std::uintmax_t bytes = fs::file_size(path, error); !error) kept += bytes;
        if (kept > kMostBytes) fs::remove(path, error);
    }
}

}  // namespace

std::string digest(std::string_view content) {
    const std::string digits = std::to_string(std::hash<std::string_view>()(content));
    return std::string(20 - digits.size(), '0') + digits;
}

std::string read_file(const fs::path& path) {
    std::ostringstream content;
    content << std::ifstream(path, std::ios::binary).rdbuf();
    return std::move(content).str();
}

std::optional<std::string> load(std::string_view key) {
    const auto folder = private_folder();
    if (!folder) return std::nullopt;
    const std::string content = read_file(*folder / digest(key));
    const std::size_t overhead = entry(key, "").size();
    if (content.size() < overhead) return std::nullopt;
    std::string binary = content.substr(key.size() + 1, content.size() - overhead);
    return content == entry(key, binary) ? std::optional(std::move(binary)) : std::nullopt;
}

void store(std::string_view key, std::string_view binary) {
    const auto folder = private_folder();
    if (!folder) return;
    if (static int stores = 0; stores++ % kStoresPerTrim == 0) trim(*folder);

    const fs::path draft = *folder / text("draft-", getpid(), '-', std::random_device()());
    std::ofstream file(draft, std::ios::binary);
    file << entry(key, binary);
    file.close();
    std::error_code error;
    if (file) fs::rename(draft, *folder / digest(key), error);
    if (!file || error) fs::remove(draft, error);
}

}  // namespace numfuse::disk_cache
