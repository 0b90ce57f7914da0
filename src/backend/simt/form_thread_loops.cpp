#include "backend/simt/form_thread_loops.h"

#include <algorithm>
#include <deque>
#include <optional>
#include <unordered_map>
#include <utility>

#include "analysis/jumps.h"
#include "analysis/provenance.h"
#include "analysis/uniformity.h"
#include "backend/simt/slot.h"
#include "ir/builder.h"
#include "ir/rewrite.h"
#include "ir/walk.h"

namespace rewarp::simt {
namespace {

using ir::Opcode;
using ir::OpId;
using ir::Type;
using ir::Value;

/// Index arithmetic is nearly free to repeat, since it stays scalar, and once spilled it could only feed gathers.
constexpr uint32_t kRecomputeBudget = 48;
constexpr uint32_t kFloatCost = 24;
constexpr uint32_t kNever = kRecomputeBudget + 1;

struct ThreadLoop {
  OpId op;
  const ir::Region* region = nullptr;  ///< The block-level region that it stands in.
  ir::ValueMap copies;                 ///< Of values from earlier loops.
  std::vector<Value> written;          ///< Addresses.
  bool pinsLoads = false;              ///< No later load may move ahead of this loop.
  bool exits = false;
  bool followsExit = false;
  bool endsKernel = false;
};

/// Where a value lives that block-level code cannot simply use.
struct Home {
  std::optional<size_t> loop;  ///< None for a parameter or result of a block-level construct.
  std::optional<Slot> slot;
  uint32_t recomputeCost = kNever;
  std::vector<Value> operands;  ///< Of its definition, as they were before they were replaced by copies.
  size_t lastUse = 0;           ///< The last loop that reads the slot.
};

class Former {
 public:
  Former(ir::Kernel& kernel, uint32_t threads)
      : kernel_(kernel), threads_(threads), uniformity_(kernel), provenance_(kernel) {}

  void run() {
    std::vector<OpId> prologue;
    ir::Builder b(kernel_, prologue);
    count_ = b.constant(Type::I32, threads_);
    hasBarriers_ = ir::anyOpHas(kernel_, kernel_.body, ir::BlockWide);
    visit(kernel_.body);
    if (alive_) {
      exited_->store(b, b.constant(Type::I32, 0));
      const OpId revive = b.append({.opcode = Opcode::Threads, .operands = {count_}, .regions = {{}}}, {});
      ir::Builder body = b.inside(revive);
      alive_->store(body, body.constant(Type::I1, 1));
      body.breakFrom(revive);
    }
    for (const ThreadLoop& loop : loops_) finish(loop);
    kernel_.body.ops.insert(kernel_.body.ops.begin(), prologue.begin(), prologue.end());
  }

 private:
  void visit(ir::Region& region) {
    ir::Region* const outer = std::exchange(region_, &region);
    for (const OpId id : std::exchange(region.ops, {})) {
      ir::Op& op = kernel_[id];
      location_ = op.location;
      if (op.has(ir::Terminator)) {
        placeJump(id);
      } else if (op.opcode == Opcode::BarrierCount) {
        countVotes(op);
      } else if (op.has(ir::BlockWide)) {
        // Every thread gets here, so a named barrier may as well wait for them all.
        closeLoop();
        if (op.opcode == Opcode::GridBarrier) block().append(id);
      } else if (isBlockLevel(id)) {
        placeConstruct(id);
      } else if (canHoist(op)) {
        for (Value& operand : op.operands) operand = forBlock(operand);
        block().append(id);
      } else {
        placeInLoop(id);
      }
    }
    region_ = outer;
  }

  bool isBlockLevel(OpId id) const {
    const ir::Op& op = kernel_[id];
    if (op.opcode == Opcode::Backoff) return true;
    if (!op.has(ir::Construct) || !hasBarriers_ || uniformity_.diverges(id)) return false;
    const bool endsBlock = op.opcode == Opcode::If && std::ranges::any_of(op.regions, [&](const ir::Region& arm) {
                             return kernel_[arm.ops.back()].opcode == Opcode::Exit;
                           });
    const auto meets = [](const ir::Op& nested) {
      return nested.has(ir::BlockWide) || nested.opcode == Opcode::Backoff;
    };
    return endsBlock || ir::anyOp(kernel_, id, meets) || analysis::jumpsOut(kernel_, id);
  }

