#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cc/words.h"

namespace rewarp::cc {

/// Where a build stops. Of two on one command line, the earlier one here counts.
enum class Goal : uint8_t {
  Help,
  Version,
  CudaHome,
  ListArchitectures,
  ListCodes,
  Dependencies,
  Preprocess,
  Compile,
  DeviceLink,
  Library,
  Run,
  Link,
};

enum class Language : uint8_t { Cuda, C, Cxx };

/// A file, or a linker's flag whose place among the files matters.
struct Input {
  std::string word;
  bool isFlag = false;
};

struct DependencyOptions {
  bool withCompile = false;
  bool systemHeaders = true;
  bool phonyTargets = false;
  std::string file;
  std::string target;
};

/// What an nvcc command line asks for.
struct Invocation {
  Goal goal = Goal::Link;
  std::vector<Input> inputs;
  std::string language;  ///< Of every source, as -x spells it; if empty, its extension tells.
  std::string output;
  std::string outputDirectory;
  DependencyOptions dependencies;

  /// In gcc's spelling, a word each: -I, -D, -U, -isystem, -iquote, -idirafter and -include.
  Words preprocessorFlags;
  Words hostFlags;  ///< For compiling host code, and for the link.
  Words libraryDirectories;
  Words precompiled;
  Words archiverFlags;
  Words runArguments;
  std::string standard;
  std::string hostCompiler;
  std::string archiver = "ar";
  std::string cudart = "static";

  bool relocatable = false;
  bool deviceLink = true;
  bool contract = true;
  bool shared = false;
  bool deferUnsupported = false;
  bool verbose = false;
  bool dryRun = false;
};

/// Reads nvcc's command line, and any options files that it names. Throws a BadInput Error that names what is wrong, or
/// an Unsupported one for what nvcc can do and rewarp cannot.
Invocation parseCommandLine(const Words& arguments);

/// A line for each option that has an effect.
std::string describeOptions();

[[noreturn]] void badUsage(std::string message, std::string suggestedFix = "see `rewarp cc --help`");

}  // namespace rewarp::cc
