#include "core/disk_cache.h"

#include <fstream>

#include "core/settings.h"
#include "target.h"

namespace numfuse::fuzz {

/// The input is a key, a zero byte and the rest. It is tried as an entry, and the rest as a binary to be stored.
/// NUMFUSE_CACHE_DIR should name an empty folder.
void try_input(std::string_view input) {
    const std::string_view key = input.substr(0, input.find('\0'));
    const std::string_view binary = input.substr(key.size());
    const auto path = std::filesystem::path(settings().cache_dir) / "kernels" / disk_cache::digest(key);
    const auto load_from = [&](std::string_view content) {
        std::ofstream(path, std::ios::binary) << content;
        return disk_cache::load(key);
    };

    disk_cache::store(key, binary);
    expect(disk_cache::load(key) == binary, "what is stored is loaded");
    std::string entry = disk_cache::read_file(path);
    const std::size_t place = std::hash<std::string_view>()(input) % entry.size();
    expect(!load_from(entry.substr(0, place)), "a truncated entry is refused");
    ++entry[place];
    expect(!load_from(entry), "a damaged entry is refused");

    if (const auto loaded = load_from(input)) {
        disk_cache::store(key, *loaded);
        expect(disk_cache::read_file(path) == input, "only what `store` writes is loaded");
    }
    std::filesystem::remove(path);
}

}  // namespace numfuse::fuzz
