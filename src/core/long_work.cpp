#include "core/long_work.h"

#include <atomic>
#include <chrono>
#include <thread>

namespace numfuse {
namespace {

using Clock = std::chrono::steady_clock;

/// Asking may mean a wait for the host's lock.
constexpr std::chrono::milliseconds kBetweenQuestions{50};

std::atomic<std::thread::id> asker;  ///< The thread that started the work, if that may stop.
std::atomic<bool> is_stopping = false;
Clock::time_point next_question;

bool host_wants_to_stop() {
    const Clock::time_point now = Clock::now();
    if (now < next_question) return false;
    next_question = now + kBetweenQuestions;
    return Host::current->wants_to_stop();
}

}  // namespace

LongWork::LongWork(Stop stop) {
    if (Host::current == nullptr) return;
    Host::current->leave();
    if (stop != Stop::Never && host_wants_to_stop()) {
        Host::current->come_back();
        throw Interrupted();
    }
    if (stop == Stop::Anytime) asker = std::this_thread::get_id();
}

LongWork::~LongWork() {
    if (Host::current == nullptr) return;
    asker = std::thread::id();
    is_stopping = false;
    Host::current->come_back();
}

void LongWork::checkpoint() {
    if (asker.load(std::memory_order_relaxed) == std::this_thread::get_id() && host_wants_to_stop()) is_stopping = true;
    if (is_stopping.load(std::memory_order_relaxed)) throw Interrupted();
}

}  // namespace numfuse
