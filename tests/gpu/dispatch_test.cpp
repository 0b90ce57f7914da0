#include <numeric>
#include <thread>

#include "api/problems.h"
#include "api/router.h"
#include "backend/catalog/bridge.h"
#include "devices.h"
#include "ir/text.h"

namespace rewarp::testing {
namespace {

using Dispatch = OnDevice;

Policy threads(uint32_t count, Extent grid = {}) { return {.grid = grid, .block = Extent{count}}; }

TEST_P(Dispatch, RunsAGridBeyondTheDevicesLimit) {
  std::vector<uint32_t> counts(4);
  const auto result = run(R"(kernel k(%p: ptr) {
      %x = block_id x %y = block_id y %width = grid_dim x
      %old = atomic_add %p, i32 1 relaxed
      %q = ptradd %p, i64 4 %a = atomic_umax %q, %x relaxed
      %r = ptradd %p, i64 8 %b = atomic_umin %r, %y relaxed
      %s = ptradd %p, i64 12 %c = atomic_umax %s, %width relaxed })",
                          {counts}, threads(1, {140'000, 2}));
  ASSERT_EQ(errorOf(result), "");
  EXPECT_THAT(counts, ElementsAre(280'000, 139'999, 0, 140'000));
}

TEST_P(Dispatch, OverlappingArraysStayOne) {
  std::vector<uint8_t> bytes(11);
  std::iota(bytes.begin(), bytes.end(), 0);
  const auto result =
      run("kernel k(%a: ptr, %b: ptr, %none: ptr) { %p = ptradd %a, i64 2 store %p, i8 77 %v: i8 = load %b "
          "%isNull = eq %none, null %w = select %isNull, %v, i8 0 %q = ptradd %b, i64 6 store %q, %w }",
          {std::span(bytes).subspan(1, 5), std::span(bytes).subspan(3, 7), nullptr}, threads(1));
  ASSERT_EQ(errorOf(result), "");
  EXPECT_THAT(bytes, ElementsAre(0, 1, 2, 77, 4, 5, 6, 7, 8, 77, 10));
}

TEST_P(Dispatch, ReadsAStructAndUnalignedBytes) {
  struct [[gnu::packed]] Packed {
    uint8_t tag = 3;
    uint64_t value = 0x1122334455667788;
  };
  std::vector<uint64_t> out(2);
  const auto result =
      run("kernel k(%s: ptr aggregate 9, %out: ptr) { %p = ptradd %s, i64 1 %v: i64 = load %p align 1 "
          "%q = ptradd %out, i64 2 store %q, %v align 2 }",
          {Argument::byValue(Packed{}), out}, threads(1));
  ASSERT_EQ(errorOf(result), "");
  EXPECT_THAT(out, ElementsAre(0x3344556677880000, 0x1122));
}

constexpr std::string_view kPrints = R"(
  file "prints.cu"
  global @format literal size 7 data "%s=%d\0a"
  global @word literal size 2 data "t"
  global @claim literal size 6 data "t < 2"
  kernel prints(%limit: i32) {
    local $arguments size 12 align 8
    %t = thread_id x %l = address $arguments %w = global_address @word store %l, %w
    %m = ptradd %l, i64 8 store %m, %t
    %f = global_address @format print %f, %l
    %fails = ule %limit, %t
    if %fails { %c = global_address @claim trap %c at 0:9:5 }
    barrier
  })";

TEST_P(Dispatch, PrintsAndFailsThroughTheCaller) {
  std::multiset<std::string> printed;
  Policy policy = threads(3);
  policy.print = [&](std::string_view text) { printed.emplace(text); };
  const auto result = run(kPrints, {2}, policy);
  EXPECT_EQ(errorOf(result), "assertion_failed: assertion `t < 2` failed");
  EXPECT_EQ(result.error().location.line, 9);
  EXPECT_THAT(printed, ElementsAre("t=0\n", "t=1\n", "t=2\n"));

  policy.grid = Extent{20'000};
  const auto flood = run(kPrints, {3}, policy);
  ASSERT_EQ(errorOf(flood), "");
  EXPECT_EQ(printed.size(), 3 + (1 << 20) / 32);
  ASSERT_EQ(flood->warnings.size(), 1);
  EXPECT_EQ(flood->warnings[0].code, "output_truncated");
}

TEST_P(Dispatch, WarnsOfAPrintedStringThatIsGoneByTheEnd) {
  constexpr std::string_view kKernel = R"(
    global @format literal size 3 data "%s"
    kernel k() {
      local $arguments size 8 align 8
      local $word size 4 align 4
      %w = address $word store %w, i32 97 %l = address $arguments store %l, %w
      %f = global_address @format print %f, %l
    })";
  Policy policy = threads(1);
  policy.print = [](std::string_view) {};
  const auto result = run(kKernel, {}, policy);
  ASSERT_EQ(errorOf(result), "");
  ASSERT_EQ(result->warnings.size(), 1);
  EXPECT_THAT(result->warnings[0].message, HasSubstr("printed text that is lost"));
}

TEST_P(Dispatch, AVeryLongLoopIsRightOrRefused) {
  constexpr std::string_view kCounts = R"(kernel k(%p: ptr, %n: i32) {
      %r: i32 = loop %i = i32 0, %s = i32 1 {
        %done = eq %i, %n if %done { break %s }
        %j = add %i, i32 1 %t = mul %s, i32 3 %u = xor %t, %i continue %j, %u }
      store %p, %r })";
  for (const uint32_t count : {60'000, 65'534, 65'535, 70'000}) {
    uint32_t expected = 1;
    for (uint32_t i = 0; i < count; ++i) expected = expected * 3 ^ i;
    std::vector<uint32_t> out(1);
    const auto result = run(kCounts, {out, count}, threads(1));
    if (count > 60'000 && !result) {
      EXPECT_THAT(errorOf(result), HasSubstr("65,535 loop iterations"));
    } else {
      EXPECT_EQ(out[0], expected) << count << errorOf(result);
    }
  }
}

TEST_P(Dispatch, EachThreadHasALocalArrayAsLargeAsAStack) {
  constexpr uint32_t kThreads = 64 * 4 * 3;
  std::vector<uint32_t> out(kThreads);
  const auto result = run(R"(kernel k(%out: ptr, %at: i64, %back: i64) {
      local $stack size 200000 align 16
      %x = block_id x %y = block_id y %t = thread_id x
      %row = shl %y, i32 2 %block = add %row, %x %first = shl %block, i32 6 %i = add %first, %t
      %s = address $stack %p = ptradd %s, %at store %p, %i
      barrier
      %q = ptradd %s, %back %v: i32 = load %q
      %w: i64 = zext %i %o = shl %w, i64 2 %r = ptradd %out, %o store %r, %v })",
                          {out, int64_t{199'996}, int64_t{199'996}}, threads(64, {4, 3}));
  ASSERT_EQ(errorOf(result), "");
  std::vector<uint32_t> expected(kThreads);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(out, expected);
}

