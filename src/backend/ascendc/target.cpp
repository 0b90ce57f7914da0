#include "backend/ascendc/target.h"

#include <fmt/format.h>

#include <algorithm>

#include "backend/ascendc/model/build.h"
#include "backend/ascendc/project/project.h"
#include "backend/ascendc/tiling.h"
#include "backend/device/driver.h"
#include "backend/device/failures.h"
#include "runtime/cache.h"
#include "support/environment.h"
#include "support/files.h"
#include "support/hash.h"

namespace rewarp::ascendc {
namespace {

namespace fs = std::filesystem;

/// The first choice is the default.
std::string pick(const BackendOptions& options, std::string_view option,
                 std::initializer_list<std::string_view> choices) {
  const auto given = options.find(option);
  if (given == options.end() || given->second.empty()) return std::string(*choices.begin());
  if (std::ranges::count(choices, given->second) != 0) return given->second;
  throw Error(Failure::BadInput,
              Diagnostic{.code = "bad_usage",
                         .message = fmt::format("`{}` is no value of ${}", given->second, device::variableOf(option)),
                         .suggestedFix = fmt::format("choose one of: {}", fmt::join(choices, ", "))});
}

/// The toolkit's set_env.sh sets the variable.
std::optional<fs::path> findToolkit() {
  const std::optional<std::string> home = environmentVariable("ASCEND_HOME_PATH");
  std::error_code ignored;
  return home && fs::is_directory(*home, ignored) ? std::optional(fs::canonical(*home)) : std::nullopt;
}

std::string endOf(const ProcessResult& result) {
  constexpr size_t kLongest = 2000;
  std::string text = result.errors.empty() ? result.output : result.errors;
  if (text.ends_with('\n')) text.pop_back();
  return text.empty() ? "it " + result.ending() : text.substr(text.size() - std::min(text.size(), kLongest));
}

fs::path buildWithToolkit(const fs::path& folder, const std::string& mode) {
  std::vector<fs::path> files{fs::directory_iterator(folder), {}};
  std::ranges::sort(files);
  Hasher key;
  key.add(findToolkit().value_or("").string()).add(mode);
  for (const fs::path& file : files) key.add(file.filename().string()).add(readFile(file));
  const std::string name = key.digest() + ".cann";

  const fs::path build = folder / "build";
  fs::path program = build / "run-case";
  const runtime::Cache cache;
  if (const auto entry = cache.find(name)) {
    createDirectories(build);
    writeFile(program, entry->contents);
    fs::permissions(program, fs::perms::owner_all);
    return program;
  }
  for (const std::vector<std::string>& command :
       {std::vector<std::string>{"cmake", "-S", folder, "-B", build, "-DCMAKE_ASC_RUN_MODE=" + mode},
        std::vector<std::string>{"cmake", "--build", build}}) {
    if (const ProcessResult result = runProcess(command); !result.succeeded()) {
      throw Error(
          Failure::Unsupported,
          Diagnostic{.code = "toolkit_failed",
                     .message = "CANN does not build the operator: " + endOf(result),
                     .suggestedFix = "it needs CANN 9; --target scaffold --out DIR writes the project to look into"});
    }
  }
  cache.store(name, readFile(program));
  return program;
}

[[noreturn]] void fail(const Operator& op, const ProcessResult& result) {
  if (result.exitCode == kRefusalStatus) {
    throw Error(Failure::Unsupported,
                Diagnostic{.code = "unsupported_plan",
                           .message = fmt::format("the Ascend operator `{}` {}", op.name, endOf(result))});
  }
  const std::optional<Trap> trap = trapOf(result);
  if (trap && trap->code == "bad_environment")
    throw Error(Failure::BadInput, Diagnostic{.code = trap->code, .message = trap->message});
  throw Error(
      Failure::KernelFault,
      Diagnostic{.code = trap ? "model_trap" : "kernel_crashed",
                 .message = trap ? fmt::format("the model of Ascend C stops `{}` with {}: {}", op.name, trap->code,
                                               trap->message)
                                 : fmt::format("the Ascend operator `{}` failed: {}", op.name, endOf(result)),
                 .suggestedFix = "if `rewarp run --backend reference` finds no fault, report it as a bug in rewarp"});
}

}  // namespace

Target Target::choose(const BackendOptions& options) {
  Target target{pick(options, "npu-arch", {kVectorArchitecture, kSimtArchitecture})};
  const std::string wanted = pick(options, "npu-target", {"auto", "local_cpu", "cann"});
  const std::string mode = pick(options, "npu-mode", {"npu", "sim", "cpu"});
  if (const auto given = options.find("npu-tiling"); given != options.end() && !given->second.empty()) {
    target.limits = parseLimits(given->second);
    if (!target.limits->empty() && target.architecture == kSimtArchitecture) {
      throw Error(Failure::BadInput, Diagnostic{.code = "bad_usage",
                                                .message = "SIMT code has no tiles, so --npu-tiling is for dav-2201"});
    }
  }
  if (wanted == "local_cpu") return target;
  if (findToolkit()) {
    if (mode == "cpu" && target.architecture == kSimtArchitecture)
      device::unavailable("CANN's CPU debugger does not run SIMT code", "use --npu-mode sim, or --target local_cpu");
    target.mode = mode;
  } else if (wanted == "cann") {
    device::unavailable("the target `cann` needs the CANN toolkit, and $ASCEND_HOME_PATH names none",
                        "source the toolkit's set_env.sh, or use --target local_cpu");
  }
  return target;
}

std::string Target::describe() const {
  if (mode.empty()) return fmt::format("rewarp's model of Ascend C for {}, on this CPU; no NPU ran", architecture);
  if (mode == "npu") return fmt::format("Ascend NPU 0 ({}), through CANN", architecture);
  return fmt::format("CANN's {} for {}; no NPU ran", mode == "sim" ? "simulator" : "CPU debugger", architecture);
}

fs::path Target::build(const Operator& op, const fs::path& folder) const {
  const std::vector<fs::path> sources = writeProgram(op, folder);
  return mode.empty() ? buildWithModel(sources, architecture, folder / "run-case") : buildWithToolkit(folder, mode);
}

void Target::run(const Operator& op, Case& launch) const {
  const TemporaryDirectory scratch;
  const fs::path program = build(op, scratch.path() / "project");
  writeCase(op, launch, scratch.path());
  const ProcessResult result = runProcess({program, scratch.path(), scratch.path()});
  if (!result.succeeded()) fail(op, result);
  for (size_t i = 0; i < launch.memories.size(); ++i) {
    std::string memory = readResult(scratch.path(), i);
    if (memory.size() != launch.memories[i].size()) device::driverFailed("run-case", "a result has the wrong size");
    launch.memories[i] = std::move(memory);
  }
}

}  // namespace rewarp::ascendc
