#include <gmock/gmock.h>

#include "intent/plan/evaluate.h"
#include "intent/plan/guard.h"
#include "intent/plan/lower.h"
#include "intent/plan/text.h"
#include "intent/tensors.h"
#include "ir/verify.h"

namespace rewarp::intent {
namespace {

using testing::HasSubstr;

constexpr const char* kHeader = "plan(x: f32*, w: f32*, y: f32*, h: f16*, m: i32, n: i32, p: i64)\n";
constexpr const char* kAxes = "axis i < m\naxis j < n\naxis k < p\naxis l < n\n";

/// Each is as the printer writes it.
constexpr const char* kBodies[] = {
    "y[i * n + j] = fmax(x[i * n + j] + w[j], f32(-0.5))\n",
    "y[i + j * m] = x[i * n + j]\n",
    "y[i + j * m + k * (m * n)] = x[i * n + j + k] + w[i * n + j]\n",
    "h[j * -1 + n - 1] = fconvert<f16>(x[j] - (w[0] - stof<f32>(m * i32(-3))))\n",
    "y[i] = y[i] + reduce(fadd, j, x[i * n + j])\n",
    "y[j] = reduce(fmax, i, x[i * n + j])\n",
    "y[0] = reduce(fadd, i, reduce(fmin, j, x[i * n + j]))\n",
    "y[i * n + j] = reduce(fadd, k, x[i * p + k] * w[j + k * n])\n",
    "y[i * p + k] = reduce(fadd, j, x[i * n + j] * w[j + k * n])\n",
    "y[i * p + k] = reduce(fadd, j <= i, x[i * n + j] * w[j * p + k])\n",
    "t = reduce(fmax, l, x[i * n + l])\nx[i * n + j] = (x[i * n + j] - t) / f32(4)\nw[i] = t * w[i]\n",
    "x[j * m + k * (m * n)] = reduce(fadd, j, w[j] * reduce(fmax, j, w[j + k]))\n",
    "x[i + j * m] = x[i + j * m] - reduce(fmin, l, x[i + l * m])\n",
    "y[j * 2] = y[j * 2 + 1]\ny[j * 2 + 1] = y[j * 2]\nw[k] = x[k + gridDim.x]\n",
};

TilePlan planOf(const std::string& body) { return parsePlan(std::string(kHeader) + kAxes + body); }

Shape shapeOf(uint64_t m, uint64_t n, uint64_t p) { return {{3}, {}, 0, {{}, {}, {}, {}, {m}, {n}, {p}}}; }

template <typename Action>
std::string errorOf(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    const Diagnostic& first = error.diagnostics().front();
    return first.code + ' ' + std::to_string(first.location.line) + ':' + std::to_string(first.location.column) + ' ' +
           first.message;
  }
  return "";
}

TEST(PlanText, PrintsWhatItReads) {
  for (const char* body : kBodies) EXPECT_EQ(print(planOf(body)), std::string(kHeader) + kAxes + body);
  EXPECT_EQ(parsePlan("\xef\xbb\xbfplan(y:f32*,n:i32)\r\naxis i<n-1 // short\r\ny[(i+1)*2]=f32(1e+0)\r\n"),
            parsePlan("plan(y: f32*, n: i32) axis i < n - 1 y[i * 2 + 2] = f32(1)"));
}

TEST(PlanText, KeepsAWholeRecognition) {
  const std::string theorem = R"(plan(axis: f32*, _ "a b": f32*, n: i32, q: i32)
size q2 = (n + 1) / (2 * q)
axis n2 "n" < q2
axis[n2 * 0] = select(flt(_[n2], f32(-inf)), f32(0x7fc00001), f32(-0))
theorem this_shape exact error 1e-12
require gridDim.x * blockDim.x >= n
require n <= 7
require n == 2 * q2
writes axis from 0 to 4 * n align 16
difference "order" "a \22sum\22\0a" changes_range at 0:3:4
evidence "stores y"
)";
  EXPECT_EQ(print(parseRecognition(theorem)), theorem);
  EXPECT_EQ(std::get<Theorem>(parseRecognition(theorem)).plan.axes[0].name, "n");
  EXPECT_EQ(print(parseRecognition("obstacle \"slow\" budget at 1:2:3")), "obstacle \"slow\" budget at 1:2:3\n");
}

