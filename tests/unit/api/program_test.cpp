#include <fstream>

#include "fixtures.h"
#include "ir/opcode.h"
#include "toy.h"

namespace rewarp::testing {
namespace {

using Ints = std::vector<int32_t>;

/// What one thread leaves in `out`.
Ints evaluate(size_t count, const std::function<void(Builder&, Value out)>& body) {
  Ints out(count);
  const Program program = build([&](Builder& b) { body(b, b.pointer("out", Type::I32)); });
  EXPECT_EQ(Program::parse(program.print())->print(), program.print());
  EXPECT_EQ(errorOf(compile(program, "reference")->dispatch({out}, {.grid = Extent{}, .block = Extent{}})), "");
  return out;
}

TEST(Builder, OperatorsAndCastsFollowC) {
  const Ints got = evaluate(20, [](Builder& b, const Value& out) {
    const Value s = b.constant(Type::I32, -7);
    const Value u = b.cast(Type::U32, s);
    const Value f = b.cast(Type::F32, s);
    int i = 0;
    for (const Value& value : {s / 2,
                               u / 2,
                               s % 4,
                               u % 4,
                               s >> 1,
                               u >> 28,
                               s < 1,
                               u < 1,
                               1 >= s,
                               -s,
                               !s,
                               (s << 1 | 1) ^ (s & 8),
                               -f / 2 - 0.25,
                               f <= -7.5,
                               b.cast(Type::U8, s),
                               b.cast(Type::I8, f),
                               b.cast(Type::F64, u) > 4e9,
                               b.cast(Type::F16, b.cast(Type::U8, s)),
                               b.cast(Type::Bool, f),
                               out + 3 - 1 != out + 2}) {
      b.store(out + i++, b.cast(Type::I32, value));
    }
  });
  EXPECT_EQ(got, (Ints{-3, 2147483644, -3, 1, -4, 15, 1, 0, 1, 7, 0, -5, 3, 0, 249, -7, 1, 249, 1, 0}));
}

TEST(Builder, ControlFlowCarriesValues) {
  const Ints got = evaluate(4, [](Builder& b, const Value& out) {
    const Value local = b.variable("squares", Space::Local, Type::I32, 5);
    b.forRange(0, 5, 1, [&](const Value& i) { b.store(local + i, i * i); });
    const Value sum = b.forRange(0, 5, 2, {100},
                                 [&](const Value& i, const Values& s) { return Values{s[0] + b.load(local + i)}; })[0];
    b.store(out, sum);
    b.store(out + 1, b.block([&](const Label& l) {
      b.when(sum > 200, [&] { b.breakFrom(l, {1}); }, [&] { b.breakFrom(l, {2}); });
    })[0]);
    b.store(out + 2, b.loop({27, 0}, [&](const Label& l, const Values& v) {
      b.when(v[0] == 1, [&] { b.breakFrom(l, {v[1]}); });
      b.continueWith(l, {b.op("select", {v[0] % 2 == 0, v[0] / 2, 3 * v[0] + 1}), v[1] + 1});
    })[0]);
    b.when(true, [&] { b.op("exit"); });
    b.store(out + 3, 1);
  });
  EXPECT_EQ(got, (Ints{120, 2, 111, 0}));
}

TEST(Builder, MakesEveryOpOfTheTable) {
  for (const ir::OpInfo& info : ir::kOpTable) {
    if ((info.traits & (ir::Immediate | ir::Lowered)) != 0 || info.operands == "*") continue;
    const auto works = [&](Type t, Type u) {
      Builder b;
      b.kernel("k");
      std::vector<Operand> operands;
      for (const char c : info.operands) {
        operands.emplace_back(b.constant(c == 'T'   ? t
                                         : c == 'b' ? Type::Bool
                                         : c == 'w' ? Type::I32
                                         : c == 'l' ? Type::I64
                                                    : Type::Pointer,
                                         0));
      }
      const bool isSettled = info.result != "U" && (info.result != "T" || info.operands.find('T') != std::string::npos);
      isSettled ? b.op(info.name, operands) : b.op(info.name, u, operands);
      const Result<Program> program = b.finish();
      return program && view::read(*program).kernels[0].body.ops[operands.size()].name == info.name;
    };
    bool made = false;
    for (const Type t : {Type::I32, Type::I64, Type::F32}) {
      for (const Type u : {Type::I32, Type::I64, Type::F32}) made |= works(t, u);
    }
    EXPECT_TRUE(made) << info.name;
  }
}

TEST(Builder, ReportsAMistakeAtItsLine) {
  const auto expect = [](const char* message, const std::function<void(Builder&, Value, Value)>& body,
                         Caller caller = {}) {
    Builder b;
    b.kernel("k");
    body(b, b.scalar("n", Type::I32), b.pointer("p", Type::F32));
    const Result<Program> program = b.finish();
    EXPECT_THAT(errorOf(program), HasSubstr(message));
    EXPECT_EQ(program.error().location.file, caller.file);
    EXPECT_EQ(program.error().location.line, caller.line) << message;
  };
  // NOLINTBEGIN(performance-unnecessary-value-param): each mistake must fit on its one line.
  expect("types i32 and f32", [](auto& b, auto n, auto p) { n + b.load(p); });
  expect("0.5 is not a value", [](auto&, auto n, auto) { n + 0.5; });
  expect("does not fit in i32", [](auto&, auto n, auto) { n + 0x100000000; });
  expect("3000000000 does not fit", [](auto&, auto n, auto) { n % 3000000000U; });
  expect("-1 does not fit in u32", [](auto& b, auto n, auto) { b.cast(Type::U32, n) / -1; });
  expect("stored in an array of f32", [](auto& b, auto n, auto p) { b.store(p, n); });
  expect("no element type", [](auto& b, auto n, auto) { b.load(n); });
  expect("only an integer", [](auto&, auto, auto p) { p + 1.0; });
  expect("no op `fadf`", [](auto& b, auto n, auto) { b.op("fadf", {n, n}); });
  expect("takes 1 operands", [](auto& b, auto, auto) { b.op("exp"); });
  expect("cannot take (i32)", [](auto& b, auto n, auto) { b.op("exp", {n}); });
  expect("needs the type", [](auto& b, auto n, auto) { b.op("zext", {n}); });
  expect("by name", [](auto& b, auto, auto) { b.op("loop"); });
  expect("names no axis", [](auto& b, auto, auto) { b.threadId(3); });
  expect("two parameters", [](auto& b, auto, auto) { b.scalar("n", Type::I8); });
  expect("does not belong", [](auto& b, auto n, auto) { b.kernel("other"), n + 1; });
  expect("does not belong", [](auto& b, auto, auto) { b.breakFrom({}); });
  expect("inside another", [](auto& b, auto, auto) { b.when(true, [&] { b.kernel("in"); }); });
  expect("not visible", [](auto& b, auto n, auto) { b.when(true, [&] { n = n + 1; }), n + 1; });
  // NOLINTEND(performance-unnecessary-value-param)
}

TEST(Builder, TakesAFrontEndsLocations) {
  Builder b;
  b.locate(Location{"model.dsl", 7, 3});
  b.threadId();
  const Problem error = b.finish().error();
  EXPECT_EQ(error.message, "no kernel has been started");
  EXPECT_THAT(describe({&error, 1}), HasSubstr("model.dsl:7:3: error"));
}

TEST(Program, RefusesBadTextBytesAndFiles) {
  const Problem text = Program::parse("kernel k() {\n  %x = frob\n}", "a.rir").error();
  EXPECT_EQ(text.code + text.location.file + std::to_string(text.location.line), "invalid_ira.rir2");
  const std::string bytes = saxpy().encode();
  EXPECT_EQ(Program::decode(bytes)->print(), saxpy().print());
  EXPECT_EQ(Program::decode(bytes.substr(0, bytes.size() - 1)).error().code, "invalid_binary");
  EXPECT_THAT(errorOf(Program::load("/no/such.cu")), HasSubstr("file_error"));
  EXPECT_THAT(errorOf(Program::parse("global @g device size 18446744073709551615 align 4")), HasSubstr("larger than"));
  Builder b;
  b.kernel("k");
  b.variable("tile", Space::Shared, Type::U8, uint64_t{1} << 62);
  EXPECT_THAT(errorOf(b.finish()), HasSubstr("`tile` is larger than"));

  const Program two = *Program::parse("\xef\xbb\xbfkernel a() {}\r\nkernel b() {}");
  EXPECT_EQ(*two.findKernel("b"), 1U);
  EXPECT_THAT(errorOf(compile(two)), HasSubstr("ambiguous_entry"));
  EXPECT_THAT(errorOf(compile(two, "cpu", {.kernel = "c"})), HasSubstr("unknown_entry"));
  EXPECT_THAT(errorOf(two.only(2)), HasSubstr("unknown_entry"));
  EXPECT_DEATH(*two.only(2), "there is no kernel 2");
}

TEST(Program, TellsOverloadsApartByTheirSymbols) {
  const Program program = *Program::parse(R"(kernel k(%x: i32) symbol "_Z1ki" {} kernel k(%x: f32) symbol "_Z1kf" {})");
  EXPECT_EQ(errorOf(program.findKernel("k")), "ambiguous_entry: 2 kernels are named `k`");
  EXPECT_EQ(program.findKernel("k").error().suggestedFix, "name one of these: _Z1ki; _Z1kf");
  EXPECT_EQ(*program.findKernel(program.kernels()[1].symbol), 1U);
}

TEST(Program, CompilesCuda) {
  const std::string path = ::testing::TempDir() + "rewarp api scale.cu";
  std::ofstream(path)
      << "struct Line { float a, b; };\n"
         "template <typename T> __global__ void map(const T* x, T* __restrict__ y, Line line, bool on) {\n"
         "  if (on) y[threadIdx.x] = line.a * x[threadIdx.x] + line.b + BIAS;\n}";
  const Program program = *Program::load(path, {.entry = "map<float>", .defines = {"BIAS=100"}});
  std::remove(path.c_str());
  const std::vector<Parameter>& parameters = program.kernels()[0].parameters;
  EXPECT_TRUE(parameters[0].isRead && !parameters[0].isWritten && parameters[0].element == Type::F32);
  EXPECT_TRUE(parameters[1].isWritten && parameters[1].isRestrict);

  const float x[] = {1, 2};
  const float line[] = {3, 4};
  float y[2] = {};
  EXPECT_EQ(errorOf(compile(program)->dispatch({x, y, Argument::byValue(line), true}, {.block = Extent{2}})), "");
  EXPECT_THAT(y, ElementsAre(107, 110));
  EXPECT_THAT(*emit(program, "llvm"), HasSubstr("rewarp_entry"));
}

constexpr const char* kWasteful = R"(file "k.cu" kernel k(%p: ptr, %n: i32) {
  %a = add %n, i32 0  %b = smax %a, i32 5 at 0:2  %c = eq %b, i32 9
  %d: i32 = if %c { yield %n } else { yield %b }  store %p, %d })";

