#include "frontend/cuda/dialect.h"

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <map>

#include "frontend/cuda/permissive.h"
#include "support/installation.h"

namespace rewarp::frontend {
namespace {

constexpr std::string_view kStandIn = "__rewarp_declared_only_for_device";
constexpr std::string_view kBothSpaces = "__host__ __device__ ";
constexpr std::string_view kCallOfHost = "not viable: call to __host__ function";
constexpr std::string_view kHostSpace = "__attribute__((host)) ";
constexpr std::string_view kDeviceSpace = "__attribute__((device)) ";

bool addOnce(Arguments& command, std::string flag) {
  if (llvm::is_contained(command, flag)) return false;
  command.push_back(std::move(flag));
  return true;
}

bool includeFirst(Arguments& command, std::string_view header) {
  return addOnce(command, "--include=" + (installation::cudaHeaders() / header).string());
}

/// Makes the edits that answer one run of Clang's.
class Editor {
 public:
  using Edit = llvm::function_ref<bool(std::string&, size_t)>;

  explicit Editor(Overlay& overlay) : overlay_(overlay) {}

  /// Lets `edit(text, offset)` change the file at `location`. It returns whether it did.
  bool at(const SourceLocation& location, Edit edit) {
    // An earlier edit may have moved this place, and Clang's next run then says where to.
    const auto edited = firstEdited_.find({location.file, location.line});
    if (edited != firstEdited_.end() && edited->second <= location.column) return false;
    std::string text = overlay_.read(location.file);
    size_t offset = 0;
    for (uint32_t line = 1; line < location.line && offset < text.size(); ++line) {
      offset = std::min(text.find('\n', offset), text.size()) + 1;
    }
    offset += location.column - 1;
    if (offset >= text.size() || !edit(text, offset)) return false;
    overlay_.replace(location.file, std::move(text));
    firstEdited_[{location.file, location.line}] = location.column;
    return true;
  }

  /// At the error, or else in a macro that it comes from.
  bool atSpelling(const Diagnostic& error, Edit edit) {
    const auto inMacro = [&](const RelatedLocation& note) {
      return note.label.starts_with("expanded from macro") && at(note.location, edit);
    };
    return at(error.location, edit) || llvm::any_of(error.related, inMacro);
  }

  /// At each of the error's notes with that text.
  bool atNotes(const Diagnostic& error, std::string_view label, Edit edit) {
    bool changed = false;
    for (const RelatedLocation& note : error.related) changed |= note.label == label && at(note.location, edit);
    return changed;
  }

