#include "backend/cpu/limits/probes.h"

#include <gtest/gtest.h>

#include <array>
#include <numeric>

namespace rewarp::cpu {
namespace {

struct alignas(kProbeGranule) Floats : std::array<float, 1024> {};

Floats counting() {
  Floats floats;
  std::iota(floats.begin(), floats.end(), 0.0F);
  return floats;
}

// A limit is the work that a probe claims over its time, so each must do exactly that work.
TEST(Probes, DoTheWorkThatTheyAreCreditedWith) {
  ASSERT_FALSE(supportedProbes().empty());
  for (const Probes& probes : supportedProbes()) {
    SCOPED_TRACE(probes.instructions);
    Floats values = counting();
    EXPECT_EQ(probes.sum(values), 1023 * 512);

    Floats copy{};
    probes.copy(values, copy.data());
    EXPECT_EQ(copy, values);

    probes.multiplyAdd(values.data(), 2, 3);
    for (size_t i = 0; i < values.size(); ++i) ASSERT_EQ(values[i], i < probes.floatsInFlight ? 27 * i : i);
  }
}

}  // namespace
}  // namespace rewarp::cpu
