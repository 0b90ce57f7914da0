#include "machine/cpu_parameters.h"

#include <gtest/gtest.h>

namespace rewarp::machine {
namespace {

TEST(CpuParameters, FollowFromTheVectors) {
  const auto of = [](uint32_t bits, uint32_t registers) {
    const VectorParameters vectors = vectorParameters(bits, registers);
    return std::vector{vectors.lanes, vectors.threadsPerPass, vectors.vectorsInFlight};
  };
  EXPECT_EQ(of(128, 16), (std::vector<uint32_t>{4, 32, 8}));
  EXPECT_EQ(of(256, 16), (std::vector<uint32_t>{8, 32, 8}));
  EXPECT_EQ(of(512, 32), (std::vector<uint32_t>{16, 64, 16}));
}

TEST(CpuParameters, FollowFromTheCaches) {
  MachineShape shape{.kind = Kind::Cpu,
                     .vectorBits = measured(512),
                     .vectorRegisters = measured(32),
                     .l2Bytes = measured(1280 << 10),
                     .lastLevelBytes = measured(48 << 20)};
  EXPECT_EQ(deriveCpuParameters(shape).valueOf("panel_depth"), 512);
  EXPECT_EQ(deriveCpuParameters(shape).valueOf("tile_edge"), 1024);
  shape.l2Bytes = measured(512 << 10);
  shape.lastLevelBytes = measured(2 << 20);
  EXPECT_EQ(deriveCpuParameters(shape).valueOf("panel_depth"), 256);
  EXPECT_EQ(deriveCpuParameters(shape).valueOf("tile_edge"), 512);
}

}  // namespace
}  // namespace rewarp::machine
