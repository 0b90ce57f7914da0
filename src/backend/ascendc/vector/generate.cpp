#include "backend/ascendc/vector/generate.h"

#include <fmt/core.h>

#include <algorithm>

#include "backend/ascendc/project/templates.h"
#include "backend/ascendc/vector/kernel.h"
#include "backend/ascendc/vector/refusal.h"
#include "intent/plan/given.h"
#include "ir/walk.h"

namespace rewarp::ascendc::vector {
namespace {

constexpr const char* kCubeIncludes = R"(#include "kernel_tiling/kernel_tiling.h"
#include "tiling/tiling_api.h"

#define ASCENDC_CUBE_ONLY
#include "lib/matmul_intf.h"
)";

/// Names come from the user's source, and end up in code.
template <typename Item>
void makeIdentifiers(std::vector<Item>& items) {
  std::vector<std::string> names(items.size());
  std::ranges::transform(items, names.begin(), &Item::name);
  names = identifiers(names);
  for (size_t i = 0; i < items.size(); ++i) items[i].name = names[i];
}

std::string summarize(const Stages& stages, const std::string& basis) {
  std::string text;
  for (const auto& kernel : stages.kernels) {
    text += text.empty() ? "a " : ", then a ";
    text += std::holds_alternative<CubeStage>(kernel) ? "cube kernel" : "vector kernel";
  }
  return text + ", " + basis;
}

std::string allocate(const std::string& name, const std::string& bytes) {
  return fmt::format(
      "  const tiles::Workspace {0}({1}, stream);\n"
      "  if ({0}.Address() == nullptr) return \"cannot allocate a workspace\";\n",
      name, bytes);
}

void writeSource(Operator& op, const intent::Theorem& theorem) {
  const Stages stages = splitIntoStages(theorem.plan);
  Tiling tiling(theorem, stages.plan);
  std::string kernels;
  std::string launches;
  bool usesCube = false;
  for (size_t i = 0; i < stages.kernels.size(); ++i) {
    const KernelContext context{stages.plan, tiling, op.name,
                                op.name + "_kernel" + (stages.kernels.size() == 1 ? "" : std::to_string(i))};
    const auto* product = std::get_if<CubeStage>(&stages.kernels[i]);
    const Kernel kernel = product != nullptr ? cubeKernel(*product, context)
                                             : vectorKernel(std::get<VectorStage>(stages.kernels[i]), context);
    kernels += kernel.definition;
    launches += kernel.launch;
    op.kernels.push_back(kernel.facts);
    usesCube |= product != nullptr;
  }

  std::string addresses = usesCube ? allocate("library", "tiles::Chip()->GetLibApiWorkSpaceSize()") : "";
  for (size_t i = 0; i < stages.plan.parameters.size(); ++i) {
    const std::string& name = stages.plan.parameters[i].name;
    if (i >= op.parameters.size()) {
      addresses += allocate(name, tiling.size(name + "_bytes", stages.workspaces[i - op.parameters.size()] * 4));
      addresses += fmt::format("  uint8_t* {0}_address = {0}.Address();\n", name);
    } else if (stages.plan.parameters[i].isTensor) {
      addresses +=
          fmt::format("  [[maybe_unused]] uint8_t* {0}_address = static_cast<uint8_t*>(arguments.{0});\n", name);
    }
  }

  // Freeing a workspace waits too, but cannot tell the caller of a fault.
  if (usesCube || !stages.workspaces.empty())
    launches += "  if (aclrtSynchronizeStream(stream) != ACL_SUCCESS) return \"has failed on the device\";\n";

  op.summary = summarize(stages, op.summary);
  op.source = fillTemplate("kernels.asc", {{"NAME", op.name},
                                           {"SUMMARY", op.summary},
                                           {"INCLUDES", usesCube ? kCubeIncludes : ""},
                                           {"KERNELS", kernels},
                                           {"LAUNCHES", addresses + launches}});
  for (const char* header : {"tile-device.h", "tile-host.h", "tile-split.h"}) op.files[header] = fillTemplate(header);
  tiling.finish(op);
  op.plan = theorem.plan;
}

}  // namespace

