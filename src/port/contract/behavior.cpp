#include "port/contract/behavior.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/uniformity.h"
#include "ir/walk.h"
#include "port/contract/accesses.h"

namespace rewarp::port {
namespace {

using analysis::Object;
using ir::Opcode;

std::string_view scopeName(ir::Scope scope) {
  return scope == ir::Scope::Block ? "block" : scope == ir::Scope::Device ? "device" : "system";
}

/// Empty for an op that every kernel may have.
std::string_view featureOf(const ir::Op& op) {
  if (ir::isReadModifyWrite(op.opcode) || (op.has(ir::Reads | ir::Writes) && op.access.order != ir::Order::None)) {
    return "atomics";
  }
  if (op.access.isVolatile) return "volatile";
  if (ir::isShuffle(op.opcode)) return "warp_shuffle";
  if (op.has(ir::Maths)) return "math_library";
  switch (op.opcode) {
    case Opcode::Barrier: return "syncthreads";
    case Opcode::BarrierCount: return "syncthreads_vote";
    case Opcode::GridBarrier: return "grid_sync";
    case Opcode::NamedBarrier:
    case Opcode::NamedArrive: return "named_barrier";
    case Opcode::SyncWarp: return "syncwarp";
    case Opcode::Ballot: return "warp_vote";
    case Opcode::MatchAny: return "warp_match";
    case Opcode::ActiveMask: return "active_mask";
    case Opcode::Fence: return "threadfence";
    case Opcode::Allocate:
    case Opcode::Free: return "device_heap";
    case Opcode::Clock: return "clock";
    case Opcode::Print: return "printf";
    case Opcode::Trap: return "assert";
    default: return {};
  }
}

std::string_view featureOf(ir::Type type) {
  return type == ir::Type::F16    ? "float16"
         : type == ir::Type::BF16 ? "bfloat16"
         : type == ir::Type::F64  ? "float64"
                                  : "";
}

class Scanner {
 public:
  explicit Scanner(const Binding& binding)
      : binding_(binding),
        kernel_(binding.kernel()),
        accesses_(kernel_),
        provenance_(kernel_),
        threads_(kernel_),
        data_(kernel_, kernel_.body, [this](const ir::Op& op, const analysis::Uniformity& known) {
          return readsData(op) || known.anyOperandVaries(op);
        }) {}

  Behavior scan() {
    cite("kernel", fmt::format("defines the kernel `{}`", kernel_.name), kernel_.location);
    for (const MemoryAccess& access : accesses_.all()) {
      for (const Object object : access.objects) scanAccess(*access.op, object);
    }
    ir::walk(kernel_, kernel_.body, [&](ir::OpId id) { scanOp(id); });
    scanMemory();
    result_.features.erase("");
    return std::move(result_);
  }

 private:
  /// The fields of a struct passed by value are arguments, not data.
  bool readsData(const ir::Op& op) const {
    return op.has(ir::Reads) && std::ranges::any_of(provenance_.of(op.operands[0]), [&](Object object) {
             return object.kind != Object::Kind::Parameter || kernel_.parameters[object.index].aggregateSize == 0;
           });
  }

  /// The id of the evidence, and whether it is new: inlining repeats an op at one place in the source.
  std::pair<std::string, bool> cite(std::string kind, std::string claim, ir::Location location) {
    const auto [found, added] = cited_.try_emplace({location, claim}, fmt::format("e{}", cited_.size() + 1));
    if (added) result_.evidence.push_back({found->second, std::move(kind), std::move(claim), resolve(location)});
    return {found->second, added};
  }

  SourceLocation resolve(ir::Location location) const { return binding_.program().resolve(location); }

  /// Empty for what lasts no longer than a block, or cannot change.
  std::string targetName(Object object) const {
    if (const std::optional<size_t> tensor = tensorOf(binding_, object)) return binding_.spec().tensors[*tensor].name;
    switch (object.kind) {
      case Object::Kind::Parameter: return kernel_.parameters[object.index].name;
      case Object::Kind::Global: {
        const ir::Global& global = binding_.program().globals[object.index];
        return global.space == ir::Global::Space::Literal ? "" : global.name;
      }
      case Object::Kind::Unknown: return "<indirect>";
      case Object::Kind::Variable: break;
    }
    return {};
  }