TEST(Optimize, ReportsChangesAndKeepsToTheTarget) {
  const Program program = *Program::parse(kWasteful);
  const Statistics general = optimize(program)->statistics;
  EXPECT_EQ(general.opsBefore, 11U);
  EXPECT_LT(general.opsAfter, general.opsBefore);
  EXPECT_EQ(general.changes.at("add"), -1);
  EXPECT_EQ(general.changes.at("select"), 1);

  Capabilities target = toy::Backend().capabilities();
  EXPECT_EQ(errorOf(validate(program, target)), "unsupported_op: `k` needs the op `smax`, which the back end lacks");
  EXPECT_EQ(validate(program, target).error().location.line, 2U);
  EXPECT_EQ(errorOf(validate(optimize(program, target)->program, target)), "");

  target.ops->erase("select");
  target.ops->emplace("smax");
  EXPECT_EQ(errorOf(validate(optimize(program, target)->program, target)), "");
}

TEST(Optimize, CacheDropsTheLeastRecentlyUsed) {
  const auto program = [](const std::string& name) { return *Program::parse("kernel " + name + "() {}"); };
  setOptimizerCacheLimit(2 * program("a").encode().size());
  std::string hits;
  for (const char name : std::string("ababcbac")) hits += optimize(program({name}))->statistics.cacheHit ? 'y' : 'n';
  EXPECT_EQ(hits, "nnyynynn");
  setOptimizerCacheLimit(0);
  EXPECT_FALSE(optimize(program("c"))->statistics.cacheHit);
}

