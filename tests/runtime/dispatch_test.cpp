#include "runtime/dispatch.h"

#include <gtest/gtest.h>

#include <array>
#include <vector>

#include "core/settings.h"
#include "runtime/host.h"
#include "runtime/report.h"

namespace numfuse {
namespace {

constexpr DType kInt = DType::Int64;

View plus_one(const View& array) {
    const std::array operands{Operand::of(array), Operand::of(Value::of(std::int64_t{1}), kInt)};
    return dispatch(primitive::Map{Op::add, kCpu, kInt, array.layout, operands});
}

std::int64_t first_of(const View& array) { return read_element(array, 0).as<std::int64_t>(); }

class Listener final : public Tape {
  public:
    void hear(const Primitive& /*primitive*/, const View& result) override {
        versions.push_back(result.storage ? result.storage->version() : Ref<Node>());
    }

    std::vector<Ref<Node>> versions;
};

TEST(Tape, HearsWorkThatIsRecordedAndWorkThatRunsAtTheCall) {
    Listener outer;
    plus_one(dispatch(primitive::Iota{kCpu, 4}));
    Listener inner;
    plus_one(dispatch(primitive::Iota{kCpu, 4000}));
    EXPECT_EQ(outer.versions.size(), 4);
    EXPECT_EQ(inner.versions.size(), 2);
}

TEST(Tape, KeepsTheVersionsThatItHolds) {
    Listener tape;
    const View array = dispatch(primitive::Iota{kCpu, 4000});
    write_element(array, 0, Value::of(std::int64_t{7}));
    EXPECT_EQ(first_of(array), 7);
    EXPECT_EQ(first_of(view_of(tape.versions[0], array.layout, kInt)), 0);
}

TEST(Record, StaysShortAndMeetsTheSamePlans) {
    const int before = record.size;
    Profile profile;
    View array = dispatch(primitive::Iota{kCpu, 100});
    for (int step = 0; step < 100'000; ++step) {
        array = plus_one(array);
        ASSERT_LE(record.size - before, 1025);
    }
    EXPECT_EQ(first_of(array), 100'000);
    EXPECT_LE(profile.plans(), 3);
}

TEST(Record, DropsAChainOfAnyLengthWithoutRecursion) {
    const int before = record.size;
    View array = dispatch(primitive::Iota{kCpu, 100});
    for (int step = 0; step < 500'000; ++step) {
        const std::array operands{Operand::of(array)};
        array = view_of(record_map(Op::negative, kCpu, kInt, array.layout, operands), array.layout, kInt);
    }
    array = {};
    EXPECT_EQ(record.size, before);
}

TEST(Debug, PrintsKernelsWithoutPython) {
    testing::internal::CaptureStderr();
    const Debug before = std::exchange(settings().debug, Debug::Kernels);
    first_of(plus_one(dispatch(primitive::Iota{kCpu, 4000})));
    settings().debug = before;
    const std::string printed = testing::internal::GetCapturedStderr();
    EXPECT_TRUE(printed.ends_with(" on cpu: map, 32000 bytes; ops: add; cut: the result was asked for\n")) << printed;
}

}  // namespace
}  // namespace numfuse
