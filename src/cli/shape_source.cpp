#include "cli/shape_source.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "api/problems.h"
#include "backend/catalog/catalog.h"
#include "backend/device/driver.h"
#include "backend/device/failures.h"
#include "cli/launch.h"
#include "machine/capture/json.h"
#include "machine/host_shape.h"
#include "port/verify/isolate.h"
#include "runtime/compiler.h"

namespace rewarp::cli {
namespace {

using machine::Tool;

FoundShape pick(const machine::Capture& capture, const std::string& choice, Console& console) {
  console.add(capture.warnings);
  FoundShape found;
  std::vector<device::Listing> listings;
  for (const machine::Capture::Device& device : capture.devices) {
    found.devices.push_back(device.label);
    listings.push_back({device.label, device.shape.kind == machine::Kind::Gpu});
  }
  try {
    found.shape = capture.devices[device::chooseDevice(listings, choice)].shape;
  } catch (const Error&) {
    std::string all;
    for (size_t i = 0; i < listings.size(); ++i)
      all += fmt::format("{}{}: {}", i == 0 ? "" : "; ", i, listings[i].name);
    usageError(fmt::format("there is no device `{}`", choice),
               "give --device one of these, by number or by name: " + all);
  }
  return found;
}

/// LLVM's name for it selects better code than the general architecture does.
machine::Capture captureCpu() {
  machine::MachineShape shape = machine::hostShape();
  shape.architecture = runtime::describeCompiler().processor;
  return {{{shape.deviceName, shape}}};
}

/// A driver is opened in a child, since it may hang or crash.
FoundShape askDriver(const ShapeFlags& flags) {
  const auto lacksShape = [&] {
    usageError(fmt::format("the {} back end has no machine to measure{}", flags.backend,
                           flags.backend == "ptx" ? " while $REWARP_PTX_DEVICE is `model`" : ""),
               "choose cpu, ptx, vulkan, opencl, webgpu or ascendc");
  };
  if (catalog::isNative(keptApart(catalog::find(flags.backend))) || flags.backend == "tilelang") lacksShape();
  BackendOptions options;
  if (!flags.device.empty()) options["device"] = flags.device;
  if (!flags.npuArch.empty()) options["npu-arch"] = flags.npuArch;
  const port::Ending ending =
      port::runIsolated(std::chrono::duration<double>(flags.timeout), [&](const port::Watchdog&) {
        const std::shared_ptr<Backend> backend = api::take(findBackend(flags.backend, options));
        const std::optional<machine::MachineShape> shape = device::shapeOf(*backend);
        if (!shape) lacksShape();
        port::Json reply = machine::contributionOf(*shape);
        reply["devices"] = backend->devices();
        return reply.dump(-1, ' ', false, port::Json::error_handler_t::replace);
      });
  if (ending.kind != port::Ending::Kind::Returned) {
    device::driverFailed(fmt::format("asking the {} back end's driver", flags.backend),
                         ending.kind == port::Ending::Kind::Crashed
                             ? ending.text
                             : fmt::format("it did not answer within {} s", flags.timeout));
  }
  return {machine::parseShapeJson(ending.text, flags.backend).devices[0].shape,
          port::Json::parse(ending.text)["devices"]};
}

}  // namespace

FoundShape findShape(const ShapeFlags& flags, Console& console) {
  if (!flags.npuArch.empty() && flags.backend != "ascendc") usageError("--npu-arch needs --backend ascendc");
  if (flags.backend == "cpu") return pick(captureCpu(), flags.device, console);
  if (!flags.backend.empty()) return askDriver(flags);

  Tool tool = flags.rocm ? Tool::Rocminfo : Tool::Nvaccelinfo;
  if (!flags.file.empty()) return pick(machine::readCapture(flags.file, tool), flags.device, console);
  if (!flags.rocm && !isInstalled(tool)) tool = Tool::Rocminfo;
  if (flags.rocm || isInstalled(tool))
    return pick(runTool(tool, std::chrono::duration<double>(flags.timeout)), flags.device, console);
  console.add({.severity = Severity::Note,
               .code = "cpu_shape",
               .message = "neither nvaccelinfo nor rocminfo is on the PATH, so this is the shape of the CPU",
               .suggestedFix = "for a GPU, give a saved capture, or --backend ptx, vulkan, opencl or webgpu"});
  return pick(captureCpu(), flags.device, console);
}

}  // namespace rewarp::cli
