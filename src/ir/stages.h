#pragma once

#include <cstdint>
#include <vector>

#include "ir/nest.h"

namespace numfuse {

/// What a value varies with: nothing, the row, or the position within the row too.
enum class Level : std::uint8_t { Uniform, Outer, Inner };

/// One pass over a row.
struct Stage {
    std::vector<int> before;  ///< The outer values to compute first.
    std::vector<int> inner;   ///< The values to compute at each point.
    std::vector<int> folds;
    std::vector<Store> stores;  ///< Only the last stage has any, so every stage may load the old elements.
};

/// Which inner values a later stage takes from an earlier one, instead of computing them again.
enum class Keep : std::uint8_t { Nothing, Computed, Everything };

/// The order in which a nest's values are computed: the uniform ones, then for each row its stages and the rest.
/// A map has no stages.
struct Stages {
    Stages(const Nest& nest, Keep keep);

    std::vector<Level> levels;
    std::vector<bool> kept;
    std::vector<int> uniform;
    std::vector<Stage> stages;
    std::vector<int> after;
    std::vector<Store> stores;
};

}  // namespace numfuse
