#include "backend/portable/spill_locals.h"

#include <algorithm>

#include "ir/expand.h"

namespace rewarp::portable {

using namespace ir;
using enum Opcode;

/// A quarter of what glibc gives a thread under `ulimit -s unlimited`.
constexpr uint64_t kMostOnAStack = 512 << 10;

Spills planSpills(const Kernel& kernel, uint64_t mostBytes, uint64_t threads) {
  std::multimap<uint64_t, uint32_t> bySize;
  for (uint32_t i = 0; i < kernel.variables.size(); ++i) {
    if (kernel.variables[i].space == Variable::Space::Local) bySize.emplace(kernel.variables[i].size, i);
  }
  Spills spills;
  uint64_t kept = 0;
  uint64_t widest = 16;
  const auto align = [&](uint64_t alignment) { return spills.sliceBytes += -spills.sliceBytes & (alignment - 1); };
  for (const auto& [size, index] : bySize) {
    kept += size;
    if (kept / threads <= mostBytes && kept <= kMostOnAStack) continue;
    widest = std::max<uint64_t>(widest, kernel.variables[index].alignment);
    spills.offsets[index] = align(widest);
    spills.sliceBytes += size;
  }
  align(widest);
  return spills;
}

void spillLocals(Shader& shader, const Spills& spills) {
  if (spills.offsets.empty()) return;
  Kernel& kernel = shader.kernel;
  shader.scratchBytes = spills.sliceBytes * shader.block.count();
  const auto input = [&](Input source, const char* name, Type type) {
    shader.inputs.push_back(source);
    return kernel.addParameter({.name = name}, type);
  };
  std::vector<OpId> prologue;
  Builder start(kernel, prologue, kernel.location);
  Value thread = start.leaf(BlockId, 2);
  const auto nest = [&](Value extent, Value index) {
    thread = start.emit(Add, {start.emit(Mul, {thread, extent}), index});
  };
  for (const uint32_t axis : {1, 0})
    nest(input({Input::Kind::PartExtent, axis}, "part", Type::I32), start.leaf(BlockId, axis));
  for (const int axis : {2, 1, 0}) nest(start.constant(Type::I32, shader.block[axis]), start.leaf(ThreadId, axis));
  const Value slice =
      start.emit(PtrAdd, {input({Input::Kind::Scratch}, "scratch", Type::Ptr),
                          start.withConstant(Mul, start.emit(ZExt, Type::I64, {thread}), spills.sliceBytes)});

  expandOps(kernel, [&](Builder& b, const Op& op) -> Value {
    if (op.opcode == Address && spills.offsets.contains(op.immediate))
      return b.emit(PtrAdd, {slice, b.constant(Type::I64, spills.offsets.at(op.immediate))});
    if (op.opcode != IsLocal) return {};
    const Value within = b.emit(Sub, {b.emit(Bitcast, Type::I64, op.operands), b.emit(Bitcast, Type::I64, {slice})});
    return b.emit(Or, {b.withConstant(ULt, within, spills.sliceBytes), b.emit(IsLocal, op.operands)});
  });
  kernel.body.ops.insert(kernel.body.ops.begin(), prologue.begin(), prologue.end());
  for (const auto& [index, offset] : spills.offsets) kernel.variables[index].size = 0;
}

}  // namespace rewarp::portable
