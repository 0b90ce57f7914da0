#include "backend/maths/maths.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

#include "ir/evaluate.h"
#include "ir/text.h"
#include "ir/verify.h"
#include "ir/walk.h"
#include "samples.h"

namespace rewarp::maths {
namespace {

using namespace ir;
using enum Opcode;

template <typename T>
constexpr Type kType = sizeof(T) == 4 ? Type::F32 : Type::F64;

int sampleCount() {
  const char* text = std::getenv("REWARP_MATHS_SAMPLES");
  return text ? std::stoi(text) : 1000;
}

/// A kernel that stores one op of its parameters, and a way to run it that costs less than a launch.
template <typename T>
class Function {
 public:
  using Arguments = std::array<T, 3>;

  /// An fma is emulated, and any other op expanded.
  explicit Function(Opcode opcode, Target target = {}, std::string operands = {}) : opcode_(opcode) {
    if (operands.empty()) operands = std::string("%a, %b, %c").substr(0, 4 * infoOf(opcode).operands.size() - 2);
    const std::string type(nameOf(kType<T>));
    program_ = parse("kernel test(%a: " + type + ", %b: " + type + ", %c: " + type +
                     ", %out: ptr) { %r = " + std::string(nameOf(opcode)) + " " + operands + " store %out, %r }");
    if (opcode == Fma) emulateFma(program_.kernels[0], kType<T>);
    expandMaths(program_.kernels[0], target);
    EXPECT_TRUE(verify(program_).empty());
    values_.resize(kernel().valueCount());
  }

  const Kernel& kernel() const { return program_.kernels[0]; }

  T operator()(Arguments x) {
    for (size_t i = 0; i < x.size(); ++i) values_[kernel().parameters[i].value.index] = bits(x[i]);
    run(kernel().body);
    return real(stored_);
  }

  T expected(Arguments x) const {
    return real(evaluate(opcode_, kType<T>, kType<T>, bits(x[0]), bits(x[1]), bits(x[2])));
  }

 private:
  static uint64_t bits(T x) { return std::bit_cast<BitsOf<T>>(x); }
  static T real(uint64_t x) { return std::bit_cast<T>(static_cast<BitsOf<T>>(x)); }

  void assign(const std::vector<Value>& to, const std::vector<Value>& from) {
    std::vector<uint64_t> copies(from.size());
    for (size_t i = 0; i < from.size(); ++i) copies[i] = values_[from[i].index];
    for (size_t i = 0; i < from.size(); ++i) values_[to[i].index] = copies[i];
  }

  /// Returns the jump that leaves the region.
  const Op& run(const Region& region) {
    const Kernel& code = kernel();
    for (const OpId id : region.ops) {
      const Op& op = code[id];
      if (op.opcode == Constant) {
        values_[op.result().index] = op.immediate;
      } else if (op.has(Pure)) {
        uint64_t x[3] = {};
        for (size_t i = 0; i < op.operands.size(); ++i) x[i] = values_[op.operands[i].index];
        values_[op.result().index] =
            evaluate(op.opcode, code.typeOf(op.operands.back()), code.typeOf(op.result()), x[0], x[1], x[2]);
      } else if (op.has(Construct)) {
        const Region& body = op.regions[op.opcode == If && values_[op.operands[0].index] == 0 ? 1 : 0];
        const Op* jump = &op;
        do {
          if (op.opcode == Loop) assign(body.parameters, jump->operands);
          jump = &run(body);
        } while (jump->opcode == Continue && jump->target == id);
        if (jump->target != id) return *jump;
        assign(op.results, jump->operands);
      } else if (op.opcode == Store) {
        stored_ = values_[op.operands[1].index];
      }
    }
    return code[region.ops.back()];
  }