TEST_P(Dispatch, OldWarpSynchronousCodeRunsInStep) {
  std::string steps;
  for (int distance = 16; distance > 0; distance /= 2) {
    steps += fmt::format(
        "%p{0} = ptradd %own, i64 {1} %a{0}: i32 = load %own volatile %b{0}: i32 = load %p{0} volatile "
        "%c{0} = add %a{0}, %b{0} store %own, %c{0} volatile ",
        distance, 4 * distance);
  }
  std::vector<int> out(1);
  const auto result =
      run("kernel k(%out: ptr) { shared $s size 256 align 4 %t = thread_id x %w: i64 = zext %t %o = shl %w, i64 2 "
          "%s = address $s %own = ptradd %s, %o store %own, %t barrier %first = ult %t, i32 32 if %first { " +
              steps + "} %leads = eq %t, i32 0 if %leads { %v: i32 = load %s store %out, %v } }",
          {out}, threads(64));
  ASSERT_EQ(errorOf(result), "");
  EXPECT_EQ(out[0], 31 * 32 / 2);
}

TEST_P(Dispatch, RefusesWhatTheDeviceLacksAndNamesABackEnd) {
  if (backend->name() == "ptx") GTEST_SKIP() << "it has grid barriers; its own tests have what it lacks";
  const auto barrier = run("file \"a.cu\" kernel k() { grid_barrier at 0:7:3 }", {}, threads(1));
  EXPECT_EQ(barrier.error().kind, Problem::Kind::Unsupported);
  EXPECT_EQ(barrier.error().location.line, 7);
  EXPECT_THAT(barrier.error().suggestedFix, HasSubstr("cpu back end"));

  // It fits, but for the words that its shuffle takes.
  const uint32_t limit = backend->capabilities().maxSharedBytes;
  if (limit > 48 << 10) return;
  const auto crowded = run(
      fmt::format("kernel k() {{ shared $s size {} align 4 %t = thread_id x %v = shuffle_xor i32 -1, %t, i32 1, i32 32 "
                  "%s = address $s %old = atomic_exchange %s, %v relaxed }}",
                  limit),
      {}, threads(32));
  EXPECT_THAT(errorOf(crowded), HasSubstr("bytes of shared memory"));
  EXPECT_THAT(crowded.error().suggestedFix, HasSubstr("cpu back end"));
}

TEST_P(Dispatch, AnAllocationThatFailsIsAnError) {
  EXPECT_EQ(backend->allocate(uint64_t{1} << 50).error().code, "out_of_memory");
}

TEST_P(Dispatch, ManyThreadsShareAPipeline) {
  const Pipeline pipeline = *compile(saxpy(), backend);
  std::vector<std::jthread> workers;
  workers.reserve(4);
  for (int worker = 0; worker < 4; ++worker) {
    workers.emplace_back([&pipeline, a = static_cast<float>(worker)] {
      const std::vector<float> x(1000, 1);
      std::vector<float> y(1000);
      for (int i = 0; i < 10; ++i) EXPECT_EQ(errorOf(pipeline.dispatch({a, x, y, 1000})), "");
      EXPECT_THAT(y, Each(10 * a));
    });
  }
}

