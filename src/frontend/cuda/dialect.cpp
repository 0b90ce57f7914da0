#include "frontend/cuda/dialect.h"

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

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

bool follow(const Diagnostic& error, Arguments& command, Overlay& overlay) {
  const llvm::StringRef message = error.message;
  if (message == "initialization is not supported for __shared__ variables") {
    // nvcc skips the constructor. host_defines.h looks for this macro.
    return addOnce(command, fmt::format("-D__rewarp_shared_at_{}=,static __attribute__((loader_uninitialized))",
                                        error.location.line));
  }
  if (message.starts_with("reference to __host__ ") && message.ends_with(" in __host__ __device__ function")) {
    return addOnce(command, "--include=" + (installation::cudaHeaders() / "detail/lazy_host_device.h").string());
  }
  if (message.starts_with("expected a for, while, or do-while loop to follow '#pragma")) {
    return editAt(error.location, overlay, dropUnrollPragma);
  }
  if (message != "expected expression") return false;
  // In a macro, the last note says where the text is.
  return editAt(error.related.empty() ? error.location : error.related.back().location, overlay, joinChevrons);
}

}  // namespace

bool followNvcc(std::span<const Diagnostic> errors, Arguments& command, Overlay& overlay) {
  bool changed = false;
  for (const Diagnostic& error : errors) changed |= follow(error, command, overlay);
  return changed;
}

}  // namespace rewarp::frontend
