#include "intent/propose/operators.h"

#include <algorithm>
#include <numbers>
#include <utility>

#include "intent/algebra/plan_terms.h"
#include "intent/propose/footprint.h"

namespace rewarp::intent {
namespace {

using enum ir::Opcode;
using Group = Footprint::Group;

class Matcher {
 public:
  Matcher(Algebra& algebra, Walker& walker, TermId id, const std::vector<TilePlan::Parameter>& parameters,
          Grouping grouping)
      : algebra_(algebra),
        terms_(algebra.terms()),
        walker_(walker),
        id_(id),
        parameters_(parameters),
        grouping_(grouping),
        footprint_(terms_, walker, id, grouping) {}

  std::optional<Proposal> match() {
    std::vector<Group> rows;
    for (const auto& [group, ids] : footprint_.elements) {
      if (!isFloat(terms_.typeOf(ids.front()))) return std::nullopt;
      if (terms_.typeOf(ids.front()) == ir::Type::F64) type_ = ir::Type::F64;
      (ids.size() > 1 ? rows : singles_).push_back(group);
    }
    if (!isFloat(terms_.typeOf(id_))) return std::nullopt;
    const bool isAttention =
        (rows.size() == 2 || rows.size() == 3) && singles_.empty() && algebra_.hasExponentials() && attention(rows);
    if (!isAttention && !(grouping_ == Grouping::ByTensor && rows.size() == 1 && rowOperator(rows.front())))
      return std::nullopt;
    const auto anchorsIn = [&terms = terms_, &walker = walker_, rules = rules_, grouping = grouping_](TermId id) {
      Footprint footprint(terms, walker, id, grouping);
      std::optional anchors = std::vector<TermId>{};
      for (const auto& [group, isNearest] : rules) {
        if (!footprint.nearest.contains(group)) return decltype(anchors){};
        anchors->push_back(isNearest ? footprint.nearest[group] : footprint.elements[group].front());
      }
      return anchors;
    };
    return Proposal{std::move(reading_), anchorsIn, isAttention};
  }

 private:
  static constexpr AxisId kAlong = 0;
  static constexpr AxisId kDepth = 1;

  void start(std::vector<TilePlan::Axis> axes) {
    reading_ = {.plan = {parameters_, std::move(axes)}};
    rules_.clear();
  }

  NodeId op(ir::Opcode opcode, std::vector<NodeId> operands) { return reading_.plan.map(opcode, std::move(operands)); }
  NodeId fold(ir::Opcode opcode, NodeId operand) { return reading_.plan.reduce(opcode, kAlong, operand); }

  NodeId load(Group group, std::map<AxisId, Size> strides = {}) {
    rules_.emplace_back(group, strides.empty());
    const TermId anchor = strides.empty() ? footprint_.nearest.at(group) : footprint_.elements.at(group).front();
    return reading_.plan.convert(reading_.load(terms_, anchor, std::move(strides)), type_);
  }

  /// `node` under `opcode` with a uniform term, if there is one.
  NodeId with(ir::Opcode opcode, NodeId node, TermId uniform) {
    const std::optional<NodeId> other = uniform == kNoTerm ? std::nullopt : transcribe(algebra_, uniform, reading_);
    return other ? op(opcode, {node, reading_.plan.convert(*other, type_)}) : node;
  }

  bool is(NodeId root) {
    reading_.root = reading_.plan.convert(root, terms_.typeOf(id_));
    const TermId size = terms_.size();
    PlanTerms domain(reading_.plan, terms_);
    domain.placeBy([&](const FixedAccess& access) {
      const Term anchor = terms_[reading_.anchors[access.offset]];
      return PlanTerms::Placement{anchor.index() - access.offset, anchor.slope()};
    });
    const bool isEqual = algebra_.equal(id_, Evaluator(reading_.plan, domain).at(reading_.root, {}));
    algebra_.truncate(size);
    return isEqual;
  }

  /// A kernel that uses exp2 may have log2(e) folded into its constant.
  std::vector<TermId> scales() {
    std::vector<TermId> all = footprint_.uniforms;
    for (const TermId id : footprint_.uniforms) {
      if (terms_[id].kind != Term::Kind::Constant && terms_[id].kind != Term::Kind::Scalar) continue;
      const ir::Type type = terms_.typeOf(id);
      all.push_back(terms_.apply(FDiv, type, id, terms_.constant(type, encodeFloat(std::numbers::log2e, type))));
      all.push_back(terms_.apply(FDiv, type, terms_.constant(type, encodeFloat(1, type)), id));
    }
    return all;
  }

  bool rowOperator(Group x) {
    const std::vector<TermId>& elements = footprint_.elements[x];
    const std::optional<int64_t> stride = strideOf(terms_, elements);
    if (!stride || singles_.size() > 2) return false;
    const auto row = [&] {
      start({{"k", static_cast<int64_t>(elements.size())}});
      return load(x, {{kAlong, *stride}});
    };
    if (singles_.empty() && (is(fold(FAdd, row())) || is(fold(FMax, row())) || is(mean(row())))) return true;
    if (singles_.empty() && algebra_.hasExponentials() && softmax(x, row)) return true;
    return footprint_.hasRoot && norm(x, row);
  }

  NodeId mean(NodeId row) {
    const auto count = static_cast<double>(*reading_.plan.axes[kAlong].extent.constant());
    return op(FDiv, {fold(FAdd, row), reading_.plan.real(type_, count)});
  }

