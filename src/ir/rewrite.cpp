#include "ir/rewrite.h"

#include "ir/walk.h"

namespace rewarp::ir {

void replaceUses(Kernel& kernel, const Region& region, const ValueMap& replacements) {
  if (replacements.empty()) return;
  walk(kernel, region, [&](OpId id) {
    for (Value& operand : kernel[id].operands) {
      for (auto it = replacements.find(operand); it != replacements.end(); it = replacements.find(operand)) {
        operand = it->second;
      }
    }
  });
}

Value Cloner::operator[](Value value) const {
  const auto it = values.find(value);
  return it == values.end() ? value : it->second;
}

OpId Cloner::clone(Builder& into, OpId id) {
  Kernel& kernel = into.kernel();
  const Op& original = kernel[id];
  Op copy = original;
  copy.results.clear();
  copy.regions.assign(original.regions.size(), {});
  for (Value& operand : copy.operands) operand = (*this)[operand];
  if (const auto it = targets.find(copy.target); it != targets.end()) copy.target = it->second;

  const OpId copyId = kernel.addOp(std::move(copy));
  into.append(copyId);
  if (original.has(Construct)) targets[id] = copyId;
  for (size_t i = 0; i < original.regions.size(); ++i) {
    const Region& region = original.regions[i];
    for (const Value parameter : region.parameters) {
      values[parameter] = kernel.addLoopParameter(copyId, kernel.typeOf(parameter));
    }
    Builder inner = into.inside(copyId, i);
    for (const OpId nested : region.ops) clone(inner, nested);
  }
  for (const Value result : original.results) values[result] = kernel.addResult(copyId, kernel.typeOf(result));
  return copyId;
}

}  // namespace rewarp::ir
