#include "cc/make_rule.h"

#include <algorithm>
#include <set>

#include "support/installation.h"

namespace rewarp::cc {
namespace {

std::string escaped(std::string_view path) {
  std::string text;
  for (const char letter : path) {
    if (letter == ' ' || letter == '\t' || letter == '#') text += '\\';
    if (letter == '$') text += '$';
    text += letter;
  }
  return text;
}

bool isSystemHeader(const std::string& header, const Invocation& invocation) {
  Words folders{"/usr/include", "/usr/local/include", "/usr/lib", installation::prefix() / "share/rewarp"};
  for (const std::string& flag : invocation.preprocessorFlags) {
    if (flag.starts_with("-isystem")) folders.push_back(flag.substr(std::string_view("-isystem").size()));
  }
  return std::ranges::any_of(folders,
                             [&](const std::filesystem::path& in) { return header.starts_with((in / "").native()); });
}

}  // namespace

std::string makeRule(const std::string& target, const Words& files, const Invocation& invocation) {
  const DependencyOptions& options = invocation.dependencies;
  std::string rule = (options.target.empty() ? escaped(target) : options.target) + ": " + escaped(files.front());
  std::string phony;
  std::set<std::string> listed{files.front()};
  for (const std::string& file : files) {
    if (!listed.insert(file).second || (!options.systemHeaders && isSystemHeader(file, invocation))) continue;
    const std::string name = escaped(file.starts_with("./") ? file.substr(2) : file);
    rule += " \\\n  " + name;
    phony += "\n" + name + ":\n";
  }
  return rule + '\n' + (options.phonyTargets ? phony : "");
}

Words prerequisitesOf(std::string_view rule) {
  Words files(1);
  for (size_t i = std::min(rule.find(':'), rule.size()) + 1; i < rule.size(); ++i) {
    const std::string_view two = rule.substr(i, 2);
    if (two == "\\ " || two == "\\#" || two == "$$") {
      files.back() += rule[++i];
    } else if (two == "\\\n" || rule[i] == ' ' || rule[i] == '\n') {
      files.emplace_back();
    } else {
      files.back() += rule[i];
    }
  }
  std::erase(files, "");
  return files;
}

}  // namespace rewarp::cc
