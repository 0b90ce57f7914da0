#include "conformance/trial.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <limits>
#include <random>

#include "api/problems.h"
#include "api/program.h"
#include "api/target.h"
#include "backend/catalog/native.h"
#include "ir/text.h"
#include "rewarp/pipeline.h"
#include "transform/eliminate_dead_code.h"

namespace rewarp::conformance {

using namespace api;

namespace {

constexpr Extent kGrid{2, 2, 2};
constexpr Extent kBlock{16, 2, 2};
constexpr uint32_t kThreads = 512;
constexpr uint32_t kSharedBytes = 512;
constexpr size_t kInputs = 3;
constexpr size_t kOutputs = 2;
constexpr size_t kEdges = 16;
constexpr std::chrono::seconds kTimeout{60};

constexpr std::string_view kGlobals = R"(
global @table device size 8 align 4 data "\01\02\03\04\05\06\07\08"
global @format literal size 4 data "%d\0a"
)";

/// Not every device can hold it.
constexpr std::string_view kPointer = R"(global @pointer constant size 8 align 8 data "\04" relocation 0 @table )";

constexpr std::string_view kIndices = R"(
%Tx = thread_id x %Ty = thread_id y %Tz = thread_id z %Bx = block_id x %By = block_id y %Bz = block_id z
%T1 = mul %Ty, i32 16 %T2 = mul %Tz, i32 32 %T3 = add %T1, %T2 %Local = add %Tx, %T3
%B0 = mul %Bx, i32 64 %B1 = mul %By, i32 128 %B2 = mul %Bz, i32 256 %B3 = add %B0, %B1 %B4 = add %B2, %B3
%Thread = add %B4, %Local
)";

size_t inputIndex(ir::Type type, size_t input, uint32_t thread) {
  return (static_cast<size_t>(type) * kInputs + input) * kThreads + thread;
}

uint64_t edgeCase(ir::Type type, size_t index) {
  const uint64_t top = uint64_t{1} << (bitWidth(type) - 1);
  if (!isFloat(type)) {
    const uint64_t width = bitWidth(type);
    const uint64_t edges[kEdges] = {0,       1,   2,       3,        7,     width - 1, width, width + 1,
                                    top - 1, top, top + 1, top >> 1, ~0ULL, ~1ULL,     ~6ULL, 0x5555555555555555};
    return edges[index] & allOnes(type);
  }
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  constexpr double kValues[] = {0, -0.0, 1, -1, 0.5, -1.5, 2.5, 3, 0x1p31, -0x1p31, 0x1p63, kInfinity, -kInfinity};
  if (index < std::size(kValues)) return encodeFloat(kValues[index], type);
  // The least subnormal, the largest number and a NaN.
  const uint64_t others[] = {1, encodeFloat(kInfinity, type) - 1, top - 1};
  return others[index - std::size(kValues)];
}

/// Gives the names that are a case's own its number.
std::string numberNames(std::string_view text, size_t number) {
  std::string result;
  for (size_t i = 0; i < text.size(); ++i) {
    result += text[i];
    const bool startsName = text[i] == '%' || text[i] == '$' || text[i] == '^';
    if (startsName && std::islower(text[i + 1]) != 0) result += fmt::format("n{}", number);
  }
  return result;
}

/// An i1 is a byte in memory.
std::string writeCase(const Trial& trial, size_t number) {
  const ConformanceCase& test = trial.cases[number];
  std::string text =
      fmt::format("%slot = ptradd %Outputs, i64 {} %cell = ptradd %slot, i64 8\n", number * kThreads * kOutputs * 8);
  for (size_t i = 0; i < test.inputs.size(); ++i) {
    const ir::Type type = test.inputs[i];
    const bool isBit = type == ir::Type::I1;
    const char name = "abc"[i];
    const std::string loaded = fmt::format("%{}{}", name, isBit ? "byte" : "");
    const std::string_view stored = isBit ? "i8" : nameOf(type);
    if (trial.hasConstants) {
      text += fmt::format("{} = const {} {:#x}\n", loaded, stored, trial.inputs[inputIndex(type, i, *trial.thread)]);
    } else {
      text += fmt::format("%{0}at = ptradd %Inputs, i64 {1} {2}: {3} = load %{0}at\n", name, inputIndex(type, i, 0) * 8,
                          loaded, stored);
    }
    if (isBit) text += fmt::format("%{0}: i1 = trunc %{0}byte\n", name);
  }
  text +=
      test.text + (test.result == ir::Type::I1 ? " %rbyte: i8 = zext %r store %slot, %rbyte\n" : " store %slot, %r\n");
  return numberNames(text, number);
}

struct Observation {
  std::vector<Problem> problems;
  std::vector<uint64_t> outputs;
  std::vector<std::string> printed;
};

Observation observe(const Trial& trial, const Program& program, const std::shared_ptr<Backend>& backend) {
  Observation seen{.outputs = std::vector<uint64_t>(trial.cases.size() * kThreads * kOutputs)};
  Policy policy{.grid = trial.thread ? Extent{} : kGrid,
                .block = trial.thread ? Extent{} : kBlock,
                .print = [&](std::string_view text) { seen.printed.emplace_back(text); }};
  if (backend->capabilities().hasTimeout) policy.timeout = kTimeout;
  for (const ir::Variable& variable : irOf(program).kernels[0].variables) {
    if (variable.space == ir::Variable::Space::DynamicShared) policy.sharedBytes = kSharedBytes;
  }
  const auto run = [&] { take(take(compile(program, backend)).dispatch({trial.inputs, seen.outputs}, policy)); };
  seen.problems = guard(run).problems();
  std::ranges::sort(seen.printed);
  return seen;
}

