#include "runtime/compiler.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <sstream>
#include <utility>

#include "ir/binary.h"
#include "ir/binary_format.h"
#include "ir/text.h"
#include "runtime/cache.h"
#include "runtime/cache_warning.h"
#include "runtime/compiler_limits.h"
#include "runtime/source_record.h"
#include "support/diagnostic_json.h"
#include "support/environment.h"
#include "support/extension.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/installation.h"
#include "support/limits.h"

namespace rewarp::runtime {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> linesOf(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) {
    if (!line.empty()) lines.push_back(line);
  }
  return lines;
}

/// A path that no command mistakes for an option.
std::string asOperand(const fs::path& path) { return path.native().starts_with('-') ? "." / path : path; }

std::vector<std::string> cudaArguments(const fs::path& source, const SourceOptions& options) {
  std::vector<std::string> arguments{"cuda", asOperand(source)};
  const auto add = [&](const char* flag, const std::string& value) {
    arguments.insert(arguments.end(), {flag, value});
  };
  if (options.entry.empty()) {
    arguments.emplace_back("--list");
  } else {
    add("--entry", options.entry);
  }
  for (const fs::path& directory : options.includeDirs) add("-I", asOperand(directory));
  for (const std::string& define : options.defines) add("-D", define);
  for (const fs::path& extra : options.extraSources) add("--extra-source", asOperand(extra));
  return arguments;
}

std::string recordName(const std::vector<std::string>& arguments) {
  Hasher key;
  key.add(compilerIdentity()).add(fs::current_path().native());
  for (const char* searchPath : {"CPATH", "CPLUS_INCLUDE_PATH"}) key.add(environmentVariable(searchPath).value_or(""));
  for (const std::string& argument : arguments) key.add(argument);
  return key.digest() + ".source";
}

SourceRecord compileCuda(const fs::path& source, const SourceOptions& options) {
  const TemporaryDirectory work;
  const fs::path output = work.path() / "program.rir";
  const fs::path depfile = work.path() / "dependencies";
  std::vector<std::string> arguments = cudaArguments(source, options);
  arguments.insert(arguments.end(), {"-o", output, "--depfile", depfile});

  SourceRecord record;
  record.templates = linesOf(runCompiler(std::move(arguments)));
  record.program = readFile(output);
  std::vector<fs::path> searched{source.parent_path()};
  searched.insert(searched.end(), options.includeDirs.begin(), options.includeDirs.end());
  record.watch(linesOf(readFile(depfile)), searched);
  return record;
}

std::shared_ptr<const ir::Program> parseCompilerOutput(const std::string& text) {
  try {
    return std::make_shared<ir::Program>(ir::parse(text));
  } catch (const Error& error) {
    internalError(fmt::format("the compiler wrote an invalid Program: {}", error.what()));
  }
}

LoadedProgram loadCuda(const fs::path& source, const SourceOptions& options) {
  const Cache cache;
  const std::string name = recordName(cudaArguments(source, options));
  std::optional<SourceRecord> record;
  if (const auto entry = cache.find(name)) record = SourceRecord::decode(entry->contents);
  const bool hit = record && record->isCurrent();
  if (!hit) {
    const auto start = fs::file_time_type::clock::now();
    record = compileCuda(source, options);
    // The hash of a file that was saved meanwhile may not be that of what the compiler read.
    if (!record->missesFiles && !record->editedSince(start)) cache.store(name, record->encode());
  }
  return {parseCompilerOutput(record->program), record->templates, record->filesRead(), hashOf(record->program), hit};
}

LoadedProgram stored(ir::Program program, const fs::path& source, std::string_view contents) {
  return {.program = std::make_shared<ir::Program>(std::move(program)),
          .dependencies = {source},
          .hash = hashOf(contents),
          .ignoresEntry = true};
}

/// Before it is read, which could take all the machine's memory.
void refuseIfHuge(const fs::path& source) {
  std::error_code unknown;
  const uintmax_t size = fs::file_size(source, unknown);
  if (unknown || size <= ir::binary::kMaxBytes) return;
  throw Error(Failure::BadInput,
              Diagnostic{.code = extensionOf(source) == ".rwp" ? "invalid_binary" : "file_error",
                         .message = fmt::format("cannot load this Program: it has {} bytes, and the limit is {}", size,
                                                ir::binary::kMaxBytes),
                         .location = {source.string()},
                         .suggestedFix = "check that this is the right file"});
}

}  // namespace

LoadedProgram loadProgram(const fs::path& source, const SourceOptions& options) {
  const std::string extension = extensionOf(source);
  const bool isStored = extension == ".rwp" || extension == ".rir" || extension == ".ir";
  if (isStored) refuseIfHuge(source);
  const std::string bytes = readFileUpTo(source, isStored ? ir::binary::kMaxBytes : kMaxTextBytes);
  if (ir::isBinary(bytes) || extension == ".rwp") return stored(ir::decode(bytes, source.native()), source, bytes);
  if (isStored) {
    const std::string text = readTextFileUpTo(source, ir::binary::kMaxBytes);
    return stored(ir::parse(text, source.native()), source, text);
  }
  return loadCuda(source, options);
}

CompilerDescription describeCompiler() {
  const auto object = nlohmann::ordered_json::parse(runCompiler({"describe"}));
  const auto tool = [&](const char* key) {
    return object.at(key).is_null() ? std::nullopt : std::optional(object.at(key).get<std::string>());
  };
  return {.llvmVersion = object.at("llvm_version"),
          .clang = tool("clang"),
          .clangVersion = tool("clang_version"),
          .linker = tool("linker"),
          .processor = object.at("processor"),
          .vectorBits = object.at("vector_bits")};
}

std::string runCompiler(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), installation::compiler());
  ProcessResult result = runWithinCompileLimits(arguments);
  relayCacheWarning(result.errors);
  if (result.succeeded()) return std::move(result.output);

  auto diagnostics = parseDiagnosticsJson(result.output);
  const bool isFailure = result.exitCode > 0 && result.exitCode <= static_cast<int>(Failure::Internal);
  if (isFailure && diagnostics && !diagnostics->empty()) {
    throw Error(static_cast<Failure>(result.exitCode), std::move(*diagnostics));
  }
  constexpr int kLoaderFailure = 127;
  if (result.exitCode == kLoaderFailure && !result.errors.empty()) {
    throw Error(Failure::Unsupported,
                Diagnostic{.code = "missing_tool",
                           .message = result.errors.substr(0, result.errors.find('\n')),
                           .suggestedFix = "install that library, or add its folder to LD_LIBRARY_PATH; rewarp needs "
                                           "those of LLVM 22, SLEEF, fmt, xxHash, yaml-cpp and Nettle"});
  }
  throwIfOutOfResources("the compiler", result);
  constexpr size_t kQuotedBytes = 2000;
  internalError(fmt::format("`rewarp-compile {}` {}{}{}", arguments[1], result.ending(),
                            result.errors.empty() ? "" : ":\n", result.errors.substr(0, kQuotedBytes)));
}

std::string compilerIdentity() {
  Hasher identity;
  identity.add(installation::version());
  for (const fs::path& tool : {installation::compiler(), installation::clang(), installation::linker()}) {
    std::error_code missing;
    identity.add(fmt::format("{} {} {}", tool.native(), fs::file_size(tool, missing),
                             fs::last_write_time(tool, missing).time_since_epoch().count()));
  }
  return identity.digest();
}

}  // namespace rewarp::runtime
