#pragma once

#include <string>
#include <string_view>

#include "ir/kernel.h"

/// A user's text as PTX can hold it. ptxas takes only ASCII, also in a comment.
namespace rewarp::nvptx {

/// Every other character becomes an underscore.
std::string toIdentifier(std::string_view text);
/// For a string or a comment.
std::string toPlainText(std::string_view text);

std::string entryName(const ir::Kernel& kernel);

}  // namespace rewarp::nvptx
