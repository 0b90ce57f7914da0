// Control flow.

#include "intent/trace/executor.h"

#include <fmt/core.h>

#include <numeric>
#include <utility>

#include "intent/trace/paths.h"

namespace rewarp::intent {

using ir::Opcode;

Executor::Executor(Stage& stage)
    : stage_(stage),
      kernel_(stage.kernel),
      threads_(stage.shape.block.count()),
      registers_(kernel_.valueCount()),
      ends_(kernel_.opCount()),
      repeats_(kernel_.opCount()) {
  for (size_t i = 0; i < stage.arguments.size(); ++i) setUniform(kernel_.parameters[i].value, stage.arguments[i]);
}

std::vector<Touch> Executor::run(const Triple& origin, Box& box) {
  Arithmetic arithmetic(stage_.terms, box, stage_.assumptions);
  Memory memory(stage_.objects, threads_, stage_.terms, box, arithmetic, stage_.assumptions);
  origin_ = origin;
  box_ = &box;
  arithmetic_ = &arithmetic;
  memory_ = &memory;
  paths_.assign(threads_, kAlways);
  isLeftBehind_.assign(threads_, false);
  Lanes all(threads_);
  std::iota(all.begin(), all.end(), 0);
  try {
    runRegion(kernel_.body, std::move(all));
  } catch (GiveUp& reason) {
    reason.obstacle.location = stage_.terms.locations[stage_.terms.site];
    throw;
  }
  return memory.finish();
}

void Executor::runRegion(const ir::Region& region, Lanes lanes) {
  for (const ir::OpId id : region.ops) {
    if (lanes.empty()) return;
    stage_.terms.site = stage_.firstSite + id.index;
    stage_.hasRun[id.index] = true;
    stage_.effort.spend(lanes.size());
    runOp(id, lanes);
  }
}

void Executor::runOp(ir::OpId id, Lanes& lanes) {
  const ir::Op& op = kernel_[id];
  switch (op.opcode) {
    case Opcode::If: branch(op, lanes); break;
    case Opcode::Block: runRegion(op.regions[0], lanes); break;
    case Opcode::Loop: loop(id, lanes); break;
    case Opcode::Break: return arrive(ends_[op.target.index], op, lanes);
    case Opcode::Continue: return arrive(repeats_[op.target.index], op, lanes);
    case Opcode::Exit:
    case Opcode::Unreachable:
    case Opcode::Fence: return;
    case Opcode::Barrier: return barrier(lanes);
    case Opcode::Trap: throw GiveUp("an assertion may fail");
    default:
      if (op.has(ir::Pure)) return op.operands.empty() ? leaf(op, lanes) : compute(op, lanes);
      if (op.has(ir::Reads | ir::Writes)) return access(op, lanes);
      if (op.has(ir::WarpWide) && op.opcode != Opcode::MatchAny) return exchange(op, lanes);
      throw GiveUp(fmt::format("a plan has nothing like `{}`", nameOf(op.opcode)));
  }
  lanes = leave(ends_[id.index], op.results);
}

void Executor::branch(const ir::Op& op, const Lanes& lanes) {
  const Register& condition = operand(op, 0);
  Lanes arms[2];
  std::vector<std::pair<Lane, TermId>> otherPaths;
  for (const Lane lane : lanes) {
    if (condition[lane].isKnown()) {
      arms[arithmetic_->bitsOf(condition[lane], "") != 0 ? 0 : 1].push_back(lane);
      continue;
    }
    for (Lanes& arm : arms) arm.push_back(lane);
    otherPaths.emplace_back(lane, branchPath(stage_.terms, paths_[lane], condition[lane].term, false));
    paths_[lane] = branchPath(stage_.terms, paths_[lane], condition[lane].term, true);
  }
  runRegion(op.regions[0], std::move(arms[0]));
  for (const auto& [lane, path] : otherPaths) paths_[lane] = path;
  runRegion(op.regions[1], std::move(arms[1]));
}

void Executor::loop(ir::OpId id, Lanes lanes) {
  const ir::Op& op = kernel_[id];
  arrive(repeats_[id.index], op, lanes);
  while (!(lanes = leave(repeats_[id.index], op.regions[0].parameters)).empty()) {
    stage_.effort.requireRoom(stage_.terms.bytes() + memory_->bytes());
    runRegion(op.regions[0], std::move(lanes));
  }
}

void Executor::arrive(Meeting& meeting, const ir::Op& jump, const Lanes& lanes) {
  meeting.isHere.resize(threads_);
  meeting.paths.resize(threads_);
  meeting.values.resize(jump.operands.size());
  for (size_t i = 0; i < jump.operands.size(); ++i) {
    const Register& from = operand(jump, i);
    Datum* to = varying(meeting.values[i]);
    const ir::Type type = kernel_.typeOf(jump.operands[i]);
    for (const Lane lane : lanes) {
      to[lane] = meeting.isHere[lane] ? arithmetic_->select(type, Datum::of(meeting.paths[lane]), to[lane], from[lane])
                                      : from[lane];
    }
  }
  for (const Lane lane : lanes) {
    TermId& path = meeting.paths[lane];
    path = meeting.isHere[lane] ? joinPaths(stage_.terms, path, paths_[lane]) : paths_[lane];
    if (!meeting.isHere[lane]) meeting.lanes.push_back(lane);
    meeting.isHere[lane] = true;
  }
}

Executor::Lanes Executor::leave(Meeting& meeting, std::span<const ir::Value> values) {
  for (size_t i = 0; i < values.size() && !meeting.lanes.empty(); ++i) {
    std::swap(registers_[values[i].index], meeting.values[i]);
  }
  for (const Lane lane : meeting.lanes) {
    paths_[lane] = meeting.paths[lane];
    meeting.isHere[lane] = false;
  }
  return std::exchange(meeting.lanes, {});
}

const Executor::Register& Executor::operand(const ir::Op& op, size_t position) const {
  return position < op.operands.size() ? registers_[op.operands[position].index] : zero_;
}

Datum* Executor::varying(Register& target) const {
  target.data.resize(threads_);
  target.mask = UINT16_MAX;
  return target.data.data();
}

void Executor::setUniform(ir::Value value, const Datum& datum) {
  registers_[value.index].data.front() = datum;
  registers_[value.index].mask = 0;
}

}  // namespace rewarp::intent
