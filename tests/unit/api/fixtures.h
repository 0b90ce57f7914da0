#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>

#include "rewarp/rewarp.h"

namespace rewarp::testing {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// Such as "bad_call: cannot launch...", and empty for success.
template <typename T>
std::string errorOf(const Result<T>& result) {
  if (result) return "";
  EXPECT_NE(result.error().suggestedFix, "") << result.error().message;
  return result.error().code + ": " + result.error().message;
}

inline Program build(const std::function<void(Builder&)>& body) {
  Builder b;
  b.kernel("k");
  body(b);
  return *b.finish();
}

/// y[i] = a * x[i] + y[i] for i < n.
inline Program saxpy(Builder::Overlap overlap = Builder::Overlap::Allowed) {
  return build([&](Builder& b) {
    const Value a = b.scalar("a", Type::F32);
    const Value x = b.pointer("x", Type::F32);
    const Value y = b.pointer("y", Type::F32, overlap);
    const Value n = b.scalar("n", Type::I32);
    const Value i = b.globalId();
    b.when(i < n, [&] { b.store(y + i, a * b.load(x + i) + b.load(y + i)); });
  });
}

/// The interpreter, with other capabilities, and with each Program's text changed on its way there.
class AlteredBackend final : public Backend {
 public:
  std::string name() const override { return "altered"; }
  Result<std::string> device() const override { return status; }
  Capabilities capabilities() const override { return claimed; }

  Result<std::unique_ptr<Executable>> compile(const Program& program, bool optimize) override {
    std::string text = program.print();
    for (const auto& [from, to] : edits) {
      for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
        text.replace(at, from.size(), to);
    }
    return reference_->compile(*Program::parse(text), optimize);
  }

  Result<std::string> status{"the interpreter"};
  Capabilities claimed{.usesHostMemory = true};
  std::vector<std::pair<std::string, std::string>> edits;

 private:
  std::shared_ptr<Backend> reference_ = *findBackend("reference");
};

}  // namespace rewarp::testing
