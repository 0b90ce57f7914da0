#include "interpreter/interpreter.h"

#include "interpreter/machine.h"
#include "runtime/rejections.h"

namespace rewarp::interpreter {
namespace {

Code checkAndFlatten(const ir::Program& program, const ir::Kernel& kernel, const runtime::Launch& launch) {
  runtime::throwIfRejected(program, kernel);
  runtime::validateLaunch(program, kernel, launch);
  return flatten(kernel);
}

}  // namespace

Run::Run(const ir::Program& program, const ir::Kernel& kernel, const runtime::Launch& launch, const Options& options)
    : kernel(kernel),
      launch(launch),
      options(options),
      code(checkAndFlatten(program, kernel, launch)),
      blocks(launch.grid, options),
      wording(program, kernel, code, launch, blocks),
      memory(program, kernel, launch),
      faults(options, code.size()),
      origins(code.size()) {}

std::span<const std::string_view> faultCodes() { return kFaultCodes; }

Result interpret(const ir::Program& program, const ir::Kernel& kernel, const runtime::Launch& launch,
                 const Options& options) {
  Run run(program, kernel, launch, options);
  ConcreteDomain domain;
  Machine machine(run, domain);
  return schedule(run, machine);
}

}  // namespace rewarp::interpreter
