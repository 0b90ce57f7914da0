#include "intent/propose/reading.h"

#include <algorithm>
#include <numeric>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "intent/algebra/field.h"

namespace rewarp::intent {
namespace {

using ir::Opcode;
using Ids = std::vector<TermId>;

constexpr size_t kMaxOps = 400;
constexpr size_t kLeastFolded = 3;
constexpr int kFormDepth = 5;

std::optional<Opcode> foldOf(Opcode opcode) {
  using enum Opcode;
  if (opcode == Fma) return FAdd;
  const bool folds = std::ranges::count(std::array{FAdd, Add, FMax, FMin, SMax, SMin, UMax, UMin}, opcode) != 0;
  return folds ? std::optional(opcode) : std::nullopt;
}

class Transcriber {
 public:
  Transcriber(Algebra& algebra, Reading& reading)
      : algebra_(algebra), terms_(algebra.terms()), reading_(reading), plan_(reading.plan) {}

  std::optional<NodeId> lift(TermId id) {
    const Term term = terms_[id];
    switch (term.kind) {
      case Term::Kind::Undefined: return std::nullopt;
      case Term::Kind::Constant: return plan_.constant(term.type, term.bits());
      case Term::Kind::Scalar: return plan_.scalar(term.parameter());
      // Each use gets its own load: two that meet in this element may part in the next.
      case Term::Kind::Element: return reading_.load(terms_, id);
      case Term::Kind::Op: break;
    }
    if (const auto known = lifted_.find(id); known != lifted_.end()) return known->second;
    if (++ops_ > kMaxOps) return std::nullopt;
    std::optional<NodeId> node = foldOf(term.opcode) ? fold(id, *foldOf(term.opcode)) : std::nullopt;
    if (!node) node = map(term, [&](size_t i) { return lift(term.words[i]); });
    return lifted_[id] = node;
  }

 private:
  template <typename LiftOperand>
  std::optional<NodeId> map(const Term& term, const LiftOperand& liftOperand) {
    std::vector<NodeId> operands;
    for (size_t i = 0; i < term.operands().size(); ++i) {
      const std::optional<NodeId> operand = liftOperand(i);
      if (!operand) return std::nullopt;
      operands.push_back(*operand);
    }
    return plan_.map(term.opcode, std::move(operands), term.type);
  }

  /// What a tree of `opcode` combines, but for what has no effect on it.
  Ids flatten(TermId root, Opcode opcode) {
    const bool isSum = opcode == Opcode::FAdd || opcode == Opcode::Add;
    Ids parts;
    std::unordered_set<TermId> seen;
    for (Ids pending{root}; !pending.empty();) {
      algebra_.effort().spend(4);
      algebra_.effort().requireRoom(terms_.bytes() + parts.size() * 64);
      const TermId id = pending.back();
      pending.pop_back();
      if (!isSum && !seen.insert(id).second) continue;
      const Term term = terms_[id];
      const auto [a, b, c] = term.words;
      if (term.opcode == Opcode::Fma && isSum) {
        pending.insert(pending.end(), {c, terms_.apply(Opcode::FMul, term.type, a, b)});
      } else if (term.opcode == opcode) {
        pending.insert(pending.end(), {a, b});
      } else if (term.opcode == Opcode::FConvert && foldOf(terms_[a].opcode) == opcode) {
        pending.push_back(a);
      } else if (isSum && term.opcode == Opcode::Select && terms_[c].isZero() && algebra_.equal(id, b)) {
        pending.push_back(b);
      } else if (isSum ? algebra_.value(id) != 0 : algebra_.isFinite(id)) {
        parts.push_back(id);
      }
    }
    return parts;
  }

  std::optional<NodeId> fold(TermId root, Opcode opcode) {
    std::map<uint64_t, Ids> groups;
    for (const TermId part : flatten(root, opcode)) groups[formOf(part, kFormDepth)].push_back(part);
    const auto folds = [&](const auto& group) {
      return group.second.size() >= kLeastFolded && !areEqual(group.second);
    };
    if (std::ranges::none_of(groups, folds)) return std::nullopt;

    const Reading before = reading_;
    const auto known = lifted_;
    std::optional<NodeId> total;
    const auto add = [&](std::optional<NodeId> node) {
      if (node) node = plan_.convert(*node, terms_.typeOf(root));
      total = node && total ? plan_.map(opcode, {*total, *node}) : node;
      return node.has_value();
    };
    const bool worked = std::ranges::all_of(groups, [&](auto& group) {
      return folds(group) ? add(reduce(group.second, opcode, terms_.typeOf(root)))
                          : std::ranges::all_of(group.second, [&](TermId part) { return add(lift(part)); });
    });
    if (worked) return total;
    reading_ = before;
    lifted_ = known;
    return std::nullopt;
  }

