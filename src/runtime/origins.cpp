#include "runtime/origins.h"

#include <algorithm>
#include <vector>

#include "core/immortal.h"
#include "core/settings.h"
#include "graph/node.h"

namespace numfuse {
namespace {

class Origins {
  public:
    Origins() { stretches_.push_back({0, {}}); }

    void begin(SourceLine line) {
        if (stretches_.back().line == line) return;
        if (std::ssize(stretches_) > kSlack + std::ptrdiff_t{2} * record.size) keep_only_pending();
        stretches_.push_back({record.next_serial, line});
    }

    [[nodiscard]] SourceLine find(std::uint64_t serial) const {
        return std::prev(std::ranges::upper_bound(stretches_, serial, {}, &Stretch::first_serial))->line;
    }

  private:
    static constexpr int kSlack = 1024;

    struct Stretch {
        std::uint64_t first_serial;
        SourceLine line;
    };

    void keep_only_pending() {
        std::vector<Stretch> kept;
        for (const Node* node = record.newest; node != nullptr; node = node->older())
            kept.push_back({node->serial, find(node->serial)});
        kept.push_back({0, {}});
        stretches_.assign(kept.rbegin(), kept.rend());
    }

    std::vector<Stretch> stretches_;
};

Origins& origins() {
    static auto& table = immortal<Origins>();
    return table;
}

LineFinder line_finder = nullptr;

}  // namespace

void set_line_finder(LineFinder finder) {
    line_finder = finder;
    if (settings().debug != Debug::Nothing) immortal<OriginWatch>();
}

SourceLine current_line() { return line_finder != nullptr ? line_finder() : SourceLine(); }

SourceLine origin_of(const Node& node) { return origins().find(node.serial); }

OriginWatch::~OriginWatch() {
    if (--count_ == 0) origins().begin({});
}

void OriginWatch::note_current_line() { origins().begin(current_line()); }

}  // namespace numfuse
