#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <thread>

#include "grad/step.h"

namespace numfuse::grad {

/// The steps from the arrays that are watched to all that is computed from them. A storage is traced if its label
/// names one of them.
///
/// Gradients that are taken within one another share a recording. It stays open until the outermost function has
/// returned, so it also gets the steps of the inner backward passes.
class Recording {
  public:
    /// The one that this thread has open, or a new one. Each call needs a `leave`.
    static std::shared_ptr<Recording> join();
    void leave();
    [[nodiscard]] bool is_open() const { return members_ > 0; }

    /// The open one that traces the array, or null.
    static Recording* tracing(const View& array);

    [[nodiscard]] Source source_of(const View& array) const;

    /// Makes the step the origin of all that the result's storage holds, which the result must cover.
    Step& add(const View& result, Sources sources, Rule rule = {});

    std::deque<Step>& steps() { return steps_; }

  private:
    class Listener final : public Tape {
      public:
        explicit Listener(Recording& recording) : recording_(recording) {}

        void expect(const primitive::Scatter& scatter) override;
        void hear(const Primitive& primitive, const View& result) override;
        void hear_transfer(const View& array, const View& copy) override;

      private:
        template <class Made>
        void hear_made(const Made& primitive, const View& result);
        void hear_made(const primitive::Assign& assign, const View& result);
        void hear_made(const primitive::Scatter& scatter, const View& result);
        [[nodiscard]] Sources sources_of_write(const View& target, const View& value) const;

        Recording& recording_;
        View old_target_;  ///< What the scatter that is under way reads, as it was before.
        View old_values_;
    };

    static inline std::uint32_t last_number_ = 0;

    std::uint32_t number_ = ++last_number_;  ///< The upper half of its labels.
    std::thread::id thread_ = std::this_thread::get_id();
    int members_ = 0;
    std::deque<Step> steps_;
    std::optional<Listener> listener_;
};

}  // namespace numfuse::grad
