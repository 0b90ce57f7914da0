#include "port/call/float8_use.h"

#include <algorithm>
#include <set>

#include "analysis/provenance.h"
#include "ir/walk.h"
#include "port/call/dtype.h"

namespace rewarp::port {

using analysis::Object;

namespace {

/// Follows the bytes of fp8 tensors through loads, and through stores to other memory.
class Flow {
 public:
  Flow(const ir::Kernel& kernel, const std::set<Object>& tensors)
      : kernel_(kernel), provenance_(kernel), tensors_(tensors), holders_(tensors) {
    for (size_t known = 0; known != holders_.size();) {
      known = holders_.size();
      ir::walk(kernel, kernel.body, [&](ir::OpId id) {
        const ir::Op& op = kernel[id];
        if (op.opcode != ir::Opcode::Store || !carries(op.operands[1])) return;
        for (const Object object : provenance_.of(op.operands[0])) holders_.insert(object);
      });
    }
  }

  bool interprets(const ir::Op& op) const {
    if (op.opcode == ir::Opcode::Store) {
      return carries(op.operands[0]) || (reaches(op.operands[0], tensors_) && !carries(op.operands[1]));
    }
    if (op.has(ir::Writes) && reaches(op.operands[0], holders_)) return true;
    return std::ranges::any_of(op.operands, [&](ir::Value operand) { return carries(operand); });
  }

 private:
  bool reaches(ir::Value pointer, const std::set<Object>& objects) const {
    return std::ranges::any_of(provenance_.of(pointer), [&](Object object) {
      return object.kind == Object::Kind::Unknown || objects.contains(object);
    });
  }

  bool carries(ir::Value value) const {
    const ir::Op* load = kernel_.definition(value, ir::Opcode::Load);
    return load != nullptr && (holders_.contains(Object{}) || reaches(load->operands[0], holders_));
  }

  const ir::Kernel& kernel_;
  analysis::Provenance provenance_;
  const std::set<Object>& tensors_;
  std::set<Object> holders_;
};

}  // namespace

bool onlyMovesFloat8(const Binding& binding) {
  const ir::Kernel& kernel = binding.kernel();
  const auto holdsFloat8 = [&](size_t tensor) { return isFloat8(binding.spec().tensors[tensor]); };
  for (const VariableBinding& variable : binding.variables()) {
    if (std::ranges::any_of(binding.tensorsOfGlobal(variable.global), holdsFloat8)) return false;
  }
  std::set<Object> tensors;
  for (uint32_t i = 0; i < kernel.parameters.size(); ++i) {
    if (std::ranges::none_of(binding.tensorsOfParameter(i), holdsFloat8)) continue;
    if (!binding.tensorAt(i)) return false;
    tensors.insert({Object::Kind::Parameter, i});
  }
  if (tensors.empty()) return true;
  const Flow flow(kernel, tensors);
  return !ir::anyOp(kernel, kernel.body, [&](const ir::Op& op) { return flow.interprets(op); });
}

}  // namespace rewarp::port
