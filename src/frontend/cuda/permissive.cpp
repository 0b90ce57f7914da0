#include "frontend/cuda/permissive.h"

#include <fmt/core.h>
#include <llvm/Support/Regex.h>

namespace rewarp::frontend {
namespace {

using llvm::StringRef;

constexpr size_t kNowhere = std::string::npos;

/// The first of `stops` from `offset` on that is in no brackets opened since.
size_t findOutsideBrackets(StringRef text, size_t offset, StringRef stops) {
  for (int depth = 0; offset < text.size() && depth >= 0; ++offset) {
    if (depth == 0 && stops.contains(text[offset])) return offset;
    depth += int{StringRef("([{").contains(text[offset])} - int{StringRef(")]}").contains(text[offset])};
  }
  return kNowhere;
}

bool isInitialised(StringRef text, size_t name) {
  return !nameAt(text, name).empty() && text.substr(name).drop_while(isInName).ltrim().starts_with("=");
}

/// g++ takes `int counts[n] = {0};` for any n. Clang points between the brackets.
bool zeroAfterDeclaring(std::string& text, size_t extent) {
  const llvm::Regex zeroed(R"(([A-Za-z_0-9]+) *\[[^=;]*\]( *=? *\{[{ ]*(\.?0[0.]*f?)?[} ]*\} *;)$)");
  const size_t end = text.find(';', extent) + 1;
  llvm::SmallVector<StringRef> match;
  if (!zeroed.match(StringRef(text).slice(text.rfind('\n', extent) + 1, end), &match)) return false;
  const std::string fill = fmt::format(
      "; static_assert(__is_trivial(__remove_all_extents(__typeof__({0})))); __builtin_memset({0}, 0, sizeof {0});",
      match[1].str());
  text.replace(end - match[2].size(), match[2].size(), fill);
  return true;
}

/// g++ takes a `main` with no type as returning int.
bool giveMainItsType(std::string& text, size_t name) {
  if (nameAt(text, name) != "main") return false;
  text.insert(name, "int ");
  return true;
}

/// nvcc computes an array's extent from a `const float`. Clang does in the arms of a choice on `__builtin_constant_p`.
bool foldExtent(std::string& text, size_t offset) {
  constexpr StringRef kFolded = "__builtin_constant_p(0) ? (";
  const size_t open = text.rfind('[', offset);
  if (open == kNowhere || StringRef(text).substr(open + 1).starts_with(kFolded)) return false;
  const size_t close = findOutsideBrackets(text, open + 1, "]");
  if (close == kNowhere || close < offset) return false;
  text.insert(close, ") : 0");
  text.insert(open + 1, kFolded);
  return true;
}

/// nvcc takes every zero as a null pointer, also in `p > 0` and `p == false`.
bool compareWithNull(std::string& text, size_t comparison) {
  const llvm::Regex zero(R"(^([<>=!]=? *)(0|NULL|false|'\\0') *($|[);?,&|]))");
  llvm::SmallVector<StringRef> match;
  if (!zero.match(StringRef(text).substr(comparison).split('\n').first.rtrim(), &match)) return false;
  text.insert(comparison + match[1].size(), "(void*)");
  return true;
}

/// Clang does not capture what a generic lambda names only in an `asm`, as it does what a statement names.
bool nameInStatement(std::string& text, size_t start) {
  constexpr StringRef kOpening = "(*({ &";
  const StringRef before = StringRef(text).take_front(start);
  const std::string name = nameAt(text, start).str();
  const bool isMacro = StringRef(text).substr(start + name.size()).ltrim().starts_with("(");
  if (name.empty() || isMacro || before.ends_with(kOpening)) return false;
  text.replace(start, name.size(), kOpening.str() + name + "; }))");
  return true;
}

constexpr std::pair<std::string_view, TextEdit> kEdits[] = {
    {"a type specifier is required for all declarations", giveMainItsType},
    {"variable-sized object may not be initialized", zeroAfterDeclaring},
    {"cannot use variable-length arrays in ", foldExtent},
    {"comparison between pointer and ", compareWithNull},
    {"declared in enclosing function", nameInStatement},
    {"declared in enclosing lambda", nameInStatement},
};

}  // namespace

TextEdit permissiveEditFor(StringRef message) {
  for (const auto& [part, edit] : kEdits) {
    if (message.contains(part)) return edit;
  }
  return nullptr;
}

bool narrowPointer(std::string& text, size_t start) {
  const llvm::Regex cast(R"(^(\(([^()]+)\)|reinterpret_cast *<([^<>()]+)>|(u?int[0-9]*(_t)?|unsigned|short) *\())");
  llvm::SmallVector<StringRef> match;
  if (!cast.match(StringRef(text).substr(start).split('\n').first, &match)) return false;
  const size_t size = match[0].size() - (match[4].empty() ? 0 : 1);
  const std::string type = (match[2] + match[3] + match[4]).str();
  // Whatever else a reinterpret_cast takes passes through a long unchanged.
  const std::string via = match[3].empty() ? fmt::format("(::__rewarp::Via<{}>)", type) : "(unsigned long)";
  const StringRef rest = StringRef(text).substr(start + size);
  if (rest.starts_with(via) || rest.starts_with("(unsigned long)")) return false;
  text.replace(start, size, fmt::format("({}){}", type, via));
  return true;
}

bool countInBytes(std::string& text, size_t sign) {
  constexpr StringRef kBytes = "::__rewarp::Bytes() ";
  const StringRef rest = StringRef(text).substr(sign);
  if ((rest[0] != '+' && rest[0] != '-') || rest.starts_with("++") || rest.starts_with("--")) return false;
  if (StringRef(text).take_front(sign).ends_with(kBytes) || rest.substr(2).starts_with(kBytes)) return false;
  if (rest.substr(1).starts_with("=")) {
    text.insert(sign + 2, kBytes.str() + "=");
  } else {
    text.insert(sign, "+ " + kBytes.str());
  }
  return true;
}

bool assignAfterDeclaring(std::string& text, size_t start) {
  const size_t end = findOutsideBrackets(text, start, ",;");
  if (!isInitialised(text, start) || end == kNowhere || text[end] != ';') return false;
  const StringRef type = StringRef(text).take_front(start).rtrim();
  if (type.ends_with("&") || findSpecifier(text, start, "auto") != kNowhere) return false;
  // What a pointer points to stays constant.
  for (const StringRef word : {"const", "constexpr"}) {
    const size_t at = findSpecifier(text, start, word);
    if (at != kNowhere && !type.substr(at).contains('*')) text.replace(at, word.size(), word.size(), ' ');
  }
  text.insert(start, nameAt(text, start).str() + "; ");
  return true;
}

bool makeConstexpr(std::string& text, size_t name) {
  const size_t at = findSpecifier(text, name, "const");
  if (at == kNowhere || !isInitialised(text, name) || findSpecifier(text, name, "constexpr") != kNowhere) return false;
  text.insert(at + StringRef("const").size(), "expr");
  return true;
}

size_t findSpecifier(StringRef text, size_t offset, StringRef word) {
  const size_t start = text.take_front(offset).find_last_of(";{}\n") + 1;
  for (size_t at = offset; at-- > start;) {
    if (nameAt(text, at) == word && (at == 0 || !isInName(text[at - 1]))) return at;
  }
  return kNowhere;
}

}  // namespace rewarp::frontend
