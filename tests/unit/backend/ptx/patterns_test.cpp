#include <fmt/core.h>

#include <numeric>
#include <random>

#include "fixtures.h"
#include "support/environment.h"

namespace rewarp::testing {
namespace {

constexpr uint32_t kThreads = 4;
constexpr uint32_t kWindow = 48;

/// Runs of neighbouring accesses, interleaved and under short branches. Each thread keeps to its own window of x, y and
/// s, so that there is no race, and the windows are small, so that accesses often overlap.
class Writer {
 public:
  explicit Writer(uint64_t seed) : random_(seed) {}

  std::string kernel() {
    std::string text = fmt::format(
        "kernel k(%X: ptr, %Y: ptr, %n: i32) {{ shared $S size {} align 16 %t = thread_id x %w: i64 = zext %t "
        "%o = mul %w, i64 {} %S = address $S %x = ptradd %X, %o %y = ptradd %Y, %o %s = ptradd %S, %o "
        "%m: i64 = zext %n\n",
        kThreads * kWindow, kWindow);
    for (uint32_t at = 0; at < kWindow; at += 8) text += move(8, "x", at, "s", at);
    for (int i = 0; i < 10; ++i) text += statement(0);
    text += "barrier\n";
    for (uint32_t at = 0; at < kWindow; at += 8) {
      text += fmt::format(
          "%f{0} = ptradd %s, i64 {0} %g{0} = ptradd %y, i64 {0} %h{0}: i64 = load %f{0} "
          "%i{0} = atomic_xor %g{0}, %h{0} relaxed\n",
          at);
    }
    return text + "}";
  }

 private:
  uint32_t below(uint32_t limit) { return random_() % limit; }

  /// `%n` is 8, which only the launch knows.
  std::string address(const std::string& name, std::string_view array, uint32_t at) {
    if (at < 8 || below(8) != 0) return fmt::format("{} = ptradd %{}, i64 {} ", name, array, at);
    return fmt::format("{0}m = ptradd %{1}, %m {0} = ptradd {0}m, i64 {2} ", name, array, at - 8);
  }

  std::string move(uint32_t size, std::string_view from, uint32_t source, std::string_view to, uint32_t target) {
    const std::string v = fmt::format("%v{}", ++count_);
    std::string text = address(v + "p", from, source);
    text += address(v + "q", to, target);
    const uint32_t kind = below(8);
    if (kind == 0) {
      text += fmt::format(
          "{0}c = ult %t, i32 2 {0}: i{1} = if {0}c {{ {0}l: i{1} = load {0}p yield {0}l }} else {{ yield i{1} {2} }} ",
          v, 8 * size, below(2));
    } else if (kind == 1) {
      text += fmt::format("{0}l: i{1} = load {0}p {0} = add {0}l, i{1} 1 ", v, 8 * size);
    } else {
      text += fmt::format("{0}: i{1} = load {0}p ", v, 8 * size);
    }
    return text + fmt::format("store {0}q, {0}\n", v);
  }

  std::string statement(int depth) {
    const uint32_t kind = below(8);
    if (kind == 0 && depth == 0) return "barrier\n";
    if (kind <= 2 && depth < 2) {
      const std::string then = statement(depth + 1), otherwise = below(2) == 0 ? statement(depth + 1) : "";
      return fmt::format("%c{0} = ne %t, i32 {1} if %c{0} {{ {2} }} else {{ {3} }}\n", ++count_, below(kThreads), then,
                         otherwise);
    }
    const uint32_t size = 1 << below(4), length = 1 + below(4);
    const auto start = [&] { return size * below(kWindow / size - length + 1) / (length * size) * (length * size); };
    const uint32_t source = start(), target = start();
    const std::string from(1, "xxys"[below(4)]), to(1, "ys"[below(2)]);
    std::vector<uint32_t> order(length);
    std::iota(order.begin(), order.end(), 0);
    if (below(3) == 0) std::ranges::shuffle(order, random_);
    std::string text;
    for (const uint32_t i : order) {
      text += move(size, from, source + i * size, to, target + i * size);
      if (depth == 0 && below(8) == 0) text += statement(2);
    }
    return text;
  }

  std::mt19937_64 random_;
  int count_ = 0;
};

TEST(Patterns, KeepTheMeaningOfCrowdedAccesses) {
  const auto model = *findBackend("ptx", {{"ptx-device", "model"}, {"arch", "sm_80"}});
  const uint64_t count = std::stoull(environmentVariable("REWARP_RANDOM_COUNT").value_or("25"));
  const PtxLaunch::Array array{kThreads * kWindow};
  std::set<std::string> applied;
  for (uint64_t seed = 1; seed <= count; ++seed) {
    const std::string text = Writer(seed).kernel();
    const Program program = *Program::parse(text);
    const auto outputOn = [&](const std::shared_ptr<Backend>& backend) {
      std::vector<uint64_t> x(array.bytes / 8), y(x.size());
      std::ranges::generate(x, std::mt19937_64(1));
      std::ranges::generate(y, std::mt19937_64(2));
      const Pipeline pipeline = *compile(program, backend, {.optimize = seed % 4 != 0});
      EXPECT_EQ(
          errorOf(pipeline.dispatch({seed % 5 == 0 ? y : x, y, 8}, {.grid = Extent{}, .block = Extent{kThreads}})), "");
      return y;
    };
    ASSERT_EQ(outputOn(model), outputOn(*findBackend("reference"))) << text;

    const PtxLaunch launch{{}, {kThreads}, 0, {{"X", array}, {"Y", array}, {"n", 8}}};
    const PtxAudit audit = *auditPtx(program, {.arch = "sm_80", .launch = launch});
    for (const PtxFinding& finding : audit.after) {
      if (finding.isApplied) applied.insert(finding.pattern);
    }
  }
  EXPECT_THAT(applied, ElementsAre("async_copy", "load_scheduling", "predication", "vector_load", "vector_store"));
}

}  // namespace
}  // namespace rewarp::testing
