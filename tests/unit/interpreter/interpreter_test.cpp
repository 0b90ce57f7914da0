#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <random>
#include <set>

#include "harness.h"
#include "interpreter/machine.h"
#include "interpreter/vector_clock.h"

namespace rewarp::interpreter {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// A case in cases/*.txt starts with "== NAME BLOCKS THREADS [ALLOWED CODE]". A comment "SEVERITY CODE[: TEXT]" expects
/// that diagnostic on its line, with TEXT in its message or fix, and there must be no others. A comment "y: 1 2 3"
/// gives the first words of a tensor.
struct Case {
  std::string name;
  uint32_t blocks = 0;
  uint32_t threads = 0;
  std::vector<std::string> allowed;
  std::string body;
  std::map<std::string, std::string> diagnostics;  ///< From "LINE SEVERITY CODE" to TEXT.
  std::map<char, std::vector<int32_t>> tensors;

  void addLine(const std::string& line) {
    body += line + "\n";
    const size_t start = line.find("// ");
    if (start == std::string::npos) return;
    const std::string comment = line.substr(start + 3);
    const size_t colon = comment.find(": ");
    const std::string text = colon == std::string::npos ? "" : comment.substr(colon + 2);
    if (colon == 1) {
      std::istringstream words(text);
      tensors[comment[0]] = {std::istream_iterator<int32_t>(words), {}};
    } else {
      diagnostics[fmt::format("{} {}", std::ranges::count(body, '\n'), comment.substr(0, colon))] = text;
    }
  }

  friend void PrintTo(const Case& test, std::ostream* out) { *out << test.name; }
};

std::vector<Case> readCases() {
  std::vector<Case> cases;
  for (const auto& entry : std::filesystem::directory_iterator(REWARP_TESTS_DIR "/unit/interpreter/cases")) {
    std::ifstream file(entry.path());
    for (std::string line; std::getline(file, line);) {
      if (!line.starts_with("== ")) {
        cases.back().addLine(line);
        continue;
      }
      Case& next = cases.emplace_back();
      std::istringstream words(line.substr(3));
      words >> next.name >> next.blocks >> next.threads;
      next.allowed = {std::istream_iterator<std::string>(words), {}};
    }
  }
  return cases;
}

void check(const Case& test, uint64_t seed) {
  SCOPED_TRACE(fmt::format("seed {}", seed));
  Harness harness(test.body, test.blocks, test.threads);
  const Result result = harness.run({.seed = seed, .allowed = test.allowed});
  EXPECT_EQ(result.outcome, result.hasErrors() ? Outcome::Faulted : Outcome::Finished);

  std::map<std::string, std::string> found;
  for (const Diagnostic& diagnostic : result.diagnostics) {
    const char* severity = diagnostic.severity == Severity::Error ? "error" : "warning";
    found[fmt::format("{} {} {}", diagnostic.location.line, severity, diagnostic.code)] =
        diagnostic.message + "\n" + diagnostic.suggestedFix;
  }
  EXPECT_EQ(found.size(), test.diagnostics.size()) << testing::PrintToString(found);
  for (const auto& [key, text] : test.diagnostics) {
    ASSERT_TRUE(found.contains(key)) << key << " is not in " << testing::PrintToString(found);
    EXPECT_THAT(found[key], HasSubstr(seed == 0 ? text : ""));
  }
  for (const auto& [name, words] : test.tensors) {
    const auto& tensor = name == 'y' ? harness.y : harness.z;
    EXPECT_EQ(std::vector(tensor.begin(), tensor.begin() + words.size()), words) << name;
  }
}

class Cases : public testing::TestWithParam<Case> {};

TEST_P(Cases, HaveTheirDiagnosticsAndResultsInAnySchedule) {
  for (uint64_t seed = 0; seed < 4; ++seed) check(GetParam(), seed);
}

INSTANTIATE_TEST_SUITE_P(Interpreter, Cases, testing::ValuesIn(readCases()), testing::PrintToStringParamName());

constexpr const char* kCountsForEver = R"(
  loop %i = i64 0 {
    %next = add %i, i64 1
    continue %next
  })";