TEST(PlanText, LocatesMistakes) {
  const std::pair<std::string, const char*> cases[] = {
      {"y[i] = x[j]", "6:1 the value depends on `j`"},
      {"y[i] = h[i]", "6:1 `y` holds f32, not f16"},
      {"y[i] = x[i] + h[i]", "6:13 `fadd` cannot take (f32, f16)"},
      {"y[i] = exp(x[i], x[i])", "6:8 `exp` takes 1 operands"},
      {"y[i] = thread_id(m)", "6:8 `thread_id` takes 0 operands"},
      {"y[i] = x", "6:8 a value must be a scalar parameter"},
      {"y[i] = m[i]", "6:8 `m` is not a tensor"},
      {"y[i] = x[w]", "6:8 `w` is not an integer"},
      {"y[i * j] = x[i]", "6:5 an index cannot multiply two axes"},
      {"y[i] = reduce(fmul, j, x[j])", "6:8 a fold must be"},
      {"y[i] = load(x[i])", "6:8 expected an arithmetic op"},
      {"y[i] = 2", "6:8 expected a value"},
      {"t = t", "6:5 `t` is not defined"},
      {"y[4611686018427387904 * 2] = x[0]", "6:26 a size does not fit"},
      {"y[i] = " + std::string(1000, '('), "6:208 brackets nest"},
  };
  for (const auto& entry : cases) {
    EXPECT_THAT(errorOf([&] { planOf(entry.first); }), HasSubstr(std::string("invalid_plan ") + entry.second));
  }
}

TEST(PlanGuard, SaysWhatALaunchLacks) {
  const auto theorem = std::get<Theorem>(parseRecognition(R"(plan(x: f32*, y: f32*, n: i32) size q = n / 4
      theorem all_shapes error 0  require gridDim.x * blockDim.x >= n  require n == 4 * q
      reads x from 0 to 4 * n align 16  writes y from 0 to 4 * n align 4)"));
  const auto ask = [&](uint64_t x, uint64_t y, uint64_t n) {
    return whyNot(theorem.guard, theorem.plan, {{2}, {8}, 0, {{x, 48}, {y}, {n}}}).value_or("");
  };
  EXPECT_EQ(ask(1024, 1072, 12), "");
  EXPECT_EQ(ask(0, 0, 0), "");
  EXPECT_EQ(ask(1024, 2048, 20), "needs gridDim.x * blockDim.x >= n");
  EXPECT_EQ(ask(1024, 2048, 6), "needs n == 4 * (n / 4)");
  EXPECT_EQ(ask(1024, 2048, 16), "needs x to have 64 bytes");
  EXPECT_EQ(ask(1028, 2048, 12), "needs x to be aligned to 16 bytes");
  EXPECT_EQ(ask(1024, 0, 12), "needs y not to be null");
  EXPECT_EQ(ask(1024, 1068, 12), "needs y not to overlap x");
}

TEST(PlanEvaluation, LoadsSeeMemoryAsItWas) {
  const TilePlan plan = parsePlan("plan(x: i32*, n: i32) axis i < n  x[i] = reduce(add, i, x[i]) * x[n - 1 - i]");
  std::vector<int32_t> x{1, 2, 3};
  Shape shape{.arguments = {{reinterpret_cast<uintptr_t>(x.data()), 12}, {3}}};
  evaluate(plan, shape);
  EXPECT_THAT(x, testing::ElementsAre(18, 12, 6));
  shape.arguments[1].bits = 4;
  EXPECT_THAT(errorOf([&] { evaluate(plan, shape); }), HasSubstr("reaches x[3]"));
  EXPECT_THAT(x, testing::ElementsAre(18, 12, 6));
}

TEST(PlanLowering, AgreesWithEvaluation) {
  for (const char* body : kBodies) {
    const TilePlan plan = planOf(body);
    for (const Shape& shape : {shapeOf(1, 1, 1), shapeOf(3, 0, 2), shapeOf(0, 5, 0), shapeOf(67, 70, 2),
                               shapeOf(2, 33, 35), shapeOf(1, 8200, 1)}) {
      SCOPED_TRACE(body + std::to_string(shape.arguments[5].bits));
      Tensors wanted(plan, shape, 16400);
      Tensors got(plan, shape, 16400);
      evaluate(plan, wanted.shape);
      const auto [program, grid, block] = lower(plan, shape);
      ASSERT_TRUE(ir::verify(program).empty()) << ir::verify(program).front().message;
      EXPECT_EQ(got.interpret(program, program.kernels.front(), grid, block), "");
      EXPECT_TRUE(got.contents == wanted.contents);
    }
  }
}

TEST(PlanLowering, RefusesToReadWhatAnotherBlockWrites) {
  for (const char* body : {"x[i] = x[i + 1]", "x[i * n + j] = x[j * n + i]",
                           "x[j] = w[j] + reduce(fadd, l, x[l] * w[j])", "x[i] = w[i]  y[j] = x[j]"}) {
    EXPECT_THAT(errorOf([&] { lower(planOf(body), shapeOf(40, 40, 1)); }), HasSubstr("another block may write"))
        << body;
  }
}

}  // namespace
}  // namespace rewarp::intent
