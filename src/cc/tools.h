#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "cc/invocation.h"
#include "support/files.h"

namespace rewarp::cc {

/// A tool has failed, and has said why.
struct ToolFailure {};

/// The steps of a build. Each runs one command, and passes on what that prints.
class Tools {
 public:
  explicit Tools(const Invocation& invocation) : invocation_(invocation) {}

  /// A new name in a folder that lasts as long as this object.
  std::string temporary(const std::string& name);

  /// Makes an object, or preprocessed text if the goal stops before that. Returns the files read, the source first.
  Words compile(const std::string& source, Language language, const std::string& output);

  /// Returns whether the objects and libraries have relocatable device code, and so whether it wrote `output`.
  bool linkDeviceCode(const std::vector<Input>& inputs, const std::string& output);

  void archive(const std::vector<Input>& inputs, const std::string& output);
  void link(const std::vector<Input>& inputs, const std::string& output);

 private:
  Words compileWithClang(const std::string& source, Language language, const std::string& output);
  Words compileHost(const std::string& source, Language language, const std::string& output);
  const Words& hostFlagsForClang();
  std::string hostCompiler() const;
  bool preprocessesOnly() const { return invocation_.goal < Goal::Compile; }

  /// Prints the command if asked to. Returns whether to run it.
  bool announce(const Words& command) const;
  void run(const Words& command) const;
  void runCompiler(Words arguments) const;

  const Invocation& invocation_;
  TemporaryDirectory directory_;
  unsigned temporaries_ = 0;
  std::optional<Words> hostFlagsForClang_;
};

/// The flag that makes a linker find rewarp's libraries first.
std::string libraryFlag();

}  // namespace rewarp::cc