  /// Whether the op can run once for the block, ahead of the open thread loop.
  bool canHoist(const ir::Op& op) const {
    if (!hasBarriers_ || (!op.has(ir::Pure) && op.opcode != Opcode::Load) || uniformity_.varies(op.result()))
      return false;
    if (!open_) return true;
    if (std::ranges::any_of(op.operands, [&](Value operand) { return isInOpenLoop(operand); })) return false;
    const ThreadLoop& loop = loops_.back();
    return op.has(ir::Pure) || (!loop.pinsLoads && std::ranges::none_of(loop.written, [&](Value address) {
             return provenance_.mayAlias(address, op.operands[0]);
           }));
  }

  void placeInLoop(OpId id) {
    ThreadLoop& loop = openLoop();
    const ir::Op& top = kernel_[id];
    const Home home{.loop = loops_.size() - 1, .recomputeCost = recomputeCost(top), .operands = top.operands};
    ir::walk(kernel_, id, [&](OpId nested) {
      ir::Op& op = kernel_[nested];
      if (op.has(ir::Writes)) loop.written.push_back(op.operands[0]);
      loop.exits |= op.opcode == Opcode::Exit;
      loop.pinsLoads |= loop.exits || op.has(ir::Orders) || op.access.order != ir::Order::None || op.access.isVolatile;
      for (Value& operand : op.operands) operand = forThread(operand);
    });
    thread().append(id);
    for (const Value result : top.results) homes_[result] = home;
  }

  uint32_t recomputeCost(const ir::Op& op) const {
    if (!op.has(ir::Pure) || op.has(ir::Maths)) return kNever;
    if (isDivision(op.opcode) && !kernel_.constant(op.operands[1])) return kNever;
    uint32_t cost = ir::isFloat(kernel_.typeOf(op.result())) ? kFloatCost : 1;
    for (const Value operand : op.operands) {
      if (uniformity_.varies(operand)) cost += homes_.at(operand).recomputeCost;
    }
    return std::min(cost, kNever);
  }

  void countVotes(ir::Op& op) {
    const Slot votes(kernel_, Type::I32);
    ir::Builder outside = block();
    votes.store(outside, outside.constant(Type::I32, 0));
    const Value vote = forThread(op.operands[0]);
    ir::Builder inside = thread();
    votes.add(inside, inside.emit(Opcode::ZExt, Type::I32, {vote}));
    closeLoop();
    homes_[op.result()] = {.slot = votes};
  }

  void placeConstruct(OpId id) {
    ir::Op& op = kernel_[id];
    if (op.opcode == Opcode::Loop) {
      for (const Value parameter : op.regions[0].parameters) giveSlot(parameter);
      passOperands(op, op.regions[0].parameters);
      mayHaveExited_ |= ir::anyOp(kernel_, id, [](const ir::Op& nested) { return nested.opcode == Opcode::Exit; });
    }
    closeLoop();
    if (op.opcode == Opcode::If) op.operands[0] = forBlock(op.operands[0]);
    for (size_t i = 0; i < op.results.size(); ++i) giveSlot(op.results[i], soleParameterReturned(id, i));
    block().append(id);
    for (ir::Region& nested : op.regions) visit(nested);

    for (size_t i = op.results.size(); i-- > 0;) {
      if (uniformity_.varies(op.results[i])) kernel_.removeResult(id, i);
    }
    for (size_t i = op.opcode == Opcode::Loop ? op.regions[0].parameters.size() : 0; i-- > 0;) {
      if (uniformity_.varies(op.regions[0].parameters[i])) kernel_.removeLoopParameter(id, i);
    }
  }

