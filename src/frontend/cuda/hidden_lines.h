#pragma once

#include <string>
#include <string_view>

namespace rewarp::frontend {

/// In GBK, Big5 and Shift-JIS, some characters end in the byte of a backslash. At the end of a `//` comment, a compiler
/// takes that to continue the comment. Throws `compile_error` if a line of code in `file` is lost so.
void rejectHiddenLines(const std::string& file, std::string_view contents);

}  // namespace rewarp::frontend
