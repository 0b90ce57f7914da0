#include "port/contract/accesses.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/walk.h"

namespace rewarp::port {

using analysis::Object;

namespace {

constexpr Object kUnknown{Object::Kind::Unknown, 0};

Diagnostic writtenInputError(const Binding& binding, size_t tensor, const ir::Op* store) {
  const TensorSpec& spec = binding.spec().tensors[tensor];
  return {.code = "access_mismatch",
          .message = fmt::format("the kernel writes `{}`, but {}.access is `read`", spec.name, spec.origin.key),
          .location = binding.program().resolve(store != nullptr ? store->location : binding.kernel().location),
          .label = store != nullptr ? "written here" : "",
          .related = {{spec.origin.location, "declared `read` here"}},
          .suggestedFix = "make its access `write`, or `read_write` if the kernel uses what it held before"};
}

template <typename Test>
const ir::Op* firstWrite(const Accesses& accesses, const Test& test) {
  for (const MemoryAccess& access : accesses.all()) {
    if (access.op->has(ir::Writes) && test(access.objects)) return access.op;
  }
  return nullptr;
}

}  // namespace

bool MemoryAccess::mayTouch(Object object) const { return std::ranges::find(objects, object) != objects.end(); }

Accesses::Accesses(const ir::Kernel& kernel) : kernel_(kernel), provenance_(kernel) {
  ir::walk(kernel, kernel.body, [&](ir::OpId id) {
    const ir::Op& op = kernel[id];
    if (op.has(ir::Reads | ir::Writes)) accesses_.push_back({&op, provenance_.of(op.operands[0])});
  });
}

Usage Accesses::usageOf(Object object) const {
  Usage usage;
  for (const MemoryAccess& access : accesses_) {
    if (!access.mayTouch(object) && !(provenance_.escapes(object) && access.mayTouch(kUnknown))) continue;
    usage.read |= access.op->has(ir::Reads);
    usage.written |= access.op->has(ir::Writes);
  }
  return usage;
}

std::optional<Usage> Accesses::usageOf(const Binding& binding, size_t tensor) const {
  Usage usage;
  const auto merge = [&](Object object, const std::vector<size_t>& reached) {
    if (std::ranges::find(reached, tensor) == reached.end()) return true;
    const Usage part = usageOf(object);
    usage = {usage.read || part.read, usage.written || part.written};
    return tensorOf(binding, object) == tensor;
  };
  for (uint32_t i = 0; i < kernel_.parameters.size(); ++i) {
    if (!merge({Object::Kind::Parameter, i}, binding.tensorsOfParameter(i))) return std::nullopt;
  }
  for (uint32_t i = 0; i < binding.program().globals.size(); ++i) {
    if (!merge({Object::Kind::Global, i}, binding.tensorsOfGlobal(i))) return std::nullopt;
  }
  return usage;
}

std::vector<Access> Accesses::suggestAccess() const {
  std::vector<Access> access;
  for (uint32_t i = 0; i < kernel_.parameters.size(); ++i) {
    const ir::Parameter& parameter = kernel_.parameters[i];
    const bool leadsOn = std::ranges::any_of(parameter.layout.fields, [&](const ir::Field& field) {
      return field.indirections > (parameter.aggregateSize != 0 ? 0 : 1);
    });
    const bool mayBeWritten = leadsOn && usageOf(kUnknown).written;
    access.push_back(mayBeWritten ? Access::ReadWrite : usageOf({Object::Kind::Parameter, i}).access());
  }
  return access;
}

std::optional<size_t> tensorOf(const Binding& binding, Object object) {
  if (object.kind == Object::Kind::Parameter) return binding.tensorAt(object.index);
  for (const VariableBinding& variable : binding.variables()) {
    if (object == Object{Object::Kind::Global, static_cast<uint32_t>(variable.global)}) return variable.storage;
  }
  return std::nullopt;
}

std::vector<Diagnostic> checkAccess(const Binding& binding) {
  if (!binding.kernel().rejections.empty()) return {};
  const Accesses accesses(binding.kernel());
  std::vector<Diagnostic> errors;
  std::vector<Diagnostic> warnings;
  for (size_t tensor = 0; tensor < binding.spec().tensors.size(); ++tensor) {
    const TensorSpec& spec = binding.spec().tensors[tensor];
    const ir::Op* store = firstWrite(accesses, [&](const std::vector<Object>& objects) {
      return objects.size() == 1 && tensorOf(binding, objects.front()) == tensor;
    });
    if (spec.access == Access::Read && store != nullptr) errors.push_back(writtenInputError(binding, tensor, store));

    const std::optional<Usage> usage = accesses.usageOf(binding, tensor);
    if (spec.access == Access::Write && usage && !usage->written) {
      warnings.push_back(spec.origin.diagnostic(
          "access_mismatch", "its access is `write`, but the kernel never writes it", "make its access `read`"));
      warnings.back().severity = Severity::Warning;
    }
  }
  if (!errors.empty()) throw Error(Failure::BadInput, std::move(errors));
  return warnings;
}

Diagnostic writtenInputError(const Binding& binding, size_t tensor) {
  const Accesses accesses(binding.kernel());
  const ir::Op* store = firstWrite(accesses, [&](const std::vector<Object>& objects) {
    return std::ranges::any_of(objects, [&](Object object) { return tensorOf(binding, object) == tensor; });
  });
  const auto isUnknown = [](const std::vector<Object>& objects) { return std::ranges::count(objects, kUnknown) != 0; };
  return writtenInputError(binding, tensor, store != nullptr ? store : firstWrite(accesses, isUnknown));
}

}  // namespace rewarp::port