  /// The loop's own parameter, if that is what every break gives as this result. The two can then share a slot.
  Value soleParameterReturned(OpId loop, size_t position) const {
    Value returned;
    const bool other = ir::anyOp(kernel_, loop, [&](const ir::Op& op) {
      if (op.opcode != Opcode::Break || op.target != loop) return false;
      if (!returned) returned = op.operands[position];
      return returned != op.operands[position];
    });
    return !other && returned && kernel_[returned].owner == loop ? returned : Value{};
  }

  void giveSlot(Value value, Value shared = {}) {
    if (!uniformity_.varies(value)) return;
    const bool shares = shared && uniformity_.varies(shared);
    homes_[value] = {.slot = shares ? *homes_.at(shared).slot : Slot(kernel_, kernel_.typeOf(value), threads_)};
  }

  void placeJump(OpId id) {
    ir::Op& jump = kernel_[id];
    if (jump.target) {
      const ir::Op& target = kernel_[jump.target];
      passOperands(jump, jump.opcode == Opcode::Continue ? target.regions[0].parameters : target.results);
    } else if (open_) {
      loops_.back().endsKernel = true;
    }
    closeLoop();
    block().append(id);
  }

  /// Stores the varying operands in their receivers' slots, and leaves `op` the uniform ones.
  void passOperands(ir::Op& op, const std::vector<Value>& receivers) {
    std::vector<std::pair<Slot, Value>> stores;
    std::vector<Value> uniform;
    for (size_t i = 0; i < receivers.size(); ++i) {
      if (!uniformity_.varies(receivers[i])) {
        uniform.push_back(op.operands[i]);
      } else if (!isKeptIn(op.operands[i], receivers[i]) && !keepInPlace(op, op.operands[i], receivers[i])) {
        stores.emplace_back(*homes_.at(receivers[i]).slot, forThread(op.operands[i]));
      }
    }
    for (const auto& [slot, value] : stores) {
      ir::Builder b = thread();
      slot.store(b, value);
    }
    closeLoop();
    for (Value& operand : uniform) operand = forBlock(operand);
    op.operands = uniform;
  }

  bool isKeptIn(Value value, Value receiver) {
    const auto home = homes_.find(value);
    if (home == homes_.end() || home->second.slot != homes_.at(receiver).slot) return false;
    home->second.lastUse = loops_.size();
    return true;
  }

  /// Has the loop that computes `value` store it straight in the receiver's slot, if nothing reads that afterwards.
  /// That saves a thread loop that only copies.
  bool keepInPlace(const ir::Op& op, Value value, Value receiver) {
    const auto home = homes_.find(value);
    if (home == homes_.end() || !home->second.loop) return false;
    const ThreadLoop& loop = loops_[*home->second.loop];
    const Home& destination = homes_.at(receiver);
    if (loop.region != region_ || destination.lastUse > *home->second.loop) return false;
    if (std::ranges::count(op.operands, receiver) != 0) return false;
    // From a nested region, a break may still lead to code that wants the parameter's old value.
    if (op.opcode == Opcode::Continue && region_ != kernel_[op.target].regions.data()) return false;
    ir::Builder b = inside(loop);
    destination.slot->store(b, value);
    return true;
  }

  bool isInOpenLoop(Value value) const {
    const auto home = homes_.find(value);
    return open_ && home != homes_.end() && home->second.loop == loops_.size() - 1;
  }

  const Slot& spill(Value value, Home& home) {
    if (!home.slot) {
      const Type type = kernel_.typeOf(value);
      home.slot = uniformity_.varies(value) ? Slot(kernel_, type, threads_) : Slot(kernel_, type);
      ir::Builder b = inside(loops_[*home.loop]);
      home.slot->store(b, value);
    }
    return *home.slot;
  }

  /// A uniform value, for block-level code.
  Value forBlock(Value value) {
    const auto home = homes_.find(value);
    if (home == homes_.end()) return value;
    ir::Builder b = block();
    return spill(value, home->second).load(b);
  }

