#pragma once

#include <string>
#include <vector>

#include "port/contract/contract.h"
#include "port/planner/chat/chat.h"

namespace rewarp::port::planner {

/// All that a model is first told.
struct Prompt {
  std::vector<Message> messages;
  std::vector<std::string> files;  ///< Those whose text is in them.
};

/// The contract has no proof. No path is in the messages, and no tensor's data. Throws an Unsupported Error for sources
/// that are too long.
Prompt writePrompt(const Binding& binding, const Contract& contract);

}  // namespace rewarp::port::planner
