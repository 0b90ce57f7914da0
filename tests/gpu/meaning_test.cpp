#include <fmt/format.h>

#include <cmath>
#include <map>

#include "backend/catalog/bridge.h"
#include "devices.h"
#include "differential.h"

namespace rewarp::testing {
namespace {

constexpr uint64_t kUsualCount = 12;

using Meaning = OnDevice;

TEST_P(Meaning, EveryOpConforms) {
  const Conformance result = *checkConformance(backend);
  for (const auto& mismatch : result.mismatches) ADD_FAILURE() << mismatch.message << "\n" << mismatch.program.print();
  std::set<std::string> missing{"allocate", "free", "clock", "grid_barrier"};
  if (backend->name() == "webgpu") missing.insert("fence");
  if (backend->name() == "ptx") missing.clear();
  EXPECT_TRUE(std::ranges::includes(missing, result.skipped)) << ::testing::PrintToString(result.skipped);
}

TEST_P(Meaning, RandomKernelsGiveTheInterpretersBytes) {
  const std::unique_ptr<runtime::Backend> bridge = catalog::createBridge(backend);
  uint64_t tried = 0;
  uint64_t refused = 0;
  forRandomKernels(kUsualCount, [&](const RandomKernel& test) {
    const auto program = std::make_shared<const ir::Program>(test.program);
    // One in four goes without the optimiser.
    const bool optimize = test.count % 4 != 3;
    ++tried;
    try {
      const Output actual = test.outputOf(
          [&](const runtime::Launch& launch) { bridge->createPipeline(program, 0, {optimize})->run(launch); });
      requireEqual(actual, interpret(test, *program), "the device");
    } catch (const Error& error) {
      if (error.diagnostics().front().code != "unsupported_op") throw;
      ++refused;
    }
  });
  RecordProperty("refused", static_cast<int>(refused));
  EXPECT_LE(refused, backend->name() == "ptx" ? 0 : tried / 2 + 1);
}

TEST_P(Meaning, ArithmeticWithAConstantZeroIsNotFolded) {
  std::vector<float> values{0, INFINITY, -0.0F, INFINITY, 1};
  std::string body;
  for (const char* op : {"fdiv f32 0, %v", "fmul %v, f32 0", "fadd %v, f32 0", "fsub %v, %v", "fdiv %v, f32 0"}) {
    body += fmt::format("block {{ %v: f32 = load %p{0} %r = {1} store %p{0}, %r }} %p{2} = ptradd %p{0}, i64 4\n",
                        std::ranges::count(body, '\n'), op, std::ranges::count(body, '\n') + 1);
  }
  ASSERT_EQ(errorOf(run("kernel k(%p0: ptr) {" + body + "}", {values}, {.grid = Extent{}, .block = Extent{}})), "");
  EXPECT_THAT(values, ElementsAre(::testing::IsNan(), ::testing::IsNan(), 0, ::testing::IsNan(), INFINITY));
  EXPECT_FALSE(std::signbit(values[2]));
}

TEST_P(Meaning, DoublesRoundAtEverySize) {
  std::vector<double> inputs;
  for (const double whole : {0.0, 1.0, 0x1p24, 0x1p40 + 1, 0x1p52 - 1, 0x1p53}) {
    for (const double fraction : {0.0, 1e-300, 0.5 - 0x1p-54, 0.5, 0.5 + 0x1p-53, 0.75}) {
      inputs.insert(inputs.end(), {whole + fraction, -(whole + fraction)});
    }
  }
  const std::map<std::string, double (*)(double)> functions{
      {"floor", std::floor}, {"ceil", std::ceil}, {"ftrunc", std::trunc}, {"rint", std::rint}, {"round", std::round}};
  for (const auto& [op, function] : functions) {
    std::vector<double> values = inputs;
    const std::string text = fmt::format(R"(kernel k(%values: ptr) {{
      %t = thread_id x  %i: i64 = zext %t  %offset = mul %i, i64 8  %p = ptradd %values, %offset
      %v: f64 = load %p  %r = {} %v  store %p, %r
    }})",
                                         op);
    const Extent block{static_cast<uint32_t>(values.size())};
    ASSERT_EQ(errorOf(run(text, {values}, {.grid = Extent{}, .block = block})), "");
    for (size_t i = 0; i < inputs.size(); ++i) {
      EXPECT_EQ(fmt::to_string(values[i]), fmt::to_string(function(inputs[i]))) << op << " " << inputs[i];
    }
  }
}

