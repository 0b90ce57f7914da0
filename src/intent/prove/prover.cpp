#include "intent/prove/prover.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "intent/affine/lift.h"
#include "intent/plan/naming.h"
#include "intent/plan/patterns.h"
#include "intent/propose/propose.h"
#include "intent/prove/differences.h"
#include "intent/prove/refute.h"
#include "ir/evaluate.h"

namespace rewarp::intent {
namespace {

/// A kernel of enormous degree could agree with a plan by more than chance.
constexpr double kMaxErrorProbability = 1e-9;

ptrdiff_t outputsTo(const TilePlan& plan, uint32_t tensor) {
  return std::ranges::count(plan.outputs, tensor, [](const TilePlan::Output& output) { return output.access.tensor; });
}

bool takesMaximum(const TilePlan& plan) {
  return std::ranges::any_of(plan.nodes, [](const TilePlan::Node& node) {
    return node.kind == TilePlan::Node::Kind::Reduce && node.opcode == ir::Opcode::FMax;
  });
}

double errorProbabilityOf(const Algebra& algebra) {
  if (algebra.errorProbability() > kMaxErrorProbability) throw GiveUp("the expression's degree is too high to compare");
  return algebra.errorProbability();
}

void requireNoRace(Algebra& algebra, const Trace& trace) {
  for (const RepeatedStore& store : trace.repeatedStores) {
    const bool isDefined = algebra.isFinite(store.first) || algebra.terms()[store.first].isUniform;
    if (isDefined && algebra.identical(store.first, store.second)) continue;
    throw GiveUp(fmt::format("two threads may race on `{}`", store.object), store.location);
  }
}

std::vector<Difference> differencesOf(Algebra& algebra, const Trace& trace, const Comparison& comparison,
                                      bool expectsMaximum) {
  if (comparison.isExact) return {};
  std::vector<Difference> differences = findDifferences(algebra, trace, expectsMaximum);
  if (comparison.multipliesMasked) {
    differences.push_back({"multiplies_masked", "masked values are multiplied by zero, so a NaN among them spreads",
                           *comparison.multipliesMasked, true});
  }
  return differences;
}

std::vector<Difference> withDeparture(std::vector<Difference> differences, const Comparison& comparison) {
  if (const auto& found = comparison.departure)
    differences.push_back({"special_values", found->text, found->location, true});
  return differences;
}

/// A plan that hides a clamp or a quantisation would get the plain operator's name.
void requireNothingHidden(const TilePlan& plan, const Comparison& comparison,
                          const std::vector<Difference>& differences) {
  if (const auto& found = comparison.departure; found && found->kind == Departure::Kind::Skip) {
    throw GiveUp("the kernel clamps or skips a value: " + found->text, found->location);
  }
  const auto rounding = std::ranges::find(differences, "quantizes", &Difference::id);
  const auto showsIt = [&](const TilePlan::Output& output) { return quantizes(plan, output); };
  if (rounding != differences.end() && !std::ranges::all_of(plan.outputs, showsIt)) {
    throw GiveUp(rounding->text, rounding->location);
  }
}

/// The algebra takes a rounding for no op, so it would let a plan drop bits that the kernel keeps.
void requireNoOwnQuantization(const Theorem& theorem) {
  const auto rounds = [&](const TilePlan::Output& output) { return quantizes(theorem.plan, output); };
  if (theorem.isExact || std::ranges::none_of(theorem.plan.outputs, rounds)) return;
  if (std::ranges::count(theorem.differences, "quantizes", &Difference::id) == 0)
    throw GiveUp("the plan rounds to a type coarser than each of its tensors, and the kernel does not");
}

Theorem conclude(Algebra& algebra, Trace trace, TilePlan plan, const Comparison& comparison) {
  std::vector<Difference> differences = differencesOf(algebra, trace, comparison, takesMaximum(plan));
  requireNothingHidden(plan, comparison, differences);
  return {std::move(plan),
          Level::ThisShape,
          std::move(trace.guard),
          comparison.isExact,
          errorProbabilityOf(algebra),
          withDeparture(std::move(differences), comparison),
          std::move(trace.evidence)};
}

/// The first of the proposals for each output that holds, as one plan.
TilePlan findPlan(Algebra& algebra, const Trace& trace, Comparison& comparison) {
  if (trace.outputs.empty()) throw GiveUp("this launch writes nothing");
  TilePlan plan{trace.parameters};
  for (const auto& [tensor, output] : trace.outputs) {
    const bool wasExact = comparison.isExact;
    std::optional<Mismatch> mismatch;
    for (TilePlan& proposal : propose(algebra, output, tensor, plan)) {
      comparison.isExact = wasExact;
      mismatch = comparison.compare(output, proposal, proposal.outputs.back());
      if (mismatch) continue;
      plan = std::move(proposal);
      break;
    }
    if (mismatch) {
      throw GiveUp(fmt::format("`{}[{}]` is not seen to follow the formula of the last element",
                               plan.parameters[tensor].name, mismatch->write.index),
                   mismatch->write.location);
    }
  }
  return plan;
}

std::optional<Mismatch> comparePlan(const Trace& trace, const TilePlan& plan, Comparison& comparison) {
  const auto isWritten = [&](const TilePlan::Output& output) { return trace.outputs.contains(output.access.tensor); };
  const auto isPlanned = [&](const auto& output) { return outputsTo(plan, output.first) == 1; };
  if (!std::ranges::all_of(plan.outputs, isWritten) || !std::ranges::all_of(trace.outputs, isPlanned)) {
    throw GiveUp("the two write different tensors");
  }
  for (const TilePlan::Output& output : plan.outputs) {
    if (auto mismatch = comparison.compare(trace.outputs.at(output.access.tensor), plan, output)) return mismatch;
  }
  return std::nullopt;
}

/// Gives up if there is none to be found.
Counterexample counterexampleFor(Algebra& algebra, const Mismatch& mismatch, std::span<const uint64_t> scalars,
                                 const std::string& tensor) {
  if (std::optional<Counterexample> found = refute(algebra, mismatch, scalars)) return std::move(*found);
  throw GiveUp(
      fmt::format("the two values of `{}[{}]` are not seen to be equal, and no input was found on which they differ",
                  tensor, mismatch.write.index),
      mismatch.write.location);
}

std::vector<uint64_t> scalarsOf(const Shape& shape) {
  std::vector<uint64_t> scalars(shape.arguments.size());
  std::ranges::transform(shape.arguments, scalars.begin(), &Shape::Argument::bits);
  return scalars;
}

/// A trace has the values of integer parameters in place of their names, and of what is computed from those alone.
TilePlan fixIntegers(TilePlan plan, const Shape& shape) {
  for (TilePlan::Node& node : plan.nodes) {
    if (node.kind == TilePlan::Node::Kind::Scalar && !isFloat(node.type)) {
      node = {.type = node.type, .immediate = shape.arguments[node.immediate].bits & allOnes(node.type)};
    }
    const auto isKnown = [&](NodeId id) {
      return plan[id].kind == TilePlan::Node::Kind::Constant && !isFloat(plan[id].type);
    };
    if (node.kind == TilePlan::Node::Kind::Map && node.opcode == ir::Opcode::Select && isKnown(node.operands[0])) {
      node = plan[node.operands[plan[node.operands[0]].immediate != 0 ? 1 : 2]];
    }
    if (node.kind != TilePlan::Node::Kind::Map || !std::ranges::all_of(node.operands, isKnown)) continue;
    uint64_t bits[3]{};
    std::ranges::transform(node.operands, bits, [&](NodeId id) { return plan[id].immediate; });
    node = {.type = node.type,
            .immediate = ir::evaluate(node.opcode, operandType(plan, node), node.type, bits[0], bits[1], bits[2])};
  }
  return plan;
}

/// Tries with boxes of blocks, which is quick, and then with each block by itself, which fits any plan's axes.
template <typename Attempt>
auto withEitherTrace(const Attempt& attempt) {
  try {
    return attempt(false);
  } catch (const GiveUp& reason) {
    if (reason.obstacle.isBudget) throw;
    return attempt(true);
  }
}

class EquivalenceProof {
 public:
  EquivalenceProof(Side first, Side second, std::span<const std::optional<uint32_t>> partners, const Budget& budget)
      : first_(first), second_(second), effort_(budget.time, budget.bytes), scalars_(scalarsOf(first.shape)) {
    const auto firsts = planParameters(first.kernel, first.shape);
    const auto seconds = planParameters(second.kernel, second.shape);
    for (size_t i = 0; i < partners.size(); ++i) {
      const uint64_t bits = second.shape.arguments[i].bits;
      const bool isShared = partners[i] && firsts[*partners[i]].type == seconds[i].type &&
                            firsts[*partners[i]].isTensor == seconds[i].isTensor &&
                            (seconds[i].isTensor || scalars_[*partners[i]] == bits);
      numbers_.push_back(isShared ? *partners[i] : scalars_.size());
      if (!isShared) scalars_.push_back(bits);
    }
  }

