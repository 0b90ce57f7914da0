#include "backend/catalog/catalog.h"

#include <array>

#include "api/problems.h"
#include "backend/catalog/bridge.h"
#include "fixtures.h"
#include "ir/text.h"
#include "runtime/globals.h"
#include "toy.h"

namespace rewarp::testing {
namespace {

template <typename Action>
std::string failureOf(const Action& action) {
  return errorOf(api::guard([&] { action(); }));
}

TEST(Catalog, FindsBackEndsByName) {
  EXPECT_EQ(catalog::find("auto").name(), "cpu");
  EXPECT_THAT(catalog::candidates(), ::testing::Not(::testing::Contains(&catalog::find("tilelang"))));
  EXPECT_EQ(failureOf([] { catalog::find("cpuu"); }), "unknown_backend: there is no back end named `cpuu`");
}

TEST(Catalog, OneRegistrationReachesTheApiAndTheTools) {
  const auto backend = std::make_shared<AlteredBackend>();
  EXPECT_EQ(errorOf(registerBackend(backend)), "");
  EXPECT_THAT(errorOf(registerBackend(backend)), HasSubstr("cannot register"));
  EXPECT_THAT(errorOf(registerBackend(nullptr)), HasSubstr("cannot register"));
  EXPECT_EQ(*findBackend("altered"), backend);
  EXPECT_EQ((*findBackend("auto"))->name(), "cpu");
  EXPECT_THAT(findBackend("alterd").error().suggestedFix, ::testing::ContainsRegex("cpu, reference, .*, altered"));
  EXPECT_EQ(catalog::all().back(), &catalog::find("altered"));
  backend->status = Problem{.message = "it is unplugged", .suggestedFix = "plug it in"};
  EXPECT_EQ(errorOf(compile(saxpy(), "altered")),
            "backend_unavailable: the altered back end cannot run: it is unplugged");
  EXPECT_EQ(catalog::find("altered").status().remedy, "plug it in");
}

constexpr std::string_view kProgram = R"(
  global @total device size 4 align 4
  kernel chases(%p: ptr) {
    %q: ptr = load %p
    store %q, i32 1
  }
  kernel adds(%in: ptr, %out: ptr, %amount: i32) {
    %address = global_address @total
    %total: i32 = load %address
    %item: i32 = load %in
    %sum = add %total, %amount
    store %address, %sum
    %result = add %item, %sum
    store %out, %result
  })";

class Bridge : public ::testing::Test {
 protected:
  void run(const runtime::Backend& backend, const int* in, int* out, Dim3 grid = {}) {
    const int amount = 10;
    const std::array<const void*, 3> arguments{static_cast<const void*>(&in), static_cast<const void*>(&out), &amount};
    const runtime::Buffer buffer{"data", reinterpret_cast<std::byte*>(data.data()), sizeof data};
    backend.createPipeline(program, 1, {})
        ->run({.grid = grid, .arguments = arguments, .buffers = {&buffer, 1}, .globals = globals.buffers()});
  }

  const std::shared_ptr<const ir::Program> program = std::make_shared<ir::Program>(ir::parse(kProgram));
  const runtime::Globals globals{*program};
  std::array<int, 4> data{1, 2, 3, 4};
};

TEST_F(Bridge, KeepsPointersIntoABufferAndTheGlobals) {
  const auto device = catalog::createBridge(std::make_shared<toy::Backend>());
  run(*device, &data[1], &data[3]);
  EXPECT_THAT(data, ElementsAre(1, 2, 3, 12));
  run(*catalog::createBridge(std::make_shared<AlteredBackend>()), &data[3], &data[2]);
  EXPECT_THAT(data, ElementsAre(1, 2, 32, 12));
  // This grid is beyond the toy's limit.
  run(*device, &data[1], data.data(), {100});
  EXPECT_THAT(data, ElementsAre(1022, 2, 32, 12));
}

TEST_F(Bridge, RefusesPointersThatADeviceCannotFollow) {
  const auto device = catalog::createBridge(std::make_shared<toy::Backend>());
  // The toy cannot translate an address.
  EXPECT_THAT(failureOf([&] { device->createPipeline(program, 0, {}); }), HasSubstr("the op `bitcast`"));
  EXPECT_THAT(failureOf([&] { run(*device, data.data(), std::make_unique<int>().get()); }),
              HasSubstr("`out`, which points into no allocation"));
}

TEST_F(Bridge, LeavesBytesThatOthersWriteMeanwhile) {
  struct Busy : toy::Backend {
    Result<std::unique_ptr<DeviceMemory>> allocate(uint64_t size) override {
      ++*counter;
      return toy::Backend::allocate(size);
    }
    int* counter = nullptr;
  };
  const auto busy = std::make_shared<Busy>();
  busy->counter = data.data();
  run(*catalog::createBridge(busy), &data[1], &data[3]);
  EXPECT_THAT(data, ElementsAre(3, 2, 3, 12));
}

}  // namespace
}  // namespace rewarp::testing
