#include "cli/export.h"

#include <fmt/core.h>

#include <charconv>
#include <nlohmann/json.hpp>

#include "cli/shape_target.h"
#include "cli/source.h"
#include "ir/binary.h"
#include "port/contract/accesses.h"
#include "port/exported/header.h"
#include "port/exported/library.h"
#include "support/files.h"

namespace rewarp::cli {
namespace {

namespace fs = std::filesystem;

Dim3 parseBlock(const std::string& text) {
  uint32_t extents[] = {1, 1, 1};
  const char* next = text.data();
  for (uint32_t& extent : extents) {
    const auto [end, error] = std::from_chars(next, text.data() + text.size(), extent);
    if (error == std::errc() && *end == '\0') return {extents[0], extents[1], extents[2]};
    if (error != std::errc() || *end != ',') break;
    next = end + 1;
  }
  usageError(fmt::format("--block: '{}' is not X[,Y[,Z]]", text));
}

/// The header's default name may well be that of one of the kernel's own.
void protectFiles(const ExportFlags& flags, const fs::path& header) {
  if (fs::weakly_canonical(fs::absolute(header)) == fs::weakly_canonical(fs::absolute(flags.output)))
    usageError(fmt::format("-o: '{}' is also the header", flags.output), "name it NAME.so");
  // So that a mistyped path for one leaves the other as it was.
  requireWritable("-o", flags.output);
  requireWritable("--header", header);
  if (fs::is_regular_file(header) && fs::file_size(header) != 0 &&
      !readTextFile(header).starts_with(port::kHeaderMark)) {
    usageError(fmt::format("'{}' exists, and is not a header that rewarp wrote", header.string()),
               "choose another with --header FILE");
  }
}

}  // namespace

int exportLibrary(const ExportFlags& flags, Console& console) {
  if (!flags.name.empty() && port::LibraryNames(flags.name).packed != flags.name) {
    usageError(fmt::format("--name: '{}' has more than letters, digits and underscores", flags.name));
  }
  port::ExportOptions options{.name = flags.name, .processor = flags.processor};
  if (const auto target = TargetShape::read(flags.source.shape, console))
    options.processor = target->processor(flags.processor, "`export`");
  for (const std::string& block : flags.blocks) options.blocks.push_back(parseBlock(block));
  const fs::path header =
      flags.header.empty() ? fs::path(flags.output).replace_extension(".h") : fs::path(flags.header);
  protectFiles(flags, header);

  port::Spec spec = readSpec(flags.source, console);
  const runtime::LoadedProgram loaded = compileSource(spec, console);
  requireNoInput("-o", flags.output, inputsOf(spec, loaded));
  const size_t kernel = port::selectKernel(spec.source, loaded);
  const port::Binding binding(std::move(spec), loaded.program, kernel);
  console.add(binding.spec().warnings);
  console.add(port::checkAccess(binding));

  console.progress("generating code");
  const port::Library library =
      port::exportLibrary({.program = ir::encode({loaded.program->files, loaded.program->globals, {binding.kernel()}}),
                           .spec = port::parseDocument(readTextFile(flags.source.spec), flags.source.spec),
                           .assignments = flags.source.assignments},
                          options);
  console.add(library.warnings);
  writeFile(flags.output, library.contents);
  writeFile(header, library.header);

  const std::string packed = "__tvm_ffi_" + library.packedName;
  return console.finish(row("library", flags.output) + row("header", header.string()) +
                            row("functions", library.function + ", " + packed),
                        {{"output", flags.output},
                         {"header", header.string()},
                         {"function", library.function},
                         {"packed_function", packed},
                         {"abi_version", port::kLibraryAbiVersion}});
}

}  // namespace rewarp::cli
