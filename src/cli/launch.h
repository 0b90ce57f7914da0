#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "cli/shape_target.h"
#include "cli/source.h"
#include "port/verify/workload.h"

namespace rewarp::cli {

/// The command forks to launch, so a back end with a driver is used only in its children.
const runtime::Backend& keptApart(const runtime::Backend& backend);

/// The steps that `run` and `bench` share. The constructor refuses all that can be refused before a launch.
class Launcher {
 public:
  /// `substitute` holds unless the user says otherwise.
  Launcher(const LaunchFlags& flags, runtime::Substitute substitute, Console& console);

  const runtime::Backend& backend() const { return *backend_; }
  const port::Binding& binding() const { return *subject_.binding; }
  port::Record& record() { return subject_.record; }
  const port::RunOptions& options() const { return options_; }

  /// Such as "37 blocks of 128 threads".
  std::string describeLaunch() const;

  /// Rows of the report, on substitution and on tuned parameters, where they apply.
  static std::string describeArtifact(const runtime::Artifact& artifact);

  /// Writes the outputs, if there are `results`, and the record. Then prints `text` or `body`, and returns the status.
  int finish(const port::Workload* results, std::string text, port::Json body);

 private:
  using Files = std::map<std::string, std::filesystem::path>;

  Files parseFiles(std::string_view flag, const std::vector<std::string>& assignments) const;
  void route();

  const LaunchFlags& flags_;
  Console& console_;
  const std::optional<TargetShape> target_;
  const runtime::Backend* backend_;
  std::string routing_;  ///< Why `auto` chose it.
  Subject subject_;
  port::RunOptions options_;
  Files outputs_;
};

}  // namespace rewarp::cli