  void scanAccess(const ir::Op& op, Object object) {
    const std::string target = targetName(object);
    if (target.empty()) return;
    const std::string operation(ir::nameOf(op.opcode));
    const bool isAtomic = ir::isReadModifyWrite(op.opcode);
    const char* verb = isAtomic ? "atomically updates" : op.has(ir::Writes) ? "writes" : "reads";
    const std::string evidence = cite(operation, fmt::format("{} `{}`", verb, target), op.location).first;
    if (isAtomic) {
      const bool commutes = op.opcode != Opcode::AtomicExchange && op.opcode != Opcode::AtomicCas;
      addEffect({"atomic", target, operation, commutes && op.opcode != Opcode::AtomicFAdd, commutes}, evidence);
    } else if (op.has(ir::Writes)) {
      addEffect({accesses_.usageOf(object).read ? "inplace_update" : "pure_store", target, operation, true}, evidence);
    }
  }

  void addEffect(Effect effect, const std::string& evidence) {
    auto found = std::ranges::find_if(result_.effects, [&](const Effect& other) {
      return other.target == effect.target && other.operation == effect.operation;
    });
    if (found == result_.effects.end()) found = result_.effects.insert(found, std::move(effect));
    if (std::ranges::count(found->evidence, evidence) == 0) found->evidence.push_back(evidence);
  }

  void scanOp(ir::OpId id) {
    const ir::Op& op = kernel_[id];
    result_.features.emplace(featureOf(op));
    for (const ir::Value value : op.results) result_.features.emplace(featureOf(kernel_.typeOf(value)));

    if (op.opcode == Opcode::Print) {
      addEffect({"print", "<stdout>", "printf", false}, cite("print", "prints", op.location).first);
    } else if (op.opcode == Opcode::Trap) {
      addEffect({"assertion", "<launch>", "trap"}, cite("trap", "may fail the launch", op.location).first);
    } else if (op.has(ir::BlockWide | ir::WarpWide) || op.opcode == Opcode::Fence) {
      const std::string kind(featureOf(op));
      const std::string scope(op.opcode == Opcode::GridBarrier ? "grid"
                              : op.has(ir::BlockWide)          ? "block"
                              : op.has(ir::WarpWide)           ? "warp"
                                                               : scopeName(op.access.scope));
      const auto [evidence, added] = cite("sync", fmt::format("{} across a {}", kind, scope), op.location);
      if (added) result_.sync.push_back({kind, scope, resolve(op.location), evidence});
    } else if (op.opcode == Opcode::If || op.opcode == Opcode::Loop) {
      const std::string kind = op.opcode == Opcode::If ? "branch" : "loop";
      const ControlFlow flow{kind, resolve(op.location), threads_.diverges(id), data_.diverges(id)};
      const std::string claim = fmt::format("a {} {}{}", flow.divergent ? "divergent" : "uniform", kind,
                                            flow.dataDependent ? " that depends on data" : "");
      if (const auto [evidence, added] = cite("control_flow", claim, op.location); added) {
        result_.controlFlow.push_back(flow);
        result_.controlFlow.back().evidence = evidence;
      }
    }
  }

  void scanMemory() {
    std::vector<MemorySpace>& spaces = result_.memorySpaces;
    for (const TensorSpec& tensor : binding_.spec().tensors) spaces.push_back({tensor.name, "global", "launch"});
    for (uint32_t i = 0; i < binding_.program().globals.size(); ++i) {
      const ir::Global& global = binding_.program().globals[i];
      const Usage usage = accesses_.usageOf({Object::Kind::Global, i});
      if (global.space == ir::Global::Space::Literal || !(usage.read || usage.written)) continue;
      const bool isConstant = global.space == ir::Global::Space::Constant;
      spaces.push_back({global.name, isConstant ? "constant" : "global", "program", global.size});
      result_.features.insert(isConstant ? "constant_memory" : "device_variable");
    }
    for (const ir::Variable& variable : kernel_.variables) {
      if (variable.space == ir::Variable::Space::Local) {
        spaces.push_back({variable.name, "local", "thread", variable.size});
        continue;
      }
      const bool isDynamic = variable.space == ir::Variable::Space::DynamicShared;
      spaces.push_back({variable.name, "shared", "block", isDynamic ? std::nullopt : std::optional(variable.size)});
      result_.features.insert("shared_memory");
      if (isDynamic) result_.features.insert("dynamic_shared_memory");
      cite("memory", fmt::format("declares shared `{}`", variable.name), variable.location);
    }
  }

  const Binding& binding_;
  const ir::Kernel& kernel_;
  const Accesses accesses_;
  const analysis::Provenance provenance_;
  const analysis::Uniformity threads_;
  /// Under this one, "varying" means "may depend on what memory holds".
  const analysis::Uniformity data_;
  std::map<std::pair<ir::Location, std::string>, std::string> cited_;
  Behavior result_;
};

}  // namespace

Behavior analyzeBehavior(const Binding& binding) { return Scanner(binding).scan(); }

}  // namespace rewarp::port
