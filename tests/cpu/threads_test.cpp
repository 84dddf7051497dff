#include "cpu/threads.h"

#include <gtest/gtest.h>

#include <array>
#include <vector>

namespace numfuse::cpu {
namespace {

TEST(Threads, EachTaskIsHandedOutOnce) {
    for (const int count : {0, 1, 2, 3, 17, 1000}) {
        std::vector<std::atomic<int>> turns(count);
        share_out(count, [&](Tasks& tasks) {
            while (const auto task = tasks.next()) ++turns[*task];
        });
        for (const std::atomic<int>& each : turns) EXPECT_EQ(each, 1) << count << " tasks";
    }
}

TEST(Threads, AThreadStartsOnItsOwnShareAndThenHelps) {
    std::array<TaskShare, 3> shares{{{.next = 0, .end = 2}, {.next = 2, .end = 4}, {.next = 4, .end = 5}}};
    EXPECT_EQ(Tasks(shares, 0).next(), 0);

    Tasks tasks(shares, 1);
    std::vector<std::int64_t> taken;
    while (const auto task = tasks.next()) taken.push_back(*task);
    EXPECT_EQ(taken, (std::vector<std::int64_t>{2, 3, 4, 1}));
}

}  // namespace
}  // namespace numfuse::cpu
