#include "port/spec/source.h"

#include <fmt/format.h>

#include "runtime/kernel_names.h"

namespace rewarp::port {

runtime::LoadedProgram loadSource(const SourceSpec& source) {
  try {
    return runtime::loadProgram(
        source.files.front(),
        {source.entry, source.includeDirs, source.defines, {source.files.begin() + 1, source.files.end()}});
  } catch (const Error& error) {
    std::vector<Diagnostic> diagnostics = error.diagnostics();
    Diagnostic& first = diagnostics.front();
    if (first.code.ends_with("_entry")) {
      first = source.entryOrigin.diagnostic(first.code, first.message, first.suggestedFix);
      first.related = error.diagnostics().front().related;
    }
    throw Error(error.failure(), std::move(diagnostics));
  }
}

size_t selectKernel(const SourceSpec& source, const runtime::LoadedProgram& loaded) {
  const std::vector<ir::Kernel>& kernels = loaded.program->kernels;
  // The compiler has matched the entry, however it is spelled.
  const bool matched = source.entry.empty() || !loaded.ignoresEntry;
  if (kernels.size() == 1 && matched) return 0;

  const std::vector<size_t> named = runtime::kernelsNamed(*loaded.program, source.entry);
  if (named.size() == 1) return named[0];
  std::vector<std::string> choices = runtime::kernelChoices(*loaded.program);
  for (const std::string& name : loaded.templates) choices.push_back(name + "<...>");

  const std::string file = source.files.front();
  const std::string fix = choices.empty() ? "a kernel is a `__global__` function"
                                          : fmt::format("give one of these as the entry: {}", fmt::join(choices, "; "));
  if (!named.empty()) {
    source.entryOrigin.fail("ambiguous_entry", fmt::format("{} kernels are named `{}`", named.size(), source.entry),
                            fix);
  }
  if (!source.entry.empty()) {
    source.entryOrigin.fail("unknown_entry", fmt::format("no kernel is named `{}`", source.entry), fix);
  }
  const Origin origin{"", {file}};
  if (choices.empty()) origin.fail("unknown_entry", "the source has no kernel", fix);
  origin.fail("ambiguous_entry", "nothing says which kernel to use", fix);
}

}  // namespace rewarp::port
