#pragma once

#include <functional>
#include <optional>

#include "cli/commands.h"
#include "port/session/session.h"
#include "port/spec/source.h"

namespace rewarp::cli {

/// The spec that the flags name, or an empty one, with SOURCE, --entry, -I, -D and --set applied.
port::Spec readSpec(const SourceFlags& flags, Console& console);

runtime::LoadedProgram compileSource(const port::Spec& spec, Console& console);

/// Warns of what the spec and the kernel disagree on.
port::Binding bind(port::Spec spec, const runtime::LoadedProgram& loaded, Console& console);

/// A kernel bound to its spec, and what is known of it so far.
struct Subject {
  std::optional<port::Binding> binding;  ///< None for a black box.
  port::Record record;
  std::vector<std::string> inputs;  ///< The spec, the sources and their headers.
};

/// `recognize` gives the contract its intents.
Subject analyze(const SourceFlags& source, const RecordFlags& record, Console& console,
                const std::function<intent::Recognition(const port::Binding&)>& recognize);

/// Saves the session unless the flags say not to, and the project if they ask for it and the command `succeeded`.
/// Returns the session's folder, or nothing.
std::string saveRecord(port::Record& record, const RecordFlags& flags, bool succeeded, Console& console);

/// Refuses the path of `flag` if it is a directory, or in one that does not exist.
void requireWritable(std::string_view flag, const std::filesystem::path& path);

/// Every file that the kernel and its launch were read from.
std::vector<std::string> inputsOf(const port::Spec& spec, const runtime::LoadedProgram& loaded);

/// Refuses the path of `flag` if it is one of those files, by any name.
void requireNoInput(std::string_view flag, const std::filesystem::path& path, const std::vector<std::string>& inputs);

}  // namespace rewarp::cli
