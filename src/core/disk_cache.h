#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

/// Compiled kernels on disk, under `settings().cache_dir`. The key must say everything that the binary depends on.
/// Nothing here fails: a folder that is unusable, or that others can write to, is as good as empty.
namespace numfuse::disk_cache {

std::optional<std::string> load(std::string_view key);
void store(std::string_view key, std::string_view binary);

/// Stands for a long text within a key.
std::string digest(std::string_view content);

/// A file's bytes; none if it cannot be read.
std::string read_file(const std::filesystem::path& path);

}  // namespace numfuse::disk_cache