TEST_P(Meaning, AnAtomicTakesTheBitsOfAFloat) {
  for (const int bits : {32, 64}) {
    if (bits == 64 && backend->name() == "webgpu") continue;
    std::string body;
    int place = 0;
    for (const std::string op : {"add", "and", "or", "xor", "smin", "smax", "umin", "umax", "exchange", "cas"}) {
      body += fmt::format("block {{ %at = ptradd %p, i64 {} %old = atomic_{} %at, %bits{} relaxed }}\n", 8 * place++,
                          op, op == "cas" ? ", %bits" : "");
    }
    const Program program =
        *Program::parse(fmt::format("kernel k(%p: ptr) {{ %t = block_id x %x: f{0} = stof %t %y = fadd %x, f{0} 2.5 "
                                    "%bits: i{0} = bitcast %y {1} }}",
                                    bits, body));
    const auto outputOn = [&](const std::shared_ptr<Backend>& where) {
      std::vector<int> words(20, 0x4011'2233);
      EXPECT_EQ(errorOf(compile(program, where)->dispatch({words}, {.grid = Extent{}, .block = Extent{}})), "");
      return words;
    };
    EXPECT_EQ(outputOn(backend), outputOn(*findBackend("reference"))) << bits;
  }
}

/// Software drivers have miscompiled each of these.
TEST_P(Meaning, LanesThatLeaveALoopAtDifferentTimesKeepTheirValues) {
  constexpr std::string_view kLoadsOnItsWayOut = R"(
    %blocks = grid_dim x
    loop %k = i32 0 {
      %first = eq %k, i32 0
      if %first {
        %r: i32 = loop %i = i32 0 { %j = add %i, i32 1 %d = sle %n, %i if %d { %v: i32 = load %a break %v } continue %j }
        store %b, %r
      }
      %done = eq %k, %blocks if %done { break } %next = add %k, i32 1 continue %next })";
  constexpr std::string_view kMeetsAcrossLoops = R"(
    loop %i = i32 0 { %d = sle %n, %i if %d { break } %s = add %y, %i %low = and %s, i32 3
                      %m = match_any i32 -1, %low store %b, %m %j = add %i, i32 1 continue %j }
    loop %k = %n { %over = slt i32 2, %k if %over { break } %same = match_any i32 -1, %k %l = add %k, i32 1 continue %l })";
  std::vector<int> input(32);
  for (int i = 0; i < 32; ++i) input[i] = i * i / 3 + 1;
  for (const std::string_view body : {kLoadsOnItsWayOut, kMeetsAcrossLoops}) {
    const Program program = *Program::parse(fmt::format(
        "kernel k(%x: ptr, %p: ptr) {{ %t = thread_id x %w: i64 = zext %t %o = shl %w, i64 2 %a = ptradd %x, %o "
        "%b = ptradd %p, %o %y: i32 = load %a %n = and %y, i32 3 {} }}",
        body));
    const auto outputOn = [&](const std::shared_ptr<Backend>& where) {
      std::vector<int> output(32);
      EXPECT_EQ(errorOf(compile(program, where)->dispatch({input, output}, {.grid = Extent{}, .block = Extent{32}})),
                "");
      return output;
    };
    EXPECT_EQ(outputOn(backend), outputOn(*findBackend("reference")));
  }
}

