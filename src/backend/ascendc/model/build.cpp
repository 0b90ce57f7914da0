#include "backend/ascendc/model/build.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>
#include <utility>
#include <vector>

#include "backend/ascendc/model/launches.h"
#include "runtime/cache.h"
#include "support/diagnostic.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/installation.h"

namespace rewarp::ascendc {
namespace {

namespace fs = std::filesystem;
using Arguments = std::vector<std::string>;

fs::path modelFolder() { return installation::prefix() / "share/rewarp/ascend"; }

void requireTool(const fs::path& path, const char* fix) {
  std::error_code ignored;
  if (!path.has_parent_path() || fs::exists(path, ignored)) return;
  throw Error(Failure::Unsupported,
              Diagnostic{.code = "missing_tool",
                         .message = fmt::format("the model of Ascend C needs '{}'", path.string()),
                         .suggestedFix = fix});
}

std::string runClang(Arguments arguments, const Arguments& more) {
  arguments.insert(arguments.begin(), {installation::clang().string(), "--driver-mode=g++"});
  arguments.insert(arguments.end(), more.begin(), more.end());
  ProcessResult result = runProcess(arguments);
  if (result.succeeded()) return std::move(result.output);
  throw Error(Failure::BadInput, Diagnostic{.code = "compile_error",
                                            .message = fmt::format("Clang {} on the model of Ascend C:\n{}",
                                                                   result.ending(), result.errors)});
}

/// Line markers are all that holds the folder, since the compiler is told to leave it out of `__FILE__`.
std::string withoutFolder(std::string_view text, const std::string& folder) {
  const std::string quoted = '"' + folder;
  std::string result;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    const size_t at = line.starts_with("# ") ? line.find(quoted) : std::string_view::npos;
    result += line.substr(0, at);
    if (at != std::string_view::npos) result += line.substr(at + quoted.size());
    text.remove_prefix(line.size());
  }
  return result;
}

bool hasCoreKernel(std::string_view text) {
  return std::ranges::any_of(std::array{"\"ascend_vector\"", "\"ascend_cube\"", "\"ascend_mix_\""},
                             [&](const char* section) { return text.find(section) != std::string_view::npos; });
}

/// As the vendor's compiler does, Clang's CUDA mode refuses a call from a kernel to a function that is not
/// `__aicore__`.
void checkSides(std::string text, const fs::path& preprocessed) {
  // Older kernels are `__global__ __aicore__`, and CUDA allows only one of the two.
  const std::string global = "__attribute__((global))";
  const std::string both = global + " __attribute__((device))";
  for (size_t at = text.find(both); at != std::string::npos; at = text.find(both, at))
    text.replace(at, both.size(), global);
  writeFile(preprocessed, text);
  runClang({"-std=c++17", "-fsyntax-only", "-w", "--cuda-host-only", "-nocudainc", "-nocudalib"},
           {"--cuda-path=" + preprocessed.parent_path().string(), "-x", "cuda-cpp-output", preprocessed.string()});
}

class Builder {
 public:
  explicit Builder(std::string_view architecture) : architecture_(architecture.substr(architecture.find('-') + 1)) {
    std::error_code ignored;
    tools_ = fmt::format("{} {}", installation::clang().string(),
                         fs::last_write_time(installation::clang(), ignored).time_since_epoch().count());
  }