  Opcode opcode_;
  Program program_;
  std::vector<uint64_t> values_;
  uint64_t stored_ = 0;
};

template <typename T>
testing::AssertionResult agrees(Function<T>& function, Opcode opcode, std::array<T, 3> x) {
  const T got = function(x), want = function.expected(x);
  bool isClose = distance(got, want) <= ulpsOf(opcode);
  if (opcode == Lgamma && x[0] < 0 && std::abs(want) < T(1) / 64) {
    isClose = std::abs(got - want) <= ulpsOf(opcode) * std::numeric_limits<T>::epsilon() / 64;
  }
  // A zero's sign is exact. That of a remainder is the dividend's, which glibc misses for some tiny divisors.
  if (got == 0 && want == 0) isClose = std::signbit(got) == std::signbit(opcode == Remainder ? x[0] : want);
  if (isClose) return testing::AssertionSuccess();
  return testing::AssertionFailure() << (testing::Message() << nameOf(kType<T>) << " of " << x[0] << ", " << x[1]
                                                            << ", " << x[2] << " gives " << got << " for " << want);
}

template <typename T>
void sweep(Opcode opcode, Target target) {
  Function<T> function(opcode, target);
  const size_t arity = infoOf(opcode).operands.size();
  const std::vector<T> edges = edgeValues<T>(), unused{0};
  for (const T x : edges) {
    for (const T y : arity > 1 ? edges : unused) {
      for (const T z : arity > 2 ? edges : unused) ASSERT_TRUE(agrees(function, opcode, {x, y, z}));
    }
  }
  Samples<T> samples(static_cast<uint64_t>(opcode));
  for (int left = sampleCount() * (arity > 2 ? 10 : 1); left > 0; --left) {
    std::array<T, 3> x{samples.one()};
    if (arity == 2) std::ranges::copy(samples.two(), x.begin());
    if (arity == 3) x = samples.three();
    ASSERT_TRUE(agrees(function, opcode, x));
  }
}

bool contains(const Kernel& kernel, Opcode opcode) {
  return anyOp(kernel, kernel.body, [&](const Op& op) { return op.opcode == opcode; });
}

std::vector<Opcode> mathsOps() {
  std::vector<Opcode> opcodes;
  for (size_t i = 0; i < std::size(kOpTable); ++i) {
    if (has(static_cast<Opcode>(i), Maths)) opcodes.push_back(static_cast<Opcode>(i));
  }
  return opcodes;
}

class Expansion : public testing::TestWithParam<Opcode> {};

TEST_P(Expansion, StaysWithinItsBound) {
  for (const bool hasFma : {false, true}) {
    SCOPED_TRACE(hasFma ? "with fma" : "without fma");
    sweep<float>(GetParam(), {hasFma});
    sweep<double>(GetParam(), {hasFma});
  }
}

TEST_P(Expansion, UsesOnlyWhatItsTargetHas) {
  for (const bool hasFma : {false, true}) {
    const Function<float> narrow(GetParam(), {hasFma});
    const Function<double> wide(GetParam(), {hasFma});
    for (const Kernel* kernel : {&narrow.kernel(), &wide.kernel()}) {
      EXPECT_FALSE(anyOpHas(*kernel, kernel->body, Maths | Reads));
      EXPECT_TRUE(hasFma || !contains(*kernel, Fma));
    }
    const Kernel& kernel = narrow.kernel();
    EXPECT_FALSE(anyOp(kernel, kernel.body, [&](const Op& op) {
      return std::ranges::any_of(op.results, [&](Value value) { return bitWidth(kernel.typeOf(value)) == 64; });
    }));
  }
}

INSTANTIATE_TEST_SUITE_P(Maths, Expansion, testing::ValuesIn(mathsOps()),
                         [](const auto& info) { return std::string(nameOf(info.param)); });

TEST(Maths, CommonFloatFunctionsAreShortAndStraight) {
  for (const Opcode opcode : {Exp, Exp2, Log, Log2, Tanh, Rsqrt}) {
    const Function<float> function(opcode, {.hasFma = true});
    const Kernel& kernel = function.kernel();
    EXPECT_FALSE(anyOpHas(kernel, kernel.body, Construct)) << nameOf(opcode);
    EXPECT_LE(std::ranges::count_if(kernel.body.ops, [&](OpId id) { return kernel[id].opcode != Constant; }), 36)
        << nameOf(opcode);
  }
}

template <typename T>
void expectExactResults(Target target) {
  Function<T> power(Pow, target), tenTo(Exp10, target), digits(Log10, target), gamma(Tgamma, target),
      root(Cbrt, target);
  for (int base = 2; base < 40; ++base) {
    for (int n = 1, exact = base; exact < 1 << 24; ++n, exact *= base) EXPECT_EQ(power({T(base), T(n)}), T(exact));
    EXPECT_EQ(root({T(base * base * base)}), base);
  }
  int64_t decimal = 1, factorial = 1;
  for (int n = 0; n <= 10; ++n, decimal *= 10, factorial *= n) {
    EXPECT_EQ(tenTo({T(n)}), T(decimal));
    EXPECT_EQ(digits({T(decimal)}), n);
    EXPECT_EQ(gamma({T(n + 1)}), T(factorial));
  }
}

TEST(Maths, WholePowersRootsAndFactorialsAreExact) {
  for (const bool hasFma : {false, true}) {
    expectExactResults<float>({hasFma});
    expectExactResults<double>({hasFma});
  }
}

template <typename T>
void expectProducts(int exponent) {
  Function<T> power(Pow, {}, "%a, " + std::string(nameOf(kType<T>)) + " " + std::to_string(exponent));
  EXPECT_LT(power.kernel().body.ops.size(), 6U);
  std::vector<T> bases = edgeValues<T>();
  Samples<T> samples(exponent);
  for (int left = sampleCount(); left > 0; --left) bases.push_back(samples.one());
  for (const T x : bases) ASSERT_TRUE(agrees(power, Pow, {x, T(exponent)}));
}

TEST(Maths, SquaresAndCubesAreProducts) {
  for (const int exponent : {2, 3}) {
    expectProducts<float>(exponent);
    expectProducts<double>(exponent);
  }
}

TEST(Maths, ReducesTheAnglesNearestToAMultipleOfHalfPi) {
  for (const bool hasFma : {false, true}) {
    for (const Opcode opcode : {Sin, Cos, Tan}) {
      Function<float> narrow(opcode, {hasFma});
      Function<double> wide(opcode, {hasFma});
      for (const float x : {0x1.f9cbe2p7F, 16367173 * 0x1p72F}) EXPECT_TRUE(agrees(narrow, opcode, {x}));
      EXPECT_TRUE(agrees(wide, opcode, {0x1.6c6cbc45dc8dep5}));
    }
    // From mpmath: glibc 2.36 is 8 ulp away at this, the hardest of all doubles.
    EXPECT_LE(distance(Function<double>(Cos, {hasFma})({6381956970095103 * 0x1p797}), -4.687165924254628e-19), 1U);
  }
}

TEST(Maths, NewOpsTakeTheLocationOfTheOld) {
  Program program = parse(R"(kernel test(%x: f32, %c: i1, %out: ptr) {
    if %c { %s = sin %x %r = pow %s, %s store %out, %r }
  })");
  Kernel& kernel = program.kernels[0];
  program.files = {"user.cu"};
  const Location location{.line = 7, .column = 3};
  walk(kernel, kernel.body, [&](OpId id) { kernel[id].location = location; });
  expandMaths(kernel, {});
  EXPECT_TRUE(verify(program).empty());
  EXPECT_FALSE(anyOp(kernel, kernel.body, [&](const Op& op) { return op.has(Maths) || op.location != location; }));
}

TEST(EmulateFma, GivesTheInterpretersBits) {
  sweep<float>(Fma, {});
  sweep<double>(Fma, {});
}

TEST(EmulateFma, ReplacesThoseOfOneType) {
  for (const Type type : {Type::F32, Type::F64}) {
    Program program = parse(R"(kernel test(%x: f32, %y: f64, %out: ptr) {
      %a = fma %x, %x, %x store %out, %a %b = fma %y, %y, %y store %out, %b
    })");
    Kernel& kernel = program.kernels[0];
    emulateFma(kernel, type);
    EXPECT_TRUE(contains(kernel, Fma));
    EXPECT_FALSE(anyOp(kernel, kernel.body,
                       [&](const Op& op) { return op.opcode == Fma && kernel.typeOf(op.result()) == type; }));
  }
}

}  // namespace
}  // namespace rewarp::maths
