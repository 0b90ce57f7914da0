#include "frontend/cuda/clang.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/VirtualFileSystem.h>

#include "support/files.h"
#include "support/installation.h"
#include "support/process.h"

namespace rewarp::frontend {
namespace {

namespace fs = std::filesystem;
using Arguments = std::vector<std::string>;

constexpr std::string_view kFlags =
    // The same target on every machine, whatever toolkit it has.
    "-x cuda --cuda-device-only --cuda-gpu-arch=sm_80 --cuda-feature=+ptx84 -nocudainc -nocudalib "
    "--cuda-path=/dev/null -Xclang -target-sdk-version=12.4 "
    // IR in the shape of the source, with nothing assumed that a GPU does not need. The importer reads the names.
    "-O1 -Xclang -disable-llvm-passes -Xclang -disable-lifetime-markers -fno-finite-loops -fno-strict-aliasing "
    "-fno-strict-return -fno-delete-null-pointer-checks -fno-math-errno -ffp-contract=fast-honor-pragmas "
    "-fmerge-all-constants -g -Xclang -debug-info-kind=standalone -fno-discard-value-names "
    // What nvcc lets pass.
    "-w -Wno-c++11-narrowing -Wno-register -Wno-reserved-user-defined-literal -Wno-dynamic-exception-spec "
    "-Wno-non-pod-varargs -Wno-missing-template-arg-list-after-template-kw -Wno-invalid-constexpr "
    "-Xclang -fcuda-allow-variadic-functions "
    "-fno-caret-diagnostics -fno-color-diagnostics -fno-diagnostics-show-option -fno-diagnostics-fixit-info "
    "-fno-crash-diagnostics";

/// Clang reads an argument that starts with - as an option, and one that starts with @ as a file of options.
std::string asArgument(const std::string& path) {
  return path.starts_with('-') || path.starts_with('@') ? "./" + path : path;
}

Arguments commandLine(const std::string& source, const CudaOptions& options) {
  const std::string clang = installation::clang().string();
  if (!llvm::sys::fs::can_execute(clang) && !fs::path(clang).parent_path().empty()) {
    throw Error(Failure::Unsupported,
                Diagnostic{.code = "missing_tool",
                           .message = fmt::format("compiling CUDA needs Clang 22, which is not at {}", clang),
                           .suggestedFix = "install clang-22, or set REWARP_CLANG to where it is"});
  }
  Arguments arguments{clang};
  for (const llvm::StringRef flag : llvm::split(kFlags, ' ')) arguments.push_back(flag.str());
  const fs::path headers = installation::cudaHeaders();
  arguments.insert(arguments.end(), {"-isystem", headers.string(), "-include", (headers / "cuda_runtime.h").string()});
  for (const std::string& directory : options.includeDirectories) {
    arguments.insert(arguments.end(), {"-I", asArgument(directory)});
  }
  for (const std::string& define : options.defines) arguments.push_back("-D" + define + (define.empty() ? "=" : ""));
  arguments.push_back(asArgument(source));
  return arguments;
}

std::vector<Diagnostic> parseErrors(llvm::StringRef text) {
  const llvm::Regex located("^(.+):([0-9]+):([0-9]+): (fatal error|error|note): (.*)$");
  std::vector<Diagnostic> errors;
  for (const llvm::StringRef line : llvm::split(text, '\n')) {
    llvm::SmallVector<llvm::StringRef> match;
    if (!located.match(line, &match)) continue;
    SourceLocation location{match[1].str()};
    llvm::to_integer(match[2], location.line, 10);
    llvm::to_integer(match[3], location.column, 10);
    if (match[4] != "note") {
      errors.push_back({.code = "compile_error", .message = match[5].str(), .location = location});
    } else if (!errors.empty()) {
      errors.back().related.push_back({location, match[5].str()});
    }
  }
  return errors;
}

/// Refuses a source whose first error comes of including one of NVIDIA's libraries. Such a header is either missing,
/// or is an installed toolkit's and clashes with rewarp's own.
void rejectLibraries(llvm::StringRef text) {
  const llvm::Regex step(
      "^(In file included from )?([^:]+):([0-9]+):($|[0-9]+: (fatal )?error: ('(.*)' file not found)?)");
  const llvm::Regex library(
      "^(/usr/.*include/)?(nccl\\.h|cuda_(fp[46]|awbarrier)\\.h|"
      "cu(blas|dnn|fft|rand|solver|sparse)[A-Za-z0-9_]*\\.h|(cub|cuda|cute|cutlass|nvtx3|thrust)/.*)$");
  SourceLocation includer;
  const auto check = [&](llvm::StringRef header) {
    llvm::SmallVector<llvm::StringRef> match;
    if (!library.match(header, &match)) return;
    throw Error(Failure::Unsupported,
                Diagnostic{.code = "unsupported_construct",
                           .message = fmt::format("rewarp has no <{}>", match[2].str()),
                           .location = includer,
                           .suggestedFix = "if the kernel does not use it, move the kernel to a file without it"});
  };
  for (const llvm::StringRef line : llvm::split(text, '\n')) {
    llvm::SmallVector<llvm::StringRef> match;
    if (!step.match(line, &match)) return;
    if (match[2].starts_with("/usr/")) check(match[2]);
    includer = {match[2].str()};
    llvm::to_integer(match[3], includer.line, 10);
    if (match[1].empty()) return check(match[7]);
  }
}

struct Run {
  ProcessResult process;
  std::vector<Diagnostic> errors;
};

/// nvcc skips the constructor of a __shared__ variable, where Clang refuses it. Asks host_defines.h to leave each such
/// variable uninitialised, and returns whether there is a new one.
bool skipSharedConstructors(const std::vector<Diagnostic>& errors, Arguments& arguments) {
  const size_t before = arguments.size();
  for (const Diagnostic& error : errors) {
    if (error.message != "initialization is not supported for __shared__ variables") continue;
    const std::string define =
        fmt::format("-D__rewarp_shared_at_{}=,static __attribute__((loader_uninitialized))", error.location.line);
    if (!llvm::is_contained(arguments, define)) arguments.push_back(define);
  }
  return arguments.size() > before;
}

Run runWith(Arguments arguments, const std::string& standard) {
  arguments.push_back("-std=" + standard);
  Run run;
  do {
    run.process = runProcess(arguments);
    if (run.process.succeeded()) return {std::move(run.process)};
    rejectLibraries(run.process.errors);
    run.errors = parseErrors(run.process.errors);
  } while (skipSharedConstructors(run.errors, arguments));
  if (run.errors.empty()) {
    run.errors.push_back({.code = "compile_error",
                          .message = fmt::format("Clang {}: {}", run.process.ending(),
                                                 llvm::StringRef(run.process.errors).trim().str())});
  }
  return run;
}

/// A file does not say which standard it follows: it is C++17, as for nvcc, unless C++20 finds less wrong with it.
Run run(const Arguments& arguments) {
  Run first = runWith(arguments, "gnu++17");
  if (first.errors.empty()) return first;
  Run second = runWith(arguments, "gnu++20");
  return second.errors.size() < first.errors.size() ? std::move(second) : std::move(first);
}

/// Writes a virtual file system in which `source` has other contents, but the same name and neighbours.
fs::path writeOverlay(const std::string& source, const std::string& contents, const fs::path& directory) {
  writeFile(directory / "source.cu", contents);
  llvm::vfs::YAMLVFSWriter writer;
  writer.setUseExternalNames(false);
  // Clang takes the working directory from $PWD, as this does, and that may go through a link.
  llvm::SmallString<128> absolute(source);
  if (const std::error_code error = llvm::sys::fs::make_absolute(absolute)) throw std::system_error(error);
  writer.addFileMapping(fs::path(absolute.c_str()).lexically_normal().string(), (directory / "source.cu").string());
  std::string text;
  llvm::raw_string_ostream stream(text);
  writer.write(stream);
  writeFile(directory / "overlay.yaml", text);
  return directory / "overlay.yaml";
}

/// Clang lists one header a line, with a backslash before each quote and backslash.
void readIncludedFiles(const fs::path& list, std::vector<fs::path>& files) {
  const std::string text = readFile(list);
  for (const llvm::StringRef line : llvm::split(text, '\n')) {
    std::string path;
    for (size_t i = 0; i < line.size(); ++i) path += line[line[i] == '\\' && i + 1 < line.size() ? ++i : i];
    if (!path.empty()) files.emplace_back(path);
  }
}

/// A line of Clang's dump of the syntax tree, such as "| |-NamespaceDecl 0x5a60 <col:1, col:9> col:11 nn".
struct Node {
  size_t depth;
  llvm::StringRef text;

