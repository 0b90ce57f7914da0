#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "port/harness/launch_check.h"
#include "runtime/tally.h"

/// Runs a command with PyTorch patched, and gathers what its processes did. docs/pytorch.md describes both.
namespace rewarp::port {

enum class PatchMode : uint8_t {
  Port,
  CaptureOnly,      ///< Sources are recorded, and nothing is built.
  ExecuteOriginal,  ///< Sources are recorded, and PyTorch does as it would without rewarp.
};

struct HarnessOptions {
  std::vector<std::string> command;
  PatchMode mode = PatchMode::Port;
  std::filesystem::path folder;     ///< For the record.
  std::filesystem::path cacheRoot;  ///< Empty for the usual one.
  bool outputToErrors = false;
  /// Save each kernel's first launch, and check it once the command has ended.
  bool verify = false;
  bool substitute = true;
  std::function<void(std::string_view)> progress = [](std::string_view) {};
};

struct CapturedExtension {
  std::string name;
  std::vector<std::string> functions;
  std::vector<std::string> sourceFiles;  ///< The copies in the record.
  std::filesystem::path spec;
  /// These are empty unless rewarp has built it.
  std::vector<std::string> flags;
  std::string cacheKey;
  std::string library;
  bool cacheHit = true;  ///< In every process.
};

struct BlackBox {
  std::string path;
  std::string reason;
  std::string suggestion;
};

struct HarnessReport {
  std::vector<std::string> command;
  PatchMode mode = PatchMode::Port;
  int status = 0;  ///< The command's.
  std::vector<CapturedExtension> extensions;
  std::vector<BlackBox> blackBoxes;
  std::vector<runtime::KernelUse> kernels;
  std::vector<LaunchCheck> checks;

  uint64_t launches() const;
  /// "captured", "original", "build_failed", "built" or "cached".
  std::string_view statusOf(const CapturedExtension& extension) const;
};

std::string_view nameOf(PatchMode mode);

HarnessReport runHarness(const HarnessOptions& options);

}  // namespace rewarp::port
