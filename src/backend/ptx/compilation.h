#pragma once

#include <filesystem>

#include "backend/ptx/lower.h"
#include "backend/ptx/tensor_cores.h"

namespace rewarp::nvptx {

/// For Target::multiples: what a launch's addresses and integers are multiples of.
std::vector<uint32_t> multiplesOf(const ir::Kernel& kernel, const intent::Shape& shape);

/// Whether knowing them could fuse more accesses. If not, one form of the code serves every launch.
bool gainsFromMultiples(const Lowered& lowered, const LowerOptions& options);

/// One run of rewarp-compile.
class Compilation {
 public:
  /// `proved` may be null. Otherwise the module gets an entry for the tensor cores, and needs `multiples`.
  Compilation(const Lowered& lowered, const LowerOptions& options, const std::vector<uint32_t>& multiples,
              const ProvedProduct* proved);

  /// The PTX, from the cache if it is there. With a `store`, from that folder instead, whose files do not depend on the
  /// machine or on its compiler.
  std::string run(const std::filesystem::path& store = {}) const;

 private:
  std::string compile() const;

  std::string input_;
  std::vector<std::string> flags_;
};

}  // namespace rewarp::nvptx
