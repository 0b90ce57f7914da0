#include "cli/shape.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/shape_source.h"
#include "cli/source.h"
#include "machine/capture/json.h"
#include "machine/cpu_parameters.h"
#include "machine/generate/generate.h"
#include "support/files.h"

namespace rewarp::cli {
namespace {

using machine::Derivation;

/// What a command has to say, in both forms.
struct Report {
  std::string text;
  port::Json body;
};

Report describe(const FoundShape& found) {
  const machine::MachineShape& shape = found.shape;
  const bool saysMore = !shape.architecture.empty() && shape.architecture != shape.deviceName;
  std::string text = fmt::format("{}{}, from {}\n", shape.deviceName, saysMore ? " (" + shape.architecture + ")" : "",
                                 shape.tool == "cpu"     ? "the processor and the system"
                                 : shape.tool == "table" ? "rewarp's table of chips"
                                                         : shape.tool);
  for (const machine::Field& field : fieldsOf(shape.kind)) {
    const machine::Quantity& quantity = shape.*field.member;
    text += fmt::format("  {:<27} {:>10}  {}\n", field.name, quantity ? std::to_string(quantity.value) : "-",
                        nameOf(quantity.origin));
  }
  if (found.devices.size() > 1) {
    text += fmt::format("It is one of {}:\n", counted(found.devices.size(), "device"));
    for (size_t i = 0; i < found.devices.size(); ++i) text += fmt::format("  --device {}: {}\n", i, found.devices[i]);
  }
  return {text, {{"measurement_tool", shape.tool}, {"devices", found.devices}, {"shape", machine::toJson(shape)}}};
}

machine::Problem problemOf(const ShapeFlags& flags) {
  const std::optional<DataType> type = parseDataType(flags.dtype);
  if (!type || !isFloat(*type) || sizeOf(*type) == 1)
    usageError(fmt::format("--dtype is '{}'", flags.dtype), "choose fp64, fp32, fp16 or bf16");
  const auto& names = machine::kOperatorNames;
  const auto* op = std::ranges::find(names, flags.op);
  if (op == names.end())
    usageError(fmt::format("--op is '{}'", flags.op), fmt::format("choose one of: {}", fmt::join(names, ", ")));
  machine::Problem problem{static_cast<machine::Operator>(op - names.begin()), *type};
  if (flags.headDimension == 0) return problem;
  if (problem.op != machine::Operator::Attention)
    usageError(flags.op + " has no head dimension", "leave out --head-dim");
  problem.headDimension = flags.headDimension;
  return problem;
}

void addParameters(Report& report, const std::string& title, const Derivation& derivation, const char* valuesKey,
                   const char* formulasKey) {
  report.text += "\n" + title + "\n";
  for (const auto& [name, values, formula, numbers] : derivation.parameters) {
    const std::string value = fmt::format("{}", fmt::join(values, "x"));
    report.text += fmt::format("  {:<16} = {}\n", name, formula);
    if (numbers != formula && numbers != value) report.text += fmt::format("  {:<16} = {}\n", "", numbers);
    if (value != formula) report.text += fmt::format("  {:<16} = {}\n", "", value);
    report.body[valuesKey][name] = values.size() == 1 ? port::Json(values[0]) : port::Json(values);
    report.body[formulasKey][name] = {{"formula", formula}, {"numbers", numbers}};
  }
}

Report describe(const FoundShape& found, const machine::Problem& problem, const Derivation& derivation) {
  Report report = describe(found);
  std::string title = fmt::format("{} in {}", nameOf(problem.op), nameOf(problem.type));
  report.body["op"] = nameOf(problem.op);
  report.body["dtype"] = nameOf(problem.type);
  if (problem.op == machine::Operator::Attention) {
    title += fmt::format(", with head dimension D = {}", problem.headDimension);
    report.body["head_dim"] = problem.headDimension;
  }
  addParameters(report, title, derivation, "parameters", "formulas");
  return report;
}

/// False for standard output.
bool checkOutput(const ShapeFlags& flags) {
  if (flags.output.empty() || flags.output == "-") return false;
  requireWritable("-o", flags.output);
  requireNoInput("-o", flags.output, {flags.file});
  return true;
}

}  // namespace

int measureShape(const ShapeFlags& flags, Console& console) {
  const Report report = describe(findShape(flags, console));
  return console.finish(report.text, report.body);
}

int deriveFromShape(const ShapeFlags& flags, Console& console) {
  const machine::Problem problem = problemOf(flags);
  const FoundShape found = findShape(flags, console);
  Report report = describe(found, problem, derive(found.shape, problem));
  if (found.shape.kind == machine::Kind::Cpu) {
    addParameters(report, "the cpu back end", deriveCpuParameters(found.shape), "cpu_parameters", "cpu_formulas");
  }
  return console.finish(report.text, report.body);
}

int generateFromShape(const ShapeFlags& flags, Console& console) {
  const machine::Problem problem = problemOf(flags);
  const bool toFile = checkOutput(flags);
  const FoundShape found = findShape(flags, console);
  const Derivation derivation = derive(found.shape, problem);
  const std::string code = generateKernel(found.shape, problem, derivation,
                                          flags.model == "openmp" ? machine::Model::OpenMp : machine::Model::OpenAcc);
  Report report = describe(found, problem, derivation);
  report.body["model"] = flags.model;
  report.body[toFile ? "output" : "text"] = toFile ? flags.output : code;
  if (!toFile) return console.finish(code, report.body);
  writeFile(flags.output, code);
  report.text += fmt::format("\nWrote {0}. To check it:\n  gcc -O2 -f{1} {0} -lm && ./a.out\n",
                             quoteForShell(flags.output), flags.model);
  return console.finish(report.text, report.body);
}

int contributeShape(const ShapeFlags& flags, Console& console) {
  const bool toFile = checkOutput(flags);
  const FoundShape found = findShape(flags, console);
  port::Json body = machine::contributionOf(found.shape);
  const std::string text = body.dump(2, ' ', false, port::Json::error_handler_t::replace) + "\n";
  if (!toFile) return console.finish(text, body);
  writeFile(flags.output, text);
  body["output"] = flags.output;
  return console.finish(
      fmt::format("{}\nWrote {}, and sent it nowhere. shapes/README.md in rewarp's source says how to "
                  "share it.\n",
                  describe(found).text, quoteForShell(flags.output)),
      body);
}

}  // namespace rewarp::cli
