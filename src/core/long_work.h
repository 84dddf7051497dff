#pragma once

#include <cstdint>
#include <exception>

namespace numfuse {

/// The user has asked for the work to stop. It is no `Error`, so that nothing on its way out takes it for one.
struct Interrupted : std::exception {
    [[nodiscard]] const char* what() const noexcept override { return "interrupted"; }
};

/// A program that embeds the engine, and has other things to do while that is busy.
class Host {
  public:
    Host() = default;
    Host(const Host&) = delete;
    Host& operator=(const Host&) = delete;
    virtual ~Host() = default;

    /// Between these two the engine calls none of the host's code, and no other thread may use the engine.
    virtual void leave() = 0;
    virtual void come_back() = 0;
    /// Asked between them, on the same thread. True once for each request.
    virtual bool wants_to_stop() = 0;

    static inline Host* current = nullptr;
};

/// When work may be `Interrupted`.
enum class Stop : std::uint8_t { Never, BeforeStart, Anytime };

/// For its life the host's other threads may run, and the user may interrupt.
class LongWork {
  public:
    /// Less work than this is over sooner than another thread could wake.
    static constexpr int kLeastElements = 1 << 15;

    explicit LongWork(Stop stop);
    LongWork(const LongWork&) = delete;
    LongWork& operator=(const LongWork&) = delete;
    ~LongWork();

    /// Throws `Interrupted` if the work should stop. Each thread that takes part calls it every few milliseconds.
    static void checkpoint();
};

}  // namespace numfuse
