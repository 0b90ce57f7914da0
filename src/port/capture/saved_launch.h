#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "ir/program.h"
#include "port/capture/memory.h"
#include "runtime/launch.h"

namespace rewarp::port {

/// A launch in a running program, kept as a folder that `rewarp run` takes.
class SavedLaunch {
 public:
  static constexpr const char* kProgram = "kernel.rwp";
  static constexpr const char* kSpec = "spec.yaml";
  /// It has NAME.npy for each tensor that the launch changed, and exists only if the launch ended.
  static constexpr const char* kResults = "results";

  /// Call it just before the launch of the program's one kernel. It replaces the folder's contents. Where the copy may
  /// behave differently, one of the spec's assumptions says how.
  SavedLaunch(const std::filesystem::path& folder, ir::Program program, const runtime::Launch& launch,
              const FindPointee& find);

  /// Call it just after.
  void addResults() const;

 private:
  std::filesystem::path folder_;
  std::vector<Tensor> tensors_;
  std::vector<std::string> hashes_;
};

}  // namespace rewarp::port
