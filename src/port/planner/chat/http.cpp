#include "port/planner/chat/http.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <memory>

#include "backend/device/library.h"
#include "support/diagnostic.h"

namespace rewarp::port::planner {
namespace {

constexpr double kMaxConnectSeconds = 20;
constexpr double kMaxSeconds = 86400;

struct Curl {
  device::Library library{"libcurl.so.4", "install libcurl4"};
  REWARP_IMPORT(curl_easy_cleanup);
  REWARP_IMPORT(curl_easy_getinfo);
  REWARP_IMPORT(curl_easy_init);
  REWARP_IMPORT(curl_easy_perform);
  REWARP_IMPORT(curl_easy_setopt);
  REWARP_IMPORT(curl_easy_strerror);
  REWARP_IMPORT(curl_free);
  REWARP_IMPORT(curl_slist_append);
  REWARP_IMPORT(curl_slist_free_all);
  REWARP_IMPORT(curl_url);
  REWARP_IMPORT(curl_url_cleanup);
  REWARP_IMPORT(curl_url_get);
  REWARP_IMPORT(curl_url_set);
};

const Curl& loadCurl() {
  try {
    static const Curl curl;
    return curl;
  } catch (const Error&) {
    failRequest("llm_unreachable", "a remote provider needs libcurl.so.4, of version 7.66 or later",
                "install libcurl4");
  }
}

template <typename Handle>
std::unique_ptr<Handle, void (*)(Handle*)> own(Handle* handle, void (*release)(Handle*)) {
  if (handle == nullptr) throw std::bad_alloc();
  return {handle, release};
}

/// The message leaves out the URL, which may hold a secret.
[[noreturn]] void refuseUrl(std::string_view fault, std::string fix) {
  throw Error(Failure::BadInput, Diagnostic{.code = "bad_usage",
                                            .message = fmt::format("--llm-base-url {}", fault),
                                            .suggestedFix = std::move(fix)});
}

/// libcurl answers for `localhost` itself, and has by now written any other form of an address as four numbers.
bool isLoopback(const std::string& host) {
  in_addr address{};
  if (inet_pton(AF_INET, host.c_str(), &address) == 1) return ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET;
  return host == "[::1]" || strcasecmp(host.c_str(), "localhost") == 0;
}

size_t receive(const char* bytes, size_t /*one*/, size_t count, void* target) {
  auto& body = *static_cast<std::string*>(target);
  if (body.size() + count > kMaxResponseBytes) return 0;
  body.append(bytes, count);
  return count;
}

}  // namespace

void failRequest(std::string code, std::string message, std::string fix) {
  throw Error(Failure::Unsupported,
              Diagnostic{.code = std::move(code), .message = std::move(message), .suggestedFix = std::move(fix)});
}

Endpoint Endpoint::parse(const std::string& url) {
  const Curl& curl = loadCurl();
  const auto parsed = own(curl.curl_url(), curl.curl_url_cleanup);
  const auto part = [&](CURLUPart which) {
    char* text = nullptr;
    if (curl.curl_url_get(parsed.get(), which, &text, 0) != CURLUE_OK) return std::string();
    return std::string(static_cast<const char*>(own<void>(text, curl.curl_free).get()));
  };
  const bool isValid = curl.curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) == CURLUE_OK;
  const std::string scheme = part(CURLUPART_SCHEME);
  if (!isValid || (scheme != "http" && scheme != "https"))
    refuseUrl("is no http or https URL", "give the whole URL, such as http://127.0.0.1:8080/v1/chat/completions");
  if (!part(CURLUPART_USER).empty() || !part(CURLUPART_PASSWORD).empty())
    refuseUrl("has a user or a password, and command lines are recorded", "give the key in the environment");

  Endpoint endpoint{.url = part(CURLUPART_URL), .isLoopback = planner::isLoopback(part(CURLUPART_HOST))};
  if (scheme == "http" && !endpoint.isLoopback)
    refuseUrl("would send the source and the key to another machine in clear", "use https, or a tunnel to 127.0.0.1");
  endpoint.shown = endpoint.url.substr(0, endpoint.url.find_first_of("?#"));
  return endpoint;
}

Response post(const Endpoint& endpoint, std::string_view body, const std::string& key,
              std::chrono::duration<double> timeout) {
  const Curl& curl = loadCurl();
  const auto handle = own(curl.curl_easy_init(), curl.curl_easy_cleanup);
  const auto headers = own(curl.curl_slist_append(nullptr, "Content-Type: application/json"), curl.curl_slist_free_all);
  curl.curl_slist_append(headers.get(), "Expect:");
  if (!key.empty()) curl.curl_slist_append(headers.get(), ("Authorization: Bearer " + key).c_str());

  const auto set = [&](CURLoption option, auto value) {
    if (curl.curl_easy_setopt(handle.get(), option, value) != CURLE_OK)
      failRequest("llm_unreachable", fmt::format("this libcurl lacks option {}", static_cast<int>(option)));
  };
  const auto milliseconds = [&](double most) { return static_cast<long>(std::min(timeout.count(), most) * 1000) + 1; };
  Response response;
  set(CURLOPT_URL, endpoint.url.c_str());
  set(CURLOPT_FOLLOWLOCATION, 0L);
  // A proxy of the environment's would take what is meant for this machine off it.
  if (endpoint.isLoopback) set(CURLOPT_PROXY, "");
  set(CURLOPT_HTTPHEADER, headers.get());
  set(CURLOPT_USERAGENT, "rewarp");
  set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
  set(CURLOPT_POSTFIELDS, body.data());
  set(CURLOPT_WRITEFUNCTION, &receive);
  set(CURLOPT_WRITEDATA, &response.body);
  set(CURLOPT_TIMEOUT_MS, milliseconds(kMaxSeconds));
  set(CURLOPT_CONNECTTIMEOUT_MS, milliseconds(kMaxConnectSeconds));

  switch (const CURLcode result = curl.curl_easy_perform(handle.get())) {
    case CURLE_OK: break;
    case CURLE_WRITE_ERROR:
      failRequest("llm_reply_too_large",
                  fmt::format("the reply of {} is over {} bytes long", endpoint.shown, kMaxResponseBytes));
    case CURLE_PARTIAL_FILE:
    case CURLE_GOT_NOTHING:
    case CURLE_RECV_ERROR:
      failRequest("llm_reply_cut_off", fmt::format("{} closed the connection before its reply ended", endpoint.shown),
                  "try again");
    case CURLE_OPERATION_TIMEDOUT:
      failRequest("llm_timeout", fmt::format("{} has not answered in time", endpoint.shown), "raise --llm-timeout");
    default:
      failRequest("llm_unreachable",
                  fmt::format("cannot reach {}: {}", endpoint.shown, curl.curl_easy_strerror(result)),
                  "check --llm-base-url and the network");
  }
  // libcurl reads the header as a number of seconds or as a date.
  curl_off_t seconds = 0;
  curl.curl_easy_getinfo(handle.get(), CURLINFO_RETRY_AFTER, &seconds);
  curl.curl_easy_getinfo(handle.get(), CURLINFO_RESPONSE_CODE, &response.status);
  response.retryAfter = std::chrono::seconds(std::max<curl_off_t>(seconds, 0));
  return response;
}

}  // namespace rewarp::port::planner
