#include "backend/tilelang/generate.h"

#include <fmt/format.h>

#include <algorithm>

#include "backend/ascendc/port.h"
#include "backend/ascendc/project/templates.h"
#include "backend/ascendc/vector/generate.h"
#include "backend/tilelang/expressions.h"
#include "backend/tilelang/kernels.h"
#include "backend/tilelang/texts.h"
#include "intent/plan/given.h"
#include "intent/plan/guard.h"
#include "intent/plan/text.h"

namespace rewarp::tilelang {
namespace {

using ascendc::Operator;
using ascendc::vector::CubeStage;
using ascendc::vector::VectorStage;
using intent::Guard;
using intent::Theorem;
using ir::Type;
using Kind = TilePlan::Node::Kind;

/// A plan with more has a loop written out, and TileLang takes up to a minute over each of its sizes.
constexpr int64_t kMostLoads = 64;

/// Every load must see the tensor as it was. It does if the only one is of the element that is then stored.
bool needsCopy(const TilePlan& plan, uint32_t tensor) {
  const auto stores = [&](const TilePlan::Output& output) { return output.access.tensor == tensor; };
  const auto loads = [&](NodeId id) { return plan[id].kind == Kind::Load && plan[id].access.tensor == tensor; };
  if (std::ranges::none_of(plan.outputs, stores)) return false;
  for (NodeId id = 0; id < plan.nodes.size(); ++id) {
    if (loads(id) && (plan.outputs.size() > 1 || plan[id].access != plan.outputs[0].access)) return true;
    if (plan[id].kind == Kind::Reduce && std::ranges::any_of(nodesUnder(plan, id), loads)) return true;
  }
  return false;
}

/// The product as a fold across rows.
VectorStage asFold(const CubeStage& stage, TilePlan& plan) {
  const NodeId a = plan.convert(plan.load(stage.a), Type::F32);
  const NodeId b = plan.convert(plan.load(stage.b), Type::F32);
  return {{{stage.c, plan.reduce(ir::Opcode::FAdd, stage.k, plan.map(ir::Opcode::FMul, {a, b}))}}, stage.n};
}

/// One Python file: a dialect's helpers, the kernels, and `launch`, which checks the guard and runs them.
class FileWriter {
 public:
  FileWriter(const Operator& op, const Theorem& theorem, Dialect dialect, std::vector<int64_t> values)
      : op_(op), theorem_(theorem), stages_(ascendc::vector::splitIntoStages(theorem.plan)) {
    module_ = {
        .dialect = dialect, .plan = stages_.plan, .isForOneShape = op.isForOneShape, .values = std::move(values)};
    for (TilePlan::Parameter& parameter : module_.plan.parameters) {
      parameter.name = module_.names.fresh(parameter.name);
      module_.sources.push_back(parameter.name);
    }
  }

  std::string write() {
    checkTypes();
    host_.closeTo(1);
    bindVariables();
    checkGuard();
    bindTensors();
    std::string definitions;
    std::vector<std::string> kernels;
    for (const auto& stage : stages_.kernels) {
      kernels.push_back(module_.names.fresh(op_.name + "_kernel"));
      const Kernel kernel = writeKernel(stage, kernels.back());
      definitions += kernel.definition + "\n\n";
      host_.line(kernel.call);
    }

    std::string parameters;
    std::vector<std::string> types;
    for (size_t i = 0; i < op_.parameters.size(); ++i) {
      parameters += nameAt(i) + ", ";
      types.push_back(fmt::format(R"("{}": "{}")", op_.parameters[i].name, dtypeOf(op_.parameters[i].type)));
    }
    return fmt::format(
        "# {} in TileLang, for {}. rewarp has {} that the CUDA kernel computes:\n#\n{}\n{}\n\n{}"
        "KERNELS = [{}]\nPARAMETERS = {{{}}}\n\n\n"
        "def launch({}cuda_grid, cuda_block, cuda_shared_bytes=0):\n"
        "    \"\"\"Stands for that launch of the CUDA kernel. Raises a Refusal if the plan does not cover "
        "it.\"\"\"\n{}\n\n{}",
        op_.name, op_.isForOneShape ? "one shape" : "the shapes that `launch` accepts",
        isOnlyTested(theorem_) ? "only tested" : "proved", ascendc::prefixLines("#   ", print(theorem_.plan)),
        helpers(), definitions, fmt::join(kernels, ", "), fmt::join(types, ", "), parameters, host_.text(),
        texts::kHost);
  }

 private:
  const std::string& nameAt(size_t parameter) const { return module_.plan.parameters[parameter].name; }
  std::string spell(const Size& size) const { return print(size, module_.variables); }

