#include "cli/shape_target.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "api/program.h"
#include "api/target.h"
#include "backend/device/failures.h"
#include "backend/ptx/backend.h"
#include "machine/ascend_chips.h"
#include "machine/capture/capture.h"
#include "support/environment.h"

namespace rewarp::cli {
namespace {

using machine::Kind;
using machine::MachineShape;

[[noreturn]] void fail(std::string message, std::string fix) {
  throw Error(Failure::BadInput,
              Diagnostic{.code = "wrong_shape", .message = std::move(message), .suggestedFix = std::move(fix)});
}

const char* phraseFor(Kind kind) { return kind == Kind::Gpu ? "a GPU" : kind == Kind::Cpu ? "a CPU" : "an NPU"; }

const char* usesOf(Kind kind) {
  if (kind == Kind::Gpu)
    return "it is for --backend ptx, vulkan, opencl or webgpu, their formats of `emit`, and `audit`";
  if (kind == Kind::Cpu) return "it is for --backend cpu, its formats of `emit`, and `export`";
  return "it is for --backend ascendc";
}

}  // namespace

std::optional<TargetShape> TargetShape::read(const std::string& flag, Console& console) {
  const std::string path = flag.empty() ? environmentVariable("REWARP_SHAPE").value_or("") : flag;
  if (path.empty()) return std::nullopt;
  const machine::Capture capture = machine::readCapture(path, std::nullopt);
  console.add(capture.warnings);
  TargetShape target;
  target.origin_ = (flag.empty() ? "REWARP_SHAPE=" : "--shape ") + quoteForShell(path);
  target.shape_ = capture.devices.front().shape;
  if (std::ranges::any_of(capture.devices, [&](const auto& device) { return device.shape != target.shape_; })) {
    fail(fmt::format("{} lists devices of different shapes", target.origin_),
         fmt::format("pick one with `rewarp shape contribute {}{} --device N -o shape.json`", quoteForShell(path),
                     target.shape_.vendor == "amd" ? " --rocm" : ""));
  }
  return target;
}

void TargetShape::require(Kind kind, std::string_view user) const {
  if (shape_.kind == kind) return;
  fail(fmt::format("{} is the shape of {}, and {} needs that of {}", origin_, phraseFor(shape_.kind), user,
                   phraseFor(kind)),
       usesOf(shape_.kind));
}

void TargetShape::refuse(std::string_view user) const {
  fail(fmt::format("{} can have no effect on {}", origin_, user), usesOf(shape_.kind));
}

std::string TargetShape::agreed(std::string own, const std::string& given, std::string_view flag) const {
  if (own.empty()) fail(origin_ + " has no `architecture`", "add it, or measure the machine again");
  if (given.empty() || given == own) return own;
  fail(fmt::format("{} selects {}, and {} selects {}", origin_, own, flag, given), "leave out one of them");
}

std::string TargetShape::processor(const std::string& given, std::string_view user) const {
  require(Kind::Cpu, user);
  return agreed(shape_.architecture, given, "--processor");
}

std::string TargetShape::ptxArchitecture(const std::string& given, std::string_view user) const {
  require(Kind::Gpu, user);
  return agreed(std::string(nvptx::architectureOf(shape_).name), given, "--arch");
}

void TargetShape::configure(const std::string& backend, const std::map<std::string, std::string>& options) const {
  const std::string user = "--backend " + backend;
  if (backend == "cpu") {
    setenv("REWARP_CPU", processor("", user).c_str(), 1);
  } else if (backend == "ptx") {
    setenv("REWARP_ARCH", ptxArchitecture(options.at("arch"), user).c_str(), 1);
  } else if (backend == "vulkan" || backend == "opencl" || backend == "webgpu") {
    require(Kind::Gpu, user);
  } else if (backend == "ascendc") {
    require(Kind::Npu, user);
    const MachineShape chip = machine::ascendShape(agreed(shape_.architecture, options.at("npu-arch"), "--npu-arch"));
    for (const auto& [name, member, isRequired] : fieldsOf(Kind::Npu)) {
      const uint64_t expected = member == &MachineShape::cubeCores ? shape_.cubeCores.value
                                : member == &MachineShape::cores
                                    ? shape_.cubeCores.value * machine::AscendChip::kVectorCoresPerCube
                                    : (chip.*member).value;
      if ((shape_.*member).value == expected) continue;
      fail(fmt::format("{} has `{}` {}, where such a {} has {}", origin_, name, (shape_.*member).value,
                       chip.architecture, expected),
           "parts of one architecture differ only in `cube_cores`, and have twice as many `cores`");
    }
    setenv("REWARP_NPU_ARCH", chip.architecture.c_str(), 1);
    setenv("REWARP_NPU_CORES", std::to_string(shape_.cubeCores.value).c_str(), 1);
  } else {
    refuse(user);
  }
}

void TargetShape::requireRoom(const Program& program, uint64_t threads, uint64_t dynamicSharedBytes, bool isPtx) const {
  const ir::Program& code = api::irOf(program);
  const auto require = [&](std::string_view what, uint64_t needed, uint64_t limit) {
    if (needed > limit) device::exceeds(shape_.deviceName, what, needed, limit, code);
  };
  uint64_t most = shape_.sharedBytesPerBlock.value;
  if (isPtx && shape_.optInSharedBytesPerBlock) {
    most = std::max(most, shape_.optInSharedBytesPerBlock.value);
  } else if (isPtx && nvptx::architectureOf(shape_).name == shape_.architecture) {
    most = std::max<uint64_t>(most, nvptx::architectureOf(shape_).sharedBytes);
  }
  const uint64_t declared = api::staticSharedBytes(code.kernels[0]);
  require("threads in a block", threads, shape_.maxThreadsPerBlock.value);
  require("bytes of static shared memory", declared, shape_.sharedBytesPerBlock.value);
  require("bytes of shared memory", declared + dynamicSharedBytes, most);
}

}  // namespace rewarp::cli