  /// What a kernel keeps of a softmax for the backward pass: the maximum, the sum under it, or the logarithm of the
  /// whole.
  bool isStatistic(NodeId score) {
    const NodeId peak = fold(FMax, score);
    if (is(peak)) return true;
    const NodeId total = fold(FAdd, op(Exp, {op(FSub, {score, peak})}));
    return is(total) || is(op(FAdd, {peak, op(Log, {total})}));
  }

  template <typename Row>
  bool softmax(Group x, const Row& startRow) {
    for (const TermId scale : scales()) {
      const NodeId row = with(FMul, startRow(), scale);
      const NodeId peak = fold(FMax, row);
      const NodeId own = op(Exp, {op(FSub, {with(FMul, load(x), scale), peak})});
      if (is(op(FDiv, {own, fold(FAdd, op(Exp, {op(FSub, {row, peak})}))}))) return true;
    }
    if (isStatistic(startRow())) return true;
    // The algebra does not see that a shift leaves a logarithm of a sum the same, so this tries the kernel's own.
    for (const TermId floor : footprint_.uniforms) {
      const NodeId row = startRow();
      const NodeId peak = with(FMax, fold(FMax, row), floor);
      const NodeId total = op(Log, {fold(FAdd, op(Exp, {op(FSub, {row, peak})}))});
      if (is(op(FSub, {op(FSub, {load(x), peak}), total}))) return true;
    }
    const NodeId row = startRow();
    return is(op(FSub, {load(x), op(Log, {fold(FAdd, op(Exp, {row}))})}));
  }

  template <typename Row>
  bool norm(Group x, const Row& startRow) {
    for (const TermId epsilon : footprint_.uniforms) {
      for (const bool isCentred : {false, true}) {
        NodeId row = 0;
        const auto centre = [&](NodeId node) { return isCentred ? op(FSub, {node, mean(row)}) : node; };
        const auto inverseDeviation = [&] {
          row = startRow();
          return op(Rsqrt, {with(FAdd, mean(op(FMul, {centre(row), centre(row)})), epsilon)});
        };
        const auto matches = [&](std::optional<Group> weight, std::optional<Group> bias) {
          const NodeId factor = inverseDeviation();
          NodeId node = op(FMul, {centre(load(x)), factor});
          if (weight) node = op(FMul, {node, load(*weight)});
          return is(bias ? op(FAdd, {node, load(*bias)}) : node);
        };
        const std::vector<Group>& others = singles_;
        if (others.empty()       ? matches({}, {}) || is(inverseDeviation())
            : others.size() == 1 ? matches(others[0], {}) || matches({}, others[0])
                                 : matches(others[0], others[1]) || matches(others[1], others[0])) {
          return true;
        }
      }
    }
    return false;
  }

  /// Without values, a statistic of the scores.
  bool attention(std::vector<Group> groups) {
    const bool hasValues = groups.size() == 3;
    const std::vector<TermId> candidates = scales();
    do {
      const auto [q, k, v] = std::tuple(groups[0], groups[1], groups.back());
      const std::vector<TermId>& keys = footprint_.elements[k];
      const auto depth = static_cast<int64_t>(footprint_.elements[q].size());
      const int64_t length = hasValues ? std::ssize(footprint_.elements[v]) : std::ssize(keys) / depth;
      const std::optional<int64_t> qStride = strideOf(terms_, footprint_.elements[q]);
      const std::optional<int64_t> vStride = strideOf(terms_, footprint_.elements[v]);
      if (!qStride || (hasValues && !vStride) || length < 2 || std::ssize(keys) != depth * length) continue;
      const auto gap = [&](int64_t position) { return terms_[keys[position]].index() - terms_[keys[0]].index(); };
      for (const auto& [keyStride, depthStride] : {std::pair(gap(depth), gap(1)), std::pair(gap(1), gap(length))}) {
        for (const TermId scale : candidates) {
          start({{"j", length}, {"d", depth}});
          const NodeId query = load(q, {{kDepth, *qStride}});
          const NodeId products = op(FMul, {query, load(k, {{kAlong, keyStride}, {kDepth, depthStride}})});
          const NodeId score = with(FMul, reading_.plan.reduce(FAdd, kDepth, products), scale);
          if (!hasValues) {
            if (isStatistic(score)) return true;
            continue;
          }
          const NodeId weight = op(Exp, {op(FSub, {score, fold(FMax, score)})});
          const NodeId total = fold(FAdd, op(FMul, {weight, load(v, {{kAlong, *vStride}})}));
          if (is(op(FDiv, {total, fold(FAdd, weight)}))) return true;
        }
      }
    } while (std::ranges::next_permutation(groups).found);
    return false;
  }

  Algebra& algebra_;
  Terms& terms_;
  Walker& walker_;
  TermId id_;
  const std::vector<TilePlan::Parameter>& parameters_;
  Grouping grouping_;
  Footprint footprint_;
  std::vector<Group> singles_;  ///< Those of which the term has one element.
  ir::Type type_ = ir::Type::F32;

  Reading reading_;
  /// For each anchor, its group, and whether it is the nearest element of that or the first.
  std::vector<std::pair<Group, bool>> rules_;
};

}  // namespace

std::optional<Proposal> matchOperator(Algebra& algebra, Walker& walker, TermId id,
                                      const std::vector<TilePlan::Parameter>& parameters) {
  std::optional<Proposal> found = Matcher(algebra, walker, id, parameters, Grouping::ByTensor).match();
  if (found || !algebra.hasExponentials()) return found;
  return Matcher(algebra, walker, id, parameters, Grouping::ByFactor).match();
}

}  // namespace rewarp::intent
