#include "cli/grammar/grammar.h"

#include <fmt/format.h>

#include <utility>

#include "cli/cache.h"
#include "cli/commands.h"
#include "support/installation.h"

namespace rewarp::cli {
namespace {

void addCache(Grammar& grammar) {
  auto& flags = grammar.keep<CacheFlags>();
  CLI::App& command = grammar.addCommand("cache", "Show what the cache holds, or clear it",
                                         "  rewarp cache\n"
                                         "  rewarp cache clear\n"
                                         "  rewarp cache clear headers extensions\n"
                                         "  REWARP_CACHE_SIZE=500M rewarp cache trim",
                                         [&flags](Console& console) { return manageCache(flags, console); });
  command.add_option("ACTION", flags.action, "show (the default), clear, or trim it to $REWARP_CACHE_SIZE")
      ->check(CLI::IsMember({"show", "clear", "trim"}))
      ->option_text(" ");
  command.add_option("KIND", flags.kinds, "Clear only these")->option_text("...");
}

}  // namespace

Grammar::Grammar(std::string commandLine) : commandLine_(std::move(commandLine)) {
  app_.set_version_flag("--version", "rewarp " + std::string(installation::version()));
  app_.add_flag("--json")->group("");
  app_.require_subcommand(0, 1);
  app_.footer(
      "To start:\n"
      "  rewarp info kernel.cu > spec.yaml      # then correct its sizes\n"
      "  rewarp run kernel.cu --spec spec.yaml\n\n"
      "Exit status: 0 done, 1 the kernel has a fault or results differ, 2 bad usage or input,\n"
      "3 this back end or machine cannot run it, 4 a bug in rewarp.");
  addInfo(*this);
  addRun(*this);
  addBench(*this);
  addTune(*this);
  addEquiv(*this);
  addEmit(*this);
  addAudit(*this);
#ifdef REWARP_HAS_EXPORT
  addExport(*this);
#endif
  app_.add_subcommand("cc", "Build a CUDA program, with nvcc's command line");
  addPatch(*this);
  addShape(*this);
  addLibrary(*this);
  addCache(*this);
  addCommand("doctor", "Show which tools and back ends work here", "  rewarp doctor", doctor);
}

CLI::App& Grammar::addGroup(const char* name, const char* summary) {
  CLI::App& group = *app_.add_subcommand(name, summary)->require_subcommand(0, 1);
  group.add_flag("--json")->group("");
  return group;
}

CLI::App& Grammar::addCommand(const char* name, const char* summary, const std::string& examples, const Action& action,
                              CLI::App* group) {
  CLI::App& command = *(group != nullptr ? *group : app_).add_subcommand(name, summary);
  command.footer("Examples:\n" + examples)->callback([this, action] { action_ = action; });
  command.add_flag("--json")->description("Print one JSON object, on failure too");
  return command;
}

int Grammar::execute(int count, char** words, Console& console) {
  const CLI::App* chosen = &app_;
  const auto helpCommand = [&] {
    std::string path = "rewarp";
    while (!chosen->get_subcommands().empty()) {
      chosen = chosen->get_subcommands().front();
      path += " " + chosen->get_name();
    }
    return "`" + path + " --help`";
  };
  try {
    app_.parse(count, words);
  } catch (const CLI::Success& request) {
    return app_.exit(request);
  } catch (const CLI::ParseError& error) {
    usageError(error.what(), "see " + helpCommand());
  }
  if (!action_) {
    const std::string help = helpCommand();
    std::vector<std::string> names;
    for (const CLI::App* command : chosen->get_subcommands({})) names.push_back(command->get_name());
    usageError("no command is given", fmt::format("use one of {}; {} describes them", fmt::join(names, ", "), help));
  }
  for (const CLI::Option* option : inert_) {
    if (option->empty()) continue;
    console.add({.severity = Severity::Note,
                 .code = "unused_flag",
                 .message = "--" + option->get_single_name() + " has no effect here"});
  }
  return action_(console);
}

}  // namespace rewarp::cli
