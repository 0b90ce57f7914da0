#include <array>
#include <cstdlib>
#include <numeric>

#include "api/fixtures.h"
#include "api/router.h"
#include "plan/remote.h"
#include "runtime/cache.h"
#include "support/files.h"

namespace rewarp::testing {
namespace {

using Floats = std::vector<float>;

const Program& kernels() {
  static const Program program = *Program::load(REWARP_TESTS_DIR "/unit/plan/chain.cu");
  return program;
}

class Plans : public ::testing::Test {
 protected:
  static constexpr int kCount = 300;
  static constexpr PlanOptions kShadowed{.shadow = Tolerance{}};

  Plans() { std::iota(x.begin(), x.end(), -2); }

  Step step(const char* kernel, Argument from, Argument to) const {
    return {*compile(kernels(), backend, {kernel}), {std::move(from), std::move(to), kCount}};
  }
  std::vector<Step> fourSteps() {
    std::vector<Step> steps{step("scale", x, a), step("shift", a, b), step("relu", b, b), step("square", b, y)};
    steps[2].policy = {.grid = Extent{3}, .block = Extent{7}};
    return steps;
  }
  Floats partOfY(size_t start, size_t count) const { return {&y[start], &y[start + count]}; }

  std::shared_ptr<Backend> backend = *findBackend("cpu");
  Floats x = Floats(kCount), a = x, b = x, y = x;
};

TEST_F(Plans, FusesAChainAndStoresOnlyWhatIsAskedFor) {
  const Plan plan = *Plan::create(fourSteps(), {y, a}, kShadowed);
  EXPECT_EQ(plan.explain(),
            "launch 0 on cpu: scale+shift+relu+square (steps 0 to 3, fused)\n"
            "  never stored: `y` of step 1\n"
            "result 0: `y` of step 3, from launch 0\n"
            "result 1: `y` of step 0, from launch 0\n"
            "each run is compared with the interpreter's\n");
  const PlanReport report = *plan.run();
  EXPECT_THAT(partOfY(0, 5), ElementsAre(0, 0, 0, 4, 25));
  EXPECT_EQ(a.back(), 3 * x.back());
  EXPECT_THAT(b, Each(0));
  EXPECT_TRUE(report.wasShadowed && report.origins[1].wasFused);
  EXPECT_EQ(report.origins[0].step, 3);
  EXPECT_EQ(report.launches.size(), 1);
  EXPECT_EQ(report.launches[0].backend, "cpu");
}

TEST_F(Plans, KeepsIntermediatesOnTheDevice) {
  backend = std::make_shared<Remote>("remote");
  constexpr uint64_t kBytes = kCount * sizeof(float);
  for (const bool fuse : {true, false}) {
    const Plan plan = *Plan::create(fourSteps(), {y}, {.fuse = fuse});
    for (const float first : {1, 2}) {
      x[0] = first;
      const Transfers transfers = plan.run()->transfers;
      EXPECT_EQ(y[0], (3 * first - 1) * (3 * first - 1));
      EXPECT_EQ(transfers.bytesUploaded, (fuse ? 2 : 4) * kBytes);
      EXPECT_EQ(transfers.bytesDownloaded, kBytes);
    }
    EXPECT_THAT(a, Each(0));
  }
}

TEST_F(Plans, StoresWhatALaterStepOrAResidentNeeds) {
  backend = std::make_shared<Remote>("remote");
  Resident kept(a);
  const Plan plan = *Plan::create(
      {step("scale", x, kept), step("shift", kept, b), step("previous", b, y), step("square", y, y)}, {y}, kShadowed);
  EXPECT_THAT(plan.explain(),
              HasSubstr("launch 1 on remote: previous+square (steps 2 to 3, fused)\n  not fused with launch 0: "
                        "`x` of `previous` is read elsewhere than at the thread's own element\nresult 0"));
  EXPECT_EQ(plan.run()->origins[0].launch, 1);
  EXPECT_THAT(partOfY(0, 3), ElementsAre(0, 49, 16));
  EXPECT_EQ(a[0], 0);
  *kept.download();
  EXPECT_EQ(a[0], -6);
}

TEST_F(Plans, KeepsArraysThatPartlyOverlapCoherent) {
  backend = std::make_shared<Remote>("remote");
  Floats wide(kCount + 1);
  const Plan plan =
      *Plan::create({step("scale", x, std::span(wide).first(kCount)), step("shift", std::span(wide).last(kCount), y)},
                    {y}, kShadowed);
  EXPECT_THAT(plan.explain(), HasSubstr("`x` of `shift` partly overlaps `y` of `scale`"));
  *plan.run();
  EXPECT_EQ(y[0], -4);
}

TEST_F(Plans, FusesVectorsStructsAndPointersThatAreOnlyCompared) {
  const Pipeline affine = *compile(kernels(), "cpu", {"affine"});
  const Argument f = Argument::byValue(std::array{2.0F, 0.5F});
  const Plan plan = *Plan::create({{affine, {f, x, a, b, kCount}}, {affine, {f, a, y, b, kCount}}}, {y}, kShadowed);
  EXPECT_EQ(plan.run()->launches.size(), 1);
  EXPECT_THAT(partOfY(4, 4), ElementsAre(4, 3.5, 4.5, 10));
}

TEST_F(Plans, FusesNothingAcrossBackEndsOrPolicies) {
  std::vector<Step> steps = fourSteps();
  steps[1].pipeline = *compile(kernels(), "reference", {"shift"});
  steps[3].policy.timeout = std::chrono::seconds(60);
  const Plan plan = *Plan::create(steps, {y});
  EXPECT_THAT(plan.explain(), HasSubstr("`shift` is for reference, and `scale` for cpu"));
  EXPECT_THAT(plan.explain(), HasSubstr("`square` has a policy of its own"));
  EXPECT_EQ(plan.run()->launches[1].backend, "reference");
  EXPECT_EQ(y[4], 25);
}

TEST_F(Plans, RoutesAFusedKernel) {
  const Pipeline pipeline = *compile(saxpy());
  const Plan plan = *Plan::create({{pipeline, {2.0F, x, a, kCount}}, {pipeline, {3.0F, a, y, kCount}}}, {y});
  EXPECT_THAT(plan.explain(), HasSubstr("launch 0 on auto: k+k"));
  EXPECT_NE(plan.run()->launches[0].routing, "");
  EXPECT_EQ(y[0], -12);
}

TEST_F(Plans, AShadowCatchesAWrongBackEnd) {
  const auto wrong = std::make_shared<AlteredBackend>();
  wrong->edits = {{"f32 3", "f32 3.25"}};
  backend = wrong;
  const auto runWithin = [&](Tolerance tolerance) {
    return Plan::create(fourSteps(), {y}, {.shadow = tolerance})->run();
  };
  EXPECT_EQ(errorOf(runWithin({})),
            "result_mismatch: `y` of step 3, from altered, differs from the interpreter's: element 3 is 5.0625, and "
            "should be 4");
  EXPECT_EQ(errorOf(runWithin({.relative = 0.3})), "");
}

TEST_F(Plans, AShadowSeesVariablesAndFindsFaultsFirst) {
  const Step amplify = step("amplify", x, y);
  *amplify.pipeline.writeGlobal("gain", std::as_bytes(std::span(x).subspan(7, 1)));
  EXPECT_EQ(errorOf(Plan::create({amplify}, {y}, kShadowed)->run()), "");
  EXPECT_EQ(y[0], -10);

  const Plan beyond = *Plan::create({step("scale", x, std::span(a).first(kCount - 1))}, {}, kShadowed);
  EXPECT_EQ(beyond.run().error().code, "out_of_bounds");
  EXPECT_THAT(a, Each(0));
}

TEST_F(Plans, AStepThatFollowsPointersNeedsEveryArray) {
  const std::vector<const float*> table{a.data()};
  const std::vector<Step> steps{step("scale", x, a),
                                step("shift", a, b),
                                {*compile(kernels(), "cpu", {"indirect"}), {table, y}, {Extent{1}, Extent{1}}}};
  *Plan::create(steps, {y})->run();
  EXPECT_EQ(y[0], -3);
  EXPECT_THAT(errorOf(Plan::create(steps, {y}, kShadowed)), HasSubstr("step 2 follows pointers"));
}

TEST_F(Plans, RefusesABadChain) {
  EXPECT_THAT(errorOf(Plan::create({step("scale", x, a), step("shift", a, 1)}, {})), HasSubstr("bad_call: step 1: "));
  EXPECT_THAT(errorOf(Plan::create({step("scale", x, a)}, {x})),
              HasSubstr("bad_plan: result 0 is not an array that a step writes"));
  EXPECT_THAT(errorOf(Plan::create({step("scale", x, a)}, {a, 1})), HasSubstr("bad_plan: result 1 is a scalar"));
  EXPECT_THAT(errorOf(Plan::create({step("scale", x, Resident(a)), step("shift", a, y)}, {y})),
              HasSubstr("`x` of step 1 overlaps `y` of step 0, which is Resident"));
  EXPECT_TRUE(Plan::create({}, {})->run()->launches.empty());
}

/// "near" takes as long as `work` says, and "far" always takes a millisecond.
class Routing : public ::testing::Test {
 protected:
  void SetUp() override {
    usualCache = runtime::Cache::defaultDirectory();
    setenv("REWARP_CACHE_DIR", cache.path().c_str(), 1);
  }
  void TearDown() override { setenv("REWARP_CACHE_DIR", usualCache.c_str(), 1); }

