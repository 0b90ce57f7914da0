#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "backend/cpu/module.h"
#include "ir/text.h"
#include "support/files.h"

namespace rewarp::cpu {
namespace {

/// The elements are too short for the masked stores of AVX2, which would touch nothing.
TEST(Scratch, HoldsWhatAnInactiveRowTouchesWhenItsAddressesRunDown) {
  const ir::Program program = ir::parse(R"(kernel k(%out: ptr) {
    shared $tile size 128 align 4
    %tile = address $tile
    %x = thread_id x
    %y = thread_id y
    %back = sub i32 15, %x
    %index: i64 = zext %back
    %offset = mul %index, i64 2
    %slot = ptradd %tile, %offset
    %row = block_id x
    %top = eq %y, %row
    %short: i16 = trunc %x
    if %top { store %slot, %short }
    barrier
    %first: i16 = load %tile
    if %top { store %out, %first }
  })");
  const TemporaryDirectory cache;
  setenv("REWARP_CACHE_DIR", cache.path().c_str(), 1);
  const Module module(program, 0, {.block = {16, 2}}, true, settingsFrom({}));
  const size_t page = sysconf(_SC_PAGESIZE);
  const size_t bytes = module.code().info.scratchBytes + abi::kScratchPadding;
  auto* memory = static_cast<std::byte*>(mmap(nullptr, page + bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_EQ(mprotect(memory + page, bytes, PROT_READ | PROT_WRITE), 0);

  uint16_t result = 0;
  const uint16_t* out = &result;
  const std::array<const void*, 1> arguments{static_cast<const void*>(&out)};
  const abi::Context context{.arguments = arguments.data(), .grid = {1, 1, 1}};
  module.code().entry(&context, 0, 1, memory + page);
  EXPECT_EQ(result, 15);
  munmap(memory, page + bytes);
}

}  // namespace
}  // namespace rewarp::cpu
