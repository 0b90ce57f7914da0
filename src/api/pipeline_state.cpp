#include "api/pipeline_state.h"

#include <fmt/core.h>

#include <algorithm>

#include "api/problems.h"
#include "api/program.h"
#include "api/substituting.h"
#include "api/target.h"
#include "ir/walk.h"
#include "rewarp/compiler.h"
#include "runtime/substitution.h"
#include "transform/make_persistent.h"

namespace rewarp {

using namespace api;

Pipeline::State::State(const Program& whole, std::shared_ptr<Backend> backend, const PipelineOptions& options,
                       std::shared_ptr<GlobalStorage> globals)
    : backend(std::move(backend)),
      capabilities(this->backend->capabilities()),
      whole(whole),
      program(take(whole.only(take(whole.findKernel(options.kernel))))),
      optimize(options.optimize),
      substitute(options.substitute),
      executable(compile(irOf(program))),
      globals(globals ? std::move(globals) : std::make_shared<GlobalStorage>(irOf(whole), *this->backend)) {
  const ir::Kernel& kernel = irOf(program).kernels[0];
  uint32_t most = 0;
  ir::walk(kernel, kernel.body, [&](ir::OpId id) {
    const uint32_t ulps = ulpsOf(kernel[id].opcode, capabilities);
    if (ulps > most) leastAccurate = &kernel[id];
    most = std::max(most, ulps);
  });
}

std::unique_ptr<Executable> Pipeline::State::compile(ir::Program given) const {
  fitTo(capabilities, given.kernels[0]);
  const Program fitted = wrap(std::move(given));
  take(validate(fitted, capabilities));
  if (auto* able = dynamic_cast<SubstitutingBackend*>(backend.get());
      able != nullptr && substitute && runtime::substituteFromEnvironment() != runtime::Substitute::Never) {
    return able->compileSubstituting(fitted, optimize);
  }
  std::unique_ptr<Executable> compiled = take(backend->compile(fitted, optimize));
  if (!compiled) internalError(fmt::format("the {} back end gave no executable", backend->name()));
  return compiled;
}

Executable& Pipeline::State::persistentForm() {
  const std::scoped_lock lock(mutex_);
  if (persistent_) return *persistent_;
  constexpr const char* kFix = "turn persistent threads off, and keep the grid within the back end's limit";
  if (capabilities.persistentBlocks == 0) {
    refuse(Failure::Unsupported, "unsupported_policy",
           fmt::format("the {} back end has no persistent threads", backend->name()), kFix, signature().location);
  }
  ir::Program changed = irOf(program);
  ir::Kernel& kernel = changed.kernels[0];
  if (const std::optional<ir::OpId> obstacle = transform::findObstacleToPersistence(kernel)) {
    refuse(Failure::Unsupported, "unsupported_policy",
           fmt::format(
               "`{}` cannot have persistent threads: this `{}` may wait for a thread that is at work on another block",
               kernel.name, ir::nameOf(kernel[*obstacle].opcode)),
           kFix, toLocation(changed.resolve(kernel[*obstacle].location)));
  }
  transform::makePersistent(kernel);
  persistent_ = compile(std::move(changed));
  return *persistent_;
}

}  // namespace rewarp
