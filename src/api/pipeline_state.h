#pragma once

#include <memory>
#include <mutex>

#include "api/global_storage.h"
#include "ir/program.h"
#include "rewarp/backend.h"
#include "rewarp/pipeline.h"

namespace rewarp {

namespace api {
class Router;
}

struct Pipeline::State {
  /// `globals` is null unless it is a sibling's.
  State(const Program& whole, std::shared_ptr<Backend> backend, const PipelineOptions& options,
        std::shared_ptr<api::GlobalStorage> globals);

  const Signature& signature() const { return program.kernels()[0]; }
  /// Compiles it when it is first asked for. Throws if the kernel or the back end has no such form.
  Executable& persistentForm();

  const std::shared_ptr<Backend> backend;
  const Capabilities capabilities;
  const Program whole;
  const Program program;  ///< The one kernel, as it was given.
  const bool optimize;
  const bool substitute;
  const std::unique_ptr<Executable> executable;
  const std::shared_ptr<api::GlobalStorage> globals;
  /// The op that may be furthest from the interpreter's result.
  const ir::Op* leastAccurate = nullptr;
  std::shared_ptr<api::Router> router;  ///< Only for "auto".

 private:
  std::unique_ptr<Executable> compile(ir::Program given) const;

  std::mutex mutex_;
  std::unique_ptr<Executable> persistent_;
};

}  // namespace rewarp
