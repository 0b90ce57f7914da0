#pragma once

#include <map>

#include "port/operators/checkout.h"
#include "port/operators/definition/definition.h"

/// Finds what a checkout holds.
namespace rewarp::port::operators {

struct Contents {
  std::string hash;  ///< The SHA-256 of what `sha256sum` prints for the files, in order of their paths.
  std::map<std::string, std::string> licenses;  ///< Each that a file names, and the first such file.
};

/// Of the files that are at or below these paths.
Contents contentsOf(Checkout& checkout, const Strings& paths);

/// The folder of one operator.
struct OperatorFolder {
  std::string path;
  std::vector<Definition> definitions;
  std::map<std::string, std::string> unreadable;  ///< Files of definitions, and the reason for each.
  Strings interfaces;                             ///< The aclnn functions that it documents.
};

/// In order of their paths.
std::vector<OperatorFolder> findOperators(Checkout& checkout);

/// The definition for the AI Core that has this name, or else the first. Null if there is none.
const Definition* findCoreDefinition(const std::vector<Definition>& definitions, std::string_view name);

}  // namespace rewarp::port::operators
