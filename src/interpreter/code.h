#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "interpreter/roles.h"
#include "ir/kernel.h"

namespace rewarp::interpreter {

/// The index of an instruction.
using Site = uint32_t;
inline constexpr uint32_t kSiteBits = 22;

/// Where a value is kept: in the thread's own frame, or in the pool of values that are the same for the whole launch.
struct Slot {
  uint32_t inFrame : 1 = 0;
  uint32_t index : 31 = 0;
};

enum class Action : uint8_t {
  Compute,
  Select,
  Reinterpret,  ///< A bitcast to or from a pointer.
  AskSpace,     ///< is_shared and is_local.
  ToOffset,
  ToPointer,
  Undef,
  ThreadId,
  BlockId,
  Load,
  Store,
  Update,
  Fence,
  Barrier,  ///< For the block, or for the grid.
  NamedBarrier,
  Exchange,  ///< A warp op with a member mask.
  ActiveMask,
  Allocate,
  Free,
  Clock,
  Print,
  Trap,
  Branch,  ///< Goes to `target` if its operand is false.
  Jump,
  Enter,   ///< Starts a loop.
  Repeat,  ///< Starts a loop's next iteration.
  Exit,
};

struct Instruction {
  Action action = Action::Exit;
  ir::Opcode opcode = ir::Opcode::Exit;
  ir::Type type = ir::Type::I32;  ///< The op table's T.
  ir::Type resultType = ir::Type::I32;
  Role role = Role::Plain;
  Slot result;
  std::array<Slot, 4> operands;  ///< Those that the op lacks are a constant zero.
  Site target = 0;
  uint32_t firstMove = 0;
  uint32_t moveCount = 0;
  uint32_t loop = 0;  ///< The innermost one around it.
  const ir::Op* op = nullptr;
};

/// A jump makes all of its moves at once.
struct Move {
  Slot to;
  Slot from;
  ir::Type type;
};

struct Loop {
  uint32_t parent = 0;
  uint32_t depth = 0;
  Site head = 0;
  Site end = 0;
};

/// A kernel as a list of instructions in program order. It refers to the kernel's ops.
struct Code {
  std::vector<Instruction> instructions;
  std::vector<Move> moves;
  std::vector<Loop> loops;      ///< The first stands for the kernel's body, at depth 0.
  std::vector<ir::Value> pool;  ///< The first is no value, and stands for zero.
  uint32_t frameSize = 0;
  uint32_t loopDepth = 0;

  const Instruction& operator[](Site site) const { return instructions[site]; }
  Site size() const { return instructions.size(); }
  std::span<const Move> movesOf(const Instruction& jump) const {
    return {moves.data() + jump.firstMove, jump.moveCount};
  }
  /// The loop that an Enter or a Repeat starts an iteration of.
  const Loop& loopOf(const Instruction& jump) const { return loops[instructions[jump.target].loop]; }

  /// A site from which on it no longer matters which way `branch` went. It may be later than the first such site.
  Site rejoin(Site branch) const;
  /// Whether a range of sites does nothing but choose values, as a select does.
  bool onlySelects(Site begin, Site end) const;
};

Code flatten(const ir::Kernel& kernel);

}  // namespace rewarp::interpreter
