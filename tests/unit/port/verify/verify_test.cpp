#include "port/verify/verify.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <csignal>

#include "backend/reference/backend.h"
#include "ir/text.h"
#include "port/verify/sizes.h"

namespace rewarp::port {
namespace {

using testing::HasSubstr;
using Status = CaseResult::Status;
using Damage = std::function<void(std::span<float> x, std::span<float> y)>;

/// Runs the interpreter under another name, then damages the launch's two tensors.
class BrokenBackend final : public runtime::Backend {
 public:
  explicit BrokenBackend(Damage damage) : damage_(std::move(damage)) {}

  std::string_view name() const override { return "broken"; }
  runtime::DeviceStatus status() const override { return {true, "a test"}; }

  std::unique_ptr<runtime::Pipeline> createPipeline(std::shared_ptr<const ir::Program> program, size_t kernel,
                                                    const runtime::CompileOptions& options) const override {
    return std::make_unique<Pipeline>(inner_->createPipeline(std::move(program), kernel, options), damage_);
  }

 private:
  struct Pipeline final : runtime::Pipeline {
    Pipeline(std::unique_ptr<runtime::Pipeline> inner, Damage damage)
        : inner(std::move(inner)), damage(std::move(damage)) {}

    runtime::Artifact prepare(const runtime::Launch& launch) override { return inner->prepare(launch); }
    void run(const runtime::Launch& launch) override {
      const auto floats = [&](size_t i) {
        return std::span(reinterpret_cast<float*>(launch.buffers[i].data), launch.buffers[i].size / sizeof(float));
      };
      inner->run(launch);
      damage(floats(0), floats(1));
    }

    std::unique_ptr<runtime::Pipeline> inner;
    Damage damage;
  };

