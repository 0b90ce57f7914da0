#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "backend/catalog/catalog.h"
#include "cli/cache.h"
#include "cli/launch.h"
#include "port/verify/isolate.h"
#include "rewarp/backend.h"
#include "runtime/compiler.h"
#include "support/cccl.h"
#include "support/environment.h"
#include "support/installation.h"
#include "support/process.h"

namespace rewarp::cli {
namespace {

using runtime::DeviceStatus;

template <typename Check>
DeviceStatus attempt(const Check& check) {
  try {
    return check();
  } catch (const Error& error) {
    return {false, error.what(), error.diagnostics().front().suggestedFix};
  }
}

DeviceStatus checkCompiler(const runtime::CompilerDescription& compiler) {
  return {true, fmt::format("LLVM {}, for {} with {}-bit vectors", compiler.llvmVersion, compiler.processor,
                            compiler.vectorBits)};
}

DeviceStatus checkClang(const runtime::CompilerDescription& compiler) {
  const char* const remedy = "install clang-22, or set REWARP_CLANG to its path";
  if (!compiler.clang) return {false, fmt::format("there is no Clang at {}", installation::clang().string()), remedy};
  if (!compiler.clangVersion) return {false, fmt::format("{} does not run", *compiler.clang), remedy};
  if (!compiler.clangVersion->starts_with("22."))
    return {false, fmt::format("{} is version {}, not Clang 22", *compiler.clang, *compiler.clangVersion), remedy};
  return {true, fmt::format("{} ({})", *compiler.clang, *compiler.clangVersion)};
}

DeviceStatus checkLinker(const runtime::CompilerDescription& compiler) {
  if (compiler.linker) return {true, *compiler.linker};
  return {false, fmt::format("there is no LLD at {}", installation::linker().string()),
          "install lld-22, or set REWARP_LLD to the path of ld.lld"};
}

DeviceStatus checkHostCompiler() {
  std::filesystem::path program = environmentVariable("NVCC_CCBIN").value_or("g++");
  std::error_code ignored;
  if (program.has_parent_path() && is_directory(program, ignored)) program /= "g++";
  DeviceStatus status = attempt([&] {
    const ProcessResult result = runProcess({program, "-dumpversion"});
    const std::string version = result.output.substr(0, result.output.find('\n'));
    return DeviceStatus{result.succeeded(),
                        fmt::format("{} ({})", program.string(), result.succeeded() ? version : result.ending())};
  });
  if (!status.available) status.remedy = "for `rewarp cc` and `rewarp patch`, install g++ or set NVCC_CCBIN";
  return status;
}

DeviceStatus checkCccl() {
  if (const auto headers = installation::ccclHeaders()) return {true, headers->string()};
  return {false, "CUB, Thrust and libcu++ are not installed", std::string(installation::kCcclRemedy)};
}

DeviceStatus checkCache() { return {true, summarizeCache()}; }

/// A driver that crashes has none.
std::vector<std::string> listDevices(std::string_view name) {
  const port::Ending ending = port::runIsolated(std::chrono::seconds(60), [&](const port::Watchdog&) {
    const std::vector<std::shared_ptr<Backend>> all = backends();
    return port::Json((*std::ranges::find(all, name, &Backend::name))->devices()).dump();
  });
  if (ending.kind != port::Ending::Kind::Returned) return {};
  return port::Json::parse(ending.text);
}

}  // namespace

int doctor(Console& console) {
  std::string text = fmt::format("rewarp {} in {}\n", installation::version(), installation::prefix().string());
  port::Json body{{"version", installation::version()}};
  bool healthy = true;
  const auto report = [&](const char* group, std::string_view name, const DeviceStatus& status, bool required) {
    text += row(name, (status.available ? "" : "UNAVAILABLE: ") + status.description) + row("", status.remedy);
    body[group].push_back({{"name", name},
                           {"available", status.available},
                           {"description", status.description},
                           {"remedy", status.remedy}});
    if (status.available || !required) return;
    healthy = false;
    console.add({.code = "missing_tool", .message = status.description, .suggestedFix = status.remedy});
  };

  std::optional<runtime::CompilerDescription> compiler;
  report("tools", "compiler", attempt([&] { return checkCompiler(compiler.emplace(runtime::describeCompiler())); }),
         true);
  if (compiler) {
    report("tools", "clang", checkClang(*compiler), true);
    report("tools", "lld", checkLinker(*compiler), true);
  }
  report("tools", "c++", checkHostCompiler(), false);
  report("tools", "cache", attempt(checkCache), false);
  report("tools", "cccl", checkCccl(), false);
  text += "back ends\n";
  for (const runtime::Backend* backend : catalog::all()) {
    const DeviceStatus status = keptApart(*backend).status();
    report("backends", backend->name(), status, backend == catalog::all().front());
    const std::vector<std::string> devices = listDevices(backend->name());
    for (size_t i = 0; i < devices.size(); ++i) text += row("", fmt::format("--device {}: {}", i, devices[i]));
    body["backends"].back()["devices"] = devices;
  }
  return console.finish(text, body, healthy ? 0 : static_cast<int>(Failure::Unsupported));
}

}  // namespace rewarp::cli
