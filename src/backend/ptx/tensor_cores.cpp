#include "backend/ptx/tensor_cores.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/provenance.h"
#include "backend/ptx/match_product.h"
#include "intent/cache/cache.h"
#include "intent/plan/guard.h"
#include "intent/plan/naming.h"
#include "intent/plan/text.h"
#include "ir/binary.h"
#include "ir/walk.h"

namespace rewarp::nvptx {

using namespace ir;

namespace {

constexpr std::chrono::seconds kProofTime{2};

/// The load, the shuffle or the branch that gives a value, but for conversions and for unpacking.
const Op* sourceOf(const Kernel& kernel, Value value) {
  const auto isTransparent = [&](const Op& op) {
    return op.has(Pure) && (op.operands.size() == 1 || op.opcode == Opcode::LShr || op.opcode == Opcode::Shl ||
                            op.opcode == Opcode::And);
  };
  const Op* op = kernel.definition(value);
  while (op != nullptr && isTransparent(*op)) op = kernel.definition(op->operands[0]);
  return op != nullptr && (op->opcode == Opcode::Load || op->opcode == Opcode::If || isShuffle(op->opcode)) ? op
                                                                                                            : nullptr;
}

intent::Recognition recognize(const Program& program, const intent::Shape& shape) {
  Hasher key;
  key.add("tensor cores").add(encode(program));
  for (const uint64_t word : keyOf(program.kernels[0], shape)) key.add(std::to_string(word));
  for (const intent::Shape::Argument& argument : shape.arguments)
    key.add(argument.element ? nameOf(*argument.element) : "");
  return intent::recognizeOnce(key, program.kernels[0], shape, {.time = kProofTime}, intent::Unfinished::TryAgain);
}

/// Empty if the tensor cores' results differ from the kernel's only as those of another order of summation do.
std::string whyUnfaithful(const Kernel& kernel, const ProvedProduct& proved, bool allowsTf32) {
  for (const intent::Difference& difference : proved.theorem.differences) {
    if (difference.changesRange) return "more than rounding would change: " + difference.text;
  }
  const auto addsDoubles = [&](const Op& op) {
    return (op.opcode == Opcode::FAdd || op.opcode == Opcode::Fma) && kernel.typeOf(op.result()) == Type::F64;
  };
  if (anyOp(kernel, kernel.body, addsDoubles)) return "it adds in f64, and the tensor cores in f32";
  const bool rounds = proved.product.element == Type::F32 && !allowsTf32;
  return rounds ? "its f32 factors would be rounded to tf32, which --ptx-precision tf32 allows" : "";
}

}  // namespace

std::string ProvedProduct::describe() const {
  const int64_t batches = product.blocks() / Product::tilesOf(product.left) / Product::tilesOf(product.right);
  return fmt::format("mma of {} x {} x {} in {}{}", product.left.extent, product.right.extent, product.depth,
                     product.element == Type::F32 ? "tf32" : nameOf(product.element),
                     batches == 1 ? "" : fmt::format(", {} times", batches));
}

std::optional<Location> findMultiplication(const Kernel& kernel) {
  const analysis::Provenance provenance(kernel);
  std::optional<Location> found;
  const auto look = [&](OpId id) {
    const Op& op = kernel[id];
    if (found || (op.opcode != Opcode::Fma && op.opcode != Opcode::FMul)) return;
    const Op* first = sourceOf(kernel, op.operands[0]);
    const Op* second = sourceOf(kernel, op.operands[1]);
    if (first == nullptr || second == nullptr || first == second) return;
    const bool areLoads = first->opcode == Opcode::Load && second->opcode == Opcode::Load;
    if (!areLoads || provenance.of(first->operands[0]) != provenance.of(second->operands[0])) found = op.location;
  };
  walk(kernel, kernel.body, [&](OpId id) {
    if (!found && kernel[id].opcode == Opcode::Loop) walk(kernel, id, look);
  });
  return found;
}

std::variant<ProvedProduct, std::string> proveProduct(const Program& program, const intent::Shape& shape,
                                                      const Architecture& architecture, bool allowsTf32) {
  const Kernel& kernel = program.kernels[0];
  if (!architecture.hasMatrixLoads()) return fmt::format("{} has no ldmatrix and no 16 x 8 mma", architecture.name);
  intent::Recognition found = recognize(program, shape);
  if (const auto* obstacle = std::get_if<intent::Obstacle>(&found)) return "no proof: " + obstacle->reason;

  ProvedProduct proved{std::get<intent::Theorem>(std::move(found))};
  const intent::Theorem& theorem = proved.theorem;
  if (const auto need = whyNot(theorem.guard, theorem.plan, shape)) return "the proof " + *need;
  const intent::TilePlan plan = specialize(theorem.plan, shape.values(theorem.plan));
  if (std::string reason = matchProduct(plan, kernel, proved.product, proved.epilogue); !reason.empty()) return reason;
  proved.expression = nameOf(theorem.plan, theorem.plan.outputs[0], kernel, shape).expression;
  proved.epilogue.location = findMultiplication(kernel).value_or(kernel.location);

  if (proved.product.element != Type::F16 && !architecture.isAmpere()) {
    return fmt::format("the tensor cores of {} take only f16", architecture.name);
  }
  if (std::string reason = whyUnfaithful(kernel, proved, allowsTf32); !reason.empty()) return reason;
  return proved;
}

std::vector<uint64_t> keyOf(const Kernel& kernel, const intent::Shape& shape) {
  std::vector<uint64_t> key{shape.dynamicSharedBytes};
  for (const Dim3& extents : {shape.grid, shape.block}) key.insert(key.end(), {extents.x, extents.y, extents.z});
  for (size_t i = 0; i < kernel.parameters.size(); ++i) {
    const uint64_t bits = shape.arguments[i].bits;
    key.push_back(isInteger(kernel.typeOf(kernel.parameters[i].value)) ? bits : std::min<uint64_t>(bits, 1));
  }
  return key;
}

}  // namespace rewarp::nvptx
