#include "backend/ascendc/simt/generate.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/provenance.h"
#include "backend/ascendc/simt/dialect.h"
#include "backend/ascendc/simt/limits.h"
#include "backend/ascendc/simt/lower.h"
#include "ir/walk.h"

namespace rewarp::ascendc::simt {
namespace {

using analysis::Object;
using ir::Type;
using portable::Input;
using Kind = Operator::Parameter::Kind;

constexpr std::string_view kHead =
    R"(// SIMT code for the Ascend 950, thread for thread from CUDA. Each "line" is one of the CUDA source.
#include "{name}.h"

#include <cstring>

{kernel}
const char* {name}_launch(const {name}_arguments& arguments, aclrtStream stream) {{
  const uint32_t* block = arguments.cuda_block;
  if (block[0] != {x} || block[1] != {y} || block[2] != {z}) return "needs {block}";
{checks})";

constexpr std::string_view kLaunches = R"(
  // A launch has at most {most} blocks, so a larger grid goes in boxes.
  const uint32_t* grid = arguments.cuda_grid;
  if (grid[0] == 0 || grid[1] == 0 || grid[2] == 0) return nullptr;
  const auto least = [](uint64_t a, uint64_t b) {{ return (uint32_t)(a < b ? a : b); }};
  const uint32_t width = least(grid[0], {most});
  const uint32_t height = least(grid[1], {most} / width);
  const uint32_t depth = least(grid[2], {most} / width / height);
  for (uint64_t z = 0; z < grid[2]; z += depth) {{
    for (uint64_t y = 0; y < grid[1]; y += height) {{
      for (uint64_t x = 0; x < grid[0]; x += width) {{
        const dim3 box(least(width, grid[0] - x), least(height, grid[1] - y), least(depth, grid[2] - z));
        {name}_kernel<<<box, dim3({x}, {y}, {z}), 0, stream>>>({arguments});
      }}
    }}
  }}
  return nullptr;
}}
)";

Type elementType(const ir::Layout& layout) {
  if (layout.fields.size() != 1 || layout.fields[0].indirections > 1 || !layout.fields[0].element) return Type::I8;
  const DataType element = *layout.fields[0].element;
  if (element == DataType::BFloat16) return Type::BF16;
  switch (sizeOf(element)) {
    case 2: return isFloat(element) ? Type::F16 : Type::I16;
    case 4: return isFloat(element) ? Type::F32 : Type::I32;
    case 8: return isFloat(element) ? Type::F64 : Type::I64;
    default: return Type::I8;
  }
}

std::vector<Operator::Parameter> describeParameters(const ir::Program& program) {
  const ir::Kernel& kernel = program.kernels[0];
  const analysis::Provenance provenance(kernel);
  const auto isWritten = [&](Object object) {
    return anyOp(kernel, kernel.body, [&](const ir::Op& op) {
      return op.has(ir::Writes) && std::ranges::any_of(provenance.of(op.operands[0]), [&](Object target) {
               return target == object || (target.kind == Object::Kind::Unknown && provenance.escapes(object));
             });
    });
  };

  std::vector<Operator::Parameter> parameters;
  for (uint32_t i = 0; i < kernel.parameters.size(); ++i) {
    const ir::Parameter& parameter = kernel.parameters[i];
    if (const Type type = kernel.typeOf(parameter.value); type != Type::Ptr) {
      parameters.push_back({parameter.name, Kind::Scalar, type});
    } else if (parameter.aggregateSize != 0) {
      parameters.push_back({.name = parameter.name, .kind = Kind::Struct, .bytes = parameter.aggregateSize});
    } else {
      parameters.push_back(
          {parameter.name, Kind::Tensor, elementType(parameter.layout), 0, isWritten({Object::Kind::Parameter, i})});
    }
  }
  for (uint32_t i = 0; i < program.globals.size(); ++i) {
    const ir::Global& global = program.globals[i];
    parameters.push_back(
        {global.name, Kind::Tensor, elementType(global.layout), 0, isWritten({Object::Kind::Global, i})});
  }

  std::vector<std::string> names(parameters.size());
  std::ranges::transform(parameters, names.begin(), &Operator::Parameter::name);
  names = identifiers(names);
  for (size_t i = 0; i < names.size(); ++i) parameters[i].name = names[i];
  return parameters;
}

/// What the host passes for an input. `preparation` gains the statements that must come first.
std::string argumentFor(const Input& input, const std::string& type, const Operator& result, size_t firstGlobal,
                        std::string& preparation) {
  if (input.kind == Input::Kind::GridExtent) return fmt::format("grid[{}]", input.index);
  if (input.kind == Input::Kind::FirstBlock) return fmt::format("(u32){}", "xyz"[input.index]);
  const Operator::Parameter& parameter =
      result.parameters[input.index + (input.kind == Input::Kind::Global ? firstGlobal : 0)];
  if (parameter.kind == Kind::Struct) {
    preparation += fmt::format("  {0} {1}_{{}};\n  std::memcpy(&{1}_, arguments.{1}, {2});\n", type, parameter.name,
                               parameter.bytes);
    return parameter.name + "_";
  }
  // The kernel counts on zeros above a narrow value.
  const bool isNarrow = parameter.kind == Kind::Scalar && sizeOf(parameter.type) < 4 && parameter.type != Type::I1;
  return fmt::format("({})arguments.{}", isNarrow ? fmt::format("u{}", bitWidth(parameter.type)) : type,
                     parameter.name);
}

}  // namespace

Operator generate(const ir::Program& program, Dim3 block, uint32_t dynamicSharedBytes, bool optimize) {
  portable::Shader shader =
      lower(program, {.block = block, .dynamicSharedBytes = dynamicSharedBytes, .optimize = optimize});
  const ir::Kernel& original = program.kernels[0];
  Operator result{.name = identifiers({&original.name, 1})[0],
                  .architecture = std::string(kSimtArchitecture),
                  .parameters = describeParameters(program),
                  .summary = "SIMT, thread for thread",
                  .requirements = {fmt::format("blocks of {} x {} x {} threads", block.x, block.y, block.z)}};

  std::string checks;
  if (std::ranges::count(original.variables, ir::Variable::Space::DynamicShared, &ir::Variable::space) != 0) {
    result.requirements.push_back(fmt::format("at most {} bytes of dynamic shared memory", dynamicSharedBytes));
    checks = fmt::format("  if (arguments.cuda_shared_bytes > {}) return \"needs {}\";\n", dynamicSharedBytes,
                         result.requirements.back());
  }

  const KernelText kernel = print(shader, result.name + "_kernel");
  std::string arguments;
  for (const auto& [input, type] : kernel.parameters) {
    arguments += fmt::format("{}\n            {}", arguments.empty() ? "" : ",",
                             argumentFor(input, type, result, original.parameters.size(), checks));
  }
  using fmt::arg;
  result.source =
      fmt::format(kHead, arg("name", result.name), arg("kernel", kernel.text), arg("x", block.x), arg("y", block.y),
                  arg("z", block.z), arg("block", result.requirements[0]), arg("checks", checks)) +
      fmt::format(kLaunches, arg("name", result.name), arg("most", kMostBlocks), arg("x", shader.block.x),
                  arg("y", shader.block.y), arg("z", shader.block.z), arg("arguments", arguments));
  return result;
}

}  // namespace rewarp::ascendc::simt
