// Compares an elementwise plan with a signature's formulas, in the prover's algebra.

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "intent/algebra/algebra.h"
#include "intent/plan/coverage.h"
#include "intent/plan/notation.h"
#include "intent/plan/patterns.h"
#include "port/operators/computation.h"

namespace rewarp::port::operators {
namespace {

using intent::NodeId;
using intent::TermId;
using intent::TilePlan;
using Kind = TilePlan::Node::Kind;

constexpr size_t kMostInputs = 4;
constexpr size_t kMostScalars = 12;

/// The term of each node under the plan's output. `leaf` gives those of loads and scalars.
template <typename Leaf>
std::vector<TermId> termsOf(const TilePlan& plan, intent::Terms& terms, const Leaf& leaf) {
  std::vector<TermId> ids(plan.nodes.size());
  for (const NodeId id : nodesUnder(plan, plan.outputs[0].value)) {
    const TilePlan::Node& node = plan[id];
    const auto operand = [&](size_t i) { return i < node.operands.size() ? ids[node.operands[i]] : intent::kNoTerm; };
    ids[id] = node.kind == Kind::Constant ? terms.constant(node.type, node.immediate)
              : node.kind == Kind::Map    ? terms.apply(node.opcode, node.type, operand(0), operand(1), operand(2))
                                          : leaf(node);
  }
  return ids;
}

/// Whether the formula is the plan where its inputs and parameters are these nodes of the plan.
bool agree(const TilePlan& plan, const TilePlan& formula, const std::vector<NodeId>& arguments) {
  intent::Terms terms;
  const std::vector<TermId> ours = termsOf(plan, terms, [&](const TilePlan::Node& node) {
    return node.kind == Kind::Load ? terms.element(node.access.tensor, node.type, 0, 0)
                                   : terms.scalar(node.immediate, node.type);
  });
  const std::vector<TermId> theirs =
      termsOf(formula, terms, [&](const TilePlan::Node& node) { return ours[arguments[node.immediate]]; });
  intent::Effort effort(std::chrono::hours(1), 0);
  intent::Algebra algebra(terms, effort);
  return algebra.equal(ours[plan.outputs[0].value], theirs[formula.outputs[0].value]) &&
         algebra.infinityTests().empty();
}

/// Tries each of `scalars` for each of the `count` parameters that `arguments` still lacks, and leaves those that fit.
bool solve(const TilePlan& plan, const TilePlan& formula, std::vector<NodeId>& arguments, size_t count,
           const std::vector<NodeId>& scalars) {
  if (count == 0) return agree(plan, formula, arguments);
  for (const NodeId scalar : scalars) {
    arguments.push_back(scalar);
    if (solve(plan, formula, arguments, count - 1, scalars)) return true;
    arguments.pop_back();
  }
  return false;
}

}  // namespace

std::optional<Call> Computation::asFormula(const Signature& signature) const {
  const TilePlan::Output& output = plan_.outputs[0];
  const auto isWhole = [&](const TilePlan::Access& access) {
    return binding_.tensorAt(access.tensor) && isFloat(plan_.parameters[access.tensor].type) &&
           shape_.arguments[access.tensor].order.empty() && covers(plan_, shape_, {&access, 1}) &&
           axesByStride(plan_, access) == axesByStride(plan_, output.access);
  };
  if (!isWhole(output.access) || quantizes(plan_, output)) return std::nullopt;
  const intent::Patterns patterns(plan_);
  std::vector<NodeId> loads;
  std::vector<NodeId> scalars;
  for (const NodeId id : nodesUnder(plan_, output.value)) {
    const TilePlan::Node& node = plan_[id];
    if (node.kind == Kind::Reduce || (node.kind == Kind::Load && !isWhole(node.access))) return std::nullopt;
    // The algebra takes the largest float for an infinity, and so would overlook a clamp to it.
    if (node.kind == Kind::Constant && isFloat(node.type) &&
        !(std::abs(decodeFloat(node.immediate, node.type)) < FLT_MAX))
      return std::nullopt;
    if (node.kind == Kind::Load) loads.push_back(id);
    if (isFloat(node.type) && scalars.size() < kMostScalars && patterns.isUniform(id)) scalars.push_back(id);
  }
  if (loads.size() != signature.inputs.size() || loads.size() > kMostInputs) return std::nullopt;
  for (const TilePlan& formula : signature.formulas) {
    do {
      std::vector<NodeId> arguments = loads;
      if (!solve(plan_, formula, arguments, signature.parameters.size(), scalars)) continue;
      Call call{.output = tensorOf(output.access)};
      for (const NodeId id : loads) call.inputs.emplace_back(tensorOf(plan_[id].access))->view = call.output.shape;
      for (size_t i = 0; i < signature.parameters.size(); ++i) {
        call.facts[signature.parameters[i]] = notate(plan_, arguments[loads.size() + i]);
      }
      return call;
    } while (std::ranges::next_permutation(loads).found);
  }
  return std::nullopt;
}

}  // namespace rewarp::port::operators