  bool is(llvm::StringRef kind) const { return text.split(' ').first == kind; }

  /// The last word, but for the marks that follow a namespace's name. Empty if that is the location.
  llvm::StringRef name() const {
    llvm::StringRef rest = text.rtrim();
    for (const llvm::StringRef mark : {" external-linkage", " internal-linkage", " nested", " inline"}) {
      rest.consume_back(mark);
    }
    const llvm::StringRef word = rest.rsplit(' ').second;
    return word.contains(':') ? "" : word;
  }
};

}  // namespace

TranslationUnit runClang(const std::string& source, const CudaOptions& options, std::string_view epilogue) {
  const std::string contents = readFile(source);
  const TemporaryDirectory directory;
  const fs::path included = directory.path() / "included";

  Arguments arguments = commandLine(source, options);
  arguments.insert(arguments.end(), {"-c", "-emit-llvm", "-o", "-", "-Xclang", "-sys-header-deps", "-Xclang",
                                     "-header-include-file", "-Xclang", included.string()});
  if (!epilogue.empty()) {
    const fs::path overlay = writeOverlay(source, fmt::format("{}\n\n{}", contents, epilogue), directory.path());
    arguments.insert(arguments.end(), {"-ivfsoverlay", overlay.string()});
  }

  Run result = run(arguments);
  if (!result.errors.empty()) return {.errors = std::move(result.errors)};
  TranslationUnit unit{.bitcode = std::move(result.process.output), .files = {source}};
  readIncludedFiles(included, unit.files);
  return unit;
}

std::vector<KernelTemplate> findKernelTemplates(const std::string& source, const CudaOptions& options) {
  Arguments arguments = commandLine(source, options);
  arguments.insert(arguments.end(), {"-fsyntax-only", "-Xclang", "-ast-dump"});
  const std::string dump = run(arguments).process.output;

  std::vector<KernelTemplate> found;
  std::vector<Node> path;
  for (const llvm::StringRef line : llvm::split(dump, '\n')) {
    const llvm::StringRef text = line.ltrim("|`- ");
    const Node node{line.size() - text.size(), text};
    while (!path.empty() && path.back().depth >= node.depth) path.pop_back();

    // A template holds its pattern, then each instance, and all have the attribute.
    if (node.is("CUDAGlobalAttr") && path.size() >= 2 && path[path.size() - 2].is("FunctionTemplateDecl")) {
      std::string name;
      for (const Node& outer : path) {
        if (outer.is("NamespaceDecl") && !outer.name().empty()) name += outer.name().str() + "::";
      }
      name += path[path.size() - 2].name();
      auto known = llvm::find_if(found, [&](const KernelTemplate& other) { return other.name == name; });
      if (known == found.end()) known = found.insert(known, {name});
      known->isInstantiated |= path.back().text.contains("_instantiation");
    }
    path.push_back(node);
  }
  return found;
}

}  // namespace rewarp::frontend
