#include "cc/options.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "support/diagnostic.h"
#include "support/strings.h"

namespace rewarp::cc {
namespace {

using Text = const std::string&;
using enum Takes;

constexpr std::array kPreprocessorFlags{"-I", "-D", "-U", "-isystem", "-iquote", "-idirafter", "-include"};

template <Goal goal>
void stopAt(Invocation& to, Text /*unused*/) {
  to.goal = std::min(to.goal, goal);
}

template <std::string Invocation::* field>
void set(Invocation& to, Text value) {
  to.*field = value;
}

template <Words Invocation::* field>
void add(Invocation& to, Text value) {
  (to.*field).push_back(value);
}

/// An option that takes no value turns it on.
template <bool Invocation::* field>
void turn(Invocation& to, Text value) {
  to.*field = value != "false";
}

template <bool isRelocatable>
void compile(Invocation& to, Text value) {
  stopAt<Goal::Compile>(to, value);
  to.relocatable = isRelocatable;
}

template <bool withCompile, bool systemHeaders>
void listHeaders(Invocation& to, Text value) {
  if (!withCompile) stopAt<Goal::Dependencies>(to, value);
  to.dependencies.withCompile = withCompile;
  to.dependencies.systemHeaders = systemHeaders;
}

void checkArchitecture(Invocation& /*unused*/, Text value) {
  const bool isNumbered = value.starts_with("sm_") || value.starts_with("compute_") || value.starts_with("lto_");
  if (isNumbered || value == "native" || value == "all" || value == "all-major") return;
  badUsage(fmt::format("'{}' is not a GPU architecture", value), "write it as sm_80");
}

void chooseDefaultStream(Invocation& to, Text value) {
  if (value == "per-thread") addHostFlag(to, "-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1");
}

void optimize(Invocation& to, Text level) {
  // A bare -O has taken the next word.
  const bool isNumber = std::ranges::all_of(level, isDigit);
  if (!isNumber && std::ranges::count(std::array{"s", "z", "g", "fast"}, level) == 0) {
    badUsage(fmt::format("-O takes a level, not '{}'", level), "write it as -O2");
  }
  addHostFlag(to, "-O" + level);
}

void passToLinker(Invocation& to, Text value) {
  to.inputs.insert(to.inputs.end(), {{"-Xlinker", true}, {value, true}});
}

template <char const* what>
void refuse(Invocation& /*unused*/, Text /*unused*/) {
  throw Error(Failure::Unsupported, Diagnostic{.code = "unsupported_option",
                                               .message = fmt::format("rewarp cannot make the output of {}", what),
                                               .suggestedFix = "compile to an object with -c"});
}
constexpr char kCuda[] = "-cuda", kCubin[] = "-cubin", kFatbin[] = "-fatbin", kPtx[] = "-ptx", kOptix[] = "-optix-ir",
               kLto[] = "-ltoir";

// clang-format off
constexpr Option kOptions[] = {
    {"compile", "c", Nothing, stopAt<Goal::Compile>, "Compile each source to an object"},
    {"device-c", "dc", Nothing, compile<true>, "The same, with relocatable device code"},
    {"device-w", "dw", Nothing, compile<false>, "The same, without"},
    {"device-link", "dlink", Nothing, stopAt<Goal::DeviceLink>, "Link relocatable device code to an object"},
    {"lib", "lib", Nothing, stopAt<Goal::Library>, "Make a static library"},
    {"link", "link", Nothing, stopAt<Goal::Link>, "Make a program, as by default"},
    {"shared", "shared", Nothing, turn<&Invocation::shared>, "Make a shared library"},
    {"relocatable-link", "r", Nothing, [](Invocation& to, Text) { addHostFlag(to, "-r"), to.cudart = "none"; },
     "Link to one object"},
    {"run", "run", Nothing, stopAt<Goal::Run>, "Make a program and run it"},
    {"run-args", "run-args", Flags, add<&Invocation::runArguments>, "Its arguments"},
    {"preprocess", "E", Nothing, stopAt<Goal::Preprocess>, "Only preprocess"},
    {"output-file", "o", Value, set<&Invocation::output>, "Where the result goes"},
    {"output-directory", "odir", Value, set<&Invocation::outputDirectory>, "The folder for unnamed results"},
    {"x", "x", Value, set<&Invocation::language>, "The language of the sources", "c|c++|cu"},
    {"std", "std", Value, set<&Invocation::standard>, "The C++ standard"},

    {"generate-dependencies", "M", Nothing, listHeaders<false, true>, "Only write a Makefile's rule"},
    {"generate-nonsystem-dependencies", "MM", Nothing, listHeaders<false, false>, "The same without system headers"},
    {"generate-dependencies-with-compile", "MD", Nothing, listHeaders<true, true>, "Write the rule and compile"},
    {"generate-nonsystem-dependencies-with-compile", "MMD", Nothing, listHeaders<true, false>,
     "The same without system headers"},
    {"dependency-output", "MF", Value, [](Invocation& to, Text file) { to.dependencies.file = file; },
     "Where the rule goes"},
    {"dependency-target-name", "MT", Value, [](Invocation& to, Text name) { to.dependencies.target = name; },
     "Its target"},
    {"generate-dependency-targets", "MP", Nothing, [](Invocation& to, Text) { to.dependencies.phonyTargets = true; },
     "Add an empty rule for each header"},

    {"include-path", "I", List, [](Invocation& to, Text path) { addHostFlag(to, "-I" + path); }, "Search for headers"},
    {"system-include", "isystem", List, [](Invocation& to, Text path) { addHostFlag(to, "-isystem" + path); },
     "Search for system headers"},
    {"pre-include", "include", List, [](Invocation& to, Text file) { addHostFlag(to, "-include" + file); },
     "Include a header first"},
    {"define-macro", "D", List, [](Invocation& to, Text macro) { addHostFlag(to, "-D" + macro); }, "Define a macro"},
    {"undefine-macro", "U", List, [](Invocation& to, Text macro) { addHostFlag(to, "-U" + macro); }, "Undefine one"},
    {"library", "l", List, [](Invocation& to, Text name) { addHostFlag(to, "-l" + name); }, "Link a library"},
    {"library-path", "L", List, add<&Invocation::libraryDirectories>, "Search for libraries"},
    {"cudart", "cudart", Value, set<&Invocation::cudart>, "Whether to link the runtime", "none|shared|static"},

    {"relocatable-device-code", "rdc", Value, turn<&Invocation::relocatable>,
     "Let device code use that of other files", "true|false"},
    {"no-device-link", "nodlink", Nothing, [](Invocation& to, Text) { to.deviceLink = false; }, "Skip its link"},
    {"fmad", "fmad", Value, turn<&Invocation::contract>, "Fuse products into sums", "true|false"},
    {"default-stream", "default-stream", Value, chooseDefaultStream, "What stream 0 is",
     "legacy|null|per-thread"},
    {"gpu-architecture", "arch", Value, checkArchitecture, "Any will do: the code is compiled for sm_80"},
    {"defer-unsupported", "defer-unsupported", Nothing, turn<&Invocation::deferUnsupported>,
     "Let a kernel that rewarp cannot run fail at its launch, and not now"},
    {"precompile-header", "precompile-header", List, add<&Invocation::precompiled>,
     "Start each .cu and .cpp file with this header, and cache it"},

    {"compiler-bindir", "ccbin", Value, set<&Invocation::hostCompiler>, "The compiler for .c, .cpp and links"},
    {"archiver-binary", "arbin", Value, set<&Invocation::archiver>, "The archiver"},
    {"compiler-options", "Xcompiler", Flags, addHostFlag, "Flags for host code"},
    {"linker-options", "Xlinker", Flags, passToLinker, "Flags for the linker"},
    {"archive-options", "Xarchive", Flags, add<&Invocation::archiverFlags>, "Flags for the archiver"},
    {"optimize", "O", Value, optimize, "Optimise host code; kernels always are"},
    {"debug", "g", Nothing, [](Invocation& to, Text) { addHostFlag(to, "-g"); }, "Debug information for host code"},
    {"profile", "pg", Nothing, [](Invocation& to, Text) { addHostFlag(to, "-pg"); }, "Instrument it for gprof"},
    {"no-exceptions", "noeh", Nothing, [](Invocation& to, Text) { addHostFlag(to, "-fno-exceptions"); },
     "Turn exceptions off"},
    {"ftemplate-depth", "ftemplate-depth", Value,
     [](Invocation& to, Text depth) { addHostFlag(to, "-ftemplate-depth=" + depth); }, "How deep templates may nest"},
    {"disable-warnings", "w", Nothing, [](Invocation& to, Text) { addHostFlag(to, "-w"); }, "Print no warnings"},
    {"Wno-deprecated-declarations", "Wno-deprecated-declarations", Nothing,
     [](Invocation& to, Text) { addHostFlag(to, "-Wno-deprecated-declarations"); }, "Print none for what is deprecated"},

    {"verbose", "v", Nothing, turn<&Invocation::verbose>, "Print the commands"},
    {"dryrun", "dryrun", Nothing, turn<&Invocation::dryRun>, "Print them, and run none"},
    {"print-cuda-home", "print-cuda-home", Nothing, stopAt<Goal::CudaHome>, "Print the folder to use as CUDA_HOME"},
    {"list-gpu-arch", "arch-ls", Nothing, stopAt<Goal::ListArchitectures>, "List the virtual architectures"},
    {"list-gpu-code", "code-ls", Nothing, stopAt<Goal::ListCodes>, "List the real ones"},
    {"version", "V", Nothing, stopAt<Goal::Version>, "Print the version, as scripts expect it"},
    {"help", "h", Nothing, stopAt<Goal::Help>, "Print this"},

    {"cuda", "cuda", Nothing, refuse<kCuda>}, {"cubin", "cubin", Nothing, refuse<kCubin>},
    {"fatbin", "fatbin", Nothing, refuse<kFatbin>}, {"ptx", "ptx", Nothing, refuse<kPtx>},
    {"optix-ir", "optix-ir", Nothing, refuse<kOptix>}, {"ltoir", "ltoir", Nothing, refuse<kLto>},

    // The parser itself acts on these.
    {"options-file", "optf", List, nullptr, "Read further options from a file"},
    {"forward-unknown-to-host-compiler", "forward-unknown-to-host-compiler", Nothing, nullptr,
     "Take an unknown option as a flag for host code"},
    {"forward-unknown-to-host-linker", "forward-unknown-to-host-linker"},
    {"forward-unknown-opts", "forward-unknown-opts"},

    // What is always so here.
    {"expt-relaxed-constexpr", "expt-relaxed-constexpr"}, {"extended-lambda", "extended-lambda"},
    {"expt-extended-lambda", "expt-extended-lambda"}, {"generate-line-info", "lineinfo"}, {"m64", "m64"},
    {"machine", "m", Value, nullptr, "", "64"}, {"allow-unsupported-compiler", "allow-unsupported-compiler"},
    {"no-host-device-initializer-list", "nohdinitlist"}, {"no-host-device-move-forward", "nohdmoveforward"},

    // Leave to be less exact, which rewarp does not take.
    {"use_fast_math", "use_fast_math"}, {"ftz", "ftz", Value}, {"prec-div", "prec-div", Value},
    {"prec-sqrt", "prec-sqrt", Value}, {"restrict", "restrict"},

    // The making of a GPU's code.
    {"generate-code", "gencode", Value}, {"gpu-code", "code", List}, {"ptxas-options", "Xptxas", List},
    {"nvlink-options", "Xnvlink", List}, {"fatbin-options", "Xfatbin", List}, {"cudafe-options", "Xcudafe", List},
    {"cicc-options", "Xcicc", List}, {"maxrregcount", "maxrregcount", Value}, {"device-debug", "G"},
    {"dopt", "dopt", Value}, {"Ofast-compile", "Ofc", Value}, {"dlink-time-opt", "dlto"}, {"lto", "lto"},
    {"gen-opt-lto", "gen-opt-lto"}, {"entries", "e", List}, {"extra-device-vectorization", "extra-device-vectorization"},
    {"keep-device-functions", "keep-device-functions"}, {"source-in-ptx", "src-in-ptx"}, {"resource-usage", "res-usage"},
    {"extensible-whole-program", "ewp"}, {"no-compress", "no-compress"}, {"compress-mode", "compress-mode", Value},
    {"optimization-info", "opt-info", List}, {"jump-table-density", "jtd", Value},
    {"relocatable-ptx", "reloc-ptx"}, {"device-stack-protector", "device-stack-protector", Value},
    {"cudadevrt", "cudadevrt", Value}, {"libdevice-directory", "ldir", Value},
    {"static-global-template-stub", "static-global-template-stub", Value},
    {"device-entity-has-hidden-visibility", "device-entity-has-hidden-visibility", Value},
    {"frandom-seed", "frandom-seed", Value}, {"no-align-double", "no-align-double"},

    // nvcc's own diagnostics.
    {"Werror", "Werror", List}, {"Wreorder", "Wreorder"}, {"Wdefault-stream-launch", "Wdefault-stream-launch"},
    {"Wmissing-launch-bounds", "Wmissing-launch-bounds"}, {"Wext-lambda-captures-this", "Wext-lambda-captures-this"},
    {"Wno-deprecated-gpu-targets", "Wno-deprecated-gpu-targets"}, {"display-error-number", "err-no"},
    {"no-display-error-number", "no-err-no"}, {"diag-error", "diag-error", List}, {"diag-warn", "diag-warn", List},
    {"diag-suppress", "diag-suppress", List}, {"brief-diagnostics", "brief-diag", Value},
    {"ftemplate-backtrace-limit", "ftemplate-backtrace-limit", Value},

    // nvcc's own way of working.
    {"threads", "t", Value}, {"split-compile", "split-compile", Value},
    {"split-compile-extended", "split-compile-extended", Value}, {"jobserver", "jobserver"}, {"keep", "keep"},
    {"keep-dir", "keep-dir", Value}, {"save-temps", "save-temps"}, {"objdir-as-tempdir", "objtemp"},
    {"time", "time", Value}, {"fdevice-time-trace", "fdevice-time-trace", Value},
    {"dont-use-profile", "noprof"}, {"use-local-env", "use-local-env"}, {"target-directory", "target-dir", Value},
};
// clang-format on

}  // namespace

std::span<const Option> allOptions() { return kOptions; }

void addHostFlag(Invocation& invocation, const std::string& flag) {
  const auto starts = [&](const char* prefix) { return flag.starts_with(prefix); };
  if (std::ranges::any_of(kPreprocessorFlags, starts)) {
    invocation.preprocessorFlags.push_back(flag);
  } else if (starts("-L")) {
    invocation.libraryDirectories.push_back(flag.substr(2));
  } else if (starts("-l") || starts("-Wl,")) {
    invocation.inputs.push_back({flag, true});
  } else if (starts("-std=c++") || starts("-std=gnu++")) {
    invocation.standard = flag.substr(5);
  } else {
    invocation.hostFlags.push_back(flag);
  }
}

bool takesNextWord(std::string_view hostFlag) {
  return std::ranges::count(kPreprocessorFlags, hostFlag) != 0 ||
         std::ranges::count(std::array{"-L", "-l", "-MF", "-MT"}, hostFlag) != 0;
}

std::string describeOptions() {
  std::string text;
  for (const Option& option : kOptions) {
    if (option.help.empty()) continue;
    std::string usage = fmt::format("-{}", option.shortName);
    if (option.takes != Nothing) usage += fmt::format(" {}", option.choices.empty() ? "..." : option.choices);
    text += fmt::format("  {:<28} {} (--{})\n", usage, option.help, option.name);
  }
  return text;
}

}  // namespace rewarp::cc
