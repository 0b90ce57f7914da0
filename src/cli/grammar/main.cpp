#include <filesystem>
#include <span>

#include "cc/driver.h"
#include "cli/grammar/grammar.h"

namespace rewarp::cli {
namespace {

/// The words after `--`, and after the own options of `patch` and `shape energy`, are another command's.
bool asksForJson(std::span<const std::string_view> words) {
  const bool isPatch = !words.empty() && words[0] == "patch";
  const bool isEnergy = words.size() > 1 && words[0] == "shape" && words[1] == "energy";
  for (size_t i = isPatch ? 1 : isEnergy ? 2 : 0; i < words.size() && words[i] != "--"; ++i) {
    if (words[i] == "--json") return true;
    if (!isPatch && !isEnergy) continue;
    if (!words[i].starts_with('-')) break;
    const bool takesValue = isEnergy
                                ? words[i].find('=') == std::string_view::npos
                                : words[i] == "--out" || words[i] == "--cache-root" || words[i] == "--session-root";
    if (takesValue) ++i;
  }
  return false;
}

/// Turns every exception into an Error.
int execute(int count, char** words, Console& console) {
  try {
    std::string commandLine = "rewarp";
    for (const char* word : std::span(words, count).subspan(1)) commandLine += " " + quoteForShell(word);
    return Grammar(commandLine).execute(count, words, console);
  } catch (const Error&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw Error(Failure::Unsupported,
                Diagnostic{.code = "out_of_memory", .message = "this machine has too little memory"});
  } catch (const std::filesystem::filesystem_error& error) {
    throw Error(Failure::BadInput, Diagnostic{.code = "file_error", .message = error.what()});
  } catch (const std::exception& error) {
    internalError(error.what());
  }
}

}  // namespace
}  // namespace rewarp::cli

int main(int count, char** words) {
  // nvcc's grammar is not that of the other commands.
  if (count > 1 && std::string_view(words[1]) == "cc") return rewarp::cc::drive({words + 2, words + count});

  // A command line that does not parse must still be answered in the form that it asks for.
  const std::vector<std::string_view> given(words + 1, words + count);
  rewarp::cli::Console console(rewarp::cli::asksForJson(given), !given.empty() && given.front() == "run");
  try {
    return rewarp::cli::execute(count, words, console);
  } catch (const rewarp::Error& error) {
    return console.fail(error);
  }
}
