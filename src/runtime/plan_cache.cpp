#include "runtime/plan_cache.h"

#include <algorithm>
#include <list>
#include <string_view>
#include <unordered_map>

#include "core/counters.h"
#include "core/immortal.h"
#include "core/settings.h"
#include "plan/epilogues.h"

namespace numfuse {
namespace {

constexpr std::size_t kMostVariants = 32;  ///< Of one structure, for different classes of sizes.
constexpr std::size_t kMostWords = std::size_t{1}
                                   << 19;  ///< Of all structures and sizes, which plans are in proportion to.

using Structure = std::vector<std::uint64_t>;

struct StructureHash {
    std::size_t operator()(const Structure& words) const {
        return std::hash<std::string_view>()(
            {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(words[0])});
    }
};

class PlanCache {
  public:
    Plan& find(const Snapshot& snapshot) {
        if (fast_math_ != settings().fast_math || words_ > kMostWords) *this = PlanCache();
        std::list<Plan>& variants = plans_[snapshot.structure];
        const auto found = std::ranges::find_if(variants, [&](Plan& plan) { return plan.bind(snapshot.sizes); });
        if (found != variants.end()) {
            variants.splice(variants.begin(), variants, found);
            return variants.front();
        }
        join_epilogues(variants.emplace_front(snapshot, fast_math_), snapshot);
        ++counters.plans;
        if (variants.size() > kMostVariants) {
            variants.pop_back();
        } else {
            words_ += snapshot.structure.size() + snapshot.sizes.size();
        }
        return variants.front();
    }

  private:
    std::unordered_map<Structure, std::list<Plan>, StructureHash> plans_;
    std::size_t words_ = 0;
    bool fast_math_ = settings().fast_math;
};

}  // namespace

Plan& plan_for(const Snapshot& snapshot) {
    static auto& cache = immortal<PlanCache>();
    return cache.find(snapshot);
}

}  // namespace numfuse