  std::string helpers() const {
    if (module_.dialect == Dialect::AscendA2) return std::string(texts::kAscendA2);
    return fmt::format("{}\n\n{}", module_.dialect == Dialect::Cpu ? texts::kCpu : texts::kAscend950, texts::kValues);
  }

  Kernel writeKernel(const std::variant<VectorStage, CubeStage>& stage, const std::string& name) {
    const auto* product = std::get_if<CubeStage>(&stage);
    if (module_.dialect == Dialect::AscendA2) {
      if (product != nullptr) throw Refusal("multiplies matrices");
      return tileKernel(std::get<VectorStage>(stage), module_, name);
    }
    if (product == nullptr) return vectorKernel(std::get<VectorStage>(stage), module_, name);
    if (module_.dialect == Dialect::Cpu) return productKernel(*product, module_, name);
    return vectorKernel(asFold(*product, module_.plan), module_, name);
  }

  void checkTypes() const {
    if (theorem_.plan.outputs.empty()) throw Refusal("stores nothing");
    if (std::ranges::count(theorem_.plan.nodes, Kind::Load, &TilePlan::Node::kind) > kMostLoads) {
      throw Refusal(fmt::format("has a formula of more than {} loads", kMostLoads), ir::Opcode::Load);
    }
    for (const TilePlan::Node& node : module_.plan.nodes) {
      if (node.type == Type::Ptr) throw Refusal("computes with pointers", {}, node.type);
      if (node.type == Type::F64 && module_.dialect != Dialect::Cpu) throw Refusal("computes in double", {}, node.type);
    }
  }

  void require(const std::string& holds, const std::string& need) {
    host_.line(fmt::format("require({}, \"{}\")", holds, need));
  }

  void bindVariables() {
    std::vector<std::string>& variables = module_.variables;
    host_.line("require_cuda_launch(cuda_grid, cuda_block)");
    for (size_t i = 0; i < op_.parameters.size(); ++i) {
      const auto& [name, type, isTensor] = module_.plan.parameters[i];
      if (isTensor) {
        variables.push_back(fmt::format("address_of({})", name));
      } else if (isFloat(type)) {
        host_.line(fmt::format("{0} = float({0})", name));
        variables.push_back(fmt::format("bits_of({}, \"{}\")", name, dtypeOf(type)));
      } else {
        host_.line(fmt::format("{0} = as_signed({0}, {1})", name, bitWidth(type)));
        variables.push_back(name);
      }
    }
    for (const char* level : {"grid", "block"}) {
      for (int i = 0; i < 3; ++i) variables.push_back(fmt::format("cuda_{}[{}]", level, i));
    }
    variables.emplace_back("cuda_shared_bytes");
    for (const auto& [dividend, divisor] : theorem_.plan.quotients) {
      const std::string name = module_.names.fresh("quotient");
      require(spell(divisor) + " > 0", print(divisor, variableNames(theorem_.plan)) + " > 0");
      host_.line(fmt::format("{} = ({}) // ({})", name, spell(dividend), spell(divisor)));
      variables.push_back(name);
    }
    variables.emplace_back("CORES");
  }

  void checkGuard() {
    const std::vector<std::string> names = variableNames(theorem_.plan);
    for (const Guard::Condition& condition : theorem_.guard.conditions) {
      const bool isZero = condition.kind == Guard::Condition::Kind::Zero;
      require(spell(condition.size) + (isZero ? " == 0" : " >= 0"), print(condition, names));
    }
    const auto bytesOf = [&](const Guard::Reach& reach) {
      return fmt::format("{}, {}, {}", nameAt(reach.tensor), spell(reach.begin), spell(reach.end));
    };
    const std::vector<Guard::Reach>& reaches = theorem_.guard.reaches;
    for (size_t i = 0; i < reaches.size(); ++i) {
      const Guard::Reach& reach = reaches[i];
      const std::string& name = names[reach.tensor];
      require(fmt::format("has_bytes({})", bytesOf(reach)),
              fmt::format("{} to have bytes {} to {}", name, print(reach.begin, names), print(reach.end, names)));
      if (reach.alignment > 1) {
        require(fmt::format("address_of({}) % {} == 0", nameAt(reach.tensor), reach.alignment),
                fmt::format("{} to be aligned to {} bytes", name, reach.alignment));
      }
      for (const Guard::Reach& other : std::span(reaches).first(i)) {
        if (other.tensor == reach.tensor || (!other.isWritten && !reach.isWritten)) continue;
        require(fmt::format("are_apart({}, {})", bytesOf(reach), bytesOf(other)),
                fmt::format("{} not to overlap {}", name, names[other.tensor]));
      }
    }
    if (module_.dialect == Dialect::AscendA2) pinSizes();
  }

