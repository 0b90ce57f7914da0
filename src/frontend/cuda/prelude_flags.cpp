#include "frontend/cuda/prelude_flags.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "support/files.h"

namespace rewarp::frontend {
namespace {

namespace fs = std::filesystem;

bool isOnSystemPath(const std::string& header, const Arguments& flags) {
  const auto holdsIt = [&](llvm::StringRef flag) {
    return flag.consume_front("-isystem") && fs::exists(fs::path(flag.str()) / header);
  };
  return !fs::exists(header) && llvm::any_of(flags, holdsIt);
}

bool isInName(char character) { return llvm::isAlnum(character) || character == '_'; }

}  // namespace

PreludeFlags::PreludeFlags(const Arguments& flags, const std::vector<std::string>& headers) {
  const auto isLibrary = [&](const std::string& header) { return isOnSystemPath(header, flags); };
  owner_ = headers.empty() ? Owner::Rewarp : llvm::all_of(headers, isLibrary) ? Owner::Library : Owner::Caller;
  for (const std::string& flag : flags) add(flag);
}

void PreludeFlags::add(const std::string& flag) {
  llvm::StringRef rest = flag;
  if (rest.starts_with("-W") || rest == "-w" || rest.starts_with("-include") || rest.starts_with("-cuid=")) return;
  if (areOfLibrary() && (rest.starts_with("-O") || rest.starts_with("-g"))) return;
  if (rest.consume_front("-D") || rest.consume_front("-U")) {
    macros_[rest.take_while(isInName).str()] = flag;
    return;
  }
  for (const llvm::StringRef search : {"-I", "-isystem", "-iquote", "-idirafter"}) {
    if (!rest.consume_front(search)) continue;
    if (owner_ == Owner::Caller || (areOfLibrary() && search == "-isystem")) {
      flags_.push_back(search.str() + fs::absolute(rest.str()).string());
    }
    return;
  }
  flags_.push_back(flag);
}

/// rewarp's and the system's headers test only reserved names. A caller's own headers may use anything.
bool PreludeFlags::matters(const std::string& macro) const {
  switch (owner_) {
    case Owner::Rewarp: return macro.starts_with("_") || macro.starts_with("NDEBUG") || macro.starts_with("CUDA");
    case Owner::Library: return macro.starts_with("__") || macro.starts_with("_GLIBCXX") || kept_.contains(macro);
    case Owner::Caller: break;
  }
  return true;
}

Arguments PreludeFlags::get() const {
  Arguments flags = flags_;
  for (const auto& [macro, flag] : macros_) {
    if (matters(macro)) flags.push_back(flag);
  }
  return flags;
}

bool PreludeFlags::keep(const MacroNames& names) {
  const size_t before = kept_.size();
  for (const auto& [macro, flag] : macros_) {
    if (!matters(macro) && names.contains(macro)) kept_.insert(macro);
  }
  return kept_.size() > before;
}

MacroNames testedMacros(const std::vector<fs::path>& files) {
  MacroNames names;
  for (const fs::path& file : std::set(files.begin(), files.end())) {
    const std::string text = readFile(file);
    bool continues = false;
    for (llvm::StringRef line : llvm::split(text, '\n')) {
      line = line.trim();
      const bool isCondition = continues || (line.consume_front("#") &&
                                             (line.ltrim().starts_with("if") || line.ltrim().starts_with("elif")));
      continues = isCondition && line.ends_with("\\");
      while (isCondition && !(line = line.drop_until(isInName)).empty()) {
        names.emplace(line.take_while(isInName));
        line = line.drop_while(isInName);
      }
    }
  }
  return names;
}

}  // namespace rewarp::frontend