TEST(Interpreter, StopsQuietlyAtItsBudgetAndReportsProgress) {
  std::vector<uint64_t> reported;
  const auto progress = [&](const Progress& now) { reported.push_back(now.operations); };
  const Result result = Harness(kCountsForEver, 2, 64).run({.operationBudget = 1'500'000, .progress = progress});
  EXPECT_EQ(result.outcome, Outcome::BudgetExpired);
  EXPECT_THAT(result.diagnostics, IsEmpty());
  EXPECT_NEAR(result.operations, 1'500'000, 20'000);
  EXPECT_EQ(reported.size(), 2);
}

TEST(Interpreter, TimesOutAtTheLoop) {
  const Result result = Harness(kCountsForEver, 1, 1).run({.timeout = std::chrono::seconds(0)});
  ASSERT_TRUE(result.hasErrors());
  EXPECT_EQ(result.diagnostics[0].code, "timeout");
  EXPECT_EQ(result.diagnostics[0].location.line, 2);
}

TEST(Interpreter, PrintsInAnOrderThatOnlyTheSeedDecides) {
  const auto printed = [](uint64_t seed) {
    Harness harness(R"(
      store $own[0], %t
      store $own[2], null
      %format = global_address @text
      print %format, $own[0])",
                    1, 2);
    harness.run({.seed = seed});
    return harness.printed;
  };
  std::set<std::string> orders;
  for (uint64_t seed = 1; seed < 8; ++seed) {
    EXPECT_EQ(printed(seed), printed(seed));
    orders.insert(printed(seed));
  }
  EXPECT_EQ(printed(0), "0 of (null)\n1 of (null)\n");
  EXPECT_EQ(orders.size(), 2);
}

TEST(Interpreter, RunsOnlyTheChosenBlocks) {
  Harness harness("store %y[%b], %b\n%old = atomic_add %z[0], i32 1 relaxed", 100, 1);
  const Result result = harness.run({.blocks = {0, 1, 99}});
  EXPECT_EQ(harness.z[0], 3);
  EXPECT_THAT(result.buffers[0].written, IsEmpty());
  EXPECT_THAT(result.buffers[1].written, ElementsAre(WrittenRange{0, 8}, WrittenRange{396, 4}));
  EXPECT_THAT(result.buffers[2].written, ElementsAre(WrittenRange{0, 4, OrderDependence::None, true}));
}

TEST(Interpreter, DoesNotBlameASampleForWaitingOnOtherBlocks) {
  Harness harness(R"(
    %old = atomic_add %z[0], i32 1 relaxed
    loop {
      %count: i32 = load %z[0] relaxed
      %all = eq %count, i32 4
      if %all { break }
      continue
    })",
                  4, 1);
  const Result result = harness.run({.blocks = {0, 3}});
  EXPECT_EQ(result.outcome, Outcome::NeedsAllBlocks);
  EXPECT_THAT(result.diagnostics, IsEmpty());
}

TEST(Interpreter, SaysHowResultsDependOnTheSchedule) {
  using enum OrderDependence;
  const std::string ticket = "%n = atomic_add %x[0], i32 1 relaxed\n%early = ult %n, i32 9\n";
  const std::string sharedSum = R"(
    store $s[%t], f32 0
    barrier
    %old = atomic_fadd $s[0], f32 0.1 relaxed
    barrier
    %sum: f32 = load $s[0]
  )";
  const std::tuple<std::string, OrderDependence, bool> cases[] = {
      {"%old = atomic_add %z[0], %t relaxed", None, false},
      {"%old = atomic_fadd %z[0], f32 0.1 relaxed", Rounding, false},
      {"%old = atomic_exchange %z[0], %t relaxed", Arbitrary, false},
      {"%old = atomic_exchange %z[0], i32 1 relaxed", None, false},
      {"%u = atomic_add %z[0], %t relaxed\n%v = atomic_xor %z[0], %t relaxed", Arbitrary, false},
      {ticket + "store %z[%t], %n", Arbitrary, false},
      {ticket + "store %z[%n], i32 1", Arbitrary, true},
      {ticket + "if %early {\nstore %z[%t], i32 1\n}", Arbitrary, true},
      {ticket + "if %early { exit }\nstore %z[%t], i32 1", Arbitrary, true},
      {ticket + "%v: i32 = if %early { yield i32 1 } else { yield i32 2 }\nstore %z[%t], %v", Arbitrary, false},
      {ticket + "if %early {\nstore %y[%t], i32 1\n}\nstore %z[%t], %t", None, false},
      {sharedSum + "store %z[%t], %sum", Rounding, false},
      {sharedSum + "%whole: i32 = ftos %sum\nstore %z[%t], %whole", Arbitrary, false},
  };
  for (const auto& [body, order, footprintMayVary] : cases) {
    const Result result = Harness(body, 1, 32).run();
    EXPECT_THAT(result.diagnostics, IsEmpty()) << body;
    EXPECT_EQ(result.buffers[2].order, order) << body;
    EXPECT_EQ(result.buffers[2].footprintMayVary, footprintMayVary) << body;
  }
}

