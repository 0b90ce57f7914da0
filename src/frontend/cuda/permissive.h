#pragma once

#include <llvm/ADT/StringExtras.h>

#include <string>

namespace rewarp::frontend {

/// Changes `text` for an error at `offset`, and moves no line. Returns false, with the text as it was, if what is there
/// is not what it answers or has been answered.
using TextEdit = bool (*)(std::string& text, size_t offset);

/// The edit that answers Clang's `message` about C++ that nvcc or g++ permits and the standard does not, or null.
TextEdit permissiveEditFor(llvm::StringRef message);

/// nvcc drops a pointer's upper half in `(int)p`, `int(p)` and `reinterpret_cast<int>(p)`. Needs detail/permissive.h.
bool narrowPointer(std::string& text, size_t start);

/// Makes `p + n`, `p - n`, `p += n` and `p -= n` count bytes where `p` points to void. Needs that header too.
bool countInBytes(std::string& text, size_t sign);

/// nvcc lets a `switch` jump past `int n = 1;`. This makes that a declaration and an assignment.
bool assignAfterDeclaring(std::string& text, size_t start);

/// nvcc reads a `const float` in a constant expression. This makes the variable `constexpr`.
bool makeConstexpr(std::string& text, size_t name);

inline bool isInName(char c) { return llvm::isAlnum(c) || c == '_'; }

inline llvm::StringRef nameAt(llvm::StringRef text, size_t offset) { return text.substr(offset).take_while(isInName); }

/// Where `word` is in the declaration or statement that `offset` is in, up to `offset`; or npos.
size_t findSpecifier(llvm::StringRef text, size_t offset, llvm::StringRef word);

}  // namespace rewarp::frontend
