#include "frontend/cuda/hidden_lines.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/JSON.h>

#include "support/diagnostic.h"

namespace rewarp::frontend {
namespace {

bool endsInHalfACharacter(llvm::StringRef line) {
  line = line.rtrim();
  return line.consume_back("\\") && line.contains("//") && !llvm::isASCII(line.back()) && !llvm::json::isUTF8(line);
}

}  // namespace

void rejectHiddenLines(const std::string& file, std::string_view contents) {
  uint32_t number = 0;
  llvm::StringRef previous;
  for (const llvm::StringRef line : llvm::split(contents, '\n')) {
    if (endsInHalfACharacter(previous) && !line.ltrim().empty() && !line.ltrim().starts_with("//")) {
      throw Error(Failure::BadInput,
                  Diagnostic{.code = "compile_error",
                             .message = "this comment is not UTF-8, and its last character ends in the byte of a "
                                        "backslash, which makes the next line part of it",
                             .location = {file, number},
                             .suggestedFix = "save the file as UTF-8"});
    }
    previous = line;
    ++number;
  }
}

}  // namespace rewarp::frontend