  std::optional<NodeId> reduce(const Ids& parts, Opcode opcode, ir::Type type) {
    const Ids keys = firstToVary(parts);
    std::vector<size_t> order(parts.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](size_t i) { return terms_[keys[i]].index(); });
    Ids sorted;
    sorted.reserve(parts.size());
    for (const size_t i : order) sorted.push_back(parts[i]);

    const Size extent = static_cast<int64_t>(parts.size());
    const auto axis =
        static_cast<AxisId>(std::ranges::find(plan_.axes, extent, &TilePlan::Axis::extent) - plan_.axes.begin());
    if (axis == plan_.axes.size()) plan_.axes.push_back({"k", extent});
    const std::optional<NodeId> body = generalize(sorted, axis);
    return body ? std::optional(plan_.reduce(opcode, axis, plan_.convert(*body, type))) : std::nullopt;
  }

  /// One node that is each of these terms in turn, along `axis`.
  std::optional<NodeId> generalize(const Ids& ids, AxisId axis) {
    if (areEqual(ids)) return lift(ids.front());
    const Term first = terms_[ids.front()];
    if (!areAlike(ids) || ++ops_ > kMaxOps) return std::nullopt;
    if (first.kind == Term::Kind::Op) return map(first, [&](size_t i) { return generalize(operandsAt(ids, i), axis); });
    const std::optional<int64_t> stride = first.kind == Term::Kind::Element ? strideOf(terms_, ids) : std::nullopt;
    return stride ? std::optional(reading_.load(terms_, ids.front(), {{axis, *stride}})) : std::nullopt;
  }

  Ids firstToVary(Ids ids) {
    while (terms_[ids.front()].kind == Term::Kind::Op && areAlike(ids)) {
      const size_t count = terms_[ids.front()].operands().size();
      size_t position = 0;
      while (position + 1 < count && areEqual(operandsAt(ids, position))) ++position;
      ids = operandsAt(ids, position);
    }
    return ids;
  }

  Ids operandsAt(const Ids& ids, size_t position) {
    algebra_.effort().spend(ids.size() * 4);
    Ids operands;
    operands.reserve(ids.size());
    for (const TermId id : ids) {
      const Term term = terms_[id];
      const bool swaps = has(term.opcode, ir::Commutative) && formOf(term.words[0], 2) > formOf(term.words[1], 2);
      operands.push_back(term.words[swaps ? 1 - position : position]);
    }
    return operands;
  }

  bool areEqual(const Ids& ids) {
    return std::ranges::all_of(ids, [&](TermId id) { return algebra_.value(id) == algebra_.value(ids.front()); });
  }

  bool areAlike(const Ids& ids) const {
    return std::ranges::all_of(ids, [&](TermId id) { return formOf(id, 0) == formOf(ids.front(), 0); });
  }

  /// The same for terms that differ only in their elements' indices, down to `depth`.
  uint64_t formOf(TermId id, int depth) const {
    const Term term = terms_[id];
    const uint64_t top = mix(static_cast<uint8_t>(term.kind) << 16 | static_cast<uint8_t>(term.opcode) << 8 |
                                 static_cast<uint8_t>(term.type),
                             term.kind == Term::Kind::Op ? 0 : term.parameter());
    uint64_t below = 0;
    for (const TermId operand : term.operands()) {
      // Threads that agree on a row's sum may each have added it up in another order.
      const std::optional<Opcode> fold = foldOf(terms_[operand].opcode);
      below += depth == 0 ? 0 : fold ? mix(static_cast<uint8_t>(*fold), 0) : formOf(operand, depth - 1);
    }
    return below == 0 ? top : mix(top, below);
  }

  Algebra& algebra_;
  Terms& terms_;
  Reading& reading_;
  TilePlan& plan_;
  std::unordered_map<TermId, std::optional<NodeId>> lifted_;
  size_t ops_ = 0;
};

}  // namespace

std::optional<int64_t> strideOf(const Terms& terms, std::span<const TermId> elements) {
  const int64_t stride = elements.size() < 2 ? 0 : terms[elements[1]].index() - terms[elements[0]].index();
  for (size_t i = 1; i < elements.size(); ++i) {
    if (terms[elements[i]].index() - terms[elements[i - 1]].index() != stride) return std::nullopt;
  }
  return stride == 0 ? std::nullopt : std::optional(stride);
}

std::optional<NodeId> transcribe(Algebra& algebra, TermId id, Reading& reading) {
  return Transcriber(algebra, reading).lift(id);
}

}  // namespace rewarp::intent
