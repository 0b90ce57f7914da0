#include "cc/tools.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "cc/flags.h"
#include "cc/make_rule.h"
#include "cc/toolkit.h"
#include "runtime/compiler.h"
#include "support/environment.h"
#include "support/installation.h"
#include "support/process.h"
#include "support/strings.h"

namespace rewarp::cc {
namespace {

namespace fs = std::filesystem;

/// The archive that the linker takes for -lNAME, if it takes one from these folders.
std::optional<std::string> findArchive(const std::string& name, const Words& folders) {
  for (const fs::path folder : folders) {
    fs::path file = folder / (name.starts_with(':') ? name.substr(1) : "lib" + name + ".a");
    std::error_code ignored;
    if (fs::exists(fs::path(file).replace_extension(".so"), ignored)) break;
    if (fs::exists(file, ignored)) return file;
  }
  return std::nullopt;
}

}  // namespace

std::string libraryFlag() { return "-L" + (cudaHome() / "lib64").string(); }

std::string Tools::temporary(const std::string& name) {
  const fs::path folder = directory_.path() / std::to_string(temporaries_++);
  createDirectories(folder);
  return folder / name;
}

Words Tools::compile(const std::string& source, Language language, const std::string& output) {
  // Only Clang reads Clang's precompiled headers.
  const bool needsClang = language == Language::Cuda ||
                          (language == Language::Cxx && !invocation_.precompiled.empty() && !preprocessesOnly());
  Words files = needsClang ? compileWithClang(source, language, output) : compileHost(source, language, output);
  try {
    refuseNvidiaHeaders(source, files);
  } catch (const Error&) {
    // Otherwise the next `make` would take it as up to date.
    if (fs::is_regular_file(output)) fs::remove(output);
    throw;
  }
  return files;
}

Words Tools::compileWithClang(const std::string& source, Language language, const std::string& output) {
  const std::string list = temporary("headers");
  Words arguments{"object", source, "-o", output, "--depfile", list};
  if (preprocessesOnly()) arguments.emplace_back("--preprocess");
  if (language == Language::Cxx) arguments.emplace_back("--cxx");
  if (invocation_.relocatable) arguments.emplace_back("--relocatable");
  if (invocation_.deferUnsupported) arguments.emplace_back("--defer");
  for (const std::string& header : invocation_.precompiled) arguments.push_back("--precompile=" + header);
  for (const std::string& flag : deviceFlags(invocation_, hostFlagsForClang())) arguments.push_back("--device=" + flag);
  for (const std::string& flag : hostFlags(invocation_, hostFlagsForClang())) arguments.push_back("--host=" + flag);
  runCompiler(std::move(arguments));
  return invocation_.dryRun ? Words{source} : linesOf(readFile(list));
}

Words Tools::compileHost(const std::string& source, Language language, const std::string& output) {
  const std::string rule = temporary("rule");
  Words command{hostCompiler(), preprocessesOnly() ? "-E" : "-c", "-x", language == Language::C ? "c" : "c++"};
  append(command, hostCompilerFlags(invocation_, language));
  append(command, {source, "-o", output, "-MD", "-MF", rule, "-MT", "object"});
  run(command);
  return invocation_.dryRun ? Words{source} : prerequisitesOf(readFile(rule));
}

bool Tools::linkDeviceCode(const std::vector<Input>& inputs, const std::string& output) {
  Words files;
  for (const Input& input : inputs) {
    if (!input.isFlag) files.push_back(input.word);
    if (!input.word.starts_with("-l")) continue;
    if (auto archive = findArchive(input.word.substr(2), invocation_.libraryDirectories)) files.push_back(*archive);
  }
  Words arguments{"link", "-o", output};
  if (invocation_.deferUnsupported) arguments.emplace_back("--defer");
  append(arguments, files);
  runCompiler(std::move(arguments));
  return fs::exists(output);
}

void Tools::archive(const std::vector<Input>& inputs, const std::string& output) {
  // The archiver would add to an old archive.
  const std::string fresh = temporary("library.a");
  Words command{invocation_.archiver, "qcs"};
  append(command, invocation_.archiverFlags);
  command.push_back(fresh);
  for (const Input& input : inputs) {
    if (!input.isFlag) command.push_back(input.word);
  }
  run(command);
  if (!invocation_.dryRun) writeFile(output, readFile(fresh));
}

void Tools::link(const std::vector<Input>& inputs, const std::string& output) {
  Words command{hostCompiler(), libraryFlag(), "-o", output};
  if (invocation_.shared) command.emplace_back("-shared");
  append(command, invocation_.hostFlags);
  for (const std::string& folder : invocation_.libraryDirectories) command.push_back("-L" + folder);
  // As for nvcc, a library may come before the object that needs it.
  command.emplace_back("-Wl,--start-group");
  for (const Input& input : inputs) command.push_back(input.word);
  if (invocation_.cudart != "none") {
    append(command, {invocation_.cudart == "shared" ? "-lcudart" : "-lcudart_static", "-lstdc++", "-lm"});
  }
  command.emplace_back("-Wl,--end-group");
  run(command);
}

const Words& Tools::hostFlagsForClang() {
  if (hostFlagsForClang_) return *hostFlagsForClang_;
  hostFlagsForClang_ = knownToClang(invocation_.hostFlags);
  // Some headers, such as omp.h, come with the host's compiler.
  for (const std::string& folder : linesOf(runProcess({hostCompiler(), "-print-file-name=include"}).output)) {
    hostFlagsForClang_->push_back("-idirafter" + folder);
  }
  return *hostFlagsForClang_;
}

std::string Tools::hostCompiler() const {
  const fs::path given =
      invocation_.hostCompiler.empty() ? environmentVariable("NVCC_CCBIN").value_or("g++") : invocation_.hostCompiler;
  return given.has_parent_path() && fs::is_directory(given) ? given / "g++" : given;
}

bool Tools::announce(const Words& command) const {
  if (invocation_.verbose || invocation_.dryRun) fmt::print(stderr, "#$ {}\n", joinWords(command));
  return !invocation_.dryRun;
}

void Tools::run(const Words& command) const {
  if (!announce(command)) return;
  const ProcessResult result = runProcess(command);
  fmt::print("{}", result.output);
  fmt::print(stderr, "{}", result.errors);
  if (result.succeeded()) return;
  if (result.signal != 0 || result.errors.empty()) fmt::print(stderr, "error: {} {}\n", command[0], result.ending());
  throw ToolFailure{};
}

void Tools::runCompiler(Words arguments) const {
  Words command{installation::compiler()};
  append(command, arguments);
  // Its standard output holds the warnings.
  if (announce(command)) fmt::print(stderr, "{}", runtime::runCompiler(std::move(arguments)));
}

}  // namespace rewarp::cc
