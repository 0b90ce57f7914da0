#include "port/profile/profiler.h"

#include <fmt/core.h>

#include "port/profile/reader.h"
#include "support/child.h"
#include "support/diagnostic.h"
#include "support/files.h"

namespace rewarp::port {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const char* code, std::string message, std::string fix) {
  throw Error(Failure::Unsupported,
              Diagnostic{.code = code, .message = std::move(message), .suggestedFix = std::move(fix)});
}

std::string lastLineOf(const ProcessResult& result) {
  std::string text = result.errors.empty() ? result.output : result.errors;
  text.erase(text.find_last_not_of(" \r\n") + 1);
  return text.empty() ? "" : ": " + text.substr(text.rfind('\n') + 1, 300);
}

}  // namespace

Profile runProfiler(const ProfilerOptions& options, const std::vector<std::string>& command, const fs::path& folder) {
  // msprof refuses a place that others can write to.
  const fs::path output = folder / "output";
  createDirectories(output);
  for (const fs::path& own : {folder, output})
    fs::permissions(own, fs::perms::group_write | fs::perms::others_write, fs::perm_options::remove);

  std::vector<std::string> words{options.program,
                                 "op",
                                 "--kernel-name=" + options.kernelName,
                                 fmt::format("--warm-up={}", options.warmUp),
                                 fmt::format("--launch-count={}", options.launchCount),
                                 "--output=" + fs::absolute(output).string()};
  words.insert(words.end(), command.begin(), command.end());
  std::optional<Child> child;
  try {
    child.emplace(words);
  } catch (const Error& error) {
    fail("missing_tool", error.what(), "source CANN's set_env.sh, or name the profiler with --msprof-bin");
  }
  const std::optional<ProcessResult> ended = child->waitFor(std::chrono::duration<double>(options.timeout));
  const ProcessResult result = ended ? *ended : child->stop();
  writeFile(folder / kProfilerOutput, result.output);
  writeFile(folder / "stderr.log", result.errors);

  const std::string logs = fmt::format("its logs are in '{}'", folder.string());
  if (!ended) {
    fail("profiler_failed", fmt::format("{} did not end within {:g} s", options.program, options.timeout),
         "raise --profile-timeout; " + logs);
  }
  if (!result.succeeded())
    fail("profiler_failed", fmt::format("{} {}{}", options.program, result.ending(), lastLineOf(result)), logs);
  Profile profile = readProfile(folder);
  if (profile.launches.empty()) {
    fail("profiler_failed",
         fmt::format("{} captured no launch of `{}`{}", options.program, options.kernelName, lastLineOf(result)),
         "check --kernel-name, which must match the start of a kernel's name; " + logs);
  }
  profile.command = std::move(words);
  return profile;
}

}  // namespace rewarp::port