  Pipeline routed(const Program& program, const char* kernel = "") {
    return api::Router::compile(program, {*findBackend("reference"), near, far}, {kernel},
                                [this](const Backend& backend, const std::function<void()>& run) {
                                  run();
                                  ++runs;
                                  return runtime::Seconds(&backend == near.get() ? work : 1e-3);
                                });
  }

  Report add(const Pipeline& pipeline, int count, const Policy& policy = {}) {
    work = 1e-5 * count;
    Floats y(count, 1);
    Report report = *pipeline.dispatch({2.0F, y, y, count}, policy);
    EXPECT_THAT(y, Each(3));
    return report;
  }

  const TemporaryDirectory cache;
  std::filesystem::path usualCache;
  const std::shared_ptr<Remote> near = std::make_shared<Remote>("near"), far = std::make_shared<Remote>("far");
  double work = 0;
  int runs = 0;
};

TEST_F(Routing, FollowsTheTimesForEachSize) {
  const Pipeline pipeline = routed(saxpy());
  EXPECT_EQ(add(pipeline, 10).backend, "near");
  EXPECT_EQ(add(pipeline, 200).backend, "far");
  runs = 0;
  EXPECT_EQ(add(routed(saxpy()), 250).routing,
            "the fastest for inputs of this size (near 2 ms measured earlier, far 1 ms measured earlier)");
  EXPECT_EQ(runs, 0);
}

TEST_F(Routing, MeasuresOnCopiesOfResidents) {
  Floats y(5, 1);
  Resident resident(y);
  const std::vector<Call> calls(2, {{2.0F, resident, resident, 5}});
  EXPECT_EQ(routed(saxpy()).batch(calls)->back().transfers.warmReuses, 1);
  *resident.download();
  EXPECT_THAT(y, Each(9));
  EXPECT_GT(runs, 0);
}

TEST_F(Routing, FollowsCapabilities) {
  near->claimed.maxThreads = 256;
  const Pipeline pipeline = routed(saxpy());
  const Report wide = add(pipeline, 10, {.block = Extent{512}});
  EXPECT_EQ(wide.backend, "far");
  EXPECT_THAT(wide.routing, HasSubstr("not near: cannot launch `k`: the near back end allows 256 threads"));
  EXPECT_THAT(add(pipeline, 10, {.timeout = std::chrono::seconds(60)}).routing,
              HasSubstr("only the interpreter can run it"));
  EXPECT_EQ(pipeline.check({2.0F, nullptr, nullptr, 0}, {.speculation = Mode::Force}).error().code,
            "unsupported_policy");
  near->claimed.missingTypes = {Type::F32};
  EXPECT_EQ(routed(saxpy()).backend(), far);
  EXPECT_EQ(runs, 0);
}

TEST_F(Routing, KeepsAProgramWithVariablesOnOneBackEnd) {
  Floats x(4);
  EXPECT_THAT(routed(kernels(), "amplify").dispatch({x, x, 4})->routing,
              HasSubstr("not far: the Program's variables are on near"));
}

TEST_F(Routing, TakesARegisteredBackEndIntoAccount) {
  near->claimed.ops.emplace();
  *registerBackend(near);
  EXPECT_THAT(add(*compile(saxpy()), 10).routing, HasSubstr("; not near: "));
}

}  // namespace
}  // namespace rewarp::testing
