#pragma once

#include <chrono>
#include <string>
#include <string_view>

/// One POST through libcurl, which is loaded at the first use.
namespace rewarp::port::planner {

struct Endpoint {
  std::string url;
  std::string shown;  ///< Without its query.
  bool isLoopback = false;

  /// Opens no connection. Throws a BadInput Error for anything but HTTPS, or HTTP to this machine.
  static Endpoint parse(const std::string& url);
};

struct Response {
  long status = 0;
  std::string body;
  std::chrono::seconds retryAfter{0};  ///< Zero without that header.
};

inline constexpr size_t kMaxResponseBytes = 1 << 20;

/// Sends JSON, with `key` as a bearer token unless it is empty, and follows no redirect. Throws an Unsupported Error
/// unless a whole response arrives in time.
Response post(const Endpoint& endpoint, std::string_view body, const std::string& key,
              std::chrono::duration<double> timeout);

[[noreturn]] void failRequest(std::string code, std::string message, std::string fix = {});

}  // namespace rewarp::port::planner
