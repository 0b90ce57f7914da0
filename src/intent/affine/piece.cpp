#include "intent/affine/piece.h"

#include <algorithm>
#include <set>

namespace rewarp::intent::affine {
namespace {

using Kind = Term::Kind;
using Node = TilePlan::Node;

constexpr size_t kMaxStores = 256;

/// Makes the piece of one store. Its nodes and its indices are numbered in an order that unrolled copies share.
class Maker {
 public:
  Maker(const Touch& store, Context& context)
      : store_(store),
        context_(context),
        piece_{.tensor = store.tensor,
               .elements = {store.element},
               .constraints = store.path,
               .location = store.location} {}

  Piece run() {
    const NodeId value = node(store_.value);
    piece_.nodes = graph_.nodes;
    if (value + 1 != piece_.nodes.size()) piece_.nodes.push_back(graph_[value]);
    context_.premises.location = store_.location;
    declareIndices();
    dropWeakerConstraints();
    return std::move(piece_);
  }

 private:
  NodeId node(TermId id) {
    if (!nodes_.contains(id)) nodes_[id] = translate(context_.terms[id]);
    return nodes_[id];
  }

  NodeId translate(const Term& term) {
    if (term.location.line != 0) context_.premises.location = term.location;
    if (term.kind == Kind::Opaque) giveUp(std::string(term.reason));
    if (term.kind == Kind::Index || term.type == ir::Type::Ptr) giveUp("a value depends on where it is stored");
    if (term.kind == Kind::Constant) return graph_.constant(term.type, term.immediate);
    if (term.kind == Kind::Parameter)
      return graph_.add({.kind = Node::Kind::Scalar, .type = term.type, .immediate = term.immediate});
    if (term.kind == Kind::Load) return load(term);
    if (term.kind == Kind::Fold) return fold(term);
    if (term.is(ir::Opcode::Select)) {
      const std::optional<bool> holds = context_.arithmetic.decide(term.operands[0], store_.path);
      if (holds) return node(term.operands[*holds ? 1 : 2]);
    }
    std::vector<NodeId> operands;
    operands.reserve(term.operands.size());
    for (const TermId operand : term.operands) operands.push_back(node(operand));
    return graph_.map(term.opcode, std::move(operands), term.type);
  }

  NodeId load(const Term& term) {
    std::vector<Size>& elements = piece_.elements;
    const size_t place = std::find(elements.begin() + 1, elements.end(), term.size) - elements.begin();
    if (place == elements.size()) elements.push_back(term.size);
    const auto tensor = static_cast<uint32_t>(term.immediate);
    return graph_.add({.kind = Node::Kind::Load, .type = term.type, .immediate = place, .access = {tensor}});
  }

  NodeId fold(const Term& term) {
    const auto [entry, isNew] = folds_.emplace(term.immediate, folds_.size());
    if (isNew) piece_.folds.push_back(term.size);
    return graph_.reduce(term.opcode, entry->second, node(term.operands[0]));
  }

  void collect(const Size& size, std::set<uint32_t>& found) const {
    for (const auto& [index, slope] : slopesOf(size)) {
      const Indices::Index& info = context_.indices[index];
      if (found.insert(index).second && info.kind == Indices::Index::Kind::Quotient) collect(info.size, found);
    }
  }

  void declareIndices() {
    std::set<uint32_t> found;
    for (uint32_t i = 0; i < Indices::kPositions; ++i) found.insert(kFirstIndex + i);
    for (const Size* size : piece_.sizes()) collect(*size, found);
    std::map<uint32_t, uint32_t> names;
    for (const uint32_t index : found) {
      const auto& [kind, size, step] = context_.indices[index];
      const uint32_t name = names[index] = folds_.contains(index) ? kFirstFold + folds_[index] : piece_.nextIndex++;
      if (kind == Indices::Index::Kind::Quotient) {
        piece_.quotients.push_back({name, size, step});
      } else if (name < kFirstFold) {
        piece_.extents[name] = kind == Indices::Index::Kind::Position ? std::optional(size) : std::nullopt;
      }
    }
    for (const auto& [index, name] : names) piece_.replace(index, Size::variable(name));
  }

