#include "cli/launch.h"

#include <fmt/format.h>

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "api/problems.h"
#include "api/program.h"
#include "api/types.h"
#include "backend/ascendc/backend.h"
#include "backend/catalog/catalog.h"
#include "backend/catalog/emit.h"
#include "backend/device/driver.h"
#include "backend/ptx/backend.h"
#include "backend/registry/router.h"
#include "backend/tilelang/worker.h"
#include "port/contract/recognize.h"
#include "port/spec/npy.h"
#include "port/verify/benchmark.h"
#include "port/verify/remote_backend.h"
#include "rewarp/compiler.h"
#include "runtime/substitution.h"
#include "support/environment.h"
#include "support/files.h"

namespace rewarp::cli {
namespace {

struct Shader {
  std::string_view backend, format, file;
};

constexpr Shader kShaders[] = {{"opencl", "opencl", "kernel.cl"},
                               {"vulkan", "spirv", "kernel.spv"},
                               {"webgpu", "wgsl", "kernel.wgsl"},
                               {"ptx", "ptx", "kernel.ptx"}};

Program kernelOf(const port::Binding& binding) {
  return api::take(api::adopt({.program = binding.sharedProgram()}).only(binding.kernelIndex()));
}

EmitOptions emitOptionsOf(const port::Geometry& geometry, const LaunchFlags& flags) {
  return {.optimize = flags.optimization != 0,
          .block = api::toExtent(geometry.block),
          .arch = environmentVariable("REWARP_ARCH").value_or(EmitOptions{}.arch),
          .sharedBytes = geometry.sharedBytes};
}

/// A driver keeps what it compiles to itself, so a project gets what `emit` gives for the launch.
void saveShader(const port::Binding& binding, const port::Record& record, const LaunchFlags& flags) {
  for (const auto& [backend, format, name] : kShaders) {
    if (backend != record.plan->backend) continue;
    writeFile(std::filesystem::path(flags.record.out) / "generated" / name,
              api::take(rewarp::emit(kernelOf(binding), format, emitOptionsOf(record.plan->geometry, flags))));
  }
}

/// The launch is on a device that is here, whose limits say nothing of the target's.
void requireRoom(const TargetShape& target, const port::Binding& binding, const port::Plan& plan,
                 const LaunchFlags& flags) {
  for (const auto& [backend, format, name] : kShaders) {
    if (backend != plan.backend) continue;
    const Program program = kernelOf(binding);
    target.requireRoom(program, plan.geometry.block.count(), plan.geometry.sharedBytes, backend == "ptx");
    // Only the lowering knows how much shared memory a shader's warp ops take.
    if (backend != "ptx") catalog::emit(program, format, emitOptionsOf(plan.geometry, flags), &target.shape());
  }
}

const runtime::Backend& chooseBackend(const LaunchFlags& flags, const std::optional<TargetShape>& target) {
  if (target) target->configure(flags.backend, flags.backendOptions);
  nvptx::checkOptions({flags.backendOptions.begin(), flags.backendOptions.end()});
  // The children that open the device inherit these.
  for (const auto& [option, value] : flags.backendOptions) {
    if (!value.empty()) setenv(device::variableOf(option).c_str(), value.c_str(), 1);
  }
  const bool isAscend = flags.backend == "ascendc";
  if (isAscend && flags.target != "auto") {
    setenv("REWARP_NPU_TARGET", flags.target == "cann" ? "cann" : "local_cpu", 1);
  }
  if (isAscend) ascendc::checkOptions();
  const runtime::Backend& backend = keptApart(catalog::find(flags.backend));
  if (catalog::isNative(backend) && flags.backend != "auto" && !flags.backendOptions.at("device").empty()) {
    usageError(fmt::format("the {} back end has no devices to choose from", backend.name()),
               "add --backend; `rewarp doctor` lists the devices of each");
  }
  runtime::DeviceStatus status = backend.status();
  if (!isAscend && flags.target != "auto" && flags.target != "local_cpu") {
    status = {false, fmt::format("it has no target `{}`", flags.target), "use --target local_cpu"};
  }
  // Each launch runs in a child of this process, and they share one Python.
  if (status.available && flags.isTileLang()) tilelang::startWorker();
  if (status.available) return backend;
  throw Error(Failure::Unsupported,
              Diagnostic{.code = "backend_unavailable",
                         .message = fmt::format("the {} back end cannot run: {}", backend.name(), status.description),
                         .suggestedFix = status.remedy});
}

/// Only the record has the contract's intents, so they get little time, or none.
intent::Recognition recognizeForRecord(const port::Binding& binding, const RecordFlags& record) {
  if (record.noSession && record.out.empty()) return intent::Obstacle{"no proof was attempted"};
  return port::recognize(binding, {.time = std::chrono::milliseconds(50)});
}

}  // namespace

const runtime::Backend& keptApart(const runtime::Backend& backend) {
  static std::map<const runtime::Backend*, port::RemoteBackend> remote;
  // Without a desktop, Mesa's layer that ranks displays prints an error for each child.
  if (!environmentVariable("XDG_RUNTIME_DIR") && !environmentVariable("MESA_VK_DEVICE_SELECT"))
    setenv("NODEVICE_SELECT", "1", 0);
  return catalog::isNative(backend) ? backend : remote.try_emplace(&backend, backend).first->second;
}

Launcher::Launcher(const LaunchFlags& flags, runtime::Substitute substitute, Console& console)
    : flags_(flags),
      console_(console),
      target_(TargetShape::read(flags.source.shape, console)),
      backend_(&chooseBackend(flags, target_)),
      subject_(analyze(flags.source, flags.record, console,
                       [&](const port::Binding& bound) { return recognizeForRecord(bound, flags.record); })) {
  const port::Contract& contract = subject_.record.contract;
  if (!contract.rejections.empty())
    throw Error(Failure::Unsupported, port::diagnoseRejections(contract, Severity::Error));
  binding().requireComplete();

  options_ = {.data = {.seed = flags.seed, .inputs = parseFiles("--input", flags.inputs)},
              .compile = {.optimize = flags.optimization != 0},
              .timeout = std::chrono::duration<double>(flags.timeout),
              .allowed = flags.allowed,
              .print = [&console](std::string_view text) { console.printFromKernel(text); },
              .progress = [&console](std::string_view activity) { console.progress(activity); }};
  if (!flags.noSubstitute) {
    options_.compile.substitute = runtime::substituteFromEnvironment(substitute, options_.compile.optimize);
  }
  outputs_ = parseFiles("--output", flags.outputs);
  // So that a long run is not lost to a mistyped path, and one bad path leaves the other outputs unwritten.
  for (const auto& [tensor, path] : outputs_) {
    requireWritable("--output " + tensor, path);
    requireNoInput("--output " + tensor, path, subject_.inputs);
    for (const Files& files : {outputs_, options_.data.inputs}) {
      for (const auto& [other, file] : files) {
        if (other != tensor && weakly_canonical(absolute(file)) == weakly_canonical(absolute(path)))
          usageError(fmt::format("--output {}: '{}' is also the file of `{}`", tensor, path.string(), other));
      }
    }
  }
  if (flags.backend == "auto") route();
  subject_.record.plan = port::makePlan(contract, binding().spec(), backend_->name());
  if (target_) requireRoom(*target_, binding(), *subject_.record.plan, flags);
}

void Launcher::route() {
  const port::Spec& spec = binding().spec();
  uint64_t bytes = 0;
  for (const port::TensorSpec& tensor : spec.tensors)
    bytes += port::TensorType::evaluate(tensor, spec.values()).bytes();
  port::BenchmarkOptions trial{options_, 3};
  trial.print = [](std::string_view) {};
  std::vector<const runtime::Backend*> candidates = catalog::candidates();
  for (const runtime::Backend*& candidate : candidates) candidate = &keptApart(*candidate);
  registry::Router router(candidates, binding().sharedProgram(), binding().kernelIndex(), options_.compile);
  const registry::Router::Choice& choice = router.choose(bytes, [&](const registry::Router::Choice& timed) {
    return runtime::Seconds(port::benchmark(binding(), *timed.backend, trial).report.bestSeconds);
  });
  backend_ = choice.backend;
  routing_ = choice.reason;
}

Launcher::Files Launcher::parseFiles(std::string_view flag, const std::vector<std::string>& assignments) const {
  Files files;
  for (const std::string& assignment : assignments) {
    const size_t equals = assignment.find('=');
    if (equals == std::string::npos || equals + 1 == assignment.size()) {
      usageError(fmt::format("{} takes NAME=FILE.npy, not '{}'", flag, assignment));
    }
    const std::string name = assignment.substr(0, equals);
    if (!binding().spec().findTensor(name)) {
      std::vector<std::string> names;
      for (const port::TensorSpec& tensor : binding().spec().tensors) names.push_back(tensor.name);
      usageError(fmt::format("{}: the spec has no tensor `{}`", flag, name),
                 fmt::format("choose one of: {}", fmt::join(names, ", ")));
    }
    if (!files.emplace(name, assignment.substr(equals + 1)).second)
      usageError(fmt::format("{} names `{}` twice", flag, name));
  }
  return files;
}

std::string Launcher::describeLaunch() const {
  const port::Geometry& geometry = subject_.record.plan->geometry;
  return fmt::format("{} of {}", counted(geometry.grid.count(), "block"), counted(geometry.block.count(), "thread"));
}

std::string Launcher::describeArtifact(const runtime::Artifact& artifact) {
  return row("substitute", artifact.substitution ? describe(*artifact.substitution) : "") +
         row("tuned", runtime::describe(artifact.parameters));
}

int Launcher::finish(const port::Workload* results, std::string text, port::Json body) {
  if (!routing_.empty()) {
    text += row("routing", fmt::format("{}: {}", backend_->name(), routing_));
    body["routing"] = routing_;
  }
  if (results != nullptr) {
    for (const auto& [tensor, path] : outputs_) {
      port::writeNpy(path, results->tensors[*binding().spec().findTensor(tensor)]);
      text += row("saved", fmt::format("{} in {}", tensor, path.string()));
    }
    text += row("project", flags_.record.out);
  }
  const std::string session = saveRecord(subject_.record, flags_.record, results != nullptr, console_);
  if (results != nullptr && !flags_.record.out.empty()) saveShader(binding(), subject_.record, flags_);
  if (!session.empty()) body["session"] = session;
  return console_.finish(text + row("session", session), body,
                         results != nullptr ? 0 : static_cast<int>(Failure::KernelFault));
}

}  // namespace rewarp::cli
