#include "machine/derive.h"

#include <gtest/gtest.h>

#include "machine/ascend_chips.h"
#include "machine/host_shape.h"
#include "support/diagnostic.h"
#include "support/files.h"

namespace rewarp::machine {
namespace {

using enum DataType;

MachineShape gpu(uint64_t sharedBytes, uint64_t threads = 2048, uint64_t warp = 32, uint64_t schedulers = 4) {
  return {.deviceName = "G",
          .sms = reported(10),
          .warpSize = reported(warp),
          .maxThreadsPerSm = reported(threads),
          .maxThreadsPerBlock = reported(1024),
          .sharedBytesPerBlock = reported(sharedBytes),
          .schedulersPerSm = reported(schedulers)};
}

std::string tileOf(const MachineShape& shape, const Problem& problem) {
  try {
    const Derivation derivation = derive(shape, problem);
    return std::to_string(derivation.valueOf("tile", 0)) + "x" + std::to_string(derivation.valueOf("tile", 1));
  } catch (const Error& error) {
    return error.diagnostics().front().code == "tile_does_not_fit" ? "error" : error.what();
  }
}

TEST(Derive, GivesEveryTileOfAttention) {
  const struct {
    uint64_t sharedBytes;
    DataType type;
    const char* tiles[4];
  } kRows[] = {
      {49152, Float64, {"32x32", "16x16", "8x8", "error"}},   {49152, Float32, {"32x32", "32x32", "16x16", "8x8"}},
      {49152, Float16, {"32x32", "32x32", "32x32", "16x16"}}, {49152, BFloat16, {"32x32", "32x32", "32x32", "16x16"}},
      {65536, Float64, {"32x32", "32x16", "8x16", "error"}},  {65536, Float32, {"32x32", "32x32", "32x16", "8x16"}},
      {65536, Float16, {"32x32", "32x32", "32x32", "32x16"}}, {65536, BFloat16, {"32x32", "32x32", "32x32", "32x16"}}};
  for (const auto& [sharedBytes, type, tiles] : kRows) {
    for (uint64_t i = 0; i < 4; ++i) {
      EXPECT_EQ(tileOf(gpu(sharedBytes), {Operator::Attention, type, 32U << i}), tiles[i])
          << sharedBytes << " " << nameOf(type) << " " << (32U << i);
    }
  }
  EXPECT_EQ(derive(gpu(49152), {}).valueOf("footprint_bytes"), 34816);
  EXPECT_EQ(derive(gpu(65536), {}).valueOf("footprint_bytes"), 53248);
  EXPECT_EQ(tileOf(gpu(34816), {}), "16x16");
  EXPECT_EQ(tileOf(gpu(34815), {}), "8x16");
}

TEST(Derive, GivesEachSchedulerItsWarps) {
  EXPECT_EQ(derive(gpu(65536, 2560, 64), {}).valueOf("num_workers"), 10);
  EXPECT_EQ(derive(gpu(65536, 1024, 32, 2), {}).valueOf("num_workers"), 16);
  EXPECT_EQ(derive(gpu(65536, 64), {}).valueOf("num_workers"), 1);
  EXPECT_EQ(derive(gpu(65536, 2048, 32, 1), {}).valueOf("num_workers"), 32);
}

TEST(Derive, CoversTheOtherOperators) {
  const Derivation matmul = derive(gpu(49152), {Operator::Matmul, Float32});
  EXPECT_EQ(matmul.valueOf("tile"), 64);
  EXPECT_EQ(matmul.valueOf("tile_depth"), 64);
  EXPECT_EQ(matmul.valueOf("footprint_bytes"), 49152);
  EXPECT_EQ(derive(gpu(49152), {Operator::Transpose, Float32}).valueOf("footprint_bytes"), 4 * 32 * 33);
  EXPECT_EQ(derive(gpu(49152), {Operator::Reduce, Float16}).valueOf("chunk"), 256);
  EXPECT_EQ(derive(gpu(49152), {Operator::Elementwise}).valueOf("num_gangs"), 40);
  EXPECT_EQ(derive(ascendShape("dav-2201"), {Operator::Elementwise, Float32}).valueOf("chunk"), 15680);
}

TEST(Derive, NeverExceedsTheRoom) {
  for (uint64_t room = 1; room < 1 << 20; room += room / 7 + 1) {
    for (const Operator op : {Operator::Attention, Operator::Matmul, Operator::Transpose}) {
      for (const DataType type : {Float16, Float32, Float64}) {
        if (tileOf(gpu(room), {op, type}) == "error") {
          EXPECT_LT(room, 16896);
        } else {
          EXPECT_LE(derive(gpu(room), {op, type}).valueOf("footprint_bytes"), room);
        }
      }
    }
  }
}

TEST(Term, ShowsWhatItComputes) {
  const Term a("a", 12), b("b", 3);
  const Term term = a / (b * 2) - (a - b * 4) + max(a + 1, b) * (b + 1);
  EXPECT_EQ(term.formula, "a / (b * 2) - (a - b * 4) + max(a + 1, b) * (b + 1)");
  EXPECT_EQ(term.numbers, "12 / (3 * 2) - (12 - 3 * 4) + max(12 + 1, 3) * (3 + 1)");
  EXPECT_EQ(term.value, 54);
  EXPECT_EQ((b - a).value, 0);
  EXPECT_EQ((Term(UINT64_MAX / 2) * b + 1).value, UINT64_MAX);
}

TEST(HostShape, ReadsTheCachesAndAssumesTheRest) {
  const TemporaryDirectory root;
  EXPECT_EQ(readHostShape(root.path()).l1DataBytes, assumed(32 << 10));

  const char* const kCaches[][3] = {{"1", "Data", "48K"}, {"1", "Instruction", "32K"}, {"2", "Unified", "2048K"}};
  for (int i = 0; i < 3; ++i) {
    const auto folder = root.path() / ("sys/devices/system/cpu/cpu0/cache/index" + std::to_string(i));
    createDirectories(folder);
    writeFile(folder / "level", kCaches[i][0]);
    writeFile(folder / "type", kCaches[i][1]);
    writeFile(folder / "size", kCaches[i][2]);
  }
  createDirectories(root.path() / "proc");
  writeFile(root.path() / "proc/cpuinfo", "model\t: 1\nmodel name\t: Intel(R) Thing  \n");
  const MachineShape shape = readHostShape(root.path());
  EXPECT_EQ(shape.deviceName, "Intel(R) Thing");
  EXPECT_EQ(shape.vendor, "intel");
  EXPECT_EQ(shape.l1DataBytes, measured(48 << 10));
  EXPECT_EQ(shape.l2Bytes, measured(2 << 20));
  EXPECT_EQ(shape.lastLevelBytes, measured(2 << 20));
  EXPECT_EQ(shape.cacheLineBytes, assumed(64));
}

}  // namespace
}  // namespace rewarp::machine
