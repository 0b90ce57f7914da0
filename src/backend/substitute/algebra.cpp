#include "backend/substitute/algebra.h"

#include <algorithm>
#include <array>

#include "ir/evaluate.h"

namespace rewarp::substitute {
namespace {

using intent::NodeId;
using intent::TilePlan;
using ir::Opcode;
using Kind = TilePlan::Node::Kind;

bool isMap(const TilePlan::Node& node, Opcode opcode) { return node.kind == Kind::Map && node.opcode == opcode; }
bool isWide(const TilePlan::Node& node) { return node.type == ir::Type::F32 || node.type == ir::Type::F64; }

bool isScalar(const TilePlan& plan, NodeId id) {
  return plan[id].kind != Kind::Load && plan[id].kind != Kind::Reduce &&
         std::ranges::all_of(plan[id].operands, [&](NodeId operand) { return isScalar(plan, operand); });
}

void addFactors(const TilePlan& plan, Factor factor, Term& term) {
  const TilePlan::Node& node = plan[factor.node];
  if (isScalar(plan, factor.node)) return term.scale.push_back(factor);
  const bool divides = isMap(node, Opcode::FDiv);
  const bool widens = isMap(node, Opcode::FConvert) && plan[node.operands[0]].type != ir::Type::F64;
  if (!isWide(node) || !(divides || widens || isMap(node, Opcode::FMul))) {
    return term.factors.push_back(factor);
  }
  addFactors(plan, {node.operands[0], factor.divides}, term);
  if (node.operands.size() == 2) addFactors(plan, {node.operands[1], factor.divides != divides}, term);
}

uint64_t bitsOf(const TilePlan& plan, NodeId id, Arguments arguments) {
  const TilePlan::Node& node = plan[id];
  if (node.kind == Kind::Constant) return node.immediate;
  if (node.kind == Kind::Scalar) return arguments[node.immediate];
  std::array<uint64_t, 3> bits{};
  std::ranges::transform(node.operands, bits.begin(), [&](NodeId operand) { return bitsOf(plan, operand, arguments); });
  return ir::evaluate(node.opcode, operandType(plan, node), node.type, bits[0], bits[1], bits[2]);
}

}  // namespace

std::optional<NodeId> Term::only() const {
  if (factors.size() != 1 || factors.front().divides) return std::nullopt;
  return factors.front().node;
}

Term factorize(const TilePlan& plan, NodeId id) {
  Term term;
  addFactors(plan, {id}, term);
  return term;
}

std::vector<Term> termsOf(const TilePlan& plan, NodeId id) {
  const TilePlan::Node& node = plan[id];
  if (!isWide(node) || !(isMap(node, Opcode::FAdd) || isMap(node, Opcode::Fma))) return {factorize(plan, id)};
  std::vector<Term> terms = termsOf(plan, node.operands.back());
  if (node.opcode == Opcode::Fma) {
    addFactors(plan, {node.operands[1]}, terms.emplace_back(factorize(plan, node.operands[0])));
  } else {
    for (Term& term : termsOf(plan, node.operands[0])) terms.push_back(std::move(term));
  }
  return terms;
}

NodeId unrounded(const TilePlan& plan, const TilePlan::Output& output) {
  return isMap(plan[output.value], Opcode::FConvert) ? plan[output.value].operands.front() : output.value;
}

double valueOf(const TilePlan& plan, std::span<const Factor> scale, Arguments arguments) {
  double value = 1;
  for (const auto& [node, divides] : scale) {
    const double factor = decodeFloat(bitsOf(plan, node, arguments), plan[node].type);
    value = divides ? value / factor : value * factor;
  }
  return value;
}

std::optional<Contraction> asContraction(const TilePlan& plan, const Term& term) {
  const std::optional<NodeId> id = term.only();
  if (!id) return std::nullopt;
  const TilePlan::Node& sum = plan[*id];
  if (sum.kind != Kind::Reduce || sum.opcode != Opcode::FAdd || sum.upTo || !isWide(sum)) return std::nullopt;
  Term body = factorize(plan, sum.operands.front());
  const auto isLoad = [&](const Factor& factor) { return plan[factor.node].kind == Kind::Load && !factor.divides; };
  if (body.factors.size() != 2 || !std::ranges::all_of(body.factors, isLoad)) return std::nullopt;
  body.scale.insert(body.scale.end(), term.scale.begin(), term.scale.end());
  return Contraction{plan[body.factors[0].node].access, plan[body.factors[1].node].access, sum.axis, sum.type,
                     std::move(body.scale)};
}

}  // namespace rewarp::substitute
