#include "cc/invocation.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <optional>
#include <utility>

#include "cc/options.h"
#include "support/diagnostic.h"
#include "support/files.h"

namespace rewarp::cc {
namespace {

/// Far more than a build names, so that more means a file that names itself.
constexpr int kMaxOptionsFiles = 1000;

struct Match {
  const Option* option = nullptr;
  std::optional<std::string> value;
};

const Option* named(std::string_view spelling) {
  const bool isLong = spelling.starts_with("--");
  const auto found =
      std::ranges::find(allOptions(), spelling.substr(isLong ? 2 : 1), isLong ? &Option::name : &Option::shortName);
  return found == allOptions().end() ? nullptr : &*found;
}

Match match(const std::string& word) {
  if (const Option* option = named(word)) return {option};
  const size_t equals = word.find('=');
  const Option* option = equals == std::string::npos ? nullptr : named(word.substr(0, equals));
  if (option && option->takes != Takes::Nothing) return {option, word.substr(equals + 1)};
  for (const std::string_view joined : {"-I", "-D", "-U", "-L", "-l", "-O", "-isystem"}) {
    if (word.starts_with(joined)) return {named(joined), word.substr(joined.size())};
  }
  // The host's compiler has flags that start with these letters, such as -mavx2.
  const bool isNumber = word.find_first_not_of("0123456789", 2) == std::string::npos;
  if (isNumber && (word.starts_with("-t") || word.starts_with("-m"))) return {named(word.substr(0, 2)), word.substr(2)};
  return {};
}

class Parser {
 public:
  explicit Parser(const Words& arguments) : pending_(arguments.begin(), arguments.end()) {}

  Invocation parse() && {
    while (!pending_.empty()) {
      const std::string word = next();
      if (word.starts_with('-')) {
        readOption(word);
      } else if (word.starts_with('@')) {
        readOptionsFile(word.substr(1));
      } else if (!word.empty()) {
        invocation_.inputs.push_back({word});
      }
    }
    if (!forwards_ && !unknown_.empty()) {
      badUsage(fmt::format("unknown option '{}'", unknown_),
               "if it is the host compiler's, put -Xcompiler before it; `rewarp cc --help` lists the options");
    }
    return std::move(invocation_);
  }

 private:
  std::string next() {
    std::string word = std::move(pending_.front());
    pending_.pop_front();
    return word;
  }

  void readOption(const std::string& word) {
    auto [option, value] = match(word);
    if (!option) {
      if (unknown_.empty()) unknown_ = word;
      return addHostFlag(invocation_, takesNextWord(word) && !pending_.empty() ? word + next() : word);
    }
    if (option->takes != Takes::Nothing && !value) {
      if (pending_.empty()) badUsage(fmt::format("{} needs a value", word));
      value = next();
    }
    if (!option->choices.empty() && std::ranges::count(splitWords(option->choices, "|"), *value) == 0) {
      badUsage(fmt::format("-{} takes {}, not '{}'", option->shortName, option->choices, *value));
    }
    for (const std::string& item : itemsOf(*option, value.value_or(""))) apply(*option, item);
  }

  static Words itemsOf(const Option& option, const std::string& value) {
    if (option.takes == Takes::List) return splitList(value);
    return option.takes == Takes::Flags ? splitWords(value, ", \t\n") : Words{value};
  }

  void apply(const Option& option, const std::string& value) {
    if (option.name == "options-file") {
      readOptionsFile(value);
    } else if (option.name.starts_with("forward-unknown")) {
      forwards_ = true;
    } else if (option.name == "compiler-options") {
      readHostFlag(value);
    } else if (option.apply) {
      option.apply(invocation_, value);
    }
  }

  void readHostFlag(const std::string& word) {
    // A flag and its value become one word, also from two uses of -Xcompiler.
    hostFlag_ += word;
    if (takesNextWord(hostFlag_)) return;
    std::string flag = std::exchange(hostFlag_, "");
    // No one compiler sees all of a .cu file's headers, so the rule is always written here.
    if (flag.starts_with("-MF") || flag.starts_with("-MT")) flag.insert(3, "=");
    if (flag.starts_with("-M")) return readOption(flag);
    addHostFlag(invocation_, flag);
  }

  void readOptionsFile(const std::string& path) {
    if (++optionsFiles_ > kMaxOptionsFiles) badUsage(fmt::format("the options file '{}' includes itself", path), "");
    const Words words = splitWords(readTextFile(path));
    pending_.insert(pending_.begin(), words.begin(), words.end());
  }

  std::deque<std::string> pending_;
  Invocation invocation_;
  std::string unknown_;  ///< The first; whether it is an error depends on options that may follow.
  std::string hostFlag_;
  bool forwards_ = false;
  int optionsFiles_ = 0;
};

}  // namespace

Invocation parseCommandLine(const Words& arguments) { return Parser(arguments).parse(); }

void badUsage(std::string message, std::string suggestedFix) {
  throw Error(Failure::BadInput,
              Diagnostic{.code = "bad_usage", .message = std::move(message), .suggestedFix = std::move(suggestedFix)});
}

}  // namespace rewarp::cc