  bool isInSecond = false;  ///< Whose lines an obstacle is at.

  /// With boxes, the two meet in the first's plan. Without, they are compared element by element.
  std::variant<Equivalence, Counterexample> attempt(bool eachBlock) {
    Terms terms;
    isInSecond = false;
    const Trace a = trace(first_.kernel, first_.shape, terms, effort_, {.eachBlock = eachBlock});
    isInSecond = true;
    const Trace b = trace(second_.kernel, second_.shape, terms, effort_, {numbers_, eachBlock});
    Algebra algebra(terms, effort_);
    Comparison comparison(algebra, a.parameters);
    requireNoRace(algebra, b);
    isInSecond = false;
    requireNoRace(algebra, a);
    const std::optional<TilePlan> plan = eachBlock ? std::nullopt : std::optional(findPlan(algebra, a, comparison));
    isInSecond = true;
    if (const auto mismatch = plan ? comparePlan(b, *plan, comparison) : compareTraces(a, b, comparison)) {
      Counterexample found = counterexampleFor(algebra, *mismatch, scalars_, a.parameters[mismatch->tensor].name);
      const auto isOwn = [&](const Counterexample::Element& input) { return input.tensor >= a.parameters.size(); };
      if (std::ranges::any_of(found.inputs, isOwn))
        throw GiveUp("the second kernel reads a tensor that the first lacks");
      std::swap(found.first, found.second);
      return found;
    }
    const bool expectsMaximum = plan && takesMaximum(*plan);
    return Equivalence{comparison.isExact, errorProbabilityOf(algebra),
                       differencesOf(algebra, a, comparison, expectsMaximum),
                       withDeparture(differencesOf(algebra, b, comparison, expectsMaximum), comparison)};
  }

