#include "interpreter/races.h"

#include <algorithm>

namespace rewarp::interpreter {
namespace {

using enum AccessKind;

bool writes(AccessKind kind) { return kind == Write || kind == AtomicWrite; }
bool isAtomic(AccessKind kind) { return kind == AtomicRead || kind == AtomicWrite; }

AccessKind kindOf(const Instruction& access) {
  const bool isPlain = access.role == Role::Plain || access.role == Role::CopyTail || access.role == Role::CopyLoop;
  if (access.action == Action::Load) return isPlain ? Read : AtomicRead;
  return isPlain ? Write : AtomicWrite;
}

/// How large a group must synchronise to order two events.
int distance(const Event& a, const Event& b) {
  return a.block != b.block ? 2 : a.thread / kWarpSize != b.thread / kWarpSize ? 1 : 0;
}

class Access {
 public:
  Access(const Code& code, const Step& step, bool changesMemory)
      : code_(code),
        instruction_(step.instruction),
        ordering_(step.block.ordering),
        event_(ordering_.now(step.thread.index, step.thread.site)),
        kind_(kindOf(instruction_)),
        changesMemory_(changesMemory) {}

  void visit(History& history, uint32_t cell, uint64_t address) {
    for (const AccessKind other : {Write, AtomicWrite, Read, AtomicRead}) {
      if (!history.has(other) || !(writes(kind_) || writes(other))) continue;
      const Event second = history.get(other, 1, cell);
      const bool wasRewritten = other == Write && second;
      compare(history.get(other, 0, cell), other, wasRewritten, address);
      compare(second, other, wasRewritten, address);
    }
    // A poll comes after the atomic writes whose outcome it sees, fence or none. That lets the last block to take a
    // ticket reset the counter with a plain store.
    if (instruction_.role == Role::Poll) {
      history.set(AtomicWrite, 0, cell, {});
      history.set(AtomicWrite, 1, cell, {});
    }
    remember(history, cell);
  }

  Encounter encounter;

 private:
  Ordered orders(const Event& earlier, AccessKind kind) const {
    return earlier ? ordering_.orders(earlier, !writes(kind), event_.thread) : Ordered::Directly;
  }

  void compare(const Event& earlier, AccessKind kind, bool wasRewritten, uint64_t address) {
    const Ordered ordered = orders(earlier, kind);
    if (ordered == Ordered::Directly) return;

    const Instruction& other = code_[earlier.site];
    if (isAtomic(kind_) && isAtomic(kind) && (earlier.block == event_.block || reachesOtherBlocks(other))) {
      if (!writes(kind_) || !writes(kind) || commutesWith(other)) return;
      (ordered == Ordered::ByFlag ? encounter.followsFlag : encounter.isContested) = true;
      return;
    }
    if (ordered == Ordered::ByFlag) {
      encounter.followsFlag |= writes(kind);
      return;
    }
    const bool isBenign = writes(kind_) ? isIdleStore() && other.action != Action::Update : wasRewritten;
    if (!encounter.race || (encounter.race->isBenign && !isBenign)) encounter.race = {earlier, address, isBenign};
  }

  bool isIdleStore() const { return instruction_.action == Action::Store && !changesMemory_; }

  bool reachesOtherBlocks(const Instruction& other) const {
    return instruction_.op->access.scope != ir::Scope::Block && other.op->access.scope != ir::Scope::Block;
  }

  bool commutesWith(const Instruction& other) const {
    if (instruction_.opcode != other.opcode || other.opcode == ir::Opcode::AtomicCas) return false;
    const bool overwrites = other.opcode == ir::Opcode::Store || other.opcode == ir::Opcode::AtomicExchange;
    return !overwrites || !changesMemory_;
  }

  /// Of the accesses that are not ordered among themselves, keeps one and the farthest from it. A barrier or a warp
  /// sync that follows both of those follows them all.
  void remember(History& history, uint32_t cell) const {
    const Event first = history.get(kind_, 0, cell);
    const Event second = history.get(kind_, 1, cell);
    const bool followsSecond = orders(second, kind_) != Ordered::No;
    if (orders(first, kind_) != Ordered::No) {
      history.set(kind_, 0, cell, event_);
      if (second && followsSecond) history.set(kind_, 1, cell, {});
    } else if (!second || distance(first, event_) >= distance(first, second)) {
      history.set(kind_, 1, cell, event_);
    }
  }

  const Code& code_;
  const Instruction& instruction_;
  const Ordering& ordering_;
  const Event event_;
  const AccessKind kind_;
  const bool changesMemory_;
};

}  // namespace

Encounter recordAccess(const Code& code, const Step& step, const Place& place, bool changesMemory) {
  Access access(code, step, changesMemory);
  const uint32_t size = sizeOf(step.instruction.type);
  for (uint32_t done = 0; done < size;) {
    History& history = place.storage->historyAt(place.offset + done);
    const uint32_t cell = (place.offset + done) % kPageSize;
    const uint32_t cellSize = history.fit(cell, size - done);
    access.visit(history, cell, place.address + done);
    done += cellSize;
  }
  return access.encounter;
}

}  // namespace rewarp::interpreter