  /// Any value, for the open thread loop.
  Value forThread(Value value) {
    ThreadLoop& loop = openLoop();
    const auto found = homes_.find(value);
    if (found == homes_.end() || isInOpenLoop(value)) return value;
    if (const auto copy = loop.copies.find(value); copy != loop.copies.end()) return copy->second;

    Home& home = found->second;
    ir::Builder b = thread();
    Value copy;
    if (!uniformity_.varies(value)) {
      copy = forBlock(value);
    } else if (home.recomputeCost <= kRecomputeBudget) {
      ir::Op op = *kernel_.definition(value);
      op.results.clear();
      for (size_t i = 0; i < op.operands.size(); ++i) op.operands[i] = forThread(home.operands[i]);
      b.location = op.location;
      copy = kernel_[b.append(std::move(op), {{kernel_.typeOf(value)}})].result();
    } else {
      copy = spill(value, home).load(b);
      home.lastUse = loops_.size() - 1;
    }
    return loop.copies[value] = copy;
  }

  ir::Builder block() { return {kernel_, region_->ops, location_}; }
  ir::Builder inside(const ThreadLoop& loop) { return {kernel_, kernel_[loop.op].regions[0].ops, location_}; }
  ir::Builder thread() { return inside(openLoop()); }

  /// The loop joins its region only when it closes, so block-level ops that are placed meanwhile go ahead of it.
  ThreadLoop& openLoop() {
    if (!std::exchange(open_, true)) {
      const OpId op =
          kernel_.addOp({.opcode = Opcode::Threads, .operands = {count_}, .regions = {{}}, .location = location_});
      loops_.push_back({.op = op, .region = region_, .followsExit = mayHaveExited_});
    }
    return loops_.back();
  }

  void closeLoop() {
    if (!std::exchange(open_, false)) return;
    ir::Builder b = block();
    b.append(loops_.back().op);
    if (!loops_.back().exits || loops_.back().endsKernel) return;
    if (!alive_) {
      alive_.emplace(kernel_, Type::I1, threads_);
      exited_.emplace(kernel_, Type::I32);
    }
    mayHaveExited_ = true;
    const OpId empty = b.ifElse(b.emit(Opcode::Eq, {exited_->load(b), count_}));
    b.inside(empty, 0).emit(Opcode::Exit);
    b.inside(empty, 1).breakFrom(empty);
  }

  void finish(const ThreadLoop& loop) {
    ir::Region& body = kernel_[loop.op].regions[0];
    inside(loop).breakFrom(loop.op);
    ir::walkRegions(kernel_, body, [&](ir::Region& region) {
      const ir::Op& last = kernel_[region.ops.back()];
      if (last.target) return;
      region.ops.pop_back();
      ir::Builder b(kernel_, region.ops, last.location);
      if (last.opcode == Opcode::Exit && !loop.endsKernel) {
        alive_->store(b, b.constant(Type::I1, 0));
        exited_->add(b, b.constant(Type::I32, 1));
      }
      b.breakFrom(loop.op);
    });
    if (!loop.followsExit || !alive_) return;

    const std::vector<OpId> work = std::exchange(body.ops, {});
    ir::Builder b = inside(loop);
    const OpId guard = b.ifElse(alive_->load(b));
    kernel_[guard].regions[0].ops = work;
    b.inside(guard, 1).breakFrom(guard);
    b.breakFrom(loop.op);
  }

  ir::Kernel& kernel_;
  const uint32_t threads_;
  const analysis::Uniformity uniformity_;
  const analysis::Provenance provenance_;
  bool hasBarriers_ = false;
  Value count_;

  ir::Region* region_ = nullptr;
  ir::Location location_;
  std::deque<ThreadLoop> loops_;
  bool open_ = false;
  std::unordered_map<Value, Home> homes_;

  bool mayHaveExited_ = false;
  std::optional<Slot> alive_;
  std::optional<Slot> exited_;
};

}  // namespace

void formThreadLoops(ir::Kernel& kernel, uint32_t threads) { Former(kernel, threads).run(); }

}  // namespace rewarp::simt
