#pragma once

#include "core/pool.h"

namespace numfuse::cpu {

/// Host memory, aligned to cache lines. Large blocks are mapped, and ask for huge pages.
class HostPool final : public Pool {
  public:
    HostPool() : Pool("cpu") {}

  private:
    std::byte* obtain(std::int64_t bytes) override;
    void give_back(std::byte* data, std::int64_t bytes) override;

    std::int64_t mappings_ = 0;
};

}  // namespace numfuse::cpu