TEST(Interpreter, RefusesAnIllegalLaunch) { EXPECT_THROW(Harness("", 1, 1025).run(), Error); }

/// Indices are numbers, and whatever is loaded is an expression.
struct TextDomain {
  struct Value {
    std::optional<uint64_t> bits;
    std::string text;
  };

  static Value constant(ir::Type, uint64_t bits) { return {bits, std::to_string(bits)}; }
  static std::optional<uint64_t> bits(const Value& value) { return value.bits; }
  static uint64_t hash(const Value& value) { return std::hash<std::string>()(value.text); }

  static Value evaluate(ir::Opcode opcode, ir::Type from, ir::Type to, const Value& a, const Value& b, const Value& c) {
    if (a.bits && b.bits && c.bits) return constant(to, ir::evaluate(opcode, from, to, *a.bits, *b.bits, *c.bits));
    return {{}, fmt::format("{}({}, {})", nameOf(opcode), a.text, b.text)};
  }

  static Value evaluateAtomic(ir::Opcode opcode, ir::Type type, const Value& old, const Value& a, const Value& b) {
    return evaluate(opcode, type, type, old, a, b);
  }

  Value load(ir::Type type, const std::byte* data) {
    return memory.try_emplace(data, Value{{}, fmt::format("x{}", ConcreteDomain::load(type, data))}).first->second;
  }

  bool store(ir::Type, std::byte* data, const Value& value) {
    return std::exchange(memory[data], value).text != value.text;
  }

  std::map<const void*, Value> memory;
};

TEST(Interpreter, RunsOnSymbolicElements) {
  Harness harness(R"(
    %v: f32 = load %x[%t]
    %u = shuffle_xor i32 3, %v, i32 1, i32 32
    %difference = fsub %v, %u
    store %y[%t], %difference)",
                  1, 2);
  const Options options;
  interpreter::Run run(harness.program, harness.program.kernels.front(), harness.launch, options);
  TextDomain domain;
  Machine machine(run, domain);
  EXPECT_THAT(schedule(run, machine).diagnostics, IsEmpty());
  EXPECT_EQ(domain.memory[&harness.y[0]].text, "fsub(x0, x1)");
  EXPECT_EQ(domain.memory[&harness.y[1]].text, "fsub(x1, x0)");
}

TEST(VectorClock, JoinsAsAMapWould) {
  constexpr uint64_t kKeys = 64;
  const auto keyOf = [](uint64_t i) { return i * i * i << i % 24; };
  std::mt19937 random(1);
  std::array<VectorClock, 8> clocks;
  std::array<std::map<uint64_t, uint32_t>, 8> models;
  for (int step = 0; step < 500; ++step) {
    const size_t to = random() % clocks.size();
    const size_t from = random() % clocks.size();
    const uint64_t key = keyOf(random() % kKeys);
    const uint32_t time = random() % 1000;
    clocks[to].join({key, time});
    clocks[to].join(clocks[from]);
    models[to][key] = std::max(models[to][key], time);
    for (const auto& [other, later] : models[from]) models[to][other] = std::max(models[to][other], later);
    for (uint64_t i = 0; i < kKeys; ++i) ASSERT_EQ(clocks[to][keyOf(i)], models[to][keyOf(i)]);
  }
}

}  // namespace
}  // namespace rewarp::interpreter
