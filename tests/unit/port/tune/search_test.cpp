#include "port/tune/search.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "ir/text.h"

namespace rewarp::port {
namespace {

using runtime::Parameters;
using testing::ElementsAre;
using testing::HasSubstr;
using Status = Candidate::Status;

TEST(Space, IsEveryCombinationOrTheNeighbours) {
  const std::vector<runtime::Tunable> tunables{{"lanes", 8, {1, 4, 8}, true}, {"tile", 4, runtime::multiplesAround(4)}};
  EXPECT_THAT(tunables[1].values, ElementsAre(1, 2, 4, 8, 16, 32));
  EXPECT_EQ(pointsOf(tunables, Space::Exhaustive).size(), 4 * 6);
  const std::vector<Parameters> small = pointsOf(tunables, Space::Small);
  EXPECT_EQ(small.size(), 3 * 3);
  EXPECT_TRUE(small.front().empty());
  EXPECT_THAT(small, testing::Contains(Parameters{{"lanes", 4}, {"tile", 8}}));
}

enum Behavior : uint8_t { Right, SameCode, RoundsOtherwise, Wrong, Faults, DoesNotCompile };

/// Copies x to y, in the way that its one parameter names.
class Copier final : public runtime::Backend {
 public:
  std::string_view name() const override { return "copier"; }
  runtime::DeviceStatus status() const override { return {true, "a test"}; }

  std::unique_ptr<runtime::Pipeline> createPipeline(std::shared_ptr<const ir::Program> /*program*/, size_t /*kernel*/,
                                                    const runtime::CompileOptions& options) const override {
    return std::make_unique<Pipeline>(runtime::valueOr(options.parameters.value_or(Parameters()), "behavior", Right));
  }

 private:
  struct Pipeline final : runtime::Pipeline {
    explicit Pipeline(int64_t behavior) : behavior(behavior) {}

    std::vector<runtime::Tunable> tunables(const runtime::Launch& /*launch*/) override {
      return {{"behavior", Right, {SameCode, RoundsOtherwise, Wrong, Faults, DoesNotCompile}, true}};
    }
    runtime::Artifact prepare(const runtime::Launch& /*launch*/) override {
      if (behavior == DoesNotCompile) throw Error(Failure::Unsupported, Diagnostic{.message = "no such code"});
      return {.hash = std::to_string(behavior == SameCode ? 0 : behavior)};
    }
    void run(const runtime::Launch& launch) override {
      if (behavior == Faults) throw Error(Failure::KernelFault, Diagnostic{.message = "a wild store"});
      std::copy_n(launch.buffers[0].data, launch.buffers[0].size, launch.buffers[1].data);
      float& first = *reinterpret_cast<float*>(launch.buffers[1].data);
      if (behavior == RoundsOtherwise) first = std::nextafter(first, 2.F);
      if (behavior == Wrong) first += 1;
    }

    int64_t behavior;
  };
};

TEST(Search, TimesOnlyCandidatesThatAreDistinctAndRight) {
  const auto program = std::make_shared<ir::Program>(ir::parse(R"(
    kernel k(%x: ptr layout "float*" [float32*], %y: ptr layout "float*" [float32*]) {
      %v: f32 = load %x
      store %y, %v
    })"));
  const Binding binding(parseSpec(R"(
    launch: {grid: [1], block: [1]}
    tensors:
      x: {dtype: float32, shape: [1], access: read}
      y: {dtype: float32, shape: [1], access: write})"),
                        program, 0);
  const Copier backend;
  const Search found = search(binding, backend, {}, verify(binding, backend, {}), Space::Exhaustive);

  const std::vector<Candidate>& candidates = found.report.candidates;
  std::vector<Status> statuses(candidates.size());
  std::ranges::transform(candidates, statuses.begin(), &Candidate::status);
  ASSERT_THAT(statuses, ElementsAre(Status::Finalist, Status::Duplicate, Status::Finalist, Status::Failed,
                                    Status::Failed, Status::Refused));
  EXPECT_THAT(candidates[Right].detail, HasSubstr("bit for bit"));
  EXPECT_THAT(candidates[Wrong].detail, HasSubstr("differs from the interpreter"));
  EXPECT_EQ(candidates[Faults].detail, "a wild store");
  EXPECT_GE(candidates[RoundsOtherwise].seconds.size(), 11);
  EXPECT_EQ(found.warnings.size(), 3);
}

}  // namespace
}  // namespace rewarp::port
