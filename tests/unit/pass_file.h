#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>

#include "ir/text.h"
#include "ir/verify.h"
#include "support/files.h"

namespace rewarp::testing {

/// Runs `pass` on each kernel in a file under tests/unit. It must become the next one if that is called `after`, and
/// otherwise stay.
inline void checkPassFile(const std::string& name, const std::function<void(ir::Kernel&)>& pass) {
  const std::string path = REWARP_TESTS_DIR "/unit/" + name + ".rir";
  const std::vector<ir::Kernel> kernels = ir::parse(readFile(path), path).kernels;
  ASSERT_FALSE(kernels.empty());
  for (size_t i = 0; i < kernels.size(); ++i) {
    ir::Program actual{.kernels = {kernels[i]}};
    if (i + 1 < kernels.size() && kernels[i + 1].name == "after") ++i;
    ir::Program expected{.kernels = {kernels[i]}};
    expected.kernels[0].name = expected.kernels[0].symbol = actual.kernels[0].name;
    pass(actual.kernels[0]);
    for (const Diagnostic& flaw : ir::verify(actual)) FAIL() << flaw.message;
    const std::string text = ir::print(actual);
    EXPECT_TRUE(text == ir::print(expected)) << text << "should be\n" << ir::print(expected);
  }
}

}  // namespace rewarp::testing
