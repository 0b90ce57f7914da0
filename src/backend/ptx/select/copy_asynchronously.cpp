#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <variant>

#include "backend/ptx/select/patterns.h"
#include "ir/walk.h"
#include "transform/queries.h"

namespace rewarp::nvptx {
namespace {

using namespace ir;

constexpr uint32_t kNarrowestCopy = 4;

class Copier {
 public:
  Copier(Accesses& accesses, const Architecture& architecture)
      : accesses_(accesses), kernel_(accesses.kernel), architecture_(architecture), uses_(kernel_.valueCount()) {
    survey(kernel_.body, {});
  }

  void run() {
    std::unordered_set<OpId> absorbed;
    for (const OpId store : stores_) {
      const auto found = loads_.find(kernel_[store].operands[1]);
      if (found == loads_.end()) continue;
      const OpId load = found->second;
      std::variant<OpId, std::string> outcome = judge(load, store);
      if (std::string* reason = std::get_if<std::string>(&outcome)) {
        accesses_.block(
            Pattern::AsyncCopy, store,
            fmt::format("{} is copied to {}, but {}", accesses_.nameOf(load), accesses_.nameOf(store), *reason));
        continue;
      }
      accesses_.selection.waits.insert(std::get<OpId>(outcome));
      join(load, store);
      absorbed.insert(load);
    }
    walkRegions(kernel_, kernel_.body,
                [&](Region& region) { std::erase_if(region.ops, [&](OpId id) { return absorbed.contains(id); }); });
  }

 private:
  struct Position {
    const Region* region;
    size_t index;
    OpId parent;
  };

  void survey(const Region& region, OpId parent) {
    for (size_t index = 0; index < region.ops.size(); ++index) {
      const OpId id = region.ops[index];
      const Op& op = kernel_[id];
      positions_[id] = {&region, index, parent};
      for (const Value operand : op.operands) ++uses_[operand.index];
      for (const Region& nested : op.regions) survey(nested, id);
      if (!isPlainAccess(op)) continue;
      if (op.opcode == Opcode::Load && accesses_[id].space == Space::Global) loads_[op.result()] = id;
      if (op.opcode == Opcode::Store && accesses_[id].space == Space::Shared) stores_.push_back(id);
    }
  }

  Value guardOf(OpId access) const { return accesses_[access].isGuarded ? kernel_[access].operands.back() : Value{}; }

  /// The barrier that waits for the copy, or why there can be none.
  std::variant<OpId, std::string> judge(OpId load, OpId store) const {
    if (!architecture_.isAmpere()) return fmt::format("{} has no cp.async", architecture_.name);
    const std::vector<Value>& loaded = kernel_[load].results;
    const std::span<const Value> operands = kernel_[store].operands;
    if (!std::ranges::equal(loaded, operands.subspan(1, operands.size() - 1 - accesses_[store].isGuarded))) {
      return "the load and the store have different widths";
    }
    if (accesses_[store].bytes < kNarrowestCopy) return fmt::format("cp.async moves at least {} bytes", kNarrowestCopy);
    if (!accesses_.isAligned(load) || !accesses_.isAligned(store)) return "it is not aligned";
    if (std::ranges::any_of(loaded, [&](Value value) { return uses_[value.index] != 1; })) {
      return "the thread also uses the value";
    }
    const Position& from = positions_.at(load);
    const Position& to = positions_.at(store);
    if (from.region != to.region || (guardOf(store) && guardOf(load) && guardOf(store) != guardOf(load))) {
      return "the load and the store are under different conditions";
    }
    for (size_t i = from.index + 1; i < to.index; ++i) {
      if (const auto obstacle = accesses_.findObstacle(load, to.region->ops[i])) {
        return accesses_.describeObstacle(*obstacle);
      }
    }
    return findBarrier(load, store);
  }

  std::optional<OpId> findObstacle(OpId load, OpId store, OpId other, bool inOneIteration) const {
    const std::optional<OpId> obstacle = accesses_.findObstacle(store, other, inOneIteration);
    return obstacle ? obstacle : accesses_.findObstacle(load, other, inOneIteration);
  }

