#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cli/console.h"

namespace rewarp::cli {

/// The command line's parser, to which each command adds itself.
class Grammar {
 public:
  using Action = std::function<int(Console&)>;

  explicit Grammar(std::string commandLine);

  /// As a shell takes it.
  const std::string& commandLine() const { return commandLine_; }

  /// Flags that last as long as the grammar.
  template <typename Flags>
  Flags& keep() {
    return *static_cast<Flags*>(flags_.emplace_back(std::make_shared<Flags>()).get());
  }

  /// A word such as `shape`, which commands follow.
  CLI::App& addGroup(const char* name, const char* summary);
  CLI::App& addCommand(const char* name, const char* summary, const std::string& examples, const Action& action,
                       CLI::App* group = nullptr);

  /// For a flag of Geyi's that has no use here. It is accepted with a note, and stays out of the help.
  void ignore(CLI::Option* option) { inert_.push_back(option->group("")); }

  /// Parses the words, runs their command and returns its exit status.
  int execute(int count, char** words, Console& console);

 private:
  const std::string commandLine_;
  std::vector<std::shared_ptr<void>> flags_;
  CLI::App app_{"Runs CUDA kernels without an NVIDIA GPU, and shows that the results are the same.", "rewarp"};
  Action action_;
  std::vector<const CLI::Option*> inert_;
};

void addInfo(Grammar& grammar);
void addRun(Grammar& grammar);
void addBench(Grammar& grammar);
void addTune(Grammar& grammar);
void addEquiv(Grammar& grammar);
void addEmit(Grammar& grammar);
void addAudit(Grammar& grammar);
void addExport(Grammar& grammar);
void addPatch(Grammar& grammar);
void addLibrary(Grammar& grammar);
void addEnergy(Grammar& grammar, CLI::App& group);
void addShape(Grammar& grammar);

}  // namespace rewarp::cli