 private:
  Overlay& overlay_;
  /// By file and line, the least column that has been edited.
  std::map<std::pair<std::string, uint32_t>, uint32_t> firstEdited_;
};

/// Visual Studio formats a launch as `kernel << <blocks, threads >> > ()`.
bool joinChevrons(std::string& text, size_t third) {
  const llvm::StringRef before = llvm::StringRef(text).take_front(third).rtrim(" \t");
  const bool fits = before.ends_with(std::string(2, text[third])) && (text[third] == '<' || text[third] == '>');
  if (!fits || before.size() == third) return false;
  std::swap(text[before.size()], text[third]);
  return true;
}

/// nvcc takes a list in braces as a launch's grid or block.
bool nameDim3(std::string& text, size_t brace) {
  const llvm::StringRef before = llvm::StringRef(text).take_front(brace).rtrim();
  const llvm::StringRef launch = before.substr(before.rfind("<<<"));
  if (text[brace] != '{' || launch.empty() || launch.contains(">>>")) return false;
  if (launch != "<<<" && !launch.ends_with(",")) return false;
  text.insert(brace, "dim3");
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

bool dropUnrollPragmaAtEnd(std::string& text, size_t brace) {
  const llvm::StringRef lastLine = llvm::StringRef(text).take_front(brace).rtrim().rsplit('\n').second;
  return lastLine.contains("pragma") && dropUnrollPragma(text, brace);
}

/// Clang leaves an array of objects unconstructed, and not a lone one, so this declares an array and a reference.
bool makeArrayOfOne(std::string& text, size_t start) {
  const std::string name = nameAt(text, start).str();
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

/// Where the scopes before a name start, as those of `Matrix<T>::at`.
size_t startOfScopes(llvm::StringRef text, size_t name) {
  for (llvm::StringRef before = text.take_front(name).rtrim(); before.consume_back("::"); before = before.rtrim()) {
    before = before.rtrim();
    for (int depth = 0; !before.empty() && (depth > 0 || before.back() == '>'); before = before.drop_back()) {
      depth += before.back() == '>' ? 1 : before.back() == '<' ? -1 : 0;
    }
    while (!before.empty() && isInName(before.back())) before = before.drop_back();
    name = before.size();
  }
  return name;
}

/// nvcc merges the execution spaces of a function's declarations, where Clang takes each as another function. This
/// gives `spaces` to the one at the error and to the one at the note with that text.
bool mergeSpaces(const Diagnostic& error, std::string_view note, llvm::StringRef spaces, Editor& editor) {
  const auto earlier = std::ranges::find(error.related, note, &RelatedLocation::label);
  if (earlier == error.related.end()) return false;
  // A clash with a function of CUDA's or of the C library's stays an error.
  const std::string& file = earlier->location.file;
  if (file.starts_with(installation::cudaHeaders().native()) || file.starts_with("/usr/include/")) return false;
  const llvm::StringRef name = llvm::StringRef(error.message).split('\'').second.ltrim('~').take_while(isInName);
  const auto annotate = [&](std::string& text, size_t offset) {
    if (!llvm::StringRef(text).substr(offset).ltrim('~').starts_with(name)) return false;
    const size_t start = startOfScopes(text, offset);
    if (llvm::StringRef(text).take_front(start).ends_with(spaces)) return false;
    text.insert(start, spaces);
    return true;
  };
  const bool changed = editor.at(error.location, annotate);
  return editor.at(earlier->location, annotate) || changed;
}

/// Clang takes a destructor's definition without its spaces as a second destructor, and says so only at a use.
bool shareDestructor(std::string& text, size_t tilde) {
  const size_t definition = text.find("::~" + nameAt(text, tilde + 1).str());
  if (definition == std::string::npos) return false;
  const size_t start = startOfScopes(text, definition + 2);
  if (llvm::StringRef(text).take_front(start).ends_with(kBothSpaces)) return false;
  text.insert(start, kBothSpaces);
  return true;
}

/// `__device__ __shared__` means `__shared__`.
bool dropDeviceOfShared(std::string& text, size_t word) {
  constexpr std::string_view kDevice = "__device__";
  const size_t start = text.find_last_of(";{}\n", word) + 1;
  const llvm::StringRef declaration = llvm::StringRef(text).slice(start, text.find(';', word));
  if (!declaration.contains("__shared__") || text.compare(word, kDevice.size(), kDevice) != 0) return false;
  text.replace(word, kDevice.size(), kDevice.size(), ' ');
  return true;
}

/// nvcc takes an `extern __shared__` variable whose size is known as an ordinary one.
bool dropExternOfShared(std::string& text, size_t offset) {
  constexpr std::string_view kExtern = "extern";
  const size_t word = findSpecifier(text, text.find(';', offset), kExtern);
  if (word == std::string::npos) return false;
  text.replace(word, kExtern.size(), kExtern.size(), ' ');
  return true;
}

/// nvcc gives a template's execution spaces to its explicit specialisations and instantiations. Clang does not say
/// which they are, so this adds one in each run.
bool inheritSpaces(const Diagnostic& error, Editor& editor) {
  const llvm::StringRef name = llvm::StringRef(error.message).split('\'').second.take_while(isInName);
  return editor.atSpelling(error, [&](std::string& text, size_t offset) {
    if (nameAt(text, offset) != name) return false;
    const size_t start = startOfScopes(text, offset);
    const llvm::StringRef before = llvm::StringRef(text).take_front(start);
    if (before.ends_with(kHostSpace)) return false;
    text.insert(start, before.ends_with(kDeviceSpace) ? kHostSpace : kDeviceSpace);
    return true;
  });
}

/// Parts of messages, and what answers each by an edit at the error's own place.
constexpr std::pair<std::string_view, TextEdit> kEdits[] = {
    {"variable with 'loader_uninitialized' attribute must have a trivial default constructor", makeArrayOfOne},
    {"expected a for, while, or do-while loop to follow '#pragma", dropUnrollPragma},
    {" directives '#pragma ", dropUnrollPragma},
    {"'; must be positive", dropUnrollPragma},
    {"'; expected an integer type", dropUnrollPragma},
    {"expected statement", dropUnrollPragmaAtEnd},
    {"are not allowed on non-static local variables", dropDeviceOfShared},
    {"' cannot be 'extern'", dropExternOfShared},
};

bool isForHost(const Arguments& command) {
  return llvm::is_contained(command, "cuda") && llvm::is_contained(command, "--cuda-host-only");
}

/// nvcc does not instantiate a kernel's body for the host, so a template may call what only the device's side declares.
/// If that side lacks the name too, its error is the one reported.
bool callStandIn(const Diagnostic& error, Arguments& command, Editor& editor) {
  if (!isForHost(command)) return false;
  const llvm::StringRef name = llvm::StringRef(error.message).split('\'').second.take_while(isInName);
  const auto rename = [&](std::string& text, size_t offset) {
    if (nameAt(text, offset) != name) return false;
    text.replace(offset, name.size(), kStandIn);
    return true;
  };
  // The name may be in any of the macros that the notes name.
  const auto renameAt = [&](const auto& place) { return editor.at(place.location, rename); };
  if (!renameAt(error) && llvm::none_of(error.related, renameAt)) return false;
  includeFirst(command, "detail/device_stand_in.h");
  return true;
}

bool hasNote(const Diagnostic& error, std::string_view part) {
  const auto says = [&](const RelatedLocation& note) { return llvm::StringRef(note.label).contains(part); };
  return llvm::any_of(error.related, says);
}

/// Answers the errors that are about C++, and not about CUDA.
bool permit(const Diagnostic& error, Arguments& command, Editor& editor) {
  const llvm::StringRef message = error.message;
  if (const TextEdit edit = permissiveEditFor(message)) return editor.atSpelling(error, edit);
  const bool addsToVoid = message.starts_with("arithmetic on") && message.ends_with(" to void");
  if ((addsToVoid && editor.atSpelling(error, countInBytes)) ||
      (message.starts_with("cast from pointer to smaller type") && editor.atSpelling(error, narrowPointer))) {
    includeFirst(command, "detail/permissive.h");
    return true;
  }
  if (message == "cannot jump from switch statement to this case label") {
    return editor.atNotes(error, "jump bypasses variable initialization", assignAfterDeclaring);
  }
  return hasNote(error, "read of non-constexpr variable") && editor.atNotes(error, "declared here", makeConstexpr);
}

bool follow(const Diagnostic& error, Arguments& command, Editor& editor) {
  const llvm::StringRef message = error.message;
  for (const auto& [part, edit] : kEdits) {
    if (message.contains(part)) return editor.at(error.location, edit);
  }
  if (message == "initialization is not supported for __shared__ variables") {
    // nvcc skips the constructor. host_defines.h looks for this macro.
    return addOnce(command, fmt::format("-D__rewarp_shared_at_{}=,static __attribute__((loader_uninitialized))",
                                        error.location.line));
  }
  if (message.starts_with("reference to __host__ function '~") && !error.related.empty() &&
      editor.at(error.related.back().location, shareDestructor)) {
    return true;
  }
  if (message.starts_with("reference to __host__ ") && message.ends_with(" in __host__ __device__ function")) {
    return includeFirst(command, "detail/lazy_host_device.h");
  }
  if (message.starts_with("invalid % escape") || message.starts_with("invalid operand number in inline asm")) {
    // The string may be in any of the macros that the notes name.
    const auto escapeAt = [&](const auto& place) { return editor.at(place.location, escapeRegisters); };
    return escapeAt(error) || llvm::any_of(error.related, escapeAt);
  }
  if (message.contains(" cannot overload ") && !message.contains("__global__")) {
    return mergeSpaces(error, "previous declaration is here", kBothSpaces, editor);
  }
  if (message.starts_with("out-of-line definition of ")) {
    return mergeSpaces(error, "member declaration nearly matches", kDeviceSpace, editor);
  }
  if (hasNote(error, "candidate template ignored: target attributes do not match")) return inheritSpaces(error, editor);
  if (isForHost(command) && hasNote(error, kCallOfHost)) {
    // Each side has its own version of the callee. The device's side reports a call that is wrong there too.
    // The precompiled header, which this run has validated, differs only in that flag.
    if (!addOnce(command, "-fgpu-defer-diag")) return false;
    command.insert(command.end(), {"-Xclang", "-fno-validate-pch"});
    return true;
  }
  if (message.starts_with("use of undeclared identifier ")) return callStandIn(error, command, editor);
  if (message != "expected expression") return permit(error, command, editor);
  return editor.atSpelling(error, joinChevrons) || editor.atSpelling(error, nameDim3);
}

}  // namespace

bool mayBeInUnusedTemplate(const Diagnostic& error) {
  return error.message.starts_with("use of undeclared identifier ") || hasNote(error, kCallOfHost);
}

bool blamesStandIn(const Diagnostic& error) { return llvm::StringRef(error.message).contains(kStandIn); }

bool followNvcc(std::span<const Diagnostic> errors, Arguments& command, Overlay& overlay) {
  Editor editor(overlay);
  bool changed = false;
  // From the end, so that an edit does not move the place of the next.
  std::vector<Diagnostic> sorted(errors.begin(), errors.end());
  std::ranges::sort(sorted, std::greater{},
                    [](const Diagnostic& error) { return std::pair(error.location.line, error.location.column); });
  for (const Diagnostic& error : sorted) changed |= follow(error, command, editor);
  return changed;
}

}  // namespace rewarp::frontend
