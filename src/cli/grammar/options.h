#pragma once

#include "cli/commands.h"
#include "cli/grammar/grammar.h"

namespace rewarp::cli {

/// CLI11's own conversion takes "-1" for an unsigned number, and its ranges take "nan".
CLI::Validator atLeast(double least, const std::string& expected);

/// An option that may be given many times, each with one value.
CLI::Option* addList(CLI::App& command, const char* name, std::vector<std::string>& list, const char* form,
                     const char* help);

void addSource(CLI::App& command, SourceFlags& flags, bool needsSpec);
void addTargetShape(CLI::App& command, SourceFlags& flags);
void addSession(CLI::App& command, RecordFlags& flags);
void addOptimization(CLI::App& command, unsigned& level);
void addSeed(CLI::App& command, uint64_t& seed);
void addAllowed(CLI::App& command, std::vector<std::string>& allowed);
void addBudget(CLI::App& command, uint64_t& budget);
CLI::Option* addOptLevel(CLI::App& command, std::string& level);
/// What `run` and `tune` share.
void addVerification(CLI::App& command, RunFlags& flags);
void addProofTime(CLI::App& command, double& seconds);
void addLaunch(CLI::App& command, LaunchFlags& flags);

}  // namespace rewarp::cli
