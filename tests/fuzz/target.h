#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/program.h"
#include "support/diagnostic.h"

namespace rewarp::fuzz {

using Inputs = std::vector<std::string>;

/// One parser, and what must hold of anything that it is given.
struct Target {
  std::string_view name;
  /// Good inputs, for mutants to start from.
  Inputs (*seeds)();
  /// Returns or throws a Refusal. Any other exception is a finding.
  void (*check)(std::string_view input);
  /// How many the seeded test tries.
  size_t mutants;
};

std::vector<Target> irTargets();
std::vector<Target> ptxTargets();
std::vector<Target> specTargets();
std::vector<Target> planTargets();
std::vector<Target> toolTargets();

const std::vector<Target>& allTargets();
/// Throws if there is none.
const Target& targetNamed(std::string_view name);

/// A parser's answer that its input is at fault.
struct Refusal {
  std::string message;
};

/// The refusal's message, or nothing if the input is accepted.
std::optional<std::string> refusalOf(const Target& target, std::string_view input);

void require(bool condition, std::string_view property);

/// Throws a Refusal, if `error` is fit to show to a user.
[[noreturn]] void refuse(const Error& error);

/// Marks a step that may find fault with the input. An Error from any other is a finding.
auto mayRefuse(const auto& step) {
  try {
    return step();
  } catch (const Error& error) {
    refuse(error);
  }
}

/// The same for a later step, whose refusal leaves the input accepted.
void attempt(const auto& step) {
  try {
    mayRefuse(step);
  } catch (const Refusal&) {
    return;
  }
}

/// It is valid, survives both stored forms and the optimiser, and can be given a spec.
void checkProgram(const ir::Program& program);
/// Gives a kernel the arguments that a spec describes, as for a launch.
void checkBinding(std::string_view spec, const ir::Program& program, size_t kernel);

/// The files under a folder of the project whose names end so, in order.
Inputs projectFiles(const std::filesystem::path& folder, std::string_view ending);
/// The parts of a file of `seeds/`.
Inputs seedsIn(std::string_view name, std::string_view separator = "\n====\n");
Inputs split(std::string_view text, std::string_view separator);
Inputs operator+(Inputs a, const Inputs& b);

/// Writes a file in a temporary folder, for a parser that takes a path.
std::filesystem::path scratchFile(const std::filesystem::path& name, std::string_view contents);

}  // namespace rewarp::fuzz
