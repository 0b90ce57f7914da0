#include "backend/simt/member_uniformity.h"

#include <algorithm>
#include <bit>

#include "backend/simt/lane_pattern.h"
#include "ir/walk.h"
#include "ir/warp.h"

namespace rewarp::simt {
namespace {

using ir::kWarpSize;
using ir::Opcode;
using ir::Value;

/// A thread that its own mask leaves out never runs the op.
bool isMember(uint32_t thread, uint64_t mask) { return (mask >> thread % kWarpSize & 1) != 0; }

}  // namespace

ir::OpId voteBehind(const ir::Kernel& kernel, Value mask) {
  const ir::Op* op = kernel.definition(mask);
  if (op == nullptr || ir::isShuffle(op->opcode)) return {};
  if (op->has(ir::WarpWide)) return kernel[mask].owner;
  if (op->opcode != Opcode::And) return {};
  const ir::OpId first = voteBehind(kernel, op->operands[0]);
  return first ? first : voteBehind(kernel, op->operands[1]);
}

MemberUniformity::MemberUniformity(const ir::Kernel& kernel, uint32_t threads)
    : kernel_(kernel), threads_(threads), ranges_(kernel, Dim3{threads}) {}

const analysis::Uniformity& MemberUniformity::of(Value mask) {
  if (mask && kernel_.constant(mask) == UINT32_MAX) mask = {};
  if (const auto known = byMask_.find(mask); known != byMask_.end()) return known->second;

  const Table masks = mask && !tableOf(mask).empty() ? tableOf(mask) : Table(threads_, UINT32_MAX);
  const Shapes& shapes = shapesAmong(masks);
  const std::vector<Value> shared = sharedByMembers(mask);
  std::vector<Value> stale = carriedAround(mask);
  std::erase_if(stale, [&](Value value) { return !ofWarp().varies(value); });

  const auto varies = [&](const ir::Op& op, const analysis::Uniformity& known) {
    const Value result = op.result();
    if (shapes.isUniform(result) || op.opcode == Opcode::BarrierCount || std::ranges::count(shared, result) != 0)
      return false;
    if (kernel_.typeOf(result) == ir::Type::I1 && agreesAmong(result, masks)) return false;
    if (op.opcode == Opcode::Ballot) return known.varies(op.operands[0]);
    return op.operands.empty() || op.has(ir::WarpWide | ir::Writes | ir::Observable) || known.anyOperandVaries(op) ||
           std::ranges::find_first_of(op.operands, stale) != op.operands.end();
  };
  return byMask_.try_emplace(mask, kernel_, kernel_.body, varies).first->second;
}

/// Members give the same mask, and have given the same value to the vote that made it.
std::vector<Value> MemberUniformity::sharedByMembers(Value mask) const {
  if (!mask) return {};
  const ir::OpId vote = voteBehind(kernel_, mask);
  if (!vote || kernel_[vote].operands.empty()) return {mask};
  return {mask, kernel_[vote].operands[1]};
}

/// The parameters of the loops that compute the mask anew. They come from iterations that had other members.
std::vector<Value> MemberUniformity::carriedAround(Value mask) const {
  std::vector<Value> carried;
  if (!mask || !kernel_[mask].owner) return carried;
  const auto definesMask = [&](const ir::Op& op) { return &op == &kernel_[kernel_[mask].owner]; };
  ir::walk(kernel_, kernel_.body, [&](ir::OpId id) {
    if (kernel_[id].opcode != Opcode::Loop || !ir::anyOp(kernel_, id, definesMask)) return;
    const std::vector<Value>& parameters = kernel_[id].regions[0].parameters;
    carried.insert(carried.end(), parameters.begin(), parameters.end());
  });
  return carried;
}

const MemberUniformity::Table& MemberUniformity::tableOf(Value value) {
  const auto [entry, isNew] = tables_.try_emplace(value);
  if (isNew) entry->second = tabulate(kernel_, value, threads_);
  return entry->second;
}

bool MemberUniformity::agreesAmong(Value value, const Table& masks) {
  const Table& table = tableOf(value);
  for (uint32_t thread = 0; thread < table.size(); ++thread) {
    const uint32_t leader = thread / kWarpSize * kWarpSize + std::countr_zero(masks[thread]);
    if (isMember(thread, masks[thread]) && table[thread] != table[leader]) return false;
  }
  return !table.empty();
}

/// Those of the smallest aligned tiles that split no mask.
const Shapes& MemberUniformity::shapesAmong(const Table& masks) {
  uint32_t size = 1;
  for (uint32_t thread = 0; thread < threads_; ++thread) {
    if (!isMember(thread, masks[thread])) continue;
    const uint32_t differing = std::countr_zero(masks[thread]) ^ (std::bit_width(masks[thread]) - 1);
    size = std::max(size, std::bit_ceil(differing + 1));
  }
  return shapes_.try_emplace(size, kernel_, kernel_.body, Gang{size, size}, ranges_, false).first->second;
}

}  // namespace rewarp::simt