TEST_P(Meaning, ALoopWithBarriersMayEndInABranchThatALaterLoopRepeats) {
  const Program program = *Program::parse(R"(kernel k(%p: ptr, %n: i32) {
    %t = thread_id x %w: i64 = zext %t %o = shl %w, i64 2 %own = ptradd %p, %o
    %inside = slt %t, %n
    loop %i = i32 1 {
      %j = add %i, i32 1 %first: i32 = load %p
      barrier
      %a: i32 = load %own %b = add %a, %first store %own, %b
      barrier
      %x = xor %t, i32 12 %few = ult %x, i32 5 if %few { store %own, %x }
      barrier
      if %inside { %far = ptradd %own, i64 132 %c: i32 = load %far %d = mul %c, i32 3 store %far, %d }
      %more = slt %j, i32 3 if %more { continue %j }
      break
    }
    loop %k = %t {
      %done = sle %n, %k if %done { break }
      %wide: i64 = sext %k %at = shl %wide, i64 2 %start = ptradd %p, i64 132 %q = ptradd %start, %at
      %e: i32 = load %q %f = add %e, %k store %q, %f
      %next = add %k, i32 32 continue %next
    }
  })");
  std::vector<int> values(65, 1);
  const Pipeline pipeline = *compile(program, backend, {.optimize = false});
  ASSERT_EQ(errorOf(pipeline.dispatch({values, 3}, {.grid = Extent{}, .block = Extent{32}})), "");
  EXPECT_THAT(std::vector(values.begin() + 31, values.begin() + 37), ElementsAre(4, 1, 9, 10, 11, 1));
}

TEST_P(Meaning, ThreadsMayPartAtTheEndOfAnArmWithBarriers) {
  constexpr std::string_view kKernel = R"(kernel k(%p: ptr, %n: i32) {
    %t = thread_id x %w: i64 = zext %t %o = shl %w, i64 2 %own = ptradd %p, %o
    %far = ptradd %own, i64 128 %last = ptradd %own, i64 256
    %works = slt i32 0, %n
    if %works {
      %first: i32 = load %p
      barrier
      store %own, %t
      barrier
      %low = and %t, i32 3 %few = ult %low, i32 2
      if %few { store %own, %first %odd = eq %n, i32 3 if %odd { store %far, %n } } else { store %far, %t }
    } else { store %last, %n }
    %v: i32 = load %last %sum = add %v, %t store %last, %sum
  })";
  std::vector<int> values(96, 9);
  ASSERT_EQ(errorOf(run(kKernel, {values, 3}, {.grid = Extent{}, .block = Extent{32}})), "");
  EXPECT_THAT(std::vector(values.begin(), values.begin() + 8), ElementsAre(9, 9, 2, 3, 9, 9, 6, 7));
}

/// PoCL's own loops over threads get each of these wrong.
TEST_P(Meaning, ThreadsKeepTheirOwnChoicesWhereWaysWithBarriersJoin) {
  constexpr std::string_view kCarriesASelect = R"(
    loop %i = i32 0, %state = %y {
      %fresh = eq %state, i32 0
      barrier
      if %fresh { %a: i32 = load %own %b = add %a, i32 1 store %own, %b }
      barrier
      %done = eq %i, %n if %done { store %far, %state break }
      barrier
      %j = add %i, i32 1 %next = select %fresh, i32 7, %state continue %j, %next
    })";
  constexpr std::string_view kEndsBothArmsAlike = R"(
    if %works { store %far, %n barrier %two = eq %y, i32 2 if %two { store %own, %t } }
    else { barrier %one = eq %y, i32 1 if %one { store %far, %t } })";
  constexpr std::string_view kBranchesOnAResult = R"(
    %zero = eq %y, i32 0
    %r: i1 = if %works { store %far, %n barrier %z: i32 = load %own %two = eq %z, i32 2 yield %two } else { yield %zero }
    if %r { store %far, %t })";
  constexpr std::string_view kBranchesOnItsWayOut = R"(
    loop %i = i32 0 {
      %done = eq %i, %n if %done { break }
      barrier
      %found = eq %i, i32 1 if %found { %few = ult %t, i32 17 if %few { store %far, %n } exit }
      barrier
      %j = add %i, i32 1 continue %j
    })";
  constexpr std::string_view kNestsLoops = R"(
    %trips = and %y, i32 3 %many = slt i32 4, %n %large = slt i32 2, %y
    loop %i = i32 0 {
      %done = sle %n, %i if %done { break }
      loop %j = i32 0 {
        %over = sle %n, %j if %over { break }
        if %many { barrier }
        loop %k = i32 0 {
          %enough = sle %trips, %k if %enough { break }
          %l = add %k, i32 1 %a: i32 = load %far %b = add %a, %l store %far, %b continue %l
        }
        if %large { %c: i32 = load %far %d = add %c, i32 5 store %far, %d }
        %m = add %j, i32 1 continue %m
      }
      %next = add %i, i32 1 continue %next
    })";
  constexpr std::string_view kEndsInALoopOfAllThreads = R"(
    loop %i = i32 0, %v = %y {
      %done = sle %n, %i if %done { break }
      barrier
      %odd = eq %y, i32 1 if %odd { %a: i32 = load %far %b = add %a, %v store %far, %b }
      %w2: i32 = loop %k = i32 0, %u = %v {
        %enough = sle %n, %k if %enough { break %u }
        %c = mul %u, i32 3 %d = add %c, %k %e = urem %d, i32 101 %l = add %k, i32 1 continue %l, %e
      }
      %next = add %i, i32 1 continue %next, %w2
    })";
  for (const std::string_view body : {kCarriesASelect, kEndsBothArmsAlike, kBranchesOnAResult, kBranchesOnItsWayOut,
                                      kNestsLoops, kEndsInALoopOfAllThreads}) {
    // A pointer that may be in two spaces makes OpenCL's memory flat.
    for (const std::string_view other : {"%p", "%spare"}) {
      const Program program = *Program::parse(fmt::format(R"(kernel k(%p: ptr, %n: i32) {{
        shared $spare size 4 align 4
        %spare = address $spare
        %t = thread_id x %w: i64 = zext %t %o = shl %w, i64 2 %own = ptradd %p, %o
        %far = ptradd %own, i64 256 %last = ptradd %own, i64 512 %y: i32 = load %own %works = slt i32 1, %n
        {}
        barrier
        %source = select %works, %p, {} %first: i32 = load %source store %last, %first
      }})",
                                                          body, other));
      const auto outputOn = [&](const std::shared_ptr<Backend>& where) {
        std::vector<int> values(192);
        for (int i = 0; i < 64; ++i) values[i] = i * i / 3 % 5;
        EXPECT_EQ(errorOf(compile(program, where)->dispatch({values, 3}, {.grid = Extent{}, .block = Extent{64}})), "");
        return values;
      };
      EXPECT_EQ(outputOn(backend), outputOn(*findBackend("reference"))) << body << "\n" << other;
    }
  }
}

