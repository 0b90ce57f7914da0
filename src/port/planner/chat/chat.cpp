#include "port/planner/chat/chat.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <thread>

#include "port/planner/chat/key.h"
#include "support/diagnostic.h"
#include "support/strings.h"

namespace rewarp::port::planner {
namespace {

using nlohmann::json;
using std::chrono::seconds;

constexpr Service kServices[] = {{"openai-compatible", "OPENAI_API_KEY", "https://api.openai.com/v1/chat/completions",
                                  "gpt-4.1", "max_completion_tokens", 4096, true},
                                 {"deepseek", "DEEPSEEK_API_KEY", "https://api.deepseek.com/chat/completions",
                                  "deepseek-flash", "max_tokens", 32768, false}};

constexpr unsigned kMaxRequests = 4;
constexpr seconds kMaxWait{60};

/// Null where there is no such member. Nothing is copied, since copying a value recurses as deep as the server likes.
const json& member(const json& object, const char* name) {
  static const json kNull;
  const auto found = object.find(name);
  return found == object.end() ? kNull : *found;
}

std::string textOf(const json& value) { return value.is_string() ? value.get<std::string>() : std::string(); }

std::optional<uint64_t> countOf(const json& value) {
  return value.is_number_unsigned() ? std::optional(value.get<uint64_t>()) : std::nullopt;
}

[[noreturn]] void failForKey(std::string message, const Service& service) {
  throw Error(Failure::BadInput,
              Diagnostic{.code = "llm_key",
                         .message = std::move(message),
                         .suggestedFix = fmt::format("set {}, or use --llm-provider offline", service.keyVariable)});
}

std::string requestFor(const Chat& chat, std::span<const Message> messages) {
  json request{{"model", chat.model},
               {"temperature", 0},
               {"stream", false},
               {"response_format", {{"type", "json_object"}}},
               {chat.service.limitField, chat.service.limit}};
  for (const auto& [role, content] : messages) request["messages"].push_back({{"role", role}, {"content", content}});
  // A source's comments need not be UTF-8.
  return request.dump(-1, ' ', false, json::error_handler_t::replace);
}

/// A quota that is used up also gives 429, and no wait mends that.
bool isTransient(long status, const json& reply) {
  if (status == 429) return textOf(member(member(reply, "error"), "code")) != "insufficient_quota";
  return status == 408 || status == 500 || status == 502 || status == 503 || status == 504;
}

[[noreturn]] void failForStatus(const Chat& chat, const Response& response, const json& reply, unsigned requests) {
  const std::string& where = chat.endpoint.shown;
  const char* variable = chat.service.keyVariable;
  if (response.status == 401) {
    failForKey(chat.key.empty() ? fmt::format("{} needs a key, and {} is not set", where, variable)
                                : fmt::format("{} does not accept the key in {}", where, variable),
               chat.service);
  }
  const json& error = member(reply, "error");
  const std::string said = quoteReply(textOf(error.is_object() ? member(error, "message") : error), chat.key);
  std::string message = fmt::format("{} answers with status {}", where, response.status);
  if (requests > 1) message += fmt::format(", after {} requests", requests);
  if (response.retryAfter > kMaxWait)
    message += fmt::format(", and asks for a wait of {} s", response.retryAfter.count());
  if (!said.empty()) message += ": " + said;
  const bool mayPass = isTransient(response.status, reply);
  if (response.status == 429 || response.status == 402)
    failRequest("llm_rate_limited", message, mayPass ? "try again later" : "check the account's balance");
  failRequest("llm_request_failed", message,
              response.status / 100 == 3 ? "no redirect is followed: give the new address as --llm-base-url"
              : mayPass                  ? "try again later"
                                         : "check --llm-model, and that --llm-base-url ends in /chat/completions");
}

std::string contentOf(const Chat& chat, const json& reply) {
  const json& choices = member(reply, "choices");
  if (!choices.is_array() || choices.empty() || !member(choices.front(), "message").is_object()) {
    failRequest("llm_bad_reply",
                fmt::format("the reply of {} is not {}", chat.endpoint.shown,
                            reply.is_discarded() ? "JSON" : "a chat completion"),
                "check that --llm-base-url ends in /chat/completions");
  }
  const json& message = member(choices.front(), "message");
  const std::string ending = textOf(member(choices.front(), "finish_reason"));
  if (const std::string refusal = textOf(member(message, "refusal")); !refusal.empty())
    failRequest("llm_refused", "the model refuses: " + quoteReply(refusal, chat.key));
  if (ending == "content_filter") failRequest("llm_refused", "the provider's content filter withholds the reply");
  if (ending == "length")
    failRequest("llm_reply_cut_off", "the reply is cut off at a limit on its tokens", "try another --llm-model");
  if (!ending.empty() && ending != "stop")
    failRequest("llm_reply_cut_off", "the reply ends early, for the reason " + quoteReply(ending, chat.key),
                "try again");
  // DeepSeek puts spaces in place of a reply that is not JSON.
  const std::string content = textOf(member(message, "content"));
  return trim(content).empty() ? "" : content;
}

}  // namespace

std::span<const Service> services() { return kServices; }

void Chat::requireKey() const {
  if (key.empty() && !(service.mayBeKeyless && endpoint.isLoopback))
    failForKey(fmt::format("the provider {} needs a key, and {} is not set", service.name, service.keyVariable),
               service);
  if (std::ranges::any_of(key, [](char letter) { return letter <= ' ' || letter > '~'; }))
    failForKey(fmt::format("{} has a character that no key has", service.keyVariable), service);
}

std::string Chat::complete(std::span<const Message> messages, PlannerCall& call) const {
  const std::string request = requestFor(*this, messages);
  for (seconds backOff{1};; backOff *= 2) {
    ++call.requests;
    const Response response = post(endpoint, request, key, timeout);
    const json reply = json::parse(response.body, nullptr, false);
    if (response.status == 200) {
      if (const std::string name = textOf(member(reply, "model")); !name.empty()) call.model = quoteReply(name, key);
      const json& usage = member(reply, "usage");
      call.promptTokens = countOf(member(usage, "prompt_tokens"));
      call.completionTokens = countOf(member(usage, "completion_tokens"));
      call.totalTokens = countOf(member(usage, "total_tokens"));
      return contentOf(*this, reply);
    }
    const seconds wait = response.retryAfter > seconds(0) ? response.retryAfter : backOff;
    if (!isTransient(response.status, reply) || call.requests == kMaxRequests || wait > kMaxWait)
      failForStatus(*this, response, reply, call.requests);
    announce(fmt::format("{} answers with status {}; waiting {} s", endpoint.shown, response.status, wait.count()));
    std::this_thread::sleep_for(wait);
  }
}

}  // namespace rewarp::port::planner
