// A TilePlan as text, as a planner's JSON, and in the record of a proof that the cache keeps.

#include "intent/plan/evaluate.h"
#include "intent/plan/given.h"
#include "intent/plan/lower.h"
#include "intent/plan/text.h"
#include "intent/plan/validate.h"
#include "ir/text.h"
#include "ir/verify.h"
#include "port/planner/answer.h"
#include "target.h"

namespace rewarp::fuzz {
namespace {

using namespace intent;

constexpr uint64_t kScalar = 3;
constexpr size_t kTensorWords = 64;
constexpr double kMostOperations = 1e4;

/// A plan from outside is run and lowered once `findExcess` has passed it.
void checkPlan(const TilePlan& plan) {
  require(!findFlaw(plan), "what is read is well formed");
  const std::string text = print(plan);
  require(print(parsePlan(text)) == text, "the text form reads back the same");

  Shape shape{.grid = {2}, .block = {4}};
  std::vector<std::vector<uint64_t>> tensors;
  for (const TilePlan::Parameter& parameter : plan.parameters) {
    if (!parameter.isTensor) {
      shape.arguments.push_back({kScalar});
      continue;
    }
    const uint64_t* data = tensors.emplace_back(kTensorWords).data();
    shape.arguments.push_back({reinterpret_cast<uintptr_t>(data), kTensorWords * sizeof *data});
  }
  attempt([&] {
    if (findExcess(plan, shape)) return;
    if (countOperations(plan, shape) <= kMostOperations) evaluate(plan, shape);
    require(ir::verify(lower(plan, shape).program).empty(), "the lowered plan is valid");
  });
}

Inputs textSeeds() { return seedsIn("plans.txt"); }

void checkText(std::string_view text) {
  checkPlan(mayRefuse([&] { return parsePlan(text); }));
}

Inputs proofSeeds() { return seedsIn("proofs.txt"); }

void checkProof(std::string_view record) {
  const std::string text = print(mayRefuse([&] { return parseRecognition(record); }));
  require(print(parseRecognition(text)) == text, "a record reads back the same");
}

Inputs answerSeeds() { return seedsIn("answers.txt"); }

void checkAnswer(std::string_view text) {
  static const port::Binding kBinding(
      port::parseSpec("launch: {grid: 2, block: 4}\n"
                      "symbols: {rows: 3, cols: 3}\n"
                      "tensors: {x: {dtype: float32, shape: [rows, cols]}, y: {dtype: float32, shape: [rows, cols]}}"),
      std::make_shared<const ir::Program>(ir::parse("kernel k(%x: ptr, %y: ptr, %rows: i32, %cols: i32) {}")), 0);
  const port::planner::Answer answer = mayRefuse([&] { return port::planner::readAnswer(text, kBinding); });
  if (const auto* plan = std::get_if<TilePlan>(&answer)) checkPlan(*plan);
}

}  // namespace

std::vector<Target> planTargets() {
  return {{"plan", textSeeds, checkText, 3000},
          {"proof", proofSeeds, checkProof, 2000},
          {"answer", answerSeeds, checkAnswer, 2000}};
}

}  // namespace rewarp::fuzz
