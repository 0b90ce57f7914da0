#include "port/tune/verdict.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "port/tune/report.h"

namespace rewarp::port {
namespace {

using testing::ElementsAre;

TuningReport judged(const std::vector<std::vector<double>>& samples) {
  TuningReport report;
  for (const std::vector<double>& seconds : samples) {
    report.candidates.push_back(
        {.status = seconds.empty() ? Candidate::Status::Refused : Candidate::Status::Finalist, .seconds = seconds});
  }
  report.judgeFinalists();
  return report;
}

TEST(Timing, IsTheMedianWithItsStandardError) {
  const Timing timing = summarize({14, 10, 1000, 12, 8});
  EXPECT_EQ(timing.median, 12);
  // The quartiles are 10 and 14, so sigma is 4 / 1.349.
  EXPECT_NEAR(timing.error, 1.253 * (4 / 1.349) / std::sqrt(5), 1e-9);
}

TEST(Verdict, NamesAClearWinnerAndThoseTiedWithIt) {
  const TuningReport report = judged({{10, 10.1, 9.9}, {}, {5, 5.1, 4.9}, {5.05, 5.1, 5}, {7, 7.1, 6.9}});
  EXPECT_EQ(report.outcome(), "winner");
  EXPECT_EQ(report.verdict.value().fastest, 2);
  EXPECT_THAT(report.verdict.value().tied, ElementsAre(3));
}

TEST(Verdict, CallsAGainWithinTheNoiseATie) { EXPECT_EQ(judged({{8, 10, 12}, {7, 9, 11}}).outcome(), "tie"); }

TEST(Verdict, CallsATinyGainATieHoweverSteady) { EXPECT_EQ(judged({{100, 100, 100}, {99, 99, 99}}).outcome(), "tie"); }

TEST(Verdict, TrustsNoSingleSample) { EXPECT_EQ(judged({{10}, {1}}).outcome(), "tie"); }

TEST(Verdict, SaysWhenTheDerivedPointIsBest) { EXPECT_EQ(judged({{1, 1, 1}, {2, 2, 2}}).outcome(), "derived"); }

}  // namespace
}  // namespace rewarp::port
