#include "backend/tilelang/blocks.h"

#include <fmt/format.h>

#include <algorithm>

#include "backend/ascendc/project/templates.h"
#include "support/strings.h"

namespace rewarp::tilelang {
namespace {

void addLines(Script& script, const std::string& lines) {
  for (const std::string& line : linesOf(lines)) script.line(line);
}

/// A grid has up to three dimensions. Dividing a block's number instead costs TileLang's prover seconds.
Script openGrid(std::span<const Digit> digits, const std::string& buffers) {
  const size_t looped = digits.size() - std::min<size_t>(digits.size(), 3);
  std::vector<std::string> names;
  std::vector<std::string> counts;
  for (size_t i = digits.size(); i-- > looped;) {
    names.push_back(digits[i].name);
    counts.push_back(digits[i].count);
  }
  Script script;
  script.open(digits.empty() ? "with T.Kernel(1)"
                             : fmt::format(fmt::runtime(digits.size() == 1 ? "with T.Kernel({}) as {}"
                                                                           : "with T.Kernel({}) as ({})"),
                                           fmt::join(counts, ", "), fmt::join(names, ", ")));
  addLines(script, buffers);
  for (const auto& [name, count] : digits.first(looped))
    script.open(fmt::format("for {} in T.serial({})", name, count));
  return script;
}

/// Python's `//` and `%` would round down, for which TileLang emits a test of the signs at each use.
Script openPersistentBlocks(std::span<const Digit> digits, const std::string& buffers) {
  const auto product = [&](size_t first) {
    std::string text;
    for (size_t i = first; i < digits.size(); ++i) text += (i == first ? "" : " * ") + digits[i].count;
    return text.empty() ? "1" : text;
  };
  Script script;
  script.open("with T.Kernel(CORES) as core");
  addLines(script, buffers);
  script.open(fmt::format("for block in T.serial(core, {}, CORES)", product(0)));
  for (size_t i = 0; i < digits.size(); ++i) {
    std::string value = i + 1 < digits.size() ? fmt::format("T.truncdiv(block, {})", product(i + 1)) : "block";
    if (i != 0) value = fmt::format("T.truncmod({}, {})", value, digits[i].count);
    script.line(fmt::format("{} = {}", digits[i].name, value));
  }
  return script;
}

}  // namespace

Script openBlocks(std::span<const Digit> digits, const std::string& buffers, Dialect dialect) {
  return dialect == Dialect::Cpu ? openGrid(digits, buffers) : openPersistentBlocks(digits, buffers);
}

Kernel finish(const Signature& signature, const std::string& name, const Script& head, const Script& body) {
  return {signature.define(name, head.text() + ascendc::prefixLines(std::string(head.depth() * 4, ' '), body.text())),
          signature.call(name)};
}

}  // namespace rewarp::tilelang
