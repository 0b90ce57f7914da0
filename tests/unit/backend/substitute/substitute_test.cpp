#include <gmock/gmock.h>

#include <cmath>

#include "backend/cpu/backend.h"
#include "backend/substitute/ledger.h"
#include "backend/substitute/softmax.h"
#include "intent/plan/evaluate.h"
#include "intent/plan/lower.h"
#include "intent/plan/text.h"
#include "intent/tensors.h"
#include "support/files.h"

namespace rewarp::substitute {
namespace {

using intent::Tensors;
using runtime::Seconds;
using testing::HasSubstr;

constexpr const char* kHeader =
    "plan(a: f32*, b: f32*, v: f32*, c: f32*, h: f16*, g: bf16*, d: f64*, e: f64*, alpha: f32, beta: f32)\n"
    "axis i < 131 axis j < 70 axis k < 33 axis z < 2 axis w < 5 axis long < 2000 axis wide < 300 axis deep < 600\n";
enum : uint8_t { kA, kB, kV, kC };
constexpr size_t kElements = 40'000;

const std::string kSum = "reduce(fadd, k, a[i * 33 + k] * b[k * 70 + j])";
const std::string kScaled = "c[i * 70 + j] = alpha * " + kSum + " + beta * c[i * 70 + j]";

std::string attention(const std::string& keys, const std::string& width = "w") {
  return "s = alpha * reduce(fadd, k, b[z * 2310 + j * 33 + k] * a[z * 4323 + i * 33 + k])\n"
         "p = exp(s - reduce(fmax, " +
         keys +
         ", s))\n"
         "c[i * 66 + z * 33 + " +
         width + "] = reduce(fadd, " + keys + ", p * v[j * 33 + " + width + "]) / reduce(fadd, " + keys + ", p)";
}

class Replacements : public testing::Test {
 protected:
  Replacements() { setenv("REWARP_CACHE_DIR", cache.path().c_str(), 1); }

  TemporaryDirectory cache;
};

/// A replacement, and memory for it and for the plan's evaluator.
struct Trial {
  explicit Trial(const std::string& body, float alpha = 0.5, float beta = -2)
      : plan(intent::parsePlan(kHeader + body)),
        scalars{{1},
                {1},
                0,
                {{}, {}, {}, {}, {}, {}, {}, {}, {std::bit_cast<uint32_t>(alpha)}, {std::bit_cast<uint32_t>(beta)}}},
        program(lower(intent::parsePlan(std::string(kHeader) + "c[0] = alpha"), scalars).program),
        replacement({program, program.kernels[0], *backend}, plan, got.shape) {}

  void set(size_t tensor, size_t index, float value) {
    for (Tensors* side : {&got, &want}) std::memcpy(&side->contents[tensor][index * 4], &value, 4);
  }

  void run(std::optional<Seconds> timeout = std::nullopt) {
    std::vector<const void*> arguments;
    arguments.reserve(got.shape.arguments.size());
    for (const intent::Shape::Argument& argument : got.shape.arguments) arguments.push_back(&argument.bits);
    replacement.run({.arguments = arguments, .timeout = timeout});
  }

  /// Returns how many elements are NaN.
  size_t expectSame() {
    run();
    evaluate(plan, want.shape);
    size_t nans = 0;
    for (size_t tensor = 0; tensor < got.contents.size(); ++tensor) {
      const ir::Type type = plan.parameters[tensor].type;
      for (size_t offset = 0; offset < got.contents[tensor].size(); offset += sizeOf(type)) {
        const auto read = [&](const Tensors& side) {
          uint64_t bits = 0;
          std::memcpy(&bits, &side.contents[tensor][offset], sizeOf(type));
          return decodeFloat(bits, type);
        };
        const double x = read(got), y = read(want);
        nans += std::isnan(x) ? 1 : 0;
        if (x == y || std::abs(x - y) < 1e-5 || (std::isnan(x) && std::isnan(y))) continue;
        ADD_FAILURE() << plan.parameters[tensor].name << '[' << offset / sizeOf(type) << "] is " << x << ", not " << y;
        return nans;
      }
    }
    return nans;
  }

