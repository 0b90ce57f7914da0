#pragma once

#include "port/contract/intents.h"
#include "port/operators/index.h"

namespace rewarp::port::operators {

/// An operator that computes what the kernel does.
struct Candidate {
  const Operator* op = nullptr;
  bool isByFormula = false;
  Strings obstacles;  ///< Why it cannot take this kernel's place. None for a match.
  Strings chips;      ///< Those asked for that have it with the kernel's types.
  /// The operator's operands and attributes, and what each must be.
  std::vector<std::pair<std::string, std::string>> arguments;
  Strings differences;
};

struct Recall {
  std::vector<Candidate> matches;
  std::vector<Candidate> misses;
  std::string reason;  ///< Why there is no match.

  std::vector<const Operator*> operators() const;
};

/// The names that operator repositories have for the chips of an architecture such as dav-2201; none if it is unknown.
Strings chipsOf(std::string_view architecture);

/// Goes by the proof alone, and never by a name in the source. No `chips` stands for any.
Recall recall(const Index& index, const Binding& binding, const intent::Recognition& recognition, const Strings& chips);

}  // namespace rewarp::port::operators
