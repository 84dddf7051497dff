#include "cpu/threads.h"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "core/immortal.h"
#include "core/settings.h"

namespace numfuse::cpu {
namespace {

/// Kernels come in bursts, and waking a sleeping thread takes longer than a small kernel does.
constexpr std::chrono::microseconds kSpin{200};

/// It is told the number of the thread that it runs on. The caller's is 0.
using Job = std::function<void(int)>;

/// A job has seats that workers take as they arrive. The caller never waits for one to wake, only for those seated.
class ThreadPool {
  public:
    void run(int helpers, const Job& work) {
        grow(helpers);
        work_ = &work;
        seats_ = helpers;
        ++job_;
        if (sleepers_ > 0) {
            const std::scoped_lock lock(mutex_);
            for (int i = 0; i < helpers; ++i) wake_.notify_one();
        }
        perform(0);
        seats_ = 0;
        while (busy_ > 0) std::this_thread::yield();
        if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    }

  private:
    void grow(int workers) {
        if (workers_ >= workers) return;
        // Signals are for the program's own threads. A new thread inherits the mask.
        sigset_t all;
        sigset_t before;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &before);
        try {
            for (; workers_ < workers; ++workers_)
                std::thread(&ThreadPool::serve, this, workers_ + 1, job_.load()).detach();
        } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the threads that exist do all the tasks
        }
        pthread_sigmask(SIG_SETMASK, &before, nullptr);
    }

    [[noreturn]] void serve(int thread, std::uint64_t seen) {
        for (;;) {
            wait_for_job_after(seen);
            seen = job_;
            ++busy_;
            if (seats_.fetch_sub(1) > 0) perform(thread);
            --busy_;
        }
    }

    void wait_for_job_after(std::uint64_t seen) {
        const auto deadline = std::chrono::steady_clock::now() + kSpin;
        while (job_ == seen && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
        if (job_ != seen) return;
        std::unique_lock lock(mutex_);
        ++sleepers_;
        wake_.wait(lock, [&] { return job_ != seen; });
        --sleepers_;
    }

    void perform(int thread) {
        try {
            (*work_)(thread);
        } catch (...) {
            const std::scoped_lock lock(mutex_);
            failure_ = std::current_exception();
        }
    }

    int workers_ = 0;
    const Job* work_ = nullptr;
    std::exception_ptr failure_;
    std::atomic<std::uint64_t> job_ = 0;
    std::atomic<int> seats_ = 0;
    std::atomic<int> busy_ = 0;
    std::atomic<int> sleepers_ = 0;
    std::mutex mutex_;
    std::condition_variable wake_;
};

/// A forked child has none of the parent's workers, so it starts a pool of its own.
ThreadPool& pool() {
    static ThreadPool* current = nullptr;
    [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { current = nullptr; });
    if (current == nullptr) current = &immortal<ThreadPool>();
    return *current;
}

}  // namespace

void share_among_threads(std::int64_t count, int most_threads, const std::function<void(Tasks&)>& work) {
    const auto threads = static_cast<int>(std::min<std::int64_t>({count, most_threads, settings().threads}));
    std::vector<TaskShare> shares(threads);
    for (int i = 0; i < threads; ++i) {
        shares[i].next.store(count * i / threads, std::memory_order_relaxed);
        shares[i].end = count * (i + 1) / threads;
    }
    const Job job = [&](int thread) {
        Tasks tasks(shares, thread);
        work(tasks);
    };
    threads > 1 ? pool().run(threads - 1, job) : job(0);
}

}  // namespace numfuse::cpu
