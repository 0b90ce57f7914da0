#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>

#include "intent/plan/guard.h"
#include "intent/plan/text.h"
#include "ir/text.h"
#include "ir/verify.h"
#include "mutate.h"
#include "port/contract/intents.h"
#include "port/contract/recognize.h"
#include "port/equiv/plan_check.h"
#include "port/spec/source.h"
#include "support/files.h"

/// Changes the kernels of tests/intents, and judges whatever is then proved of them by running them.
/// $REWARP_MUTATION_SEED and $REWARP_MUTATION_COUNT choose the mutants.
namespace rewarp::testing {
namespace {

using namespace port;
using intent::Theorem;
using Random = std::mt19937_64;

/// Never reached by a kernel that ends, so the outcome does not depend on the machine's speed.
constexpr intent::Budget kAmple{.time = std::chrono::minutes(1)};
constexpr intent::Budget kForEndless{.time = std::chrono::milliseconds(5)};
constexpr uint64_t kOperations = 2'000'000;

uint64_t setting(const char* name, uint64_t usual) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : usual;
}

/// A kernel that is known to be the operator `intent`: test_intents.py compares it with NumPy.
struct Original {
  std::string intent;
  Spec spec;
  Binding binding;
  std::vector<Intent> intents;
};

Binding bindAlone(const Spec& spec, const ir::Program& source, ir::Kernel kernel) {
  auto program = std::make_shared<ir::Program>(ir::Program{source.files, source.globals, {std::move(kernel)}});
  if (const auto flaw = ir::findFlaw(*program, program->kernels[0])) throw std::logic_error(flaw->message);
  return {spec, std::move(program), 0};
}

std::vector<Intent> intentsOf(const Binding& binding, const intent::Recognition& recognition) {
  const auto* theorem = std::get_if<Theorem>(&recognition);
  return theorem != nullptr ? describeIntents(binding, theorem->plan) : std::vector<Intent>();
}

const std::vector<Original>& originals() {
  static const std::vector<Original> kAll = [] {
    std::vector<Original> all;
    for (const char* name : {"elementwise", "reductions", "norms", "matmul", "attention"}) {
      const std::string stem = fmt::format("{}/intents/{}", REWARP_TESTS_DIR, name);
      const runtime::LoadedProgram loaded = loadSource({.files = {stem + ".cu"}});
      const Node table = parseDocument(readFile(stem + ".yaml"), stem + ".yaml");
      for (const ir::Kernel& kernel : loaded.program->kernels) {
        const Node& style = *table.find(kernel.name);
        if (style.find("intent") == nullptr) continue;
        Spec spec = specOf(*style.find("spec"), stem + ".yaml");
        // A mutant may read or write any tensor, and its plan must then say so.
        for (TensorSpec& tensor : spec.tensors) tensor.access = Access::ReadWrite;
        const Binding binding = bindAlone(spec, *loaded.program, kernel);
        std::vector<Intent> intents = intentsOf(binding, recognize(binding, kAmple));
        if (!intents.empty()) all.push_back({style.find("intent")->text, spec, binding, std::move(intents)});
      }
    }
    return all;
  }();
  return kAll;
}

Reference interpret(const Workload& input) { return interpretWith(input, {}, {.operationBudget = kOperations}); }

/// How a run on some distribution contradicts what `claim` makes of the same input, if one does.
std::optional<std::string> contradict(const Binding& mutant, const SymbolValues& values, bool triesExtremes,
                                      const std::function<Tensors(const Workload&)>& claim, uint64_t seed) {
  for (const Distribution& distribution : distributions()) {
    if (distribution.isExtreme && !triesExtremes) continue;
    const std::unique_ptr<Workload> input = generate(mutant, values, distribution, seed++);
    const Reference run = interpret(*input);
    if (run.result.outcome == interpreter::Outcome::BudgetExpired) return std::nullopt;
    if (run.result.hasErrors()) return "it has a fault: " + run.result.diagnostics.front().message;
    if (const auto mismatch = findMismatch(*input, run, {claim(*input), claim}, {})) {
      return fmt::format("on {}, the claim's {}", distribution.name, *mismatch);
    }
  }
  return std::nullopt;
}

bool coversExtremes(const Theorem& theorem) {
  return std::ranges::none_of(theorem.differences, &intent::Difference::changesRange);
}

std::optional<std::string> contradictPlan(const Binding& mutant, const Theorem& theorem, const SymbolValues& values,
                                          uint64_t seed) {
  const auto planned = [&](const Workload& input) { return evaluate(theorem.plan, input); };
  return contradict(mutant, values, coversExtremes(theorem), planned, seed);
}

std::optional<std::string> contradictOriginal(const Binding& mutant, const Original& original, bool triesExtremes,
                                              uint64_t seed) {
  const auto unchanged = [&](const Workload& input) {
    return interpret(Workload(original.binding, input.values, input.tensors.clone())).workload->tensors.clone();
  };
  return contradict(mutant, mutant.spec().values(), triesExtremes, unchanged, seed);
}

/// Whether two intents say the same. A name alone does that, unless the operator has constants or optional parts.
bool claimsTheSame(const Intent& a, const Intent& b) {
  static const std::set<std::string> kOpen{"fused", "rms_norm", "layer_norm", "gemm", "batched", "full", "causal"};
  const auto isSame = [](const AccessPattern& x, const AccessPattern& y) {
    return x.tensor == y.tensor && x.index == y.index;
  };
  return a.subkind == b.subkind && a.subkind != "fused" &&
         (!kOpen.contains(a.subkind) || a.expression == b.expression) &&
         std::ranges::equal(a.accessPatterns, b.accessPatterns, isSame);
}

/// The spec's sizes, with one of them small, large or of the other parity.
SymbolValues otherSizes(const Spec& spec, Random& random) {
  const std::vector<size_t> sizes = spec.shapeSymbols();
  SymbolValues given(spec.symbols.size());
  const size_t chosen = sizes[random() % sizes.size()];
  const Number usual = *spec.values()[chosen];
  const Number choices[] = {1, 2, usual + 1, usual + 2, 2 * usual, 64, 1027, 2048};
  given[chosen] = choices[random() % std::size(choices)];
  return spec.values(given);
}

struct Tally {
  uint64_t proved = 0;
  uint64_t stillNamed = 0;
  uint64_t otherShapes = 0;
  uint64_t unproved = 0;
  uint64_t toldApart = 0;  ///< From the original, by the judge of claims.
};

std::optional<std::string> contradictOtherShapes(const Binding& mutant, const Theorem& theorem, Random& random,
                                                 Tally& tally) {
  for (int attempt = 0; attempt < 3; ++attempt) {
    const SymbolValues values = otherSizes(mutant.spec(), random);
    const auto launch = shapeOf(mutant, values);
    const auto* shape = std::get_if<intent::Shape>(&launch);
    if (shape == nullptr || whyNot(theorem.guard, theorem.plan, *shape)) continue;
    ++tally.otherShapes;
    if (const auto reason = contradictPlan(mutant, theorem, values, random())) return "at another shape, " + *reason;
  }
  return std::nullopt;
}

std::optional<std::string> findFalseClaim(const Binding& mutant, const Original& original, Random& random,
                                          Tally& tally) {
  const SymbolValues values = mutant.spec().values();
  const Reference run = interpret(*generate(mutant, values, distributions().front(), 0));
  const bool isEndless = run.result.outcome == interpreter::Outcome::BudgetExpired;
  const intent::Recognition recognition = recognize(mutant, isEndless ? kForEndless : kAmple);
  const auto* theorem = std::get_if<Theorem>(&recognition);
  if (theorem == nullptr) {
    ++tally.unproved;
    if (run.finished() && contradictOriginal(mutant, original, true, random())) ++tally.toldApart;
    return std::nullopt;
  }

  ++tally.proved;
  std::optional<std::string> reason = contradictPlan(mutant, *theorem, values, random());
  if (isEndless) reason = "it does not end";
  if (!reason && theorem->level == intent::Level::AllShapes) {
    reason = contradictOtherShapes(mutant, *theorem, random, tally);
  }
  if (!reason && std::ranges::equal(intentsOf(mutant, recognition), original.intents, claimsTheSame)) {
    ++tally.stillNamed;
    reason = contradictOriginal(mutant, original, false, random());
    if (reason) reason = fmt::format("it is named {}, but {}", original.intent, *reason);
  }
  return reason ? std::optional(*reason + "\n" + print(recognition)) : std::nullopt;
}

TEST(Mutation, FindsNoFalseProof) {
  ASSERT_GE(originals().size(), 60);
  const uint64_t first = setting("REWARP_MUTATION_SEED", 0);
  const uint64_t count = setting("REWARP_MUTATION_COUNT", 1000);
  Tally tally;
  for (uint64_t seed = first; seed < first + count; ++seed) {
    Random random(seed);
    const Original& original = originals()[seed % originals().size()];
    ir::Kernel kernel = original.binding.kernel();
    const std::string change = mutate(kernel, random);
    const Binding mutant = bindAlone(original.spec, original.binding.program(), std::move(kernel));
    if (count == 1) fmt::print("{}", ir::print(mutant.program()));
    std::optional<std::string> reason;
    try {
      reason = findFalseClaim(mutant, original, random, tally);
    } catch (const Error& error) {
      reason = error.what();
    }
    if (reason) ADD_FAILURE() << fmt::format("seed {}, {} with {}: {}", seed, mutant.kernel().name, change, *reason);
  }
  fmt::print("{} proved ({} with the original's name, {} checks at other shapes); {} not ({} run, and differ)\n",
             tally.proved, tally.stillNamed, tally.otherShapes, tally.unproved, tally.toldApart);
  EXPECT_GE(tally.proved, count / 10);
  EXPECT_GE(tally.stillNamed, count / 25);
  EXPECT_GE(tally.unproved, count / 4);
  EXPECT_GE(tally.toldApart, count / 10);
}

/// The arguments in order, for a kernel whose parameters have other names.
Spec withArgumentsOf(Spec spec, const ir::Kernel& kernel) {
  for (const ir::Parameter& parameter : kernel.parameters) {
    spec.arguments.push_back({.kind = Node::Kind::Text, .text = parameter.name});
  }
  return spec;
}

TEST(Mutation, KeepsProofsOfKernelsThatMeanTheSame) {
  Random random(setting("REWARP_MUTATION_SEED", 0));
  for (const Original& original : originals()) {
    for (int round = 0; round < 2; ++round) {
      ir::Kernel kernel = original.binding.kernel();
      const Spec spec = withArgumentsOf(original.spec, kernel);
      disguise(kernel, random);
      const Binding twin = bindAlone(spec, original.binding.program(), std::move(kernel));
      const intent::Recognition recognition = recognize(twin, kAmple);
      EXPECT_TRUE(std::ranges::is_permutation(intentsOf(twin, recognition), original.intents, {}, &Intent::subkind,
                                              &Intent::subkind))
          << original.binding.kernel().name << ": " << print(recognition);
    }
  }
}

}  // namespace
}  // namespace rewarp::testing