  fs::path compile(const fs::path& source) {
    const bool isDeviceCode = source.extension() == ".asc";
    const std::string folder = source.parent_path().string() + "/";
    const fs::path headers = modelFolder() / "include";

    // Threads do their work in the file's own code, and vector cores do theirs in the library.
    Arguments flags{"-std=c++17",
                    isDeviceCode && architecture_ == "3510" ? "-O1" : "-O0",
                    "-fPIE",
                    "-ffp-contract=off",
                    "-fno-strict-aliasing",
                    "-Werror=return-type",
                    "-Wno-ignored-attributes"};
    Arguments reading{"-E", "-isystem", headers.string(), "-fmacro-prefix-map=" + folder + "="};
    if (isDeviceCode) {
      reading.insert(reading.end(),
                     {"-D__NPU_ARCH__=" + architecture_, "-include", (headers / "model/language.h").string()});
    }
    reading.insert(reading.end(), {"-x", "c++", source.string()});
    const std::string text = runClang(flags, reading);

    // This is how the model sees accesses through plain pointers.
    if (isDeviceCode) flags.emplace_back("-fsanitize-coverage=func,trace-loads,trace-stores");
    Hasher key;
    for (const std::string& flag : flags) key.add(flag);
    return cached(key.add(withoutFolder(text, folder)), ".o", [&](const fs::path& output) {
      const fs::path input = output.parent_path() / "input.ii";
      const std::string code = isDeviceCode ? spellLaunchesAsCalls(text) : text;
      if (isDeviceCode && hasCoreKernel(code)) checkSides(code, input);
      writeFile(input, code);
      runClang(flags, {"-c", input.string(), "-o", output.string()});
    });
  }

  fs::path link(const std::vector<fs::path>& objects) {
    const fs::path library = modelFolder() / "libmodel.a";
    Hasher key;
    Arguments arguments{"-fuse-ld=lld", "--ld-path=" + installation::linker().string(), "-pthread"};
    for (const fs::path& object : objects) {
      key.add(object.filename().string());
      arguments.push_back(object.string());
    }
    fs::path program = cached(key.add(readFile(library)), ".run", [&](const fs::path& output) {
      runClang(arguments, {library.string(), "-o", output.string()});
    });
    std::error_code error;
    fs::permissions(program, fs::perms::owner_exec, fs::perm_options::add, error);
    if (error) {
      throw Error(Failure::BadInput, Diagnostic{.code = "cache_unusable",
                                                .message = fmt::format("cannot make '{}' a program: {}",
                                                                       program.string(), error.message())});
    }
    return program;
  }

 private:
  fs::path cached(Hasher key, const char* extension, const std::function<void(const fs::path&)>& make) {
    const std::string name = key.add(tools_).digest() + extension;
    if (auto entry = cache_.find(name)) return inUse_.emplace_back(std::move(*entry)).path;
    const TemporaryDirectory scratch;
    make(scratch.path() / name);
    return inUse_.emplace_back(cache_.storeOrThrow(name, readFile(scratch.path() / name))).path;
  }

  std::string architecture_;
  std::string tools_;
  runtime::Cache cache_;
  std::vector<runtime::Cache::Entry> inUse_;
};

}  // namespace

fs::path buildWithModel(std::span<const fs::path> sources, std::string_view npuArch, const fs::path& copy) {
  if (npuArch != "dav-2201" && npuArch != "dav-3510") {
    throw Error(Failure::BadInput, Diagnostic{.code = "bad_usage",
                                              .message = fmt::format("the model has no chip '{}'", npuArch),
                                              .suggestedFix = "use dav-2201 or dav-3510"});
  }
  requireTool(installation::clang(), "install clang-22, or set REWARP_CLANG to where it is");
  requireTool(installation::linker(), "install lld-22, or set REWARP_LLD to the path of ld.lld");
  requireTool(modelFolder() / "libmodel.a", "install rewarp again");

  Builder builder(npuArch);
  std::vector<fs::path> objects;
  for (const fs::path& source : sources) objects.push_back(builder.compile(fs::absolute(source)));
  fs::path program = builder.link(objects);
  if (copy.empty()) return program;
  writeFile(copy, readFile(program));
  fs::permissions(copy, fs::perms::owner_all);
  return copy;
}

std::optional<Trap> trapOf(const ProcessResult& result) {
  constexpr std::string_view kStart = "ascend model: ";
  const size_t start = result.errors.rfind(kStart);
  if (result.exitCode != kTrapStatus || start == std::string::npos) return std::nullopt;
  std::string_view line = std::string_view(result.errors).substr(start + kStart.size());
  line = line.substr(0, line.find('\n'));
  const size_t colon = line.find(": ");
  if (colon == std::string_view::npos) return std::nullopt;
  return Trap{std::string(line.substr(0, colon)), std::string(line.substr(colon + 2))};
}

}  // namespace rewarp::ascendc