 private:
  static std::optional<Mismatch> compareTraces(const Trace& a, const Trace& b, Comparison& comparison) {
    const auto key = [](const auto& output) { return output.first; };
    if (!std::ranges::equal(a.outputs, b.outputs, {}, key, key)) throw GiveUp("the two write different tensors");
    for (const auto& [tensor, output] : b.outputs) {
      if (auto mismatch = comparison.compare(output, a.outputs.at(tensor), tensor)) return mismatch;
    }
    return std::nullopt;
  }

  Side first_;
  Side second_;
  Effort effort_;
  std::vector<uint32_t> numbers_;  ///< Of the second's parameters. The first's are their positions.
  std::vector<uint64_t> scalars_;
};

Recognition recognizeThisShape(const ir::Kernel& kernel, const Shape& shape, const Budget& budget) {
  try {
    Effort effort(budget.time, budget.bytes);
    Terms terms;
    Trace traced = trace(kernel, shape, terms, effort);
    Algebra algebra(terms, effort);
    requireNoRace(algebra, traced);
    const std::vector<TilePlan::Parameter> parameters = traced.parameters;
    Comparison comparison(algebra, parameters);
    TilePlan plan = findPlan(algebra, traced, comparison);
    return conclude(algebra, std::move(traced), std::move(plan), comparison);
  } catch (const GiveUp& reason) {
    return reason.obstacle;
  }
}

/// How many of a plan's outputs are not a whole tensor under an operator that has a name.
ptrdiff_t countNameless(const TilePlan& plan, const ir::Kernel& kernel, const Shape& shape) {
  return std::ranges::count_if(plan.outputs, [&](const TilePlan::Output& output) {
    return outputsTo(plan, output.access.tensor) != 1 || nameOf(plan, output, kernel, shape).kind == "composite";
  });
}

}  // namespace

Recognition recognize(const ir::Kernel& kernel, const Shape& shape, const Budget& budget) {
  Recognition general = liftAffine(kernel, shape);
  const auto* lifted = std::get_if<Theorem>(&general);
  const ptrdiff_t nameless = lifted != nullptr ? countNameless(lifted->plan, kernel, shape) : 0;
  if (lifted != nullptr && nameless == 0) return general;
  // A lifted plan keeps the kernel's own arithmetic, in which algebra may yet find an operator.
  Recognition particular = recognizeThisShape(kernel, shape, budget);
  const auto* traced = std::get_if<Theorem>(&particular);
  const bool namesMore = traced != nullptr && countNameless(traced->plan, kernel, shape) < nameless;
  return lifted == nullptr || namesMore ? particular : general;
}

std::variant<Theorem, Counterexample, Obstacle> prove(const ir::Kernel& kernel, const Shape& shape,
                                                      const TilePlan& plan, const Budget& budget) {
  using Verdict = std::variant<Theorem, Counterexample, Obstacle>;
  if (plan.parameters != planParameters(kernel, shape)) return Obstacle{"the plan's parameters are not the kernel's"};
  const TilePlan fixed = fixIntegers(specialize(plan, shape.values(kernel)), shape);
  Effort effort(budget.time, budget.bytes);
  try {
    return withEitherTrace([&](bool eachBlock) -> Verdict {
      Terms terms;
      Trace traced = trace(kernel, shape, terms, effort, {.eachBlock = eachBlock});
      Algebra algebra(terms, effort);
      requireNoRace(algebra, traced);
      Comparison comparison(algebra, plan.parameters);
      comparison.isGiven = true;
      if (const std::optional<Mismatch> mismatch = comparePlan(traced, fixed, comparison)) {
        return counterexampleFor(algebra, *mismatch, scalarsOf(shape), plan.parameters[mismatch->tensor].name);
      }
      Theorem theorem = conclude(algebra, std::move(traced), plan, comparison);
      requireNoOwnQuantization(theorem);
      return theorem;
    });
  } catch (const GiveUp& reason) {
    return reason.obstacle;
  }
}

std::variant<Equivalence, Counterexample, SideObstacle> proveEquivalent(
    Side first, Side second, std::span<const std::optional<uint32_t>> partners, const Budget& budget) {
  EquivalenceProof proof(first, second, partners, budget);
  try {
    return std::visit([](auto verdict) -> std::variant<Equivalence, Counterexample, SideObstacle> { return verdict; },
                      withEitherTrace([&](bool eachBlock) { return proof.attempt(eachBlock); }));
  } catch (const GiveUp& reason) {
    return SideObstacle{reason.obstacle, proof.isInSecond};
  }
}

}  // namespace rewarp::intent