  /// Follows the thread from the store, out of branches and of one loop.
  std::variant<OpId, std::string> findBarrier(OpId load, OpId store) const {
    bool inOneIteration = true;
    for (OpId at = store;;) {
      const auto [region, index, parent] = positions_.at(at);
      for (const OpId next : std::span(region->ops).first(region->ops.size() - 1).subspan(index + 1)) {
        if (kernel_[next].opcode == Opcode::Barrier) return next;
        if (const auto obstacle = findObstacle(load, store, next, inOneIteration)) {
          return "before any barrier, " + accesses_.describeObstacle(*obstacle);
        }
      }
      const Op& end = kernel_[region->ops.back()];
      if (!parent || end.target != parent) return "no barrier follows";
      if (end.opcode == Opcode::Continue) {
        if (const auto obstacle = findObstacle(load, store, parent, false)) {
          return "in its loop, " + accesses_.describeObstacle(*obstacle);
        }
        // Two copies to one place may land in either order.
        if (!inOneIteration || !advances(store, parent)) return "two iterations may store to the same place";
        inOneIteration = false;
      }
      at = parent;
    }
  }

  /// Whether the address is a multiple of the loop's counter, plus what stays the same.
  bool advances(OpId store, OpId loop) const {
    const Region& body = kernel_[loop].regions[0];
    std::unordered_set<Value> changing(body.parameters.begin(), body.parameters.end());
    walk(kernel_, body, [&](OpId id) {
      const Op& op = kernel_[id];
      for (const Region& nested : op.regions) changing.insert(nested.parameters.begin(), nested.parameters.end());
      const auto changes = [&](Value operand) { return changing.contains(operand); };
      if (!op.has(Pure) || std::ranges::any_of(op.operands, changes))
        changing.insert(op.results.begin(), op.results.end());
    });
    const std::vector<OpId> continues = transform::continuesOf(kernel_, loop);
    const auto isCounter = [&](Value value) {
      if (kernel_[value].kind != ValueInfo::Kind::LoopParameter || kernel_[value].owner != loop) return false;
      const Op* step = kernel_.definition(kernel_[continues[0]].operands[kernel_[value].position], Opcode::Add);
      if (continues.size() != 1 || step == nullptr || step->operands[0] != value) return false;
      const Value stride = step->operands[1];
      return bitWidth(kernel_.typeOf(value)) >= 32 &&
             (kernel_.constant(stride).value_or(0) != 0 || kernel_.definition(stride, Opcode::BlockDim) != nullptr);
    };
    size_t counters = 0;
    for (const auto& [term, factor] : accesses_.addressOf(store).terms) {
      if (!changing.contains(term.value)) continue;
      if (factor == 0 || !isCounter(term.value)) return false;
      ++counters;
    }
    return counters == 1;
  }

  void join(OpId load, OpId store) {
    const Value guard = guardOf(store) ? guardOf(store) : guardOf(load);
    Transfer& transfer = accesses_[store];
    transfer.source = {.shift = accesses_[load].shift, .fillsZeros = guard && !transfer.isGuarded};
    transfer.isGuarded = static_cast<bool>(guard);
    std::vector<Value>& operands = kernel_[store].operands;
    operands = {operands[0], kernel_[load].operands[0]};
    if (guard) operands.push_back(guard);
  }

  Accesses& accesses_;
  Kernel& kernel_;
  const Architecture& architecture_;
  std::vector<uint32_t> uses_;
  std::unordered_map<OpId, Position> positions_;
  std::unordered_map<Value, OpId> loads_;  ///< From global memory, by their first result.
  std::vector<OpId> stores_;               ///< To shared memory.
};

}  // namespace

void copyAsynchronously(Accesses& accesses, const Architecture& architecture) { Copier(accesses, architecture).run(); }

}  // namespace rewarp::nvptx
