#include "cc/flags.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <initializer_list>

#include "support/cccl.h"
#include "support/diagnostic_text.h"
#include "support/installation.h"
#include "support/process.h"
#include "support/strings.h"

namespace rewarp::cc {
namespace {

bool startsWithAny(const std::string& flag, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return flag.starts_with(prefix); });
}

bool isCommonToBoth(const std::string& flag) {
  return startsWithAny(flag, {"-W", "-w", "-O", "-fPIC", "-fPIE", "-fvisibility", "-fopenmp", "-pthread"}) ||
         flag == "-g";
}

/// The link is g++'s, whose library for these has other functions.
bool needsClangsRuntime(const std::string& flag) {
  return startsWithAny(flag, {"--coverage", "-coverage", "-ftest-coverage", "-fprofile-"});
}

void leaveOut(Words& flags, const std::string& flag) {
  const Diagnostic warning{.severity = Severity::Warning,
                           .code = "unused_flag",
                           .message = fmt::format("{} has no effect on .cu files, which Clang compiles", flag)};
  if (std::ranges::count(flags, "-w") == 0) fmt::print(stderr, "{}", renderDiagnostics({&warning, 1}));
  flags.erase(std::ranges::find(flags, flag));
}

/// Clang quotes a flag whole, or its name and its value apart.
bool isQuotedIn(const std::string& error, const std::string& flag) {
  const auto quotes = [&](const std::string& text) { return error.find("'" + text + "'") != std::string::npos; };
  const size_t equals = flag.find('=');
  return quotes(flag) || (equals != std::string::npos && quotes(flag.substr(equals + 1)));
}

/// Whether a flag changes how source is read, so that the two sides must agree on it.
bool affectsParsing(const std::string& flag) {
  return startsWithAny(flag, {"-m",
                              "-idirafter",
                              "-pthread",
                              "--sysroot",
                              "-stdlib",
                              "--gcc-",
                              "-nostdinc",
                              "-Wp,",
                              "-fno-exceptions",
                              "-fno-rtti",
                              "-fsigned-char",
                              "-funsigned-char",
                              "-fshort-",
                              "-fms-",
                              "-ftemplate-depth",
                              "-fconstexpr-",
                              "-fbracket-depth",
                              "-fchar8_t",
                              "-fno-char8_t",
                              "-fno-operator-names",
                              "-fno-access-control",
                              "-fpack-struct"});
}

bool usesOpenMp(const Words& flags) { return std::ranges::count(flags, "-fopenmp") != 0; }

/// What nvcc defines for every source.
Words nvccMacros() {
  return {"-D__NVCC__", "-D__CUDACC_VER_MAJOR__=12", "-D__CUDACC_VER_MINOR__=4", "-D__CUDACC_VER_BUILD__=0"};
}

std::string cudaStandard(const std::string& asked) {
  if (asked.empty()) return "gnu++17";
  // rewarp's headers are C++14.
  const auto is = [&](const char* year) { return asked.ends_with(year); };
  return std::ranges::any_of(std::array{"98", "03", "0x", "11"}, is) ? "gnu++14" : asked;
}

Words cudaFlags(const Invocation& invocation) {
  Words flags{"-std=" + cudaStandard(invocation.standard)};
  // CUB and Thrust would take relocatable code as leave to launch kernels from kernels.
  if (invocation.relocatable) append(flags, {"-D__CUDACC_RDC__", "-DCUB_DISABLE_CDP", "-DCCCL_DISABLE_CDP"});
  append(flags, invocation.preprocessorFlags);
  return flags;
}

}  // namespace

Words knownToClang(Words hostFlags) {
  // Clang warns of other things than g++ does, and its link-time objects are not g++'s.
  std::erase_if(hostFlags, [](const std::string& flag) {
    return startsWithAny(flag, {"-Werror", "-pedantic-errors", "-flto", "-fdiagnostics-color", "-std="});
  });
  for (const std::string& flag : Words(hostFlags)) {
    if (needsClangsRuntime(flag)) leaveOut(hostFlags, flag);
  }
  if (std::ranges::all_of(hostFlags, isCommonToBoth)) return hostFlags;

  Words probe{installation::clang(), "-###", "-c", "-x", "c++", "/dev/null"};
  append(probe, hostFlags);
  for (const std::string& error : linesOf(runProcess(probe).errors)) {
    if (error.find(": error: ") == std::string::npos) continue;
    const auto flag = std::ranges::find_if(hostFlags, [&](const std::string& word) { return isQuotedIn(error, word); });
    if (flag != hostFlags.end()) leaveOut(hostFlags, *flag);
  }
  return hostFlags;
}

Words deviceFlags(const Invocation& invocation, const Words& known) {
  Words flags = cudaFlags(invocation);
  std::ranges::copy_if(known, std::back_inserter(flags), affectsParsing);
  if (usesOpenMp(known)) flags.emplace_back("-D_OPENMP=202011");
  if (!invocation.contract) flags.emplace_back("-ffp-contract=off");
  return flags;
}

Words hostFlags(const Invocation& invocation, const Words& known) {
  Words flags = cudaFlags(invocation);
  if (invocation.shared) flags.emplace_back("-fPIC");
  if (usesOpenMp(known)) flags.push_back("-include" + (installation::cudaHeaders() / "detail/openmp.h").string());
  append(flags, known);
  return flags;
}

Words hostCompilerFlags(const Invocation& invocation, Language language) {
  Words flags = nvccMacros();
  append(flags, {"-isystem", installation::cudaHeaders()});
  if (const auto cccl = installation::ccclHeaders()) append(flags, {"-isystem", *cccl});
  if (language == Language::Cxx && !invocation.standard.empty()) flags.push_back("-std=" + invocation.standard);
  if (invocation.shared) flags.emplace_back("-fPIC");
  append(flags, invocation.preprocessorFlags);
  append(flags, invocation.hostFlags);
  return flags;
}

}  // namespace rewarp::cc
