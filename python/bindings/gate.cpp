#include "api.h"

#include <cxxabi.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <optional>

#include "core/immortal.h"
#include "core/long_work.h"

namespace numfuse::np::python {
namespace {

/// Between looks at signals, and the longest that a reservation holds anybody up.
constexpr std::chrono::milliseconds kLongestSleep{50};

void take_gil(PyThreadState* thread) {
    try {
        PyEval_RestoreThread(thread);
    } catch (const abi::__forced_unwind&) {
        sleep_until_exit();
    }
}

/// The threads that wait at the gate.
class Queue {
  public:
    [[nodiscard]] bool is_empty() const { return size_ == 0; }

    /// Returns with the GIL, soon after the gate's state has changed.
    void sleep() {
        ++size_;
        const std::uint64_t seen = changes_;
        PyThreadState* const thread = PyEval_SaveThread();
        {
            std::unique_lock lock(mutex_);
            changed_.wait_for(lock, kLongestSleep, [&] { return changes_ != seen; });
        }
        take_gil(thread);
        --size_;
    }

    void set_state(Gate::State state) {
        gate.state = state;
        if (is_empty()) return;
        const std::scoped_lock lock(mutex_);
        ++changes_;
        changed_.notify_all();
    }

  private:
    int size_ = 0;
    std::uint64_t changes_ = 0;
    std::mutex mutex_;
    std::condition_variable changed_;
};

Queue* queue = &immortal<Queue>();

class Interpreter final : public Host {
  public:
    Interpreter() {
        const nb::module_ signals = nb::module_::import_("_signal");
        get_handler_ = signals.attr("getsignal");
        default_handler_ = signals.attr("default_int_handler");
    }

    void leave() override {
        if (gate.others > 0 || gate.first != __builtin_thread_pointer() || Py_IsInitialized() == 0) return;
        gate.state = Gate::State::Closed;
        thread_ = PyEval_SaveThread();
    }

    void come_back() override {
        if (thread_ == nullptr) return;
        take_gil(std::exchange(thread_, nullptr));
        queue->set_state(queue->is_empty() ? Gate::State::Open : Gate::State::Reserved);
    }

    /// A handler of the program's own could do anything, so it has to wait until the work is done.
    bool wants_to_stop() override {
        if (syscall(SYS_gettid) != getpid()) return false;
        if (thread_ != nullptr) take_gil(thread_);
        const bool stops = get_handler_(SIGINT).is(default_handler_) && PyOS_InterruptOccurred() != 0;
        if (thread_ != nullptr) PyEval_SaveThread();
        return stops;
    }

  private:
    nb::object get_handler_;
    nb::object default_handler_;
    PyThreadState* thread_ = nullptr;
};

/// While this thread is inside, no other starts a kernel without the GIL.
thread_local std::optional<QuietEntry> stay;

}  // namespace

void Gate::wait(bool may_raise) {
    // This thread may be the one inside, in the midst of a change that others must not see.
    if (state == State::Reserved && own + others > 0) return;
    do {
        queue->sleep();
        if (may_raise) check_status(PyErr_CheckSignals());
    } while (state == State::Closed);
    queue->set_state(State::Open);
}

void sleep_until_exit() {
    for (;;) pause();
}

void open_gate() {
    Host::current = &immortal<Interpreter>();

    // A kernel that is under way would never end in a forked child, or once the interpreter has stopped its thread.
    const nb::object come_in = nb::cpp_function([] { stay.emplace(); });
    const nb::object go_out = nb::cpp_function([] { stay.reset(); });
    const nb::object start_afresh = nb::cpp_function([] {
        stay.reset();
        queue = &immortal<Queue>();
        gate.state = Gate::State::Open;
    });
    nb::module_::import_("os").attr("register_at_fork")(
        nb::arg("before") = come_in, nb::arg("after_in_parent") = go_out, nb::arg("after_in_child") = start_afresh);
    nb::module_::import_("atexit").attr("register")(come_in);
}

}  // namespace numfuse::np::python
