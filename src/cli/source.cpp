#include "cli/source.h"

#include <fmt/format.h>
#include "port/session/retention.h"

namespace rewarp::cli {

port::Spec readSpec(const SourceFlags& flags, Console& console) {
  port::Spec spec = flags.spec.empty() ? port::Spec() : port::loadSpec(flags.spec);
  console.add(std::exchange(spec.warnings, {}));
  port::SourceSpec& source = spec.source;
  if (source.files.empty()) source.files.emplace_back();
  source.files.front() = flags.source;
  if (!flags.entry.empty()) {
    source.entry = flags.entry;
    source.entryOrigin = {"--entry"};
  }
  source.includeDirs.insert(source.includeDirs.begin(), flags.includeDirs.begin(), flags.includeDirs.end());
  source.defines.insert(source.defines.end(), flags.defines.begin(), flags.defines.end());
  for (const std::string& assignment : flags.assignments) spec.set(assignment);
  return spec;
}

runtime::LoadedProgram compileSource(const port::Spec& spec, Console& console) {
  console.progress(fmt::format("compiling {}", spec.source.files.front().filename().string()));
  return port::loadSource(spec.source);
}

port::Binding bind(port::Spec spec, const runtime::LoadedProgram& loaded, Console& console) {
  const size_t kernel = port::selectKernel(spec.source, loaded);
  port::Binding binding(std::move(spec), loaded.program, kernel);
  console.add(binding.spec().warnings);
  console.add(port::checkAccess(binding));
  return binding;
}

Subject analyze(const SourceFlags& source, const RecordFlags& record, Console& console,
                const std::function<intent::Recognition(const port::Binding&)>& recognize) {
  port::Spec spec = readSpec(source, console);
  Subject subject{.record = {.command = record.command, .spec = spec.path}};
  if (spec.source.blackBox) {
    subject.record.contract = port::describeBlackBox(spec);
    return subject;
  }
  const runtime::LoadedProgram loaded = compileSource(spec, console);
  subject.inputs = inputsOf(spec, loaded);
  const port::Binding& binding = subject.binding.emplace(cli::bind(std::move(spec), loaded, console));
  subject.record.program = loaded.program;
  subject.record.programCacheHit = loaded.cacheHit;
  subject.record.contract = port::describe(binding, recognize(binding));
  return subject;
}

std::string saveRecord(port::Record& record, const RecordFlags& flags, bool succeeded, Console& console) {
  record.diagnostics = console.diagnostics();
  if (succeeded && !flags.out.empty()) port::saveProject(record, flags.out);
  if (flags.noSession) return {};
  if (!flags.sessionRoot.empty()) return port::saveSession(record, flags.sessionRoot);
  try {
    return port::saveSession(record, flags.rootOrDefault());
  } catch (const Error& error) {
    if (error.diagnostics().front().code == "bad_environment") throw;
    console.add(port::sessionNotSaved(error));
    return {};
  }
}

void requireWritable(std::string_view flag, const std::filesystem::path& path) {
  std::error_code ignored;
  const std::filesystem::path folder = path.has_parent_path() ? path.parent_path() : ".";
  if (!is_directory(folder, ignored)) usageError(fmt::format("{}: there is no directory '{}'", flag, folder.string()));
  if (is_directory(path, ignored)) usageError(fmt::format("{}: '{}' is a directory", flag, path.string()));
}

std::vector<std::string> inputsOf(const port::Spec& spec, const runtime::LoadedProgram& loaded) {
  std::vector<std::string> inputs = loaded.dependencies;
  inputs.push_back(spec.path);
  return inputs;
}

void requireNoInput(std::string_view flag, const std::filesystem::path& path, const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    if (std::error_code absent; equivalent(path, input, absent))
      usageError(fmt::format("{}: '{}' is also an input", flag, path.string()), "choose another name");
  }
}

}  // namespace rewarp::cli
