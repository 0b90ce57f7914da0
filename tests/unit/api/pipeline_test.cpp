#include <algorithm>
#include <numeric>
#include <semaphore>
#include <thread>

#include "fixtures.h"
#include "toy.h"

namespace rewarp::testing {
namespace {

using namespace std::chrono_literals;
using Floats = std::vector<float>;
using Ints = std::vector<int32_t>;

std::shared_ptr<Backend> backendNamed(std::string_view name) {
  return name == "toy" ? std::make_shared<toy::Backend>() : *findBackend(name);
}

class OnEachBackEnd : public ::testing::TestWithParam<const char*> {
 protected:
  Pipeline make(const Program& program, const PipelineOptions& options = {}) {
    return *compile(program, backend, options);
  }

  const std::shared_ptr<Backend> backend = backendNamed(GetParam());
  const bool copies = !backend->capabilities().usesHostMemory;
  const Floats x = Floats(300, 1);
  Floats y = Floats(300, 10);
};

INSTANTIATE_TEST_SUITE_P(Pipeline, OnEachBackEnd, ::testing::Values("cpu", "reference", "toy"));

TEST_P(OnEachBackEnd, TakesTypedArraysAndRawBytes) {
  const Pipeline pipeline = make(saxpy());
  const Report report = *pipeline.dispatch({2.0F, x, y, y.size()}, {.label = "first"});
  EXPECT_EQ(report.label, "first");
  EXPECT_EQ(report.grid, Extent{2});
  EXPECT_EQ(report.transfers, (copies ? Transfers{2, 0, 2400, 1200} : Transfers{}));
  *pipeline.dispatch({Argument::byValue(3.0F), std::as_bytes(std::span(x)), std::as_writable_bytes(std::span(y)), 300});
  *pipeline.dispatch({1.0F, y, y, 300});
  EXPECT_THAT(y, Each(30));
  *pipeline.dispatch({1.0F, x, y, 300}, {.grid = Extent{1}, .block = Extent{7}});
  EXPECT_EQ(std::ranges::count(y, 31), 7);
  EXPECT_EQ(pipeline.dispatch({1.0F, nullptr, std::span<float>(), 0})->grid.count(), 0U);
}

TEST_P(OnEachBackEnd, ArraysThatOverlapStayOneMemory) {
  const Pipeline pipeline = make(build([](Builder& b) {
    const Value bytes = b.pointer("bytes", Type::U8);
    const Value words = b.pointer("words", Type::I32);
    b.store(bytes + 3, 7);
    b.store(words + 1, b.load(words) + 1);
  }));
  Ints memory(3);
  *pipeline.dispatch({std::as_writable_bytes(std::span(memory)).subspan(1, 4), std::span(memory).subspan(1)},
                     {.grid = Extent{}, .block = Extent{}});
  EXPECT_EQ(memory, (Ints{0, 7, 8}));
}

TEST_P(OnEachBackEnd, ABadCallTouchesNothing) {
  const Pipeline pipeline = make(saxpy(Builder::Overlap::Forbidden));
  Ints whole(300);
  const std::span all(y);
  const Resident resident(y);
  const std::pair<Call, const char*> cases[] = {
      {{{2.0F, x, y}}, "takes 4 arguments, not 3"},
      {{{2.0, x, y, 300}}, "`a` is a value of type f32, not a value of type f64"},
      {{{x, x, y, 300}}, "`a` is a value of type f32, not an array"},
      {{{2.0F, 0L, y, 300}}, "`x` is an array of f32, not a value of type i64"},
      {{{2.0F, whole, y, 300}}, "`x` is an array of f32, not of i32"},
      {{{2.0F, x, std::as_const(y), 300}}, "writes `y`, whose array is const"},
      {{{2.0F, x, y, 1U << 31}}, "does not fit in i32"},
      {{{2.0F, x, y, -(1L << 31) - 1}}, "does not fit in i32"},
      {{{2.0F, x, y, Argument::byValue('a')}}, "not a value of 1 bytes"},
      {{{2.0F, x, std::as_writable_bytes(all).subspan(1, 8), 2}}, "multiples of 4"},
      {{{2.0F, all.first(151), all.last(150), 150}}, "`x` and `y` overlap, which the kernel forbids"},
      {{{2.0F, x, resident, 300}, {.block = Extent{2048}}}, "invalid_launch"},
      {{{2.0F, x, y, 300}, {.grid = Extent{0}}}, "invalid_launch"},
      {{{2.0F, x, y, 300}, {.block = Extent{8, 8}}}, "no grid follows"},
      {{{2.0F, x, y, 300}, {.timeout = 0s, .label = "step 3"}}, "step 3: cannot launch `k`: the timeout"},
  };
  for (const auto& [call, message] : cases) {
    EXPECT_THAT(errorOf(pipeline.dispatch(call.arguments, call.policy)), HasSubstr(message));
    EXPECT_THAT(errorOf(pipeline.check(call.arguments, call.policy)), HasSubstr(message));
    EXPECT_THAT(errorOf(pipeline.batch({{{{2.0F, x, y, 300}}, call}})), HasSubstr(message));
  }
  EXPECT_THAT(errorOf(make(saxpy()).dispatch({2.0F, y, resident, 300})), HasSubstr("one is Resident"));
  EXPECT_EQ(errorOf(pipeline.check({2.0F, all.first(150), all.last(150), 150})), "");
  EXPECT_THAT(y, Each(10));
  EXPECT_EQ(resident.transfers(), Transfers{});
}

TEST_P(OnEachBackEnd, BatchesAndStreamsKeepTheirOrder) {
  const Pipeline pipeline = make(saxpy());
  Floats z(300);
  const std::vector<Call> calls{{{1.0F, x, y, 300}}, {{2.0F, y, z, 300}}, {{1.0F, x, z, 300}}, {{1.0F, z, y, 300}}};
  EXPECT_EQ(pipeline.batch(calls)->size(), 4U);
  EXPECT_THAT(y, Each(34));

  size_t given = 0;
  size_t done = 0;
  const auto next = [&] {
    EXPECT_LE(given - done, 1U);
    return given < calls.size() ? calls[given++] : Call{};
  };
  EXPECT_THAT(errorOf(pipeline.stream(next, [&](const Report&) { ++done; })), HasSubstr("call 4: cannot launch"));
  EXPECT_EQ(done, 4U);
  EXPECT_THAT(y, Each(35 + (23 + 70 + 1)));
  EXPECT_THAT(errorOf(pipeline.stream([]() -> Call { throw std::runtime_error("no disk"); })), HasSubstr("no disk"));
}

TEST_P(OnEachBackEnd, ResidentArraysCountWhatIsReallyCopied) {
  const Pipeline pipeline = make(saxpy());
  const Resident input(x);
  Resident output(y);
  for (int i = 0; i < 3; ++i) *pipeline.dispatch({1.0F, input, output, 300});
  EXPECT_THAT(y, Each(copies ? 10 : 13));
  *output.download();
  *output.download();
  EXPECT_THAT(y, Each(13));
  EXPECT_EQ(input.transfers(), (copies ? Transfers{1, 2, 1200, 0, 2400} : Transfers{}));
  EXPECT_EQ(output.transfers(), (copies ? Transfers{1, 2, 1200, 1200, 2400} : Transfers{}));

  std::ranges::fill(y, 5);
  output.invalidate();
  EXPECT_EQ(pipeline.dispatch({1.0F, output, output, 300})->transfers, (copies ? Transfers{1, 0, 1200} : Transfers{}));
  for (const char* other : {"toy", "reference", "toy"})
    *compile(saxpy(), backendNamed(other))->dispatch({1.0F, input, output, 300});
  *output.download();
  EXPECT_THAT(y, Each(13));
  output.discard();
  EXPECT_EQ(pipeline.dispatch({1.0F, output, output, 0})->transfers, Transfers{});
}

TEST_P(OnEachBackEnd, SiblingsShareGlobals) {
  const int32_t first[] = {5, 6};
  Builder b;
  for (const char* name : {"add", "get"}) {
    b.kernel(name, 1);
    const Value out = b.pointer("out", Type::I32);
    const Value total = b.variable("total", Space::Device, Type::I32);
    const Value step = b.variable("step", Space::Constant, Type::I32, 2, std::as_bytes(std::span(first)));
    b.store(name[0] == 'a' ? total : out, b.load(total) + b.load(step + 1));
  }
  const Pipeline add = make(*b.finish(), {.kernel = "add"});
  int32_t out[1] = {};
  *add.dispatch({nullptr}, {.grid = Extent{}});
  const int32_t second[] = {0, 100};
  *add.writeGlobal("step", std::as_bytes(std::span(second)));
  *add.sibling("get")->dispatch({out});
  EXPECT_EQ(out[0], 106);
  *add.readGlobal("total", std::as_writable_bytes(std::span(out)));
  EXPECT_EQ(out[0], 6);
  EXPECT_THAT(errorOf(add.writeGlobal("total", std::as_bytes(std::span(second)))), HasSubstr("has 4 bytes, not 8"));
  EXPECT_THAT(errorOf(add.readGlobal("totl", {})), HasSubstr("unknown_name"));
}

TEST_P(OnEachBackEnd, PersistentThreadsVisitEachBlockOnce) {
  const Pipeline pipeline = make(build([](Builder& b) {
    const Value out = b.pointer("out", Type::I32);
    const Value block = (b.blockId(2) * b.gridDim(1) + b.blockId(1)) * b.gridDim() + b.blockId();
    b.when(b.threadId() == 1, [&] { b.op("exit"); });
    b.store(out + block, b.load(out + block) + block + 1);
  }));
  Ints want(70 * 3 * 2);
  std::iota(want.begin(), want.end(), 1);
  for (const Mode mode : {Mode::Force, Mode::Auto, Mode::Off}) {
    Ints got(want.size());
    const Result<Report> report =
        pipeline.dispatch({got}, {.grid = Extent{70, 3, 2}, .block = Extent{2}, .persistent = mode});
    const bool fits = backend->capabilities().maxGrid.x >= 70;
    if (mode == Mode::Off && !fits) {
      EXPECT_THAT(errorOf(report), HasSubstr("allows a grid of 64 x 64 x 64"));
      continue;
    }
    EXPECT_EQ(report->wasPersistent, mode == Mode::Force || !fits);
    EXPECT_EQ(got, want);
  }
}

TEST_P(OnEachBackEnd, ManyThreadsDispatchAtOnce) {
  const Pipeline pipeline = make(saxpy());
  std::vector<Floats> outputs(4, y);
  std::vector<std::jthread> threads;
  threads.reserve(outputs.size());
  for (Floats& output : outputs) {
    threads.emplace_back([&] {
      for (int i = 0; i < 3; ++i) *pipeline.dispatch({1.0F, x, output, 300});
    });
  }
  threads.clear();
  EXPECT_THAT(outputs, Each(Each(13)));
}

Program reverseBlocks(bool someLeave) {
  return build([&](Builder& b) {
    const Value p = b.pointer("data", Type::I32) + b.globalId();
    const Value tile = b.variable("tile", Space::Shared, Type::I32, 64);
    b.store(tile + b.threadId(), b.load(p));
    if (someLeave) b.when(b.threadId() > 40, [&] { b.op("exit"); });
    b.op("barrier");
    b.when(b.threadId() == 0, [&] { b.op("exit"); });
    b.store(p, b.load(tile + (63 - b.threadId())));
  });
}

TEST(Policy, PersistentThreadsReuseSharedMemoryOrAreRefused) {
  const Policy forced{.block = Extent{64}, .persistent = Mode::Force};
  Ints data(64 * 37);
  for (const char* backend : {"cpu", "reference"}) {
    std::iota(data.begin(), data.end(), 0);
    EXPECT_EQ(errorOf(compile(reverseBlocks(false), backend)->dispatch({data}, forced)), "");
    for (int i = 0; i < std::ssize(data); ++i) ASSERT_EQ(data[i], i % 64 == 0 ? i : i ^ 63);
  }
  EXPECT_THAT(errorOf(compile(reverseBlocks(true))->dispatch({data}, forced)), HasSubstr("this `barrier`"));
  for (const char* body :
       {"grid_barrier", "loop { %f: i32 = load %p volatile %set = eq %f, i32 1 if %set { break } continue }",
        "%t = thread_id x %low = ult %t, i32 8 if %low { sync_warp i32 -1 }"}) {
    const Program program = *Program::parse(std::string("kernel k(%p: ptr) {") + body + "}");
    EXPECT_THAT(errorOf(compile(program)->check({data}, {.grid = Extent{9}, .persistent = Mode::Force})),
                HasSubstr("cannot have persistent threads"));
  }
}

TEST(Policy, SpeculationIsReportedAndCanBeTurnedOff) {
  const Pipeline pipeline = *compile(saxpy(), "cpu");
  const Floats x(300, 1);
  Floats y(300);
  for (const Mode mode : {Mode::Auto, Mode::Force, Mode::Off}) {
    EXPECT_EQ(pipeline.dispatch({1.0F, x, y, 300}, {.speculation = mode})->wasSpeculative, mode != Mode::Off);
  }

  const auto neverSuits = std::make_shared<AlteredBackend>();
  neverSuits->claimed.speculates = true;
  EXPECT_THAT(errorOf(compile(saxpy(), neverSuits)->dispatch({1.0F, x, y, 300}, {.speculation = Mode::Force})),
              HasSubstr("no specialised form"));
  EXPECT_THAT(y, Each(3));
}

TEST(Pipeline, SubstitutesOnlyWhenAsked) {
  const Floats x(300, 1);
  Floats y(300);
  const auto substitutionOf = [&](const Pipeline& pipeline) {
    return pipeline.dispatch({1.0F, x, y, 300})->substitution;
  };
  EXPECT_EQ(substitutionOf(*compile(saxpy(), "cpu")), "");
  EXPECT_THAT(substitutionOf(*compile(saxpy(), "auto", {.substitute = true})), HasSubstr("not replaced: "));
}

TEST(Policy, WhatABackEndCannotDoIsAnError) {
  const auto backend = std::make_shared<AlteredBackend>();
  backend->claimed.maxThreads = 64;
  backend->claimed.maxSharedBytes = 100;
  const Pipeline pipeline = *compile(saxpy(), backend);
  Floats y(300);
  const std::pair<Policy, const char*> cases[] = {
      {{.timeout = 1s}, "cannot stop a kernel"},
      {{.persistent = Mode::Force}, "has no persistent threads"},
      {{.speculation = Mode::Force}, "does not speculate"},
      {{.block = Extent{65}}, "allows 64 threads"},
      {{.sharedBytes = 101}, "allows 100 bytes"},
  };
  for (const auto& [policy, message] : cases) {
    const Result<Report> report = pipeline.dispatch({1.0F, y, y, 300}, policy);
    EXPECT_THAT(errorOf(report), HasSubstr(message));
    EXPECT_EQ(report.error().kind, Problem::Kind::Unsupported);
  }
  EXPECT_EQ(pipeline.dispatch({1.0F, y, y, 300})->block, Extent{64});
  EXPECT_THAT(errorOf(compile(reverseBlocks(false), backend)), HasSubstr("256 bytes of shared memory"));
  EXPECT_THAT(errorOf(compile(reverseBlocks(false), backendNamed("toy"))), HasSubstr("unsupported_op"));
  const Program wide = build([](Builder& b) { b.scalar("x", Type::F64); });
  EXPECT_THAT(errorOf(compile(wide, backendNamed("toy"))), HasSubstr("the type f64"));
  const Program nested = build([](Builder& b) { b.pointer("rows", Type::Pointer); });
  EXPECT_THAT(errorOf(compile(nested, backendNamed("toy"))->check({nullptr})), HasSubstr("the host's pointers"));
}

TEST(Policy, TheAccuracyBudgetIsHeldToTheBackEndsBounds) {
  const Program program = build([](Builder& b) {
    const Value p = b.pointer("p", Type::F32);
    b.store(p, b.op("exp", {b.op("tanh", {b.load(p)})}));
  });
  float value[1] = {};
  EXPECT_THAT(errorOf(compile(program, "cpu")->check({value}, {.maxUlps = 3})), HasSubstr("`tanh` may be 4 ulps out"));
  EXPECT_EQ(errorOf(compile(program, "cpu")->check({value}, {.maxUlps = 4})), "");
  EXPECT_EQ(errorOf(compile(program, "reference")->check({value}, {.maxUlps = 0})), "");
}

TEST(Policy, ATimeoutStopsAKernelThatNeverEnds) {
  const std::function<void(Builder&, Value)> bodies[] = {
      [](Builder&, const Value&) {},
      [](Builder& b, const Value& p) { b.when(b.load(p, {.isVolatile = true}) == 1, [&] { b.op("exit"); }); },
      [](Builder& b, const Value&) { b.op("print", {b.text("."), 0}); },
      [](Builder& b, const Value&) { b.op("grid_barrier"); },
  };
  for (const auto& body : bodies) {
    const Program program = build([&](Builder& b) {
      const Value p = b.pointer("p", Type::I32);
      b.when(b.scalar("spins", Type::Bool), [&] { b.loop({}, [&](const Label&, const Values&) { body(b, p); }); });
    });
    for (const char* backend : {"cpu", "reference"}) {
      const Pipeline pipeline = *compile(program, backend);
      int32_t flag[1] = {};
      Policy policy{.grid = Extent{8}, .block = Extent{32}, .timeout = 20ms, .print = [](std::string_view) {}};
      const std::string code = pipeline.dispatch({flag, true}, policy).error().code;
      EXPECT_TRUE(code == "timeout" || (code == "deadlock" && backend == std::string("reference"))) << code;
      policy.timeout = 1000h;
      EXPECT_EQ(errorOf(pipeline.dispatch({flag, false}, policy)), "");
    }
  }
}

/// Each kernel waits until the next chunk is being staged, which never happens unless the two overlap.
class WaitingBackend final : public toy::Backend {
 public:
  Result<std::unique_ptr<DeviceMemory>> allocate(uint64_t size) override {
    if (size > 2000) return Problem{Problem::Kind::Unsupported, "out_of_memory", "the device is full", "use less"};
    if (allocations_++ != 0) staged.release();
    return Backend::allocate(size);
  }

