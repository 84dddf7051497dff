#pragma once

#include <utility>

#include "graph/node.h"

namespace numfuse {

/// The memory behind an array and its views. A write gives it a new version; earlier readers keep the old one.
class Storage : public Counted<Storage> {
  public:
    explicit Storage(Ref<Node> version) : version_(std::move(version)) { version_->add_names(+1); }
    Storage(const Storage&) = delete;
    Storage& operator=(const Storage&) = delete;
    ~Storage() { version_->add_names(-1); }

    [[nodiscard]] const Ref<Node>& version() const { return version_; }
    void set_version(Ref<Node> version) {
        version->add_names(+1);
        std::exchange(version_, std::move(version))->add_names(-1);
    }

    [[nodiscard]] Device device() const { return version_->device; }
    [[nodiscard]] std::int64_t bytes() const { return version_->bytes; }

    /// Whether code outside the engine can read and write its memory.
    [[nodiscard]] bool is_shared() const { return shares_ > 0; }
    void add_shares(int count) { shares_ += count; }

    /// Which step of a gradient's tape made its values; 0 for none. Only src/grad gives this a meaning.
    std::uint64_t label = 0;

  private:
    Ref<Node> version_;
    int shares_ = 0;
};

}  // namespace numfuse