INSTANTIATE_TEST_SUITE_P(Gpu, Dispatch, ::testing::Values(kOpenCl, kOpenClOnHost, kVulkan, kWebGpu, kNewPtx),
                         OnDevice::nameOf);

using OwnMemory = OnDevice;

TEST_P(OwnMemory, ResidentArraysAreUploadedOnce) {
  const std::vector<float> x(3000, 2);
  std::vector<float> y(3000, 1);
  const Resident input(x);
  Resident output(y);
  const Pipeline pipeline = *compile(saxpy(), backend);
  for (int i = 0; i < 3; ++i) ASSERT_EQ(errorOf(pipeline.dispatch({1.5F, input, output, 3000})), "");
  EXPECT_THAT(y, Each(1));
  ASSERT_EQ(errorOf(output.download()), "");
  EXPECT_THAT(y, Each(10));
  EXPECT_EQ(input.transfers(),
            (Transfers{.coldUploads = 1, .warmReuses = 2, .bytesUploaded = 12'000, .bytesSaved = 24'000}));
}

TEST_P(OwnMemory, StreamsChunksOfAnArrayLargerThanItsStaging) {
  constexpr int kChunk = 1'100'003;
  std::vector<float> x(3 * kChunk);
  std::iota(x.begin(), x.end(), 0);
  std::vector<float> y(x.size(), 1);
  int given = 0;
  uint64_t downloaded = 0;
  const auto next = [&]() -> std::optional<Call> {
    if (given == 3) return std::nullopt;
    const int start = kChunk * given++;
    return Call{{2.0F, std::span(x).subspan(start, kChunk), std::span(y).subspan(start, kChunk), kChunk}};
  };
  ASSERT_EQ(errorOf(compile(saxpy(), backend)
                        ->stream(next, [&](const Report& report) { downloaded += report.transfers.bytesDownloaded; })),
            "");
  EXPECT_EQ(downloaded, 4 * y.size());
  EXPECT_TRUE(std::ranges::equal(x, y, [](float in, float out) { return out == 2 * in + 1; }));
}

TEST_P(OwnMemory, AutoGoesToItWhereItIsFastestAndAble) {
  const api::Stopwatch favoursDevice = [&](const Backend& timed, const std::function<void()>& launch) {
    launch();
    return runtime::Seconds(&timed == backend.get() ? 1e-3 : 1);
  };
  const Pipeline pipeline = api::Router::compile(saxpy(), {*findBackend("cpu"), backend}, {}, favoursDevice);
  const std::vector<float> x(500, 1);
  std::vector<float> y(500);
  EXPECT_EQ(pipeline.dispatch({3.0F, x, y, 500})->backend, backend->name());
  // Only the CPU can stop a kernel.
  EXPECT_EQ(pipeline.dispatch({3.0F, x, y, 500}, {.timeout = std::chrono::seconds(60)})->backend, "cpu");
  EXPECT_THAT(y, Each(6));
}

TEST_P(OwnMemory, FollowsAPointerInMemoryOnlyIntoAnAllocation) {
  const auto bridge = catalog::createBridge(backend);
  const auto pipeline = bridge->createPipeline(
      std::make_shared<ir::Program>(ir::parse("kernel k(%p: ptr) { %q: ptr = load %p store %q, i32 9 }")), 0, {});
  std::vector<int> data(4);
  std::vector<int*> table{&data[2]};
  const void* argument = static_cast<const void*>(table.data());
  const std::vector<const void*> arguments{static_cast<const void*>(&argument)};
  const std::vector<runtime::Buffer> buffers{{"data", reinterpret_cast<std::byte*>(data.data()), 3 * sizeof(int)},
                                             {"table", reinterpret_cast<std::byte*>(table.data()), sizeof(int*)}};
  const auto launch = [&] { pipeline->run({.arguments = arguments, .buffers = buffers}); };
  EXPECT_EQ(errorOf(api::guard(launch)), "");
  table[0] = &data[3];
  EXPECT_THAT(errorOf(api::guard(launch)), HasSubstr("followed a pointer into no allocation"));
  EXPECT_THAT(data, ElementsAre(0, 0, 9, 0));
}

TEST_P(OwnMemory, ADeviceIsPickedByNumberOrName) {
  const std::vector<std::string> devices = backend->devices();
  ASSERT_FALSE(devices.empty());
  for (const std::string& choice : {std::string("0"), devices[0]}) {
    EXPECT_THAT(*(*backend->configure({{"device", choice}}))->device(), HasSubstr(devices[0]));
  }
  const auto absent = findBackend(backend->name(), {{"device", "99"}});
  EXPECT_THAT(errorOf(absent), HasSubstr("no device `99`"));
  EXPECT_THAT(absent.error().suggestedFix, HasSubstr("0: " + devices[0]));
  EXPECT_THAT(errorOf(backend->configure({{"devise", "0"}})), HasSubstr("no option `devise`"));
}

INSTANTIATE_TEST_SUITE_P(Gpu, OwnMemory, ::testing::Values(kOpenCl, kVulkan, kWebGpu), OnDevice::nameOf);

}  // namespace
}  // namespace rewarp::testing
