#include "cc/driver.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <optional>
#include <system_error>

#include "cc/build.h"
#include "cc/toolkit.h"
#include "cc/tools.h"
#include "support/diagnostic_text.h"
#include "support/environment.h"
#include "support/installation.h"

namespace rewarp::cc {
namespace {

constexpr std::string_view kUsage =
    "Usage: rewarp cc [OPTIONS] FILE...\n\n"
    "Builds a CUDA program that runs without a GPU. It takes nvcc's command line, and is also called rewarp-nvcc.\n"
    "Options of nvcc's that are not listed have no effect.\n\n";

/// CMake knows the compiler by the first line, and scripts take the version from the second.
constexpr std::string_view kVersion =
    "rewarp {}, standing in for nvcc: NVIDIA (R) Cuda compiler driver\n"
    "Cuda compilation tools, release 12.4, V12.4.0\n"
    "Build cuda_12.4.r12.4/compiler.0_0\n";

/// The whole answer, for a goal that builds nothing.
std::optional<std::string> answerTo(Goal goal) {
  switch (goal) {
    case Goal::Help: return std::string(kUsage) + describeOptions();
    case Goal::Version: return fmt::format(kVersion, installation::version());
    case Goal::CudaHome: return cudaHome().string() + '\n';
    case Goal::ListArchitectures: return "compute_80\n";
    case Goal::ListCodes: return "sm_80\n";
    default: return std::nullopt;
  }
}

/// CMake learns the toolkit's folders and the default architecture from these lines.
void printSettings() {
  fmt::print(stderr,
             "#$ TOP={0}\n#$ NVVMIR_LIBRARY_DIR={0}/nvvm/libdevice\n#$ INCLUDES={1}\n#$ LIBRARIES={2}\n"
             "#$ TARGET=-arch compute_80\n",
             cudaHome().string(), joinWords({"-I" + installation::cudaHeaders().string()}), joinWords({libraryFlag()}));
}

Invocation readInvocation(const Words& arguments) {
  Words all = splitWords(environmentVariable("NVCC_PREPEND_FLAGS").value_or(""));
  append(all, arguments);
  append(all, splitWords(environmentVariable("NVCC_APPEND_FLAGS").value_or("")));
  Invocation invocation = parseCommandLine(all);
  invocation.deferUnsupported |= environmentVariable("REWARP_DEFER_UNSUPPORTED").value_or("0") != "0";
  avoidNvidiaToolkit(invocation);
  return invocation;
}

[[noreturn]] void become(std::string program, Words arguments) {
  std::vector<char*> words{program.data()};
  for (std::string& argument : arguments) words.push_back(argument.data());
  words.push_back(nullptr);
  execv(program.c_str(), words.data());
  throw std::filesystem::filesystem_error("cannot run", program, {errno, std::generic_category()});
}

void execute(const Words& arguments) {
  const Invocation invocation = readInvocation(arguments);
  if (const std::optional<std::string> answer = answerTo(invocation.goal)) return fmt::print("{}", *answer);
  if (invocation.verbose || invocation.dryRun) printSettings();
  const std::string result = build(invocation);
  if (invocation.goal == Goal::Run && !invocation.dryRun) become(result, invocation.runArguments);
}

int report(const Error& error) {
  const bool color =
      isatty(STDERR_FILENO) != 0 && environmentVariable("TERM") != "dumb" && !environmentVariable("NO_COLOR");
  fmt::print(stderr, "{}", renderDiagnostics(error.diagnostics(), color));
  return static_cast<int>(error.failure());
}

}  // namespace

int drive(const Words& arguments) {
  try {
    execute(arguments);
    return 0;
  } catch (const ToolFailure&) {
    return static_cast<int>(Failure::BadInput);
  } catch (const Error& error) {
    return report(error);
  } catch (const std::system_error& error) {
    return report({Failure::BadInput, Diagnostic{.code = "file_error", .message = error.what()}});
  } catch (const std::exception& error) {
    return report({Failure::Internal, Diagnostic{.code = "internal_error", .message = error.what()}});
  }
}

}  // namespace rewarp::cc
