#include "backend/ascendc/project/project.h"

#include <fmt/format.h>

#include <algorithm>

#include "backend/ascendc/project/templates.h"
#include "support/files.h"

namespace rewarp::ascendc {
namespace {

namespace fs = std::filesystem;
using Kind = Operator::Parameter::Kind;

struct Spelling {
  std::string_view cpp;
  std::string_view python;  ///< As binding.py knows a scalar.
  std::string_view torch;   ///< Empty where the elements' type is not known.
};

Spelling spellingOf(ir::Type type) {
  switch (type) {
    case ir::Type::I1: return {"uint8_t", "bool", ""};
    case ir::Type::I8: return {"int8_t", "int8", ""};
    case ir::Type::I16: return {"int16_t", "int16", "int16"};
    case ir::Type::I32: return {"int32_t", "int32", "int32"};
    case ir::Type::F16: return {"uint16_t", "float16", "float16"};
    case ir::Type::BF16: return {"uint16_t", "bfloat16", "bfloat16"};
    case ir::Type::F32: return {"float", "float32", "float32"};
    case ir::Type::F64: return {"double", "float64", "float64"};
    default: return {"int64_t", "int64", "int64"};
  }
}

std::string declare(const Operator::Parameter& parameter) {
  if (parameter.kind == Kind::Struct) return fmt::format("  unsigned char {}[{}];\n", parameter.name, parameter.bytes);
  if (parameter.kind == Kind::Tensor) {
    return fmt::format("  void* {};  // {}{}\n", parameter.name,
                       parameter.type == ir::Type::I8 ? "bytes" : nameOf(parameter.type),
                       parameter.isWritten ? ", written" : "");
  }
  const bool isBits = isFloat(parameter.type) && sizeOf(parameter.type) == 2;
  return fmt::format("  {} {};{}\n", spellingOf(parameter.type).cpp, parameter.name,
                     isBits ? fmt::format("  // the bits of one {}", nameOf(parameter.type)) : "");
}

std::string describeForPython(const Operator::Parameter& parameter) {
  const Spelling spelling = spellingOf(parameter.type);
  if (parameter.kind == Kind::Struct)
    return fmt::format("    (\"{}\", \"struct\", {}),\n", parameter.name, parameter.bytes);
  const bool isTensor = parameter.kind == Kind::Tensor;
  return fmt::format("    (\"{}\", \"{}\", \"{}\"),\n", parameter.name, isTensor ? "tensor" : "scalar",
                     isTensor ? spelling.torch : spelling.python);
}

/// The operator's own files, by name.
std::map<std::string, std::string> sourcesOf(const Operator& op) {
  std::string members;
  for (const Operator::Parameter& parameter : op.parameters) members += declare(parameter);
  std::map<std::string, std::string> files = op.files;
  files[op.name + ".asc"] = op.source;
  files[op.name + ".h"] = fillTemplate(
      "operator.h",
      {{"NAME", op.name}, {"MEMBERS", members}, {"COUNT", std::to_string(std::max<size_t>(op.parameters.size(), 1))}});
  return files;
}

constexpr const char* kVectorArithmetic =
    "- Results are rounded differently: sums take another order, and a fused multiply-add is a product and a sum.\n"
    "- The stream must be in the runtime's default Inf/NaN mode. In its saturation mode, 16-bit floats lose their\n"
    "  infinities and NaNs, and integers do not wrap.";
constexpr const char* kSimtArithmetic =
    "- Division, the square root and maths functions may round differently, and take subnormals for zero.";

std::string listed(const std::vector<std::string>& items, std::string_view none) {
  std::string text;
  for (const std::string& item : items) text += "- " + item + "\n";
  return text.empty() ? std::string(none) : text;
}

std::string readmeOf(const Operator& op, const std::string& verdict) {
  std::vector<std::string> caveats(op.caveats.size());
  std::ranges::transform(op.caveats, caveats.begin(), &Diagnostic::message);
  std::vector<std::string> sources;
  for (const auto& [name, text] : sourcesOf(op)) sources.push_back("`" + name + "`");
  return fillTemplate("README.md",
                      {{"NAME", op.name},
                       {"ARCH", op.architecture},
                       {"SUMMARY", op.summary},
                       {"VERDICT", verdict},
                       {"SOURCES", fmt::format("{}", fmt::join(sources, ", "))},
                       {"REQUIREMENTS", listed(op.requirements, "It takes any arguments.\n")},
                       {"ARITHMETIC", op.architecture == kSimtArchitecture ? kSimtArithmetic : kVectorArithmetic},
                       {"CAVEATS", listed(caveats, "")}});
}

}  // namespace

std::vector<fs::path> writeProgram(const Operator& op, const fs::path& folder) {
  createDirectories(folder);
  std::vector<fs::path> sources;
  std::string names;
  for (const auto& [name, text] : sourcesOf(op)) {
    writeFile(folder / name, text);
    if (!name.ends_with(".asc")) continue;
    sources.push_back(folder / name);
    names += " " + name;
  }

  std::string fields;
  for (const Operator::Parameter& parameter : op.parameters) {
    fields += fmt::format("    {{\"{0}\", &arguments.{0}, sizeof arguments.{0}}},\n", parameter.name);
  }
  // No identifier has a hyphen, so these cannot take the place of the operator's files.
  sources.push_back(folder / "run-case.asc");
  writeFile(sources.back(), fillTemplate("run-case.asc", {{"NAME", op.name}, {"FIELDS", fields}}));
  writeFile(folder / "c-entry.asc", fillTemplate("c-entry.asc", {{"NAME", op.name}}));

  const bool isSimt = op.architecture == kSimtArchitecture;
  writeFile(folder / "CMakeLists.txt",
            fillTemplate("CMakeLists.txt", {{"NAME", op.name},
                                            {"ARCH", op.architecture},
                                            // CANN 9.0 does not know CMAKE_ASC_ENABLE_SIMT.
                                            {"SIMT", isSimt ? " --enable-simt" : ""},
                                            {"SOURCES", names},
                                            {"LIBRARIES", fmt::format("{}", fmt::join(op.libraries, " "))}}));
  return sources;
}

void requireOwnFolder(const fs::path& folder, std::string_view mark, std::span<const std::string> names) {
  std::error_code ignored;
  if (fs::exists(folder / mark, ignored)) return;
  for (const std::string& name : names) {
    if (!fs::exists(folder / name, ignored)) continue;
    throw Error(Failure::BadInput,
                Diagnostic{.code = "bad_usage",
                           .message = fmt::format("the project would overwrite '{}'", (folder / name).string()),
                           .suggestedFix = "give --out a new folder"});
  }
}

void writeProject(const Operator& op, std::span<const Case> cases, const std::string& verdict, const fs::path& folder) {
  std::vector<std::string> files{"CMakeLists.txt", "README.md", "run.sh", "check.py", "cases", op.name + "_torch.py"};
  for (const auto& [name, text] : sourcesOf(op)) files.push_back(name);
  requireOwnFolder(folder, "run-case.asc", files);
  writeProgram(op, folder);
  std::vector<std::string> names;
  for (const Case& launch : cases) {
    names.push_back(fmt::format("cases/{}", names.size()));
    writeCase(op, launch, folder / names.back());
  }
  writeFile(folder / "run.sh", fillTemplate("run.sh", {{"CASES", fmt::format("{}", fmt::join(names, " "))}}));
  fs::permissions(folder / "run.sh", fs::perms::owner_exec, fs::perm_options::add);
  writeFile(folder / "check.py", fillTemplate("check.py"));

  std::string parameters;
  for (const Operator::Parameter& parameter : op.parameters) parameters += describeForPython(parameter);
  const auto tuple = [](Dim3 extents) { return fmt::format("({}, {}, {})", extents.x, extents.y, extents.z); };
  writeFile(folder / (op.name + "_torch.py"),
            fillTemplate("binding.py", {{"NAME", op.name},
                                        {"PARAMETERS", parameters},
                                        {"GRID", tuple(cases.front().grid)},
                                        {"BLOCK", tuple(cases.front().block)},
                                        {"SHARED", std::to_string(cases.front().sharedBytes)}}));
  writeFile(folder / "README.md", readmeOf(op, verdict));
}

}  // namespace rewarp::ascendc
