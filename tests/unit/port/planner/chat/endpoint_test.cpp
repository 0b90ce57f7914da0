#include <gtest/gtest.h>

#include "port/planner/chat/http.h"
#include "port/planner/chat/key.h"
#include "support/diagnostic.h"

namespace rewarp::port::planner {
namespace {

// These are texts to parse. Nothing here opens a socket.
TEST(Endpoint, IsInClearOnlyOnLoopback) {
  for (const char* url : {"http://127.0.0.1:80/a", "http://127.9.0.1/", "HTTP://LocalHost/", "http://[::1]:8/"})
    EXPECT_TRUE(Endpoint::parse(url).isLoopback) << url;
  EXPECT_FALSE(Endpoint::parse("https://host.invalid/").isLoopback);
  for (const char* url : {"http://host.invalid/", "http://127.0.0.1.invalid/", "http://localhost.invalid/",
                          "http://127.0.0.1@host.invalid/", "ftp://127.0.0.1/", "127.0.0.1/v1", ""})
    EXPECT_THROW(Endpoint::parse(url), Error) << url;
}

TEST(Endpoint, IsShownWithoutItsQuery) {
  EXPECT_EQ(Endpoint::parse("http://127.0.0.1/a?token=b").shown, "http://127.0.0.1/a");
}

TEST(QuoteReply, HidesPiecesOfTheKeyAndControlCharacters) {
  EXPECT_EQ(quoteReply("a sk-0123456789 b 12345678\n", "sk-0123456789"), "a [key] b [key]\\x0a");
  EXPECT_EQ(quoteReply(std::string(999, 'a'), "").size(), 403);
}

}  // namespace
}  // namespace rewarp::port::planner