  /// The kernels for A2 and A3 have this launch's sizes as constants.
  void pinSizes() {
    std::set<Size> sizes;
    const auto addSizes = [&](const TilePlan::Access& access) {
      sizes.insert(access.offset);
      for (const auto& [axis, stride] : access.strides) sizes.insert(stride);
    };
    for (const TilePlan::Axis& axis : theorem_.plan.axes) sizes.insert(axis.extent);
    for (const TilePlan::Node& node : theorem_.plan.nodes) addSizes(node.access);
    for (const TilePlan::Output& output : theorem_.plan.outputs) addSizes(output.access);
    for (const Size& size : sizes) {
      if (size.constant()) continue;
      const int64_t value = size.at(module_.values).value_or(0);
      require(fmt::format("{} == {}", spell(size), value),
              fmt::format("{} == {}", print(size, variableNames(theorem_.plan)), value));
    }
  }

  void bindTensors() {
    std::set<uint32_t> used;
    for (const TilePlan::Output& output : theorem_.plan.outputs) used.insert(output.access.tensor);
    for (const TilePlan::Node& node : theorem_.plan.nodes) {
      if (node.kind == Kind::Load) used.insert(node.access.tensor);
    }
    for (const uint32_t tensor : used) {
      const auto& [name, type, isTensor] = module_.plan.parameters[tensor];
      const std::string stored = storedAs(type, module_.dialect);
      host_.line(fmt::format("{0} = flat({0}, \"{1}\"{2})", name, dtypeOf(type),
                             stored == dtypeOf(type) ? "" : ", \"" + stored + "\""));
      if (!needsCopy(theorem_.plan, tensor)) continue;
      module_.sources[tensor] = module_.names.fresh(name + "_before");
      host_.line(fmt::format("{} = {}.clone()", module_.sources[tensor], name));
    }
    for (size_t i = 0; i < stages_.workspaces.size(); ++i) {
      host_.line(fmt::format("{} = workspace({})", nameAt(op_.parameters.size() + i), spell(stages_.workspaces[i])));
    }
  }

  const Operator& op_;
  const Theorem& theorem_;
  const ascendc::vector::Stages stages_;
  Module module_;
  Script host_;
};

[[noreturn]] void refuse(const ir::Program& program, std::string code, std::string_view reason, ir::Location location) {
  const ir::Kernel& kernel = program.kernels[0];
  throw Error(Failure::Unsupported,
              Diagnostic{.code = std::move(code),
                         .message = fmt::format("`{}` has no TileLang program: {}", kernel.name, reason),
                         .location = program.resolve(location.line != 0 ? location : kernel.location),
                         .suggestedFix = "run it with --backend cpu, or port it thread for thread with --backend "
                                         "ascendc --npu-arch dav-3510"});
}

Theorem prove(const ir::Program& program, const ascendc::Case& launch) {
  intent::Recognition found = ascendc::proveLaunch(program, launch);
  if (const auto* obstacle = std::get_if<intent::Obstacle>(&found)) {
    refuse(program, "no_intent", "that needs a proved intent, and " + obstacle->reason, obstacle->location);
  }
  return std::get<Theorem>(std::move(found));
}

Operator generate(const ir::Program& program, Theorem& theorem) {
  Operator op = ascendc::vector::describe(program, theorem);
  op.architecture = "TileLang";
  try {
    op.source = FileWriter(op, theorem, Dialect::Cpu, {}).write();
  } catch (const Refusal& refusal) {
    refuse(program, "unsupported_plan", "it " + refusal.lack, locate(program.kernels[0], refusal));
  }
  return op;
}

}  // namespace

Operator portToCpu(const ir::Program& program, const ascendc::Case& launch) {
  Theorem theorem = prove(program, launch);
  return generate(program, theorem);
}

Operator portToAll(const ir::Program& program, const ascendc::Case& launch) {
  Theorem theorem = prove(program, launch);
  Operator op = generate(program, theorem);
  const ir::Kernel& kernel = program.kernels[0];
  const std::vector<int64_t> values =
      withQuotients(theorem.plan, ascendc::shapeOf(kernel, launch).values(kernel)).value_or(std::vector<int64_t>{});
  for (const auto& [dialect, suffix] :
       {std::pair(Dialect::Ascend950, "_950.py"), std::pair(Dialect::AscendA2, "_a2.py")}) {
    try {
      std::string text = FileWriter(op, theorem, dialect, values).write();
      op.files[op.name + suffix] = std::move(text);
    } catch (const Refusal& refusal) {
      op.caveats.push_back(
          {.severity = Severity::Warning,
           .code = "dialect_omitted",
           .message = fmt::format("the project has no {}{}, as the kernel {}", op.name, suffix, refusal.lack),
           .location = program.resolve(locate(kernel, refusal)),
           .suggestedFix =
               refusal.type == Type::F64 ? "use float, as no Ascend chip has double" : "try --backend ascendc"});
    }
  }
  return op;
}

}  // namespace rewarp::tilelang
