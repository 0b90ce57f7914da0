#include "machine/generate/generate.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "support/strings.h"
#include "support/template.h"

namespace rewarp::machine {
namespace {

constexpr Template kTemplates[] = {
#include "templates.inc"
};

/// The templates are in OpenACC. OpenMP has a counterpart of each clause.
constexpr std::pair<std::string_view, std::string_view> kCounterparts[] = {
    {"acc parallel loop gang", "omp target teams distribute"},
    {"acc loop worker", "omp parallel for num_threads(NUM_WORKERS)"},
    {"acc loop vector", "omp simd"},
    {"num_workers(NUM_WORKERS) vector_length(VECTOR_LENGTH)", "thread_limit(NUM_WORKERS * VECTOR_LENGTH)"},
    {"num_gangs(", "num_teams("},
    {"copyin(", "map(to: "},
    {"copyout(", "map(from: "}};

/// Empty where OpenMP needs none. On a CPU nothing is offloaded, and a gang is a thread with one worker.
std::string inOpenMp(std::string directive, bool isForCpu) {
  const auto has = [&](std::string_view part) { return directive.find(part) != std::string::npos; };
  if (has("acc routine") || (isForCpu && has("acc loop worker"))) return {};
  if (isForCpu && has("acc parallel"))
    return std::string("#pragma omp parallel for") + (has("collapse") ? " collapse(2)" : "");
  for (const auto& [clause, counterpart] : kCounterparts) {
    if (has(clause)) directive.replace(directive.find(clause), clause.size(), counterpart);
  }
  return directive;
}

std::string translate(const std::string& text, bool isForCpu) {
  std::istringstream lines(text);
  std::string result;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("#pragma acc")) {
      for (std::string more; line.ends_with('\\') && std::getline(lines, more);) line.append("\n").append(more);
      line = inOpenMp(line, isForCpu);
      if (line.empty()) continue;
    }
    result.append(line).append("\n");
  }
  return result;
}

/// A name from a file must not end a comment, or continue it onto the next line.
std::string forComment(std::string text) {
  std::ranges::replace_if(
      text, [](char letter) { return letter < ' ' || letter > '~' || letter == '\\' || letter == '?'; }, '_');
  return text;
}

std::string defineParameters(const Problem& problem, const Derivation& derivation) {
  std::string text;
  if (problem.op == Operator::Attention) text += fmt::format("#define HEAD_DIM {}\n", problem.headDimension);
  for (const auto& [name, values, formula, numbers] : derivation.parameters) {
    if (name == "footprint_bytes") continue;
    const std::string macro = upperCase(name);
    if (formula != numbers) text += fmt::format("// {}\n// = {}\n", formula, numbers);
    for (size_t i = 0; i < values.size(); ++i)
      text += fmt::format("#define {}{} {}\n", macro, values.size() == 1 ? "" : i == 0 ? "_M" : "_N", values[i]);
  }
  return text;
}

}  // namespace

std::string generateKernel(const MachineShape& shape, const Problem& problem, const Derivation& derivation,
                           Model model) {
  const auto part = [](std::string_view name) { return fillTemplate(kTemplates, fmt::format("{}.c", name), {}); };
  const std::string op(nameOf(problem.op));
  const bool isOpenMp = model == Model::OpenMp;
  const std::string text =
      fillTemplate(kTemplates, "file.c",
                   {{"OP", op},
                    {"DTYPE", std::string(nameOf(problem.type))},
                    {"MODEL", !isOpenMp                 ? "OpenACC"
                              : shape.kind == Kind::Cpu ? "OpenMP, where a gang is a thread"
                                                        : "OpenMP, where a gang is a team and a worker is a thread"},
                    {"DEVICE", forComment(shape.deviceName)},
                    {"FLAG", isOpenMp ? "-fopenmp" : "-fopenacc"},
                    {"PARAMETERS", defineParameters(problem, derivation)},
                    {"TYPES", part(nameOf(problem.type))},
                    {"KERNEL", part(op)},
                    {"CHECK", part(op + "-check")}});
  return isOpenMp ? translate(text, shape.kind == Kind::Cpu) : text;
}

}  // namespace rewarp::machine
