#pragma once

#include <filesystem>
#include <span>

#include "backend/ptx/kernel.h"
#include "port/verify/workload.h"

/// A bundle is a folder with this program, its architecture, rewarp's PTX in `store`, and a folder for each case that
/// holds its Program, its spec and nvcc's PTX.
namespace rewarp::bench {

/// A case, with its data on a GPU.
class Contest {
 public:
  Contest(const std::filesystem::path& folder, nvptx::Gpu& gpu);
  Contest(const Contest&) = delete;
  Contest& operator=(const Contest&) = delete;

  /// Puts the inputs back.
  void reset() const;
  port::Tensors download() const;

  const port::Binding binding;
  const std::unique_ptr<port::Workload> workload;
  Launch launch;

 private:
  std::vector<std::unique_ptr<device::Memory>> tensors_, globals_;
  std::vector<Binding> arguments_, globalBindings_;
};

nvptx::Settings settingsOf(const std::filesystem::path& bundle);

/// It needs rewarp's compiler and nvcc, and no GPU. Each of `folders` is a case, or holds some.
void prepare(const std::filesystem::path& bundle, const std::string& arch, std::span<const std::string> folders);

/// It needs a GPU, and neither compiler. Returns whether all results agree.
bool race(const std::filesystem::path& bundle, int launches);

}  // namespace rewarp::bench
