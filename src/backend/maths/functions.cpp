#include "backend/maths/functions.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <tuple>

#include "ir/binary.h"
#include "ir/rewrite.h"
#include "support/diagnostic.h"
#include "transform/optimize.h"

// The build compiles library/library.cu to these files.
asm(".pushsection .rodata\n"
    ".hidden rewarpFusedMaths, rewarpUnfusedMaths\n"
    "rewarpFusedMaths: .incbin \"" REWARP_MATHS_DIR
    "/fused.rwp\"\n"
    "rewarpUnfusedMaths: .incbin \"" REWARP_MATHS_DIR
    "/unfused.rwp\"\n"
    ".popsection");
extern "C" const char rewarpFusedMaths[], rewarpUnfusedMaths[];

namespace rewarp::maths {
namespace {

using namespace ir;

/// The kernel takes the op's operands and a pointer, and ends by storing the result there.
Kernel load(Opcode opcode, Type type, Target target) {
  const BinaryProgram library(binaryAt(target.hasFma ? rewarpFusedMaths : rewarpUnfusedMaths), "<maths>");
  const std::string symbol = std::string(nameOf(opcode)) + "_" + std::string(nameOf(type));
  const auto found = std::ranges::find(library.symbols(), symbol);
  if (found == library.symbols().end()) internalError("the maths library has no " + symbol);

  Kernel function = library.kernel(found - library.symbols().begin());
  transform::optimize(function);
  const std::vector<OpId>& ops = function.body.ops;
  if (!function.variables.empty() || ops.size() < 2 || function[ops[ops.size() - 2]].opcode != Opcode::Store) {
    internalError("the maths library's " + symbol + " is not a function of its operands alone");
  }
  return function;
}

const Kernel& functionFor(Opcode opcode, Type type, Target target) {
  static std::mutex mutex;
  static std::map<std::tuple<Opcode, Type, bool>, Kernel> functions;
  const std::scoped_lock lock(mutex);
  const std::tuple key(opcode, type, target.hasFma);
  auto found = functions.find(key);
  if (found == functions.end()) found = functions.emplace(key, load(opcode, type, target)).first;
  return found->second;
}

/// Copies ops from one kernel to another.
struct Inliner {
  const Kernel& function;
  ValueMap values;
  std::unordered_map<OpId, OpId> targets;

  void copy(Builder& into, std::span<const OpId> ops) {
    Kernel& kernel = into.kernel();
    for (const OpId id : ops) {
      const Op& original = function[id];
      Op op{.opcode = original.opcode, .immediate = original.immediate, .location = into.location};
      for (const Value operand : original.operands) op.operands.push_back(values.at(operand));
      if (original.target) op.target = targets.at(original.target);
      op.regions.resize(original.regions.size());

      const OpId copyId = kernel.addOp(std::move(op));
      into.append(copyId);
      if (original.has(Construct)) targets[id] = copyId;
      for (size_t i = 0; i < original.regions.size(); ++i) {
        for (const Value parameter : original.regions[i].parameters) {
          values[parameter] = kernel.addLoopParameter(copyId, function.typeOf(parameter));
        }
        Builder inner = into.inside(copyId, i);
        copy(inner, original.regions[i].ops);
      }
      for (const Value result : original.results) values[result] = kernel.addResult(copyId, function.typeOf(result));
    }
  }
};

}  // namespace

Value inlineFunction(Builder& into, const Op& op, Target target) {
  const Kernel& function = functionFor(op.opcode, into.kernel().typeOf(op.result()), target);
  Inliner inliner{.function = function};
  for (size_t i = 0; i < op.operands.size(); ++i) inliner.values[function.parameters[i].value] = op.operands[i];
  const std::span<const OpId> ops = function.body.ops;
  const size_t store = ops.size() - 2;
  inliner.copy(into, ops.first(store));
  return inliner.values.at(function[ops[store]].operands[1]);
}

}  // namespace rewarp::maths
