#include "frontend/cuda/dialect.h"

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include "support/installation.h"

namespace rewarp::frontend {
namespace {

bool addOnce(Arguments& command, std::string flag) {
  if (llvm::is_contained(command, flag)) return false;
  command.push_back(std::move(flag));
  return true;
}

/// Lets `edit(text, offset)` change the file at `location`. It returns whether it did.
bool editAt(const SourceLocation& location, Overlay& overlay, llvm::function_ref<bool(std::string&, size_t)> edit) {
  std::string text = overlay.read(location.file);
  size_t offset = 0;
  for (uint32_t line = 1; line < location.line && offset < text.size(); ++line) {
    offset = std::min(text.find('\n', offset), text.size()) + 1;
  }
  offset += location.column - 1;
  if (offset >= text.size() || !edit(text, offset)) return false;
  overlay.replace(location.file, std::move(text));
  return true;
}

/// Visual Studio formats a launch as `kernel << <blocks, threads >> > ()`.
bool joinChevrons(std::string& text, size_t third) {
  const llvm::StringRef before = llvm::StringRef(text).take_front(third).rtrim(" \t");
  const bool fits = before.ends_with(std::string(2, text[third])) && (text[third] == '<' || text[third] == '>');
  if (!fits || before.size() == third) return false;
  std::swap(text[before.size()], text[third]);
  return true;
}

bool dropUnrollPragma(std::string& text, size_t statement) {
  const size_t word = text.rfind("pragma", statement);
  const size_t start = text.rfind('#', word);
  if (word == std::string::npos || start == std::string::npos) return false;
  const llvm::StringRef line = llvm::StringRef(text).substr(start).split('\n').first;
  if (!line.contains("pragma") || !line.contains("unroll")) return false;
  text.replace(start, line.size(), line.size(), ' ');
  return true;
}

/// Clang leaves an array of objects unconstructed, and not a lone one, so this declares an array and a reference.
bool makeArrayOfOne(std::string& text, size_t start) {
  const auto isInName = [](char c) { return llvm::isAlnum(c) || c == '_'; };
  const std::string name = llvm::StringRef(text).substr(start).take_while(isInName).str();
  const size_t next = text.find_first_not_of(" \t", start + name.size());
  const size_t end = text.find(';', start);
  if (name.empty() || end == std::string::npos || (text[next] != ';' && text[next] != ',')) return false;
  text.insert(end + 1, fmt::format(" static constexpr auto& {0} = *{0}_shared;", name));
  text.insert(start + name.size(), "_shared[1]");
  return true;
}

/// nvcc takes `%laneid` in an `asm`, where Clang wants `%%laneid`. Clang points just past the first such %, and this
/// goes on from there to the colon that ends the statement's text.
bool escapeRegisters(std::string& text, size_t offset) {
  const size_t percent = text.rfind('%', offset);
  if (percent == std::string::npos || offset - percent > 2) return false;
  const size_t size = text.size();
  bool isQuoted = true;
  for (size_t i = text.find_last_not_of('%', percent) + 1; i + 1 < text.size() && (isQuoted || text[i] != ':'); ++i) {
    isQuoted ^= text[i] == '"';
    if (!isQuoted) continue;
    if (text[i] == '%' && (llvm::isAlpha(text[i + 1]) || text[i + 1] == '_')) text.insert(i, "%");
    if (text[i] == '\\' || text.compare(i, 2, "%%") == 0) ++i;
  }
  return text.size() > size;
}

bool follow(const Diagnostic& error, Arguments& command, Overlay& overlay) {
  const llvm::StringRef message = error.message;
  if (message == "initialization is not supported for __shared__ variables") {
    // nvcc skips the constructor. host_defines.h looks for this macro.
    return addOnce(command, fmt::format("-D__rewarp_shared_at_{}=,static __attribute__((loader_uninitialized))",
                                        error.location.line));
  }
  if (message == "variable with 'loader_uninitialized' attribute must have a trivial default constructor") {
    return editAt(error.location, overlay, makeArrayOfOne);
  }
  if (message.starts_with("reference to __host__ ") && message.ends_with(" in __host__ __device__ function")) {
    return addOnce(command, "--include=" + (installation::cudaHeaders() / "detail/lazy_host_device.h").string());
  }
  if (message.starts_with("expected a for, while, or do-while loop to follow '#pragma")) {
    return editAt(error.location, overlay, dropUnrollPragma);
  }
  if (message.starts_with("invalid % escape") || message.starts_with("invalid operand number in inline asm")) {
    // The string may be in any of the macros that the notes name.
    const auto escapeAt = [&](const auto& place) { return editAt(place.location, overlay, escapeRegisters); };
    return escapeAt(error) || llvm::any_of(error.related, escapeAt);
  }
  if (message != "expected expression") return false;
  // In a macro, the last note says where the text is.
  return editAt(error.related.empty() ? error.location : error.related.back().location, overlay, joinChevrons);
}

}  // namespace

bool followNvcc(std::span<const Diagnostic> errors, Arguments& command, Overlay& overlay) {
  bool changed = false;
  // From the end, so that an edit does not move the place of the next.
  std::vector<Diagnostic> sorted(errors.begin(), errors.end());
  std::ranges::sort(sorted, std::greater{},
                    [](const Diagnostic& error) { return std::pair(error.location.line, error.location.column); });
  for (const Diagnostic& error : sorted) changed |= follow(error, command, overlay);
  return changed;
}

}  // namespace rewarp::frontend