  Result<std::unique_ptr<Executable>> compile(const Program& program, bool optimize) override {
    auto executable = std::make_unique<Waiter>();
    executable->staged = &staged;
    executable->inner = *Backend::compile(program, optimize);
    return {std::move(executable)};
  }

  std::counting_semaphore<> staged{0};

 private:
  struct Waiter final : Executable {
    Result<> run(const Launch& launch) override {
      EXPECT_TRUE(staged->try_acquire_for(60s));
      return inner->run(launch);
    }

    std::counting_semaphore<>* staged = nullptr;
    std::unique_ptr<Executable> inner;
  };

  int allocations_ = 0;
};

TEST(Stream, UploadsWhileAKernelRuns) {
  const auto backend = std::make_shared<WaitingBackend>();
  const Pipeline pipeline = *compile(saxpy(), backend);
  Floats y(1000, 1);
  std::span<float> rest(y);
  *pipeline.stream([&]() -> std::optional<Call> {
    const std::span chunk = rest.first(std::min<size_t>(rest.size(), 240));
    rest = rest.subspan(chunk.size());
    if (!chunk.empty()) return Call{{2.0F, chunk, chunk, chunk.size()}};
    backend->staged.release();
    return std::nullopt;
  });
  EXPECT_THAT(y, Each(3));
  EXPECT_EQ(errorOf(pipeline.dispatch({2.0F, y, y, 1000})), "out_of_memory: the device is full");
}

TEST(Stream, EndsAtAFault) {
  Floats y(8, 1);
  int given = 0;
  const auto next = [&] {
    const std::span chunk = std::span(y).subspan(2 * given++, 2);
    return Call{{1.0F, chunk, chunk, given == 2 ? 3 : 2}};
  };
  EXPECT_THAT(errorOf(compile(saxpy(), backendNamed("toy"))->stream(next)), HasSubstr("out_of_bounds: call 1: "));
  EXPECT_EQ(y, (Floats{2, 2, 1, 1, 1, 1, 1, 1}));
}

}  // namespace
}  // namespace rewarp::testing
