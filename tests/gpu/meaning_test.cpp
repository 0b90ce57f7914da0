#include "backend/catalog/bridge.h"
#include "devices.h"
#include "differential.h"

namespace rewarp::testing {
namespace {

constexpr uint64_t kUsualCount = 12;

using Meaning = OnDevice;

TEST_P(Meaning, EveryOpConforms) {
  const Conformance result = *checkConformance(backend);
  for (const auto& mismatch : result.mismatches) ADD_FAILURE() << mismatch.message << "\n" << mismatch.program.print();
  std::set<std::string> missing{"allocate", "free", "clock", "grid_barrier"};
  if (backend->name() == "webgpu") missing.insert("fence");
  if (backend->name() == "ptx") missing.clear();
  EXPECT_TRUE(std::ranges::includes(missing, result.skipped)) << ::testing::PrintToString(result.skipped);
}

TEST_P(Meaning, RandomKernelsGiveTheInterpretersBytes) {
  const std::unique_ptr<runtime::Backend> bridge = catalog::createBridge(backend);
  uint64_t tried = 0;
  uint64_t refused = 0;
  forRandomKernels(kUsualCount, [&](const RandomKernel& test) {
    const auto program = std::make_shared<const ir::Program>(test.program);
    // One in four goes without the optimiser.
    const bool optimize = test.count % 4 != 3;
    ++tried;
    try {
      const Output actual = test.outputOf(
          [&](const runtime::Launch& launch) { bridge->createPipeline(program, 0, {optimize})->run(launch); });
      requireEqual(actual, interpret(test, *program), "the device");
    } catch (const Error& error) {
      if (error.diagnostics().front().code != "unsupported_op") throw;
      ++refused;
    }
  });
  RecordProperty("refused", static_cast<int>(refused));
  EXPECT_LE(refused, backend->name() == "ptx" ? 0 : tried / 2 + 1);
}

INSTANTIATE_TEST_SUITE_P(Gpu, Meaning, ::testing::Values(kOpenCl, kVulkan, kWebGpu, kOldPtx, kNewPtx),
                         OnDevice::nameOf);

}  // namespace
}  // namespace rewarp::testing