bool agree(uint64_t a, uint64_t b, ir::Type type, uint32_t ulps) {
  if (a == b || !isFloat(type) || std::max(a, b) > allOnes(type)) return a == b;
  const uint64_t magnitude = allOnes(type) >> 1;
  const uint64_t infinity = encodeFloat(std::numeric_limits<double>::infinity(), type);
  const auto [low, high] = std::minmax({a & magnitude, b & magnitude});
  if (high > infinity) return low > infinity;
  const bool signsDiffer = (a ^ b) > magnitude;
  return ulps != 0 && (signsDiffer ? high + low : high - low) <= ulps;
}

std::string show(uint64_t bits, ir::Type type) {
  if (isFloat(type)) return fmt::format("{} {} ({:#x})", nameOf(type), decodeFloat(bits, type), bits);
  return fmt::format("{} {:#x}", nameOf(type), bits);
}

std::optional<Trial::Difference> compareOutputs(const Trial& trial, const Observation& got, const Observation& want,
                                                const Capabilities& target) {
  for (size_t i = 0; i < want.outputs.size(); ++i) {
    const ConformanceCase& test = trial.cases[i / kOutputs / kThreads];
    if (agree(got.outputs[i], want.outputs[i], test.result, ulpsOf(test.op, target))) continue;
    const uint32_t thread = i / kOutputs % kThreads;
    std::string inputs;
    for (size_t k = 0; k < test.inputs.size(); ++k) {
      inputs += (k == 0 ? " of " : ", ") + show(trial.inputs[inputIndex(test.inputs[k], k, thread)], test.inputs[k]);
    }
    return {{fmt::format("`{}`{} gives {}, and in the interpreter {}", nameOf(test.op), inputs,
                         show(got.outputs[i], test.result), show(want.outputs[i], test.result)),
             thread}};
  }
  return std::nullopt;
}

}  // namespace

std::vector<uint64_t> makeInputs(uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<uint64_t> inputs(inputIndex(ir::Type::Ptr, kInputs, 0));
  for (size_t i = 0; i < inputs.size(); ++i) {
    const auto type = static_cast<ir::Type>(i / kThreads / kInputs);
    const size_t thread = i % kThreads;
    const size_t edges[kInputs] = {thread % kEdges, thread / kEdges, random() % kEdges};
    if (thread < kEdges * kEdges) {
      inputs[i] = edgeCase(type, edges[i / kThreads % kInputs]);
    } else if (isFloat(type) && thread % 2 == 0) {
      // Most bit patterns are huge or tiny.
      inputs[i] = encodeFloat(
          static_cast<double>(static_cast<int64_t>(random())) * (thread % 4 == 0 ? 0x1p-63 : 0x1p-59), type);
    } else {
      inputs[i] = random() & allOnes(type);
    }
  }
  return inputs;
}

ir::Program Trial::write() const {
  std::string variables = "dynamic_shared $Dynamic align 8\n";
  std::string body =
      thread ? fmt::format("%Thread = const i32 {0} %Local = const i32 0\n", *thread) : std::string(kIndices);
  body +=
      "%Wide: i64 = zext %Thread %In = mul %Wide, i64 8 %Out = mul %Wide, i64 16 "
      "%Inputs = ptradd %inputs, %In %Outputs = ptradd %outputs, %Out\n";
  for (size_t i = 0; i < cases.size(); ++i) {
    variables +=
        numberNames(fmt::format("shared $shared size {} align 8 local $local size 8 align 8\n", kSharedBytes), i);
    body += writeCase(*this, i);
  }
  ir::Program program = ir::parse(fmt::format(
      "{}{}kernel test(%inputs: ptr, %outputs: ptr) {{\n{}{}}}", body.find('@') == std::string::npos ? "" : kGlobals,
      body.find("@pointer") == std::string::npos ? "" : kPointer, variables, body));
  transform::eliminateDeadCode(program.kernels[0]);
  return program;
}

std::optional<Trial::Difference> Trial::compare(const ir::Program& program,
                                                const std::shared_ptr<Backend>& backend) const {
  const Program shared = wrap(program);
  const Observation want = observe(*this, shared, catalog::referenceBackend());
  if (!want.problems.empty() && want.problems[0].code != "assertion_failed") raise(want.problems);
  const Observation got = observe(*this, shared, backend);
  if (!got.problems.empty()) {
    if (!want.problems.empty() && got.problems[0].code == want.problems[0].code) return std::nullopt;
    return {{fmt::format("the back end fails: {} [{}]", got.problems[0].message, got.problems[0].code)}};
  }
  if (!want.problems.empty()) return {{"a `trap` does not fail the launch"}};
  if (got.printed != want.printed) return {{"it does not print what the interpreter does"}};
  return compareOutputs(*this, got, want, backend->capabilities());
}

}  // namespace rewarp::conformance