  void dropWeakerConstraints() {
    Premises& premises = context_.premises;
    Path& constraints = piece_.constraints;
    for (size_t i = constraints.size(); i-- > 0;) {
      const auto implies = [&](const Size& other) {
        const Size excess = constraints[i] - other;
        const auto isPlain = [&](const auto& entry) {
          return piece_.extents.contains(entry.first) && premises.isImplied(entry.second);
        };
        return &other != &constraints[i] && premises.isImplied(interceptOf(excess)) &&
               std::ranges::all_of(slopesOf(excess), isPlain);
      };
      if (std::ranges::any_of(constraints, implies)) constraints.erase(constraints.begin() + static_cast<ptrdiff_t>(i));
    }
  }

  const Touch& store_;
  Context& context_;
  Piece piece_;
  TilePlan graph_;
  std::map<TermId, NodeId> nodes_;
  std::map<uint32_t, AxisId> folds_;  ///< By counter.
};

/// What each Size of `to` exceeds that of `from` by, if they differ in nothing else and no difference has an index.
std::optional<std::vector<Size>> shiftBetween(Piece& from, Piece& to) {
  const auto isAlike = [](const Piece::Quotient& a, const Piece::Quotient& b) {
    return a.index == b.index && a.divisor == b.divisor;
  };
  if (from.tensor != to.tensor || from.nodes != to.nodes || from.folds != to.folds || from.extents != to.extents ||
      from.elements.size() != to.elements.size() || from.constraints.size() != to.constraints.size() ||
      !std::ranges::equal(from.quotients, to.quotients, isAlike)) {
    return std::nullopt;
  }
  const std::vector<Size*> targets = to.sizes();
  std::vector<Size> shift;
  for (const Size* size : from.sizes()) shift.push_back(*targets[shift.size()] - *size);
  return std::ranges::any_of(shift, hasIndex) ? std::nullopt : std::optional(shift);
}

/// Absorbs the later pieces that follow `pieces[first]` at even steps.
bool roll(std::vector<Piece>& pieces, size_t first) {
  std::optional<std::vector<Size>> step;
  int64_t count = 1;
  for (size_t i = first + 1; i < pieces.size();) {
    const std::optional<std::vector<Size>> shift = shiftBetween(pieces[first], pieces[i]);
    if (!step) step = shift;
    if (shift && std::ranges::equal(*shift, *step, {}, {}, [&](const Size& size) { return size * count; })) {
      pieces.erase(pieces.begin() + static_cast<ptrdiff_t>(i));
      ++count;
    } else {
      ++i;
    }
  }
  if (!step) return false;
  const Size copy = Size::variable(pieces[first].addIndex(count));
  size_t place = 0;
  for (Size* size : pieces[first].sizes()) *size = *size + copy * (*step)[place++];
  return true;
}

}  // namespace

std::vector<Size*> Piece::sizes() {
  std::vector<Size*> all;
  all.reserve(elements.size() + constraints.size() + quotients.size());
  for (Size& element : elements) all.push_back(&element);
  for (Size& constraint : constraints) all.push_back(&constraint);
  for (Quotient& quotient : quotients) all.push_back(&quotient.dividend);
  return all;
}

void Piece::replace(uint32_t index, const Size& replacement) {
  for (Size* size : sizes()) *size = substitute(*size, index, replacement);
}

uint32_t Piece::addIndex(Size extent) {
  extents[nextIndex] = std::move(extent);
  return nextIndex++;
}

std::vector<Piece> piecesOf(const Thread& thread, Context& context) {
  if (thread.stores.size() > kMaxStores) giveUp("the kernel is too long");
  std::vector<Piece> pieces;
  pieces.reserve(thread.stores.size());
  for (const Touch& store : thread.stores) pieces.push_back(Maker(store, context).run());
  for (bool rolled = true; rolled;) {
    rolled = false;
    for (size_t i = 0; i < pieces.size(); ++i) rolled = roll(pieces, i) || rolled;
  }
  return pieces;
}

}  // namespace rewarp::intent::affine
