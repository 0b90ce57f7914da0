#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "cli/console.h"
#include "port/verify/verify.h"

/// Each command takes its flags and returns its exit status. docs/cli.md describes them.
namespace rewarp::cli {

struct SourceFlags {
  std::string source;
  std::string spec;
  std::string entry;
  std::vector<std::string> includeDirs;
  std::vector<std::string> defines;
  std::vector<std::string> assignments;
  std::string shape;  ///< For the commands that make code.
};

struct RecordFlags {
  std::string command;  ///< The whole command line.
  std::string out;
  std::string sessionRoot;  ///< Empty for the default.
  bool noSession = false;

  std::string rootOrDefault() const { return sessionRoot.empty() ? ".rewarp/sessions" : sessionRoot; }
};

struct PlannerFlags {
  bool isAllowed = false;
  std::string provider;  ///< Empty for the default, as are the next two.
  std::string model;
  std::string url;
  double timeout = 120;
};

struct InfoFlags {
  SourceFlags source;
  RecordFlags record;
  PlannerFlags planner;
  std::string plan;
  bool showPlan = false;
  double proofSeconds = 1.5;
};

struct EquivFlags {
  SourceFlags first;
  std::string secondSource;
  std::string secondSpec;
  std::string secondEntry;
  std::string out;
  std::vector<std::string> allowed;
  uint64_t seed = 0;
  uint64_t budget = port::VerifyOptions().budget;
  double proofSeconds = 10;
};

/// What `run` and `bench` share.
struct LaunchFlags {
  SourceFlags source;
  RecordFlags record;
  std::string backend = "cpu";
  std::map<std::string, std::string> backendOptions;  ///< Empty for one that is not given.
  std::string target = "auto";
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<std::string> allowed;
  double timeout = 60;
  uint64_t seed = 0;
  unsigned optimization = 1;
  bool noSubstitute = false;

  bool isTileLang() const { return backend == "tilelang"; }
  /// The back end writes an operator for an Ascend NPU.
  bool isAscendPort() const { return backend == "ascendc" || isTileLang(); }
};

struct RunFlags : LaunchFlags {
  uint64_t budget = port::VerifyOptions().budget;
  bool noEdgeCases = false;
  std::string optLevel = "none";
  PlannerFlags planner;
  std::string plan;
  bool allowTestedPlan = false;
};

struct BenchFlags : LaunchFlags {
  uint64_t repeat = 0;
  bool explain = false;
  bool remeasure = false;
};

/// What is empty comes from the environment.
struct PtxFlags {
  std::string arch;
  std::string precision;
  bool noSubstitute = false;
};

struct AuditFlags {
  SourceFlags source;
  PtxFlags ptx;
};

struct EmitFlags {
  SourceFlags source;
  std::string format;
  std::string output;
  std::vector<uint32_t> block;
  std::string processor;
  PtxFlags ptx;
  unsigned optimization = 1;
};

struct PatchFlags {
  std::vector<std::string> command;
  RecordFlags record;
  std::string cacheRoot;
  bool verify = false;
  bool captureOnly = false;
  bool executeOriginal = false;
  bool noSubstitute = false;
};

int info(const InfoFlags& flags, Console& console);
int equiv(const EquivFlags& flags, Console& console);
int run(const RunFlags& flags, Console& console);
int bench(const BenchFlags& flags, Console& console);
int emit(const EmitFlags& flags, Console& console);
int audit(const AuditFlags& flags, Console& console);
int patch(const PatchFlags& flags, Console& console);
int doctor(Console& console);

[[noreturn]] inline void usageError(std::string message, std::string fix = {}) {
  throw Error(Failure::BadInput,
              Diagnostic{.code = "bad_usage", .message = std::move(message), .suggestedFix = std::move(fix)});
}

}  // namespace rewarp::cli
