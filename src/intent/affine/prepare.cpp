#include "intent/affine/prepare.h"

#include <fmt/core.h>

#include <unordered_map>

#include "ir/memory.h"
#include "ir/walk.h"
#include "transform/optimize.h"

namespace rewarp::intent::affine {
namespace {

using ir::Opcode;

/// The first use of a variable's address that is not an aligned access at a constant place inside it.
std::optional<Obstacle> findLooseAccess(const ir::Kernel& kernel) {
  struct Place {
    const ir::Variable* variable;
    uint64_t offset;
  };
  std::unordered_map<ir::Value, Place> places;
  std::optional<Obstacle> loose;
  walk(kernel, kernel.body, [&](ir::OpId id) {
    const ir::Op& op = kernel[id];
    if (op.opcode == Opcode::Address) places[op.result()] = {&kernel.variables[op.immediate], 0};
    for (size_t i = 0; i < op.operands.size() && !loose; ++i) {
      if (!places.contains(op.operands[i])) continue;
      const auto [variable, offset] = places[op.operands[i]];
      if (op.opcode == Opcode::PtrAdd && kernel.constant(op.operands[1])) {
        places[op.result()] = {variable, offset + *kernel.constant(op.operands[1])};
      } else if (i != 0 || !op.has(ir::Reads | ir::Writes) || offset >= variable->size ||
                 variable->size - offset < accessSize(kernel, op) ||
                 (offset | variable->alignment) % op.access.alignment != 0) {
        loose = {fmt::format("an access to `{}` is not at a fixed place inside it", variable->name), op.location};
      }
    }
  });
  return loose;
}

}  // namespace

std::variant<ir::Kernel, Obstacle> prepare(const ir::Kernel& original) {
  if (!original.rejections.empty()) return Obstacle{original.rejections[0].reason, original.rejections[0].location};
  ir::Kernel kernel = original;
  std::optional<Obstacle> together;
  walk(kernel, kernel.body, [&](ir::OpId id) {
    ir::Op& op = kernel[id];
    if (op.has(ir::Reads | ir::Writes)) op.access.isVolatile = true;
    if (together || !op.has(ir::WarpWide | ir::BlockWide)) return;
    together = {fmt::format("threads work together, through `{}`", nameOf(op.opcode)), op.location};
  });
  if (together) return *together;

  // As shared memory, local arrays stay in memory until their loops are unrolled and their accesses are checked.
  for (ir::Variable& variable : kernel.variables) {
    if (variable.space != ir::Variable::Space::Local)
      return Obstacle{"the kernel has shared memory", variable.location};
    variable.space = ir::Variable::Space::Shared;
  }
  transform::optimize(kernel);
  if (kernel.variables.empty()) return kernel;
  if (const std::optional<Obstacle> loose = findLooseAccess(kernel)) return *loose;
  for (ir::Variable& variable : kernel.variables) variable.space = ir::Variable::Space::Local;
  transform::optimize(kernel);
  return kernel;
}

}  // namespace rewarp::intent::affine
