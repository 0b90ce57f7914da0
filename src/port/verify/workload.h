#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "port/spec/arguments.h"
#include "port/spec/tensor.h"
#include "runtime/backend.h"
#include "runtime/globals.h"

namespace rewarp::port {

/// What verifying and timing a kernel have in common.
struct RunOptions {
  TensorOptions data;
  runtime::CompileOptions compile;
  /// For one launch.
  std::chrono::duration<double> timeout{60};
  /// Codes of faults that are only warnings.
  std::vector<std::string> allowed;
  /// Gets the printf text of the user's own launch, once. It may be called in a forked child.
  std::function<void(std::string_view)> print = [](std::string_view) {};
  /// Gets a few words on what is taking time.
  std::function<void(std::string_view)> progress = [](std::string_view) {};
};

/// A launch and all of its memory. It discards what the kernel prints, until `launch.print` is replaced.
struct Workload {
  Workload(const Binding& binding, const SymbolValues& values, Tensors memory)
      : binding(binding),
        values(values),
        tensors(std::move(memory)),
        globals(binding.program()),
        arguments(binding),
        launch(arguments.bind(values, tensors.buffers(), globals.buffers())) {
    launch.print = [](std::string_view) {};
  }
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;

  /// The spec's own launch, in memory that a forked child shares.
  static std::unique_ptr<Workload> ofSpec(const Binding& binding, TensorOptions data) {
    data.sharing = Sharing::WithChildren;
    const SymbolValues values = binding.spec().values();
    return std::make_unique<Workload>(binding, values, Tensors(binding.spec(), values, data));
  }

  /// The same launch on a copy of the tensors as they are now, and on new globals.
  std::unique_ptr<Workload> clone() const { return std::make_unique<Workload>(binding, values, tensors.clone()); }

  const Binding& binding;
  SymbolValues values;
  Tensors tensors;
  runtime::Globals globals;
  Arguments arguments;
  runtime::Launch launch;
};

}  // namespace rewarp::port