  std::unique_ptr<runtime::Backend> backend = cpu::createBackend();
  intent::TilePlan plan;
  intent::Shape scalars;
  Tensors got{plan, scalars, kElements}, want{plan, scalars, kElements};
  ir::Program program;
  Replacement replacement;
};

TEST_F(Replacements, ComputeTheirPlans) {
  const std::pair<std::string, const char*> cases[] = {
      {"c[i * 70 + j] = " + kSum, "a tuned sgemm of 131 x 70 x 33"},
      {kScaled, "a tuned sgemm of 131 x 70 x 33"},
      {"c[i + j * 140 + 3] = fma(beta, c[i + j * 140 + 3], reduce(fadd, k, b[j * 40 + k] * a[i + k * 131] / alpha))",
       "a tuned sgemm of 70 x 131 x 33"},
      {"c[i * 10 + w * 2] = reduce(fadd, k, a[i * 3 + k * 2] * b[200 - k * 5 + w])", "a tuned sgemm of 131 x 5 x 33"},
      {"c[z * 655 + i * 5 + w] = reduce(fadd, k, a[z * 4323 + i * 33 + k] * b[k * 5 + w])",
       "a tuned sgemm of 262 x 5 x 33"},
      {"c[z * 655 + i * 5 + w] = reduce(fadd, k, a[z + i * 66 + k * 2] * a[z * 9 + k * 5 + w])",
       "a tuned sgemm of 131 x 5 x 33, 2 times"},
      {"c[k * 5 + w] = c[k * 5 + w] + reduce(fadd, long, a[k + long * 9] * b[long * 5 + w])",
       "a tuned sgemm of 33 x 5 x 2000"},
      {"c[w * 301 + wide] = beta * c[w * 301 + wide] + reduce(fadd, deep, a[w * 600 + deep] * b[deep * 7 + wide])",
       "a tuned sgemm of 5 x 300 x 600"},
      {"h[i * 5 + w] = fconvert<f16>(reduce(fadd, k, fconvert<f32>(g[i * 33 + k]) * b[k * 5 + w]))",
       "a tuned sgemm of 131 x 5 x 33"},
      {"d[i * 5 + w] = reduce(fadd, k, e[i * 33 + k] * fconvert<f64>(h[k + w * 33]))", "a tuned dgemm of 131 x 5 x 33"},
      {"c[i * 70 + j] = fmax(" + kSum + " + v[j], f32(0))",
       "a tuned sgemm of 131 x 70 x 33, then code generated from the rest of its plan"},
      {"c[i] = reduce(fadd, k, a[i * 33 + k] * b[k])", "code generated from its plan"},
      {attention("j"), "two tuned sgemms around a softmax, for 2 heads of 131 x 70 x 33"},
      {attention("j <= i", "k"), "two tuned sgemms around a causal softmax, for 2 heads of 131 x 70 x 33"},
  };
  for (const auto& [body, description] : cases) {
    SCOPED_TRACE(body);
    Trial trial(body);
    EXPECT_EQ(trial.replacement.describe(), description);
    EXPECT_EQ(trial.expectSame(), 0U);
  }
}

TEST_F(Replacements, SpreadNanAsTheirPlansDo) {
  Trial zeroAlpha(kScaled, 0, 1);
  zeroAlpha.set(kA, 40, INFINITY);
  EXPECT_EQ(zeroAlpha.expectSame(), 70U);

  Trial zeroBeta(kScaled, 1, 0);
  zeroBeta.set(kC, 9, NAN);
  EXPECT_EQ(zeroBeta.expectSame(), 1U);

  Trial overwrites("c[i * 70 + j] = " + kSum);
  overwrites.set(kC, 9, NAN);
  EXPECT_EQ(overwrites.expectSame(), 0U);

  Trial causal(attention("j <= i"));
  causal.set(kV, 50 * 33, NAN);
  EXPECT_EQ(causal.expectSame(), 1U + 2 * (131 - 50));
}

TEST_F(Replacements, LeaveNearMissesToTheCompiler) {
  const auto changed = [](std::string text, const std::string& from, const std::string& to) {
    return text.replace(text.find(from), from.size(), to);
  };
  for (const std::string& body :
       {changed(attention("j"), "reduce(fmax", "reduce(fmin"), changed(attention("j"), "p * v", "alpha * p * v"),
        changed(attention("j <= i"), "j <= i, p)", "j, p)"), changed(kScaled, "beta * c", "beta * v"),
        changed(kScaled, "beta * c", "beta / c"), changed(kScaled, "] * b", "] / b"),
        changed(kScaled, "k, a", "k <= i, a")}) {
    EXPECT_TRUE(Trial(body).replacement.needsCompiler()) << body;
  }
}

TEST_F(Replacements, StopAtTheTimeout) {
  Trial trial(kScaled);
  EXPECT_THAT([&] { trial.run(Seconds(1e-9)); }, testing::ThrowsMessage<Error>(HasSubstr("did not end within")));
}

TEST(Softmax, IsAccurateDownToUnderflow) {
  std::vector<float> row;
  row.reserve(11'001);
  for (int i = 0; i < 11'000; ++i) row.push_back(-0.01F * static_cast<float>(i));
  row.push_back(-INFINITY);
  const std::vector<float> given = row;
  EXPECT_NEAR(exponentiate(row.data(), row.size(), 1), 100.5, 1e-2);
  for (size_t i = 0; i < row.size(); ++i) ASSERT_NEAR(row[i], std::exp(double{given[i]}), row[i] * 0x1p-22 + 0x1p-149);
}

/// Launches shapes in turn, and returns the launches before which the ledger allows a judgement, which takes all of its
/// budget and fails.
std::vector<int> judgements(int launches, int shapes, Seconds time, Work work) {
  Ledger ledger;
  std::vector<int> before;
  for (int launch = 0; launch < launches; ++launch) {
    const std::shared_ptr<Account> account = ledger.accountFor({static_cast<uint64_t>(launch % shapes)});
    if (const std::optional<Allowance> allowance = ledger.allowanceFor(*account, [&] { return work; })) {
      before.push_back(launch);
      ledger.addWaste(allowance->proof);
    }
    ledger.addLaunch(*account, time);
  }
  return before;
}

TEST(Ledger, SpendsOnlyAShareOfTheLaunchesTime) {
  using testing::ElementsAre;
  constexpr Seconds kTime{1.0 / 128};
  constexpr Work kLarge{.products = 1 << 27, .opsOfBlock = 1 << 20};
  EXPECT_THAT(judgements(2000, 1, kTime, {}), ElementsAre(257, 1025));
  EXPECT_THAT(judgements(40, 1, Seconds(100), {}), testing::Each(testing::Ge(32)));
  EXPECT_THAT(judgements(600, 1, kTime, kLarge), ElementsAre(0, 513));
  EXPECT_THAT(judgements(2000, 2000, kTime, {}), ElementsAre());
  EXPECT_THAT(judgements(2000, 2000, kTime, kLarge), ElementsAre(0));
}

}  // namespace
}  // namespace rewarp::substitute