TEST(Conformance, TheHostsBackEndsRunEveryOp) {
  for (const std::shared_ptr<Backend>& backend : {*findBackend("cpu"), *findBackend("reference")}) {
    const Conformance result = *checkConformance(backend);
    for (const auto& mismatch : result.mismatches)
      ADD_FAILURE() << mismatch.message << "\n" << mismatch.program.print();
    for (const ir::OpInfo& info : ir::kOpTable) {
      EXPECT_EQ(result.checked.contains(std::string(info.name)), (info.traits & ir::Lowered) == 0) << info.name;
    }
  }
}

TEST(Conformance, ExpansionsKeepTheBits) {
  const ConformanceOptions expanded{{"smin", "smax", "umin", "umax", "srem", "urem", "smul_high", "umul_high",
                                     "popcount", "clz", "ctz", "bit_reverse", "fneg", "fabs", "copysign"}};
  const auto backend = std::make_shared<AlteredBackend>();
  backend->claimed.ops.emplace();
  for (const ir::OpInfo& info : ir::kOpTable) {
    if (!expanded.ops.contains(info.name) && info.name != "exp") backend->claimed.ops->emplace(info.name);
  }
  const Conformance result = *checkConformance(backend, expanded);
  EXPECT_EQ(result.checked.size(), expanded.ops.size());
  for (const auto& mismatch : result.mismatches) ADD_FAILURE() << mismatch.message;
  EXPECT_THAT(checkConformance(backend, {{"exp"}})->skipped, ElementsAre("exp"));
  EXPECT_THAT(errorOf(checkConformance(backend, {{"epx"}})), HasSubstr("no op `epx`"));
}

