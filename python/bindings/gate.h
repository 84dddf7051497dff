#pragma once

#include <cstdint>

/// Keeps the engine to one thread at a time. The GIL does that, except while a long kernel runs without it: then the
/// gate is closed, and other threads wait at it.
///
/// A thread that has called back into Python is still inside, and may go on at any time without passing the gate. So
/// the GIL is released only by a thread that is alone inside. The gate's own state is guarded by the GIL.
namespace numfuse::np::python {

struct Gate {
    enum class State : std::uint8_t {
        Open,
        Closed,
        Reserved,  ///< For those who have waited, or a thread that runs kernel after kernel would starve them.
    };
    State state = State::Open;
    void* first = nullptr;  ///< The thread that found none of `own` inside.
    int own = 0;            ///< Its entries.
    int others = 0;         ///< Those of the other threads.

    /// Raises what a signal's handler raises meanwhile, if it `may_raise`.
    void wait(bool may_raise);
};
inline Gate gate;

/// Whatever comes from Python makes one of these before it touches the engine, if only to drop an array.
class Entry {
  public:
    explicit Entry(bool may_raise = true) {
        if (gate.state != Gate::State::Open) [[unlikely]]
            gate.wait(may_raise);
        // Threads are told apart by this pointer, since a `thread_local` would cost scalar arithmetic a call.
        if (gate.own == 0) gate.first = __builtin_thread_pointer();
        count_ = gate.first == __builtin_thread_pointer() ? &gate.own : &gate.others;
        ++*count_;
    }
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry() { --*count_; }

  private:
    int* count_;
};

/// The same, for a destructor.
struct QuietEntry : Entry {
    QuietEntry() : Entry(false) {}
};

/// For a thread that Python is ending because the interpreter shuts down. Unwinding its stack would abort the process.
[[noreturn]] void sleep_until_exit();

}  // namespace numfuse::np::python
