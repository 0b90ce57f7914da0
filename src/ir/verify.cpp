#include "ir/verify.h"

#include <fmt/core.h>

#include <bit>

#include "ir/builder.h"
#include "ir/keywords.h"
#include "ir/layout_fit.h"

namespace rewarp::ir {
namespace {

/// So that a size can be rounded up, or added to others, and not wrap.
constexpr uint64_t kMaxVariableBytes = uint64_t{1} << 47;

std::string describe(const std::vector<Type>& types) {
  std::string text;
  for (const Type type : types) text += fmt::format("{}{}", text.empty() ? "" : ", ", nameOf(type));
  return '(' + text + ')';
}

bool isValid(const Program& program, Location location) {
  return location.line == 0 || location.file < program.files.size();
}

/// Each check returns false once it has recorded a flaw.
class Verifier {
 public:
  Verifier(const Program& program, const Kernel& kernel)
      : program_(program),
        kernel_(kernel),
        visible_(kernel.valueCount()),
        seen_(kernel.opCount()),
        open_(kernel.opCount()) {}

  std::optional<Flaw> run() {
    if (checkDeclarations() && checkRegion(kernel_.body, {})) return std::nullopt;
    return std::move(flaw_);
  }

 private:
  bool fail(std::string_view message) {
    flaw_.message = flaw_.op ? fmt::format("`{}` {}", nameOf(kernel_[flaw_.op].opcode), message) : std::string(message);
    return false;
  }

  bool require(bool condition, std::string_view message) { return condition || fail(message); }

  bool owns(Value value, ValueInfo::Kind kind, OpId owner, size_t position) const {
    if (value.index >= kernel_.valueCount()) return false;
    const ValueInfo& info = kernel_[value];
    return info.kind == kind && info.owner == owner && info.position == position;
  }

  bool checkOwned(const std::vector<Value>& values, ValueInfo::Kind kind, OpId owner) {
    for (size_t i = 0; i < values.size(); ++i) {
      if (!owns(values[i], kind, owner, i)) return fail("lists a value that it does not define");
    }
    return true;
  }

  bool checkDeclarations() {
    for (size_t i = 0; i < kernel_.parameters.size(); ++i) {
      const Parameter& parameter = kernel_.parameters[i];
      if (!owns(parameter.value, ValueInfo::Kind::KernelParameter, {}, i)) return fail("a parameter has no value");
      if ((parameter.aggregateSize != 0 || parameter.isRestrict) && kernel_.typeOf(parameter.value) != Type::Ptr) {
        return fail(fmt::format("parameter `{}` must be a ptr", parameter.name));
      }
      if (parameter.aggregateSize > kMaxAggregateBytes) {
        return fail(fmt::format("parameter `{}` has more than {} bytes", parameter.name, kMaxAggregateBytes));
      }
      if (!fitsIn(parameter.layout, argumentSize(parameter, kernel_.typeOf(parameter.value)))) {
        return fail(fmt::format("the layout of parameter `{}` does not fit it", parameter.name));
      }
      visible_[parameter.value.index] = true;
    }
    bool located = isValid(program_, kernel_.location);
    size_t dynamic = 0;
    for (const Variable& variable : kernel_.variables) {
      if (!std::has_single_bit(variable.alignment) || variable.elementSize == 0) {
        return fail(fmt::format("`{}` needs an element size, and a power of two as its alignment", variable.name));
      }
      if (variable.size > kMaxVariableBytes) {
        return fail(fmt::format("`{}` is larger than any address space", variable.name));
      }
      dynamic += variable.space == Variable::Space::DynamicShared;
      located = located && isValid(program_, variable.location);
    }
    for (const Rejection& rejection : kernel_.rejections) located = located && isValid(program_, rejection.location);
    return require(dynamic <= 1, "a kernel has at most one dynamic shared variable") &&
           require(located, "a declaration is located in an unknown file");
  }

  bool checkRegion(const Region& region, OpId owner) {
    flaw_.op = owner;
    if (region.ops.empty()) return fail("has an empty region");
    for (const Value parameter : region.parameters) visible_[parameter.index] = true;
    for (size_t i = 0; i < region.ops.size(); ++i) {
      const OpId id = region.ops[i];
      if (id.index >= kernel_.opCount()) return fail("lists an op that does not exist");
      flaw_.op = id;
      const bool last = i + 1 == region.ops.size();
      if (kernel_[id].has(Terminator) != last) return fail(last ? "cannot end a region" : "must end its region");
      if (!checkOp(id)) return false;
    }
    for (const Value parameter : region.parameters) visible_[parameter.index] = false;
    for (const OpId id : region.ops) {
      for (const Value result : kernel_[id].results) visible_[result.index] = false;
    }
    return true;
  }

  bool checkOp(OpId id) {
    const Op& op = kernel_[id];
    if (seen_[id.index]) return fail("is listed twice");
    seen_[id.index] = true;
    for (const Value operand : op.operands) {
      if (operand.index >= visible_.size() || !visible_[operand.index]) return fail("uses a value that is not visible");
    }
    const size_t regions = op.opcode == Opcode::If ? 2 : op.has(Construct) ? 1 : 0;
    const bool valid = checkOwned(op.results, ValueInfo::Kind::Result, id) &&
                       require(op.regions.size() == regions, "has the wrong number of regions") &&
                       require(isValid(program_, op.location), "is located in an unknown file") &&
                       (infoOf(op.opcode).operands == "*" || checkSignature(op)) && checkParticulars(op) &&
                       checkRegions(id);
    for (const Value result : op.results) {
      if (valid) visible_[result.index] = true;
    }
    return valid;
  }