TEST(Conformance, ShrinksWhatAWrongBackEndGetsWrong) {
  const auto backend = std::make_shared<AlteredBackend>();
  backend->edits = {
      {" ashr ", " lshr "}, {" shuffle_up ", " shuffle_down "}, {" log1p ", " expm1 "}, {"trap null", "fence"}};
  backend->claimed.mathsUlps = 4;
  const Conformance result = *checkConformance(backend, {{"shl", "ashr", "shuffle_up", "log1p", "log", "trap"}});
  std::map<std::string, Conformance::Mismatch> found;
  for (const auto& mismatch : result.mismatches) found.emplace(mismatch.op, mismatch);
  ASSERT_EQ(result.mismatches.size(), 4U);

  EXPECT_EQ(found.at("ashr").message, "`ashr` of i8 0x80, i8 0x1 gives i8 0x40, and in the interpreter i8 0xc0");
  EXPECT_THAT(found.at("ashr").program.print(), HasSubstr("ashr i8 -128, i8 1"));
  EXPECT_LE(view::read(found.at("ashr").program).kernels[0].body.ops.size(), 12U);
  EXPECT_THAT(found.at("log1p").message, HasSubstr("`log1p` of f32 1 "));
  EXPECT_THAT(found.at("trap").message, HasSubstr("does not fail"));
  const std::string shuffles = found.at("shuffle_up").program.print();
  EXPECT_EQ(shuffles.find("shuffle_up"), shuffles.rfind("shuffle_up")) << shuffles;
}

}  // namespace
}  // namespace rewarp::testing
