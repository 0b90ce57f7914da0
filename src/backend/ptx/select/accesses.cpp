#include "backend/ptx/select/accesses.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/memory.h"
#include "ir/walk.h"

namespace rewarp::nvptx {

using namespace ir;
using Kind = analysis::Object::Kind;

Accesses::Accesses(const Program& program, Kernel& kernel, const Target& target, Selection& selection)
    : kernel(kernel), selection(selection), program_(program), provenance_(kernel) {
  const Addresses addresses(kernel, target);
  // One pointer for each set of objects that is written.
  std::map<std::vector<analysis::Object>, Value> written;
  walk(kernel, kernel.body, [&](OpId id) {
    const Op& op = kernel[id];
    if (!op.has(Reads | Writes)) return;
    const Value pointer = op.operands[0];
    places_[id] = {pointer, addresses.of(pointer)};
    selection.transfers[id] = {.space = spaceOf(pointer), .bytes = accessSize(kernel, op)};
    if (op.has(Writes)) written.emplace(provenance_.of(pointer), pointer);
  });
  for (auto& [id, transfer] : selection.transfers) {
    const Value pointer = places_[id].pointer;
    transfer.isReadOnly =
        transfer.space == Space::Global && isPlainAccess(kernel[id]) &&
        std::ranges::none_of(written, [&](const auto& write) { return provenance_.mayAlias(pointer, write.second); });
  }
}

Space Accesses::spaceOf(analysis::Object object) const {
  switch (object.kind) {
    case Kind::Parameter: return kernel.parameters[object.index].aggregateSize != 0 ? Space::Private : Space::Global;
    case Kind::Variable: return analysis::isShared(kernel.variables[object.index]) ? Space::Shared : Space::Private;
    case Kind::Global:
      return program_.globals[object.index].space == Global::Space::Constant ? Space::Private : Space::Global;
    default: return Space::Generic;
  }
}

Space Accesses::spaceOf(Value pointer) const {
  const std::vector<analysis::Object>& objects = provenance_.of(pointer);
  const Space first = objects.empty() ? Space::Generic : spaceOf(objects[0]);
  const auto agrees = [&](analysis::Object object) { return spaceOf(object) == first; };
  return std::ranges::all_of(objects, agrees) ? first : Space::Generic;
}

std::string Accesses::nameOf(OpId access) const {
  const std::vector<analysis::Object>& objects = provenance_.of(places_.at(access).pointer);
  if (objects.size() != 1 || objects[0].kind == Kind::Unknown) return "memory";
  const auto [kind, index] = objects[0];
  const std::string& name = kind == Kind::Parameter  ? kernel.parameters[index].name
                            : kind == Kind::Variable ? kernel.variables[index].name
                                                     : program_.globals[index].name;
  return name.empty() ? "memory" : '`' + name + '`';
}

bool Accesses::mayOverlap(OpId a, OpId b, bool inOneIteration) const {
  const Place& first = places_.at(a);
  const Place& second = places_.at(b);
  if (!provenance_.mayAlias(first.pointer, second.pointer)) return false;
  if (!inOneIteration || first.address.terms != second.address.terms) return true;
  const auto startOf = [&](const Place& place, OpId id) { return uint64_t(place.address.offset) + (*this)[id].shift; };
  const auto distance = static_cast<uint32_t>(startOf(second, b) - startOf(first, a));
  return distance < (*this)[a].bytes || -distance < (*this)[b].bytes;
}

std::optional<OpId> Accesses::findObstacle(OpId access, OpId other, bool inOneIteration) const {
  if (kernel[other].has(Pure)) return std::nullopt;
  std::optional<OpId> obstacle;
  std::unordered_set<OpId> constructs;
  walk(kernel, other, [&](OpId id) {
    const Op& op = kernel[id];
    if (op.has(Construct)) constructs.insert(id);
    if (obstacle || id == access || op.has(Pure | Construct)) return;
    if (op.has(Terminator) && (op.opcode == Opcode::Unreachable || constructs.contains(op.target))) return;
    const bool eitherWrites = op.has(Writes) || kernel[access].has(Writes);
    if (!isPlainAccess(op) || (eitherWrites && mayOverlap(access, id, inOneIteration))) obstacle = id;
  });
  return obstacle;
}

std::string Accesses::describe(OpId id) const {
  const Op& op = kernel[id];
  const std::string what = isPlainAccess(op) ? (op.has(Writes) ? "a store to " : "a load from ") + nameOf(id)
                           : op.has(Reads | Writes)
                               ? (op.access.order == Order::None ? "a volatile access" : "an atomic access")
                           : op.has(BlockWide)         ? "a barrier"
                           : op.has(WarpWide)          ? "a warp operation"
                           : op.opcode == Opcode::Loop ? "a loop"
                           : op.has(Construct)         ? "a branch"
                           : op.has(Terminator)        ? "a jump"
                                                       : fmt::format("the `{}`", ir::nameOf(op.opcode));
  return op.location.line == 0 ? what : fmt::format("{} on line {}", what, op.location.line);
}

std::string Accesses::describeObstacle(OpId obstacle) const {
  return describe(obstacle) + (isPlainAccess(kernel[obstacle]) ? " may overlap it" : " is in the way");
}

}  // namespace rewarp::nvptx