Operator describe(const ir::Program& program, intent::Theorem& theorem) {
  makeIdentifiers(theorem.plan.parameters);
  makeIdentifiers(theorem.plan.axes);
  const TilePlan& plan = theorem.plan;
  Operator op{.name = identifiers(std::span(&program.kernels[0].name, 1))[0],
              .architecture = std::string(kVectorArchitecture),
              .libraries = {"tiling_api", "register", "platform"},
              .isForOneShape = theorem.level == intent::Level::ThisShape};
  op.summary = isOnlyTested(theorem) ? "from a plan that is only tested, for one shape"
               : op.isForOneShape    ? "from a proof for one shape"
                                     : "from a proof for all shapes";
  if (isOnlyTested(theorem)) {
    op.caveats.push_back(
        {.severity = Severity::Warning,
         .code = "plan_only_tested",
         .message = "the ported code follows a plan that is only tested, and may be wrong on other data",
         .location = program.resolve(program.kernels[0].location),
         .suggestedFix = "verify it with --input on your own data"});
  }
  for (const auto& [name, type, isTensor] : plan.parameters) {
    op.parameters.push_back(
        {name, isTensor ? Operator::Parameter::Kind::Tensor : Operator::Parameter::Kind::Scalar, type});
  }
  for (const TilePlan::Output& output : plan.outputs) op.parameters[output.access.tensor].isWritten = true;
  for (const intent::Difference& difference : theorem.differences) {
    if (!difference.changesRange) continue;
    op.caveats.push_back(
        {.severity = Severity::Warning,
         .code = "range_differs",
         .message =
             "the ported code follows the proved formula, and may differ in more than rounding: " + difference.text,
         .location = program.resolve(difference.location.line != 0 ? difference.location : program.kernels[0].location),
         .suggestedFix = "verify it with --input on data that reaches those values"});
  }
  const ir::Kernel& kernel = program.kernels[0];
  if (std::ranges::count(plan.nodes, ir::Opcode::Fma, &TilePlan::Node::opcode) != 0) {
    op.roundings.push_back({program.resolve(locate(kernel, Refusal("", ir::Opcode::Fma))),
                            "CUDA fuses a product and a sum such as this, and the port rounds the product first, as "
                            "`__fmul_rn(a, b) + c` does"});
  }
  if (!theorem.isExact) {
    op.roundings.push_back(
        {program.resolve(kernel.location),
         "the port follows a formula that equals this over the reals, and may round in other places"});
  }
  return op;
}

ir::Location locate(const ir::Kernel& kernel, const Refusal& refusal) {
  std::optional<ir::Location> found;
  ir::walk(kernel, kernel.body, [&](ir::OpId id) {
    const ir::Op& op = kernel[id];
    const auto hasType = [&](ir::Value value) { return kernel.typeOf(value) == refusal.type; };
    const bool isAccess = op.opcode == ir::Opcode::Load || op.opcode == ir::Opcode::Store;
    const bool usesType = (isAccess || refusal.type == ir::Type::F64) &&
                          (std::ranges::any_of(op.results, hasType) || std::ranges::any_of(op.operands, hasType));
    if (!found && op.location.line != 0 && (op.opcode == refusal.opcode || usesType)) found = op.location;
  });
  return found.value_or(kernel.location);
}

Operator generate(const ir::Program& program, intent::Theorem theorem) {
  Operator op = describe(program, theorem);
  try {
    if (theorem.plan.outputs.empty()) throw Refusal("stores nothing");
    writeSource(op, theorem);
  } catch (const Refusal& refusal) {
    const ir::Kernel& kernel = program.kernels[0];
    const bool isDouble = refusal.type == ir::Type::F64;
    throw Error(
        Failure::Unsupported,
        Diagnostic{.code = "unsupported_plan",
                   .message = fmt::format("`{}` has no vector code for A2 and A3: it {}", kernel.name,
                                          isDouble ? "computes in double" : refusal.lack),
                   .location = program.resolve(locate(kernel, refusal)),
                   .suggestedFix = isDouble ? "use float, and write constants as 1.0f: no Ascend chip has double"
                                            : "port it thread for thread to the 950, with --npu-arch dav-3510"});
  }
  return op;
}

}  // namespace rewarp::ascendc::vector