TEST_P(Meaning, ThreadsMayPartAtTheEndOfAKernelThatMayExitEarly) {
  constexpr std::string_view kKernel = R"(kernel k(%p: ptr, %n: i32) {
    %t = thread_id x %w: i64 = zext %t %o = shl %w, i64 2 %own = ptradd %p, %o %y: i32 = load %own
    %idle = slt i32 5, %n if %idle { exit }
    barrier
    %bit = and %t, i32 2 %chosen = ne %bit, i32 0
    if %chosen {
      loop %k = i32 0 {
        %enough = sle %y, %k if %enough { break }
        %l = add %k, i32 1 %a: i32 = load %own %b = add %a, %l store %own, %b continue %l
      }
    }
  })";
  std::vector<int> values(128, 3);
  ASSERT_EQ(errorOf(run(kKernel, {values, 3}, {.grid = Extent{}, .block = Extent{128}})), "");
  EXPECT_THAT(std::vector(values.begin(), values.begin() + 8), ElementsAre(3, 3, 9, 9, 3, 3, 9, 9));
}

TEST_P(Meaning, ALoadBetweenTwoStoresSeesTheFirst) {
  constexpr std::string_view kKernel = R"(kernel k(%p: ptr, %q: ptr) {
    %t = thread_id x %w: i64 = zext %t %o = shl %w, i64 3
    %first = ptradd %p, %o %second = ptradd %first, i64 4 %same = ptradd %q, %o
    store %first, %t %v: i32 = load %same %next = add %v, i32 1 store %second, %next
  })";
  std::vector<int> values(128);
  ASSERT_EQ(errorOf(run(kKernel, {values, values}, {.grid = Extent{}, .block = Extent{64}})), "");
  EXPECT_THAT(std::vector(values.begin(), values.begin() + 6), ElementsAre(0, 1, 1, 2, 2, 3));
}

INSTANTIATE_TEST_SUITE_P(Gpu, Meaning, ::testing::Values(kOpenCl, kVulkan, kWebGpu, kOldPtx, kNewPtx),
                         OnDevice::nameOf);

}  // namespace
}  // namespace rewarp::testing
