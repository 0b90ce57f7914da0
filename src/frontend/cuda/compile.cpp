#include "frontend/cuda/compile.h"

#include <llvm/IR/Module.h>

#include "frontend/cuda/clang.h"
#include "frontend/cuda/entry.h"
#include "frontend/cuda/kernel_templates.h"
#include "frontend/cuda/modules.h"
#include "frontend/ptx/module.h"
#include "support/extension.h"
#include "support/files.h"

namespace rewarp::frontend {
namespace {

namespace fs = std::filesystem;

/// Compiles `source` with the entry instantiated in it. The entry may leave out its namespaces, as a plain name may.
/// Leaves Clang's objections in `problems` if the template is not there, or does not take those arguments.
std::optional<TranslationUnit> instantiateIn(const std::string& source, const CudaOptions& options,
                                             std::vector<Diagnostic>& problems) {
  TranslationUnit unit = runClang(source, options, instantiationOf(options.entry));
  if (unit.errors.empty()) return unit;

  const std::string name = withoutArguments(options.entry);
  for (const KernelTemplate& candidate : findKernelTemplates(source, options)) {
    if (!isNamed(candidate.name, name)) continue;
    if (candidate.name != name) {
      unit = runClang(source, options, instantiationOf(candidate.name + options.entry.substr(options.entry.find('<'))));
      if (unit.errors.empty()) return unit;
    }
    problems = unit.errors;
  }
  return std::nullopt;
}

std::vector<TranslationUnit> compileSources(const CudaOptions& options, std::vector<fs::path>& dependencies) {
  std::vector<TranslationUnit> units;
  std::vector<Diagnostic> entryProblems;
  bool needsInstance = isTemplateId(options.entry);
  for (const std::string& source : options.sources) {
    // A list of sources often names the headers too.
    std::error_code missing;
    if (llvm::any_of(dependencies, [&](const fs::path& read) { return fs::equivalent(read, source, missing); })) {
      continue;
    }

    std::optional<TranslationUnit> unit;
    if (needsInstance) unit = instantiateIn(source, options, entryProblems);
    if (unit) {
      needsInstance = false;
    } else {
      unit = runClang(source, options);
      if (!unit->errors.empty()) throw Error(Failure::BadInput, unit->errors);
    }
    for (const fs::path& file : unit->files) {
      // Links stay unresolved, so that the cache notices when one points elsewhere.
      const fs::path absolute = fs::absolute(file);
      if (!llvm::is_contained(dependencies, absolute)) dependencies.push_back(absolute);
    }
    units.push_back(std::move(*unit));
  }
  if (needsInstance && !entryProblems.empty()) throw instantiationError(options.entry, std::move(entryProblems));
  return units;
}

bool isPtx(const fs::path& source) { return extensionOf(source) == ".ptx"; }

/// Sources of other kinds are what the PTX was made from, and are not read.
Compilation compilePtx(const CudaOptions& options) {
  Compilation result;
  llvm::LLVMContext context;
  Modules modules;
  ptx::Layouts layouts;
  for (const std::string& source : llvm::make_filter_range(options.sources, isPtx)) {
    modules.push_back(ptx::readModule(source, readTextFile(source), context, layouts));
    result.dependencies.push_back(fs::absolute(source));
  }
  const std::unique_ptr<llvm::Module> module = link(std::move(modules));
  result.program = toProgram(*module, selectKernels(*module, options), options.sources);
  ptx::applyLayouts(layouts, result.program);
  return result;
}

}  // namespace

Compilation compileCuda(const CudaOptions& options) {
  if (isPtx(options.sources.front())) return compilePtx(options);
  checkEntry(options.entry);
  Compilation result;
  llvm::LLVMContext context;
  Modules modules;
  for (const TranslationUnit& unit : compileSources(options, result.dependencies)) {
    modules.push_back(readBitcode(unit.output, context));
  }
  const std::unique_ptr<llvm::Module> module = link(std::move(modules));
  result.program = toProgram(*module, selectKernels(*module, options), options.sources);
  return result;
}

std::vector<std::string> uninstantiatedKernels(const CudaOptions& options) {
  std::vector<std::string> names;
  if (isPtx(options.sources.front())) return names;
  for (const std::string& source : options.sources) {
    for (const KernelTemplate& found : findKernelTemplates(source, options)) {
      if (!found.isInstantiated && !llvm::is_contained(names, found.name)) names.push_back(found.name);
    }
  }
  return names;
}

}  // namespace rewarp::frontend
