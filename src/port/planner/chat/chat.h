#pragma once

#include <chrono>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "port/contract/planning.h"
#include "port/planner/chat/http.h"

/// Chat completions, as OpenAI and DeepSeek serve them.
namespace rewarp::port::planner {

struct Message {
  std::string role;
  std::string content;
};

/// What differs between the providers.
struct Service {
  std::string_view name;
  const char* keyVariable;
  const char* url;
  const char* model;
  const char* limitField;  ///< Bounds the tokens of a reply, and of the reasoning before it.
  unsigned limit;
  bool mayBeKeyless;  ///< On this machine.
};

std::span<const Service> services();

struct Chat {
  const Service& service;
  Endpoint endpoint;
  std::string model;
  std::string key;
  std::chrono::duration<double> timeout;  ///< For one request.
  /// Gets a line for the user before each wait.
  std::function<void(std::string_view)> announce;

  /// Throws a BadInput Error if there is no key to send, and there must be one.
  void requireKey() const;

  /// The model's next message, as it came. Fills in `call` even where it throws, which it does for a refusal and for
  /// anything but a whole message.
  std::string complete(std::span<const Message> messages, PlannerCall& call) const;
};

}  // namespace rewarp::port::planner