  bool checkRegions(OpId id) {
    const Op& op = kernel_[id];
    open_[id.index] = true;
    for (const Region& region : op.regions) {
      flaw_.op = id;
      if (!checkOwned(region.parameters, ValueInfo::Kind::LoopParameter, id)) return false;
      const bool fed = op.opcode == Opcode::Loop ? checkFeeds(op, region.parameters)
                                                 : require(region.parameters.empty(), "has parameters");
      if (!fed || !checkRegion(region, id)) return false;
    }
    open_[id.index] = false;
    return true;
  }

  bool checkSignature(const Op& op) {
    const OpInfo& info = infoOf(op.opcode);
    if (op.operands.size() != info.operands.size()) return fail(fmt::format("takes {} operands", info.operands.size()));
    if (op.results.size() != info.result.size()) return fail(info.result.empty() ? "has no result" : "has one result");
    std::optional<Type> t;
    const auto fits = [&](char letter, Value value) {
      const Type type = kernel_.typeOf(value);
      if (letter == 'U') return belongsTo(type, info.u);
      if (letter != 'T') return type == fixedType(letter);
      if (!t) t = type;
      return type == t && belongsTo(type, info.t);
    };
    for (size_t i = 0; i < op.operands.size(); ++i) {
      if (!fits(info.operands[i], op.operands[i]))
        return fail("cannot take " + describe(typesOf(kernel_, op.operands)));
    }
    return op.results.empty() || fits(info.result[0], op.result()) ||
           fail("cannot give " + describe(typesOf(kernel_, op.results)));
  }

  bool checkFeeds(const Op& op, const std::vector<Value>& receivers) {
    const std::vector<Type> given = typesOf(kernel_, op.operands);
    const std::vector<Type> wanted = typesOf(kernel_, receivers);
    return given == wanted || fail(fmt::format("passes {} where {} is needed", describe(given), describe(wanted)));
  }

  bool checkJump(const Op& op) {
    if (op.target.index >= open_.size() || !open_[op.target.index]) return fail("is not inside its target");
    const Op& target = kernel_[op.target];
    if (!op.results.empty()) return fail("has no result");
    if (op.opcode == Opcode::Break) return checkFeeds(op, target.results);
    return require(target.opcode == Opcode::Loop, "must target a loop") && checkFeeds(op, target.regions[0].parameters);
  }

  /// What the op table cannot say.
  bool checkParticulars(const Op& op) {
    const auto growth = [&] {
      return static_cast<int>(bitWidth(kernel_.typeOf(op.result())) - bitWidth(kernel_.typeOf(op.operands[0])));
    };
    switch (op.opcode) {
      case Opcode::Constant: return require(op.immediate <= allOnes(kernel_.typeOf(op.result())), "has stray bits");
      case Opcode::Address: return require(op.immediate < kernel_.variables.size(), "names no variable");
      case Opcode::GlobalAddress: return require(op.immediate < program_.globals.size(), "names no global");
      case Opcode::Trunc: return require(growth() < 0, "must narrow");
      case Opcode::ZExt:
      case Opcode::SExt: return require(growth() > 0, "must widen");
      case Opcode::Bitcast: return require(growth() == 0, "must keep the width");
      case Opcode::If: return require(typesOf(kernel_, op.operands) == std::vector{Type::I1}, "takes one i1");
      case Opcode::Block: return require(op.operands.empty(), "takes no operands");
      case Opcode::Break:
      case Opcode::Continue: return checkJump(op);
      default:
        if (op.has(Immediate)) return require(op.immediate < 3, "names no axis");
        return !keywords::usesAccess(op) ||
               require(std::has_single_bit(op.access.alignment), "needs a power of two as its alignment");
    }
  }

  const Program& program_;
  const Kernel& kernel_;
  std::vector<bool> visible_;
  std::vector<bool> seen_;
  std::vector<bool> open_;
  Flaw flaw_;
};

}  // namespace

std::optional<Flaw> findFlaw(const Program& program, const Kernel& kernel) { return Verifier(program, kernel).run(); }

std::optional<Flaw> findFlaw(const Program& program, const Global& global) {
  if (!std::has_single_bit(global.alignment)) return Flaw{"the alignment is not a power of two"};
  if (global.size > kMaxVariableBytes) return Flaw{"the global is larger than any address space"};
  if (global.initializer.size() > global.size) return Flaw{"the initialiser is larger than the global"};
  if (!fitsIn(global.layout, global.size)) return Flaw{"the layout does not fit the global"};
  for (const auto& [offset, target] : global.relocations) {
    if (offset > global.size || global.size - offset < sizeOf(Type::Ptr)) return Flaw{"a relocation is out of bounds"};
    if (target >= program.globals.size()) return Flaw{"a relocation names no global"};
  }
  return std::nullopt;
}

std::vector<Diagnostic> verify(const Program& program) {
  std::vector<Diagnostic> diagnostics;
  const auto report = [&](const std::string& owner, const Flaw& flaw, Location location) {
    diagnostics.push_back({.code = "invalid_ir",
                           .message = fmt::format("in `{}`: {}", owner, flaw.message),
                           .location = isValid(program, location) ? program.resolve(location) : SourceLocation{}});
  };
  for (const Global& global : program.globals) {
    if (const std::optional<Flaw> flaw = findFlaw(program, global)) report(global.name, *flaw, {});
  }
  for (const Kernel& kernel : program.kernels) {
    if (const std::optional<Flaw> flaw = findFlaw(program, kernel)) {
      report(kernel.name, *flaw, flaw->op ? kernel[flaw->op].location : kernel.location);
    }
  }
  return diagnostics;
}

}  // namespace rewarp::ir
