#include "export/support/weights.h"

#include <vector>

#include "target.h"

namespace numfuse::fuzz {
namespace {

constexpr std::uint64_t kLayout = 7;

bool is_accepted(std::string_view file, std::vector<char>& weights) {
    try {
        support::read_weights(file_with(file), kLayout, weights.data(), weights.size());
        return true;
    } catch (const std::runtime_error&) {
        return false;
    }
}

}  // namespace

/// A file that is accepted gives all its data, and is refused once any one bit of that has changed.
void try_input(std::string_view input) {
    constexpr std::size_t kHeader = sizeof(support::WeightsHeader);
    for (const std::size_t bytes : {0, 64, 128}) {
        std::vector<char> weights(bytes);
        if (!is_accepted(input, weights)) continue;
        expect(input.substr(kHeader) == std::string_view(weights.data(), bytes), "the weights are the file's data");
        if (bytes == 0) continue;
        const std::size_t bit = std::hash<std::string_view>()(input) % (8 * bytes);
        std::string damaged(input);
        damaged[kHeader + bit / 8] = static_cast<char>(damaged[kHeader + bit / 8] ^ 1 << bit % 8);
        expect(!is_accepted(damaged, weights), "damage is noticed");
    }
}

}  // namespace numfuse::fuzz
