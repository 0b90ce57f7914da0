#pragma once

#include <map>
#include <mutex>

#include "operations/kernels/constants.h"
#include "operations/operand.h"
#include "rewarp/operations.h"

namespace rewarp {

/// Launches the library's kernels. Everything here throws an Error.
struct Operations::State {
  /// Does nothing if there are no blocks. Each kernel is compiled when it is first needed.
  void launch(const std::string& kernel, uint64_t blocks, const std::vector<Argument>& arguments,
              Extent block = {kernels::kThreads});
  /// With a thread for each of `count` things.
  void forEach(const std::string& kernel, uint64_t count, const std::vector<Argument>& arguments);

  /// The operations that others are made of, without their checks.
  void reduce(Type type, kernels::Binary op, const Argument& x, const Argument& y, uint32_t rows, uint32_t columns);
  void scan(Type type, Scan kind, const Argument& x, const Argument& y, uint32_t count);

  std::string backend;
  std::function<void(const Report&)> observe;
  std::mutex mutex;
  std::map<std::string, Pipeline> pipelines;
};

namespace operations {

constexpr uint32_t ceilDiv(uint64_t count, uint64_t each) { return (count + each - 1) / each; }

}  // namespace operations
}  // namespace rewarp