  std::unique_ptr<runtime::Backend> inner_ = reference::createBackend();
  Damage damage_;
};

/// `body` runs for each %i below n, with %v = x[i] and %q = &y[i]. `counter` starts at zero.
VerificationReport check(const std::string& body, const Damage& damage, const VerifyOptions& options = {},
                         const std::string& y = "shape: [n], access: write") {
  const auto program = std::make_shared<ir::Program>(ir::parse(R"(
    global @counter device size 4 align 4
    kernel k(%x: ptr layout "float*" [float32*], %y: ptr layout "float*" [float32*], %n: i32 layout "int" [int32]) {
      %t = thread_id x
      %b = block_id x
      %first = mul %b, i32 32
      %i = add %first, %t
      %inside = slt %i, %n
      if %inside {
        %wide: i64 = sext %i
        %offset = shl %wide, i64 2
        %p = ptradd %x, %offset
        %q = ptradd %y, %offset
        %v: f32 = load %p
        )" + body + "} }"));
  const Binding binding(parseSpec(R"(
    launch: {grid: ['ceil_div(n, 32)'], block: [32]}
    symbols: {n: 1000}
    tensors:
      x: {dtype: float32, shape: [n], access: read}
      y: {dtype: float32, )" + y + "}"),
                        program, 0);
  const Verification verification = verify(binding, BrokenBackend(damage), options);
  EXPECT_EQ(verification.results != nullptr, verification.report.passed);
  return verification.report;
}

constexpr const char* kCopy = "store %q, %v";
constexpr const char* kCopyAllButFirst = "%rest = ne %i, i32 0  if %rest { store %q, %v }";
constexpr const char* kAppend = R"(
  %c = global_address @counter
  %slot = atomic_add %c, i32 1 relaxed
  %slot64: i64 = sext %slot
  %at = shl %slot64, i64 2
  %to = ptradd %y, %at
  store %to, %v)";
constexpr const char* kSum = "%big = fmul %v, f32 1e6  %old = atomic_fadd %y, %big relaxed";

void leaveAlone(std::span<float>, std::span<float>) {}

testing::AssertionResult failsWith(const VerificationReport& report, std::string_view code, std::string_view words) {
  std::string found;
  for (const Diagnostic& diagnostic : report.diagnostics) {
    const bool matches = diagnostic.code == code && diagnostic.message.find(words) != std::string::npos;
    if (matches && !report.passed && report.level() == "unverified") return testing::AssertionSuccess();
    found += diagnostic.code + ": " + diagnostic.message + "\n";
  }
  return testing::AssertionFailure() << "passed is " << report.passed << "\n" << found;
}

TEST(Verify, PassesAnUndamagedResult) {
  const VerificationReport report = check(kCopy, leaveAlone);
  EXPECT_TRUE(report.passed);
  EXPECT_EQ(report.level(), "golden");
  EXPECT_EQ(report.cases.front().outputs.front().compared, 1000);
  EXPECT_GT(report.cases.size(), 3);
  EXPECT_TRUE(report.diagnostics.empty());
}

TEST(Verify, NamesOneWrongElement) {
  const VerificationReport report = check(kCopy, [](auto, auto y) { y[617] += 0.01F; });
  EXPECT_TRUE(failsWith(report, "result_mismatch", "1 of 1000 elements of `y`: y[617] is"));
  EXPECT_NEAR(report.maxAbsDiff(), 0.01, 1e-6);
}

TEST(Verify, NamesAnElementByItsStrides) {
  const auto report =
      check(kCopy, [](auto, auto y) { y[617] = 5; }, {}, "shape: [10, 100], stride: [1, 10], access: write");
  EXPECT_TRUE(failsWith(report, "result_mismatch", "y[7, 61] is 5"));
}

TEST(Verify, AllowsTheTolerance) {
  const VerificationReport report = check(kCopy, [](auto, auto y) { y[0] *= 1.00001F; });
  EXPECT_TRUE(report.passed);
  EXPECT_GT(report.maxRelDiff(), 0);
}

TEST(Verify, MatchesNanAndInfinityOnlyWithThemselves) {
  EXPECT_TRUE(failsWith(check(kCopy, [](auto, auto y) { y[0] = NAN; }), "result_mismatch", "y[0] is nan"));
  EXPECT_TRUE(check("store %q, f32 0x7fc00000", [](auto, auto y) { y[0] = -NAN; }).passed);
  EXPECT_TRUE(failsWith(check("store %q, f32 inf", [](auto, auto y) { y[0] = 1; }), "result_mismatch", "expected inf"));
}

TEST(Verify, FindsADifferenceAtAnEdgeSizeOnly) {
  const auto damage = [](auto, auto y) { y.back() += y.size() == 33 ? 1 : 0; };
  EXPECT_TRUE(failsWith(check(kCopy, damage), "result_mismatch", "with n = 33"));
}

TEST(Verify, FindsAChangedInput) {
  EXPECT_TRUE(failsWith(check(kCopy, [](auto x, auto) { x[0] = 7; }), "result_mismatch", "x[0] became 7"));
}

TEST(Verify, FindsAStoreThatTheKernelDoesNotMake) {
  const VerificationReport clean = check(kCopyAllButFirst, leaveAlone);
  EXPECT_TRUE(clean.passed);
  EXPECT_EQ(clean.cases.front().outputs.front().unwritten, 1);
  EXPECT_EQ(clean.diagnostics.at(0).code, "unwritten_output");
  EXPECT_TRUE(failsWith(check(kCopyAllButFirst, [](auto, auto y) { y[0] = 0; }), "result_mismatch", "never writes it"));
}

TEST(Verify, SurvivesACrashAndAHang) {
  EXPECT_TRUE(failsWith(check(kCopy, [](auto, auto) { std::raise(SIGSEGV); }), "kernel_crashed", "on broken"));
  VerifyOptions options;
  options.timeout = std::chrono::milliseconds(50);
  EXPECT_TRUE(failsWith(check(kCopy, [](auto, auto) { pause(); }, options), "timeout", "on broken"));
}

TEST(Verify, ComparesAppendedValuesAsAMultiset) {
  const VerificationReport report = check(kAppend, [](auto, auto y) { std::reverse(y.begin(), y.end()); });
  EXPECT_TRUE(report.passed);
  EXPECT_EQ(report.cases.front().outputs.front().method, Method::Multiset);
  EXPECT_EQ(report.diagnostics.at(0).code, "order_dependent");
  EXPECT_TRUE(failsWith(check(kAppend, [](auto, auto y) { y[0] = y.back(); }), "result_mismatch", "sorted(y)"));
}

TEST(Verify, AllowsDistantBlocksToAppendInEitherOrder) {
  VerifyOptions options;
  options.edgeCases = false;
  const std::string twice = std::string("%rest = urem %i, i32 999  %hit = eq %rest, i32 0  if %hit {") + kAppend + "}";
  const VerificationReport report = check(twice, [](auto, auto y) { std::swap(y[0], y[1]); }, options);
  EXPECT_TRUE(report.passed);
  EXPECT_EQ(report.cases.front().outputs.front().method, Method::Multiset);
}

TEST(Verify, AllowsASumItsRoundingAndNoMore) {
  const std::string y =
      "shape: [1], access: read_write, init: zeros}\n    verification: {tolerance: {atol: 0, rtol: 0}";
  VerifyOptions options;
  options.edgeCases = false;
  const VerificationReport report = check(kSum, [](auto, auto y) { y[0] = std::nextafter(y[0], 0.0F); }, options, y);
  EXPECT_TRUE(report.passed);
  EXPECT_EQ(report.cases.front().outputs.front().method, Method::Spread);
  EXPECT_TRUE(
      failsWith(check(kSum, [](auto x, auto y) { y[0] -= 1e6F * x[0]; }, options, y), "result_mismatch", "y[0]"));
}

TEST(Verify, SaysWhenNothingCanBeCompared) {
  VerifyOptions options;
  options.edgeCases = false;
  const VerificationReport report = check(
      "%bits: i32 = bitcast %v  %old = atomic_exchange %y, %bits relaxed", [](auto x, auto y) { y[0] = x[0]; }, options,
      "shape: [1], access: read_write");
  EXPECT_TRUE(report.passed);
  EXPECT_EQ(report.level(), "compiles_only");
  EXPECT_THAT(report.unchecked, testing::Contains(HasSubstr("y: 1 of 1 elements")));
}

TEST(Verify, SamplesBeyondTheBudget) {
  VerifyOptions options;
  options.budget = 8000;
  options.edgeCases = false;
  const VerificationReport report = check(kCopy, leaveAlone, options);
  EXPECT_TRUE(report.passed);
  const CaseResult& user = report.cases.at(0);
  EXPECT_LT(user.blocksInterpreted, user.blocks);
  EXPECT_EQ(user.outputs.at(0).compared, 32 * (user.blocksInterpreted - 1) + 8);
  EXPECT_THAT(report.unchecked, testing::ElementsAre(HasSubstr("outside the sample")));
  EXPECT_EQ(report.cases.at(1).kind, CaseResult::Kind::Reduced);
  EXPECT_EQ(report.cases.at(1).status, Status::Passed);

  EXPECT_TRUE(failsWith(check(kCopy, [](auto, auto y) { y.front() = 9; }, options), "result_mismatch", "y[0] is 9"));
  EXPECT_TRUE(failsWith(check(kCopy, [](auto, auto y) { y.back() = 9; }, options), "result_mismatch", "y[999] is 9"));
}

TEST(Precondition, IsInferredFromTrials) {
  const auto infer = [](const std::function<bool(int64_t)>& works) {
    std::vector<int64_t> bad{1, 7, 33, 129, 767};
    std::erase_if(bad, works);
    return inferPrecondition(works(768) ? 768 : 512, bad, works);
  };
  EXPECT_EQ(infer([](int64_t n) { return n % 4 == 0; }), "a multiple of 4");
  EXPECT_EQ(infer([](int64_t n) { return n % 3 == 0; }), "a multiple of 3");
  EXPECT_EQ(infer([](int64_t n) { return n % 256 == 0; }), "a multiple of 256");
  EXPECT_EQ(infer([](int64_t n) { return n >= 2; }), "at least 2");
  EXPECT_EQ(infer([](int64_t n) { return n >= 20; }), "at least 20");
  EXPECT_EQ(infer([](int64_t n) { return std::has_single_bit<uint64_t>(n); }), "a power of two");
  EXPECT_EQ(infer([](int64_t n) { return n == 768; }), "768");
  EXPECT_EQ(infer([](int64_t n) { return n != 7; }), "other than 7");
}

}  // namespace
}  // namespace rewarp::port
