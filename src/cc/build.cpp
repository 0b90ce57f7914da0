#include "cc/build.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "cc/make_rule.h"
#include "cc/tools.h"
#include "support/diagnostic.h"

namespace rewarp::cc {
namespace {

namespace fs = std::filesystem;

bool isAnyOf(const fs::path& extension, std::initializer_list<const char*> extensions) {
  return std::ranges::any_of(extensions, [&](const char* known) { return extension == known; });
}

bool isBinary(fs::path file) {
  // A shared library's name may end in its version.
  while (file.extension().native().find_first_of("0123456789") == 1) file.replace_extension();
  return isAnyOf(file.extension(), {".o", ".obj", ".lo", ".a", ".lib", ".so"});
}

class Build {
 public:
  explicit Build(const Invocation& invocation) : invocation_(invocation), tools_(invocation) {}

  std::string run() {
    checkInputs();
    std::vector<Input> linked = invocation_.inputs;
    for (Input& input : linked) {
      if (const std::optional<Language> language = languageOf(input)) input.word = compile(input.word, *language);
    }
    if (invocation_.goal <= Goal::Compile) {
      writeText();
      return {};
    }
    if (invocation_.goal == Goal::DeviceLink) return linkDeviceCode(linked);
    if (invocation_.goal == Goal::Library) {
      tools_.archive(linked, outputOr("a.a"));
      return outputOr("a.a");
    }
    const std::string deviceCode = tools_.temporary("device_link.o");
    if (invocation_.deviceLink && mayHaveRelocatableCode() && tools_.linkDeviceCode(linked, deviceCode)) {
      linked.insert(linked.begin(), {deviceCode});
    }
    tools_.link(linked, outputOr("a.out"));
    return outputOr("a.out");
  }

 private:
  /// None for what goes to the linker as it is.
  std::optional<Language> languageOf(const Input& input) const {
    const fs::path extension = fs::path(input.word).extension();
    if (input.isFlag || isBinary(input.word)) return std::nullopt;
    const std::string& forced = invocation_.language;
    if (forced.empty() ? extension == ".cu" : forced == "cu") return Language::Cuda;
    if (forced.empty() ? extension == ".c" : forced == "c") return Language::C;
    if (!forced.empty() || isAnyOf(extension, {".cc", ".cpp", ".cxx", ".C", ".c++"})) return Language::Cxx;
    if (isAnyOf(extension, {".ptx", ".cubin", ".fatbin"})) {
      throw Error(Failure::Unsupported,
                  Diagnostic{.code = "unsupported_source",
                             .message = fmt::format("rewarp cannot build a program from '{}'", input.word),
                             .suggestedFix = "give it the CUDA source"});
    }
    badUsage(fmt::format("the name of '{}' does not tell its language", input.word), "give that with -x cu, c or c++");
  }

  void checkInputs() const {
    const auto& inputs = invocation_.inputs;
    if (std::ranges::all_of(inputs, &Input::isFlag)) badUsage("no input file is given");
    const auto sources =
        std::ranges::count_if(inputs, [&](const Input& input) { return languageOf(input).has_value(); });
    if (invocation_.goal == Goal::Compile && sources > 1 && !invocation_.output.empty()) {
      badUsage("-o names one object, and there are several sources", "leave it out, or compile them one by one");
    }
    for (const Input& input : inputs) {
      std::error_code error;
      if (input.isFlag || invocation_.dryRun) continue;
      if (!fs::exists(input.word, error)) badUsage(fmt::format("there is no file '{}'", input.word), "");
      if (fs::equivalent(input.word, invocation_.output, error)) {
        badUsage(fmt::format("the output would replace the input '{}'", input.word), "give -o another name");
      }
    }
  }

  /// Saves a start of the compiler where all the device code has just been compiled whole.
  bool mayHaveRelocatableCode() const {
    const auto isCompiledElsewhere = [&](const Input& input) { return !input.isFlag && !languageOf(input); };
    return invocation_.relocatable || !invocation_.libraryDirectories.empty() ||
           std::ranges::any_of(invocation_.inputs, isCompiledElsewhere);
  }

  std::string inOutputDirectory(const fs::path& name) const { return invocation_.outputDirectory / name; }

  std::string outputOr(const fs::path& name) const {
    return invocation_.output.empty() ? inOutputDirectory(name) : invocation_.output;
  }

  /// Returns the object.
  std::string compile(const std::string& source, Language language) {
    const Goal goal = invocation_.goal;
    const fs::path name = fs::path(source).filename().replace_extension(".o");
    std::string output = goal == Goal::Compile ? outputOr(name) : tools_.temporary(name);
    const Words files = tools_.compile(source, language, output);
    if (invocation_.dryRun) return output;

    if (goal == Goal::Preprocess) text_ += readFile(output);
    if (goal == Goal::Dependencies) text_ += makeRule(inOutputDirectory(name), files, invocation_);
    if (invocation_.dependencies.withCompile) {
      const std::string target = outputOr(name);
      const std::string& named = invocation_.dependencies.file;
      writeFile(named.empty() ? fs::path(target).replace_extension(".d").string() : named,
                makeRule(target, files, invocation_));
    }
    return output;
  }

  void writeText() const {
    if (invocation_.goal == Goal::Compile || invocation_.dryRun) return;
    const std::string& rules = invocation_.dependencies.file;
    const std::string& file = invocation_.goal == Goal::Dependencies && !rules.empty() ? rules : invocation_.output;
    writeFile(file.empty() || file == "-" ? "/dev/stdout" : file, text_);
  }

  /// A build expects the object also where there is nothing to link.
  std::string linkDeviceCode(const std::vector<Input>& inputs) {
    const std::string object = tools_.temporary("device_link.o");
    if (!tools_.linkDeviceCode(inputs, object)) tools_.compile("/dev/null", Language::C, object);
    std::string output = outputOr("a_dlink.o");
    if (!invocation_.dryRun) writeFile(output, readFile(object));
    return output;
  }

  const Invocation& invocation_;
  Tools tools_;
  std::string text_;  ///< Rules or preprocessed source.
};

}  // namespace

std::string build(const Invocation& invocation) { return Build(invocation).run(); }

}  // namespace rewarp::cc
