#include "machine/energy/measure.h"

#include <gmock/gmock.h>

#include <cmath>

namespace rewarp::machine {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// Time passes only while it is waited for, and each run takes a second and a half.
class ScriptedLoad final : public Load {
 public:
  double now() override { return time; }

  void start(double until) override {
    const double count = std::ceil((until - time) / 1.5);
    runs_ = Runs{static_cast<uint64_t>(count), time + 1.5 * count};
  }

  std::optional<Runs> waitUntil(double wanted) override {
    time = std::max(time, runs_ ? std::min(wanted, runs_->end) : wanted);
    return runs_ && time >= runs_->end ? runs_ : std::nullopt;
  }

  double time = 0;

 private:
  std::optional<Runs> runs_;
};

class Measuring : public testing::Test {
 protected:
  /// A second idle, and then three runs, which end at 5.5 s.
  EnergyReport measure(Sensor::Quantity quantity, const std::function<double(double)>& valueAt, double delay = 0) {
    const auto read = [&] {
      const double value = valueAt(load.time + delay / 2);
      load.time += delay;
      return std::vector{value, 2 * value};
    };
    return measureEnergy({"stand-in", quantity, {"a", "b"}, read}, load, {.duration = 4, .pollInterval = 1});
  }

  ScriptedLoad load;
};

TEST_F(Measuring, IntegratesPowerByTheTrapezoidRule) {
  // 10 W at 0 and 1 s, then 50 W at 2, 3, 4, 5 and 5.5 s: 30 + 3.5 * 50 J.
  const EnergyReport report = measure(Sensor::Quantity::Watts, [](double time) { return time <= 1 ? 10 : 50; });
  EXPECT_THAT(report.busy.deviceJoules, ElementsAre(205, 410));
  EXPECT_EQ(report.runs, 3);
  EXPECT_EQ(report.busy.samples, 6);
  EXPECT_EQ(report.idle.samples, 2);
  EXPECT_DOUBLE_EQ(report.joulesPerRun(), 205);
  EXPECT_DOUBLE_EQ(report.busy.watts(), 615 / 4.5);
  EXPECT_DOUBLE_EQ(report.idle.watts(), 30);
  EXPECT_DOUBLE_EQ(report.joulesPerRunAboveIdle(), (615 - 30 * 4.5) / 3);
}

TEST_F(Measuring, LeavesOutTheTimeThatASlowToolAdds) {
  // Each reading takes 2 s, so the runs last from 4 to 8.5 s, under a ramp of a watt a second.
  const EnergyReport report = measure(Sensor::Quantity::Watts, [](double time) { return time; }, 2);
  EXPECT_DOUBLE_EQ(report.busy.seconds, 4.5);
  EXPECT_DOUBLE_EQ(report.busy.deviceJoules[0], (8.5 * 8.5 - 4 * 4) / 2);
}

TEST_F(Measuring, SubtractsACounter) {
  const EnergyReport report = measure(Sensor::Quantity::Joules, [](double time) { return 1000 + time * time; });
  EXPECT_THAT(report.busy.deviceJoules, ElementsAre(5.5 * 5.5 - 1, 2 * (5.5 * 5.5 - 1)));
  EXPECT_DOUBLE_EQ(report.idle.watts(), 3);
}

TEST_F(Measuring, ReadsACounterBeforeItCanWrapTwice) {
  const Sensor sensor{"stand-in", Sensor::Quantity::Joules, {"a"}, [&] { return std::vector{load.time}; }};
  EXPECT_EQ(measureEnergy(sensor, load, {.duration = 60, .pollInterval = 1000}).busy.samples, 7);
}

TEST_F(Measuring, RefusesACounterThatStandsStill) {
  EXPECT_THAT([&] { measure(Sensor::Quantity::Joules, [](double) { return 7; }); },
              ThrowsMessage<Error>(HasSubstr("saw no energy")));
}

TEST_F(Measuring, RefusesACounterThatIsReset) {
  EXPECT_THAT([&] { measure(Sensor::Quantity::Joules, [](double time) { return time < 3 ? time : 2 * time - 6; }); },
              ThrowsMessage<Error>(HasSubstr("was reset")));
}

}  // namespace
}  // namespace rewarp::machine
