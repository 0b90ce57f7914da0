#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>

#include "backend/ascendc/model/build.h"
#include "backend/ascendc/simt/generate.h"
#include "differential.h"
#include "ir/text.h"
#include "ir/walk.h"
#include "support/files.h"

namespace rewarp::testing {
namespace {

constexpr std::string_view kHeader = R"(
#include <cstdint>
#include "acl/acl.h"
struct random_arguments {
  void *in_arg, *out, *second;
  int32_t count;
  uint32_t cuda_grid[3], cuda_block[3], cuda_shared_bytes;
};
)";

/// Each file on the command line is a buffer, which it replaces afterwards.
constexpr std::string_view kMain = R"(
#include <stdio.h>
char bytes[1 << 24];
int main(int, char** files) {{
  aclrtStream stream;
  aclInit(nullptr), aclrtSetDevice(0), aclrtCreateStream(&stream);
  void* buffers[3];
  size_t sizes[3];
  for (int i = 0; i < 3; ++i) {{
    sizes[i] = fread(bytes, 1, sizeof bytes, fopen(files[i + 1], "r"));
    aclrtMalloc(&buffers[i], sizes[i], ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(buffers[i], sizes[i], bytes, sizes[i], ACL_MEMCPY_HOST_TO_DEVICE);
  }}
  if (random_launch({{buffers[0], buffers[1], buffers[{}], {}, {{{}, {}, {}}}, {{{}, {}, {}}}, {}}}, stream)) return 1;
  aclrtSynchronizeStream(stream);
  for (int i = 0; i < 3; ++i) {{
    aclrtMemcpy(bytes, sizeof bytes, buffers[i], sizes[i], ACL_MEMCPY_DEVICE_TO_HOST);
    fwrite(bytes, 1, sizes[i], fopen(files[i + 1], "w"));
    aclrtFree(buffers[i]);
  }}
  aclrtDestroyStream(stream), aclrtResetDevice(0), aclFinalize();
}}
)";

Output runOnModel(const RandomKernel& test, bool optimize = true) {
  const ascendc::Operator generated =
      ascendc::simt::generate(test.program, test.block, test.dynamicSharedBytes, optimize);
  const TemporaryDirectory folder;
  const std::filesystem::path source = folder.path() / "random.asc";
  writeFile(folder.path() / "random.h", kHeader);
  writeFile(source, generated.source + fmt::format(kMain, test.outputsOverlap ? 1 : 2, test.count, test.grid.x,
                                                   test.grid.y, test.grid.z, test.block.x, test.block.y, test.block.z,
                                                   test.dynamicSharedBytes));
  return test.outputOf([&](const runtime::Launch& launch) {
    std::vector<std::string> command{ascendc::buildWithModel({&source, 1}, generated.architecture)};
    for (const runtime::Buffer& buffer : launch.buffers)
      writeFile(command.emplace_back(folder.path() / buffer.name), {reinterpret_cast<char*>(buffer.data), buffer.size});
    const ProcessResult result = runProcess(command);
    if (!result.succeeded()) throw std::runtime_error("the model " + result.ending() + ": " + result.errors);
    for (const runtime::Buffer& buffer : launch.buffers)
      std::memcpy(buffer.data, readFile(folder.path() / buffer.name).data(), buffer.size);
  });
}

/// `body` has %t, the thread's x, and leaves an i32 %result, which goes to a word of the thread's own.
RandomKernel kernelOf(const std::string& body, Dim3 grid, Dim3 block) {
  RandomKernel test(1);
  test.program = ir::parse(R"(kernel random(%in: ptr, %out: ptr, %second: ptr, %count: i32) {)" + body + R"(
    %bx = block_id x  %by = block_id y  %bz = block_id z  %gx = grid_dim x  %gy = grid_dim y  %size = block_dim x
    %rows = mul %bz, %gy  %row = add %rows, %by  %blocks = mul %row, %gx  %number = add %blocks, %bx
    %first = mul %number, %size  %own = add %first, %t  %wide: i64 = zext %own  %offset = shl %wide, i64 2
    %place = ptradd %out, %offset  %tagged = add %result, %own  store %place, %tagged })");
  test.grid = grid;
  test.block = block;
  test.outputWords = grid.count() * block.count() / 2 + 1;
  return test;
}

void expectAsInterpreted(const RandomKernel& test) { EXPECT_EQ(runOnModel(test), interpret(test, test.program)); }

TEST(AscendSimtMeaning, GridsBeyondTheLimitGoInSeveralLaunches) {
  for (const Dim3 grid : {Dim3{65537, 2}, Dim3{300, 220, 2}})
    expectAsInterpreted(kernelOf("%t = thread_id x  %result = grid_dim z", grid, {1}));
}

TEST(AscendSimtMeaning, ThreadsThatExitEarlyStillReachTheBarriers) {
  expectAsInterpreted(kernelOf(R"(
    %t = thread_id x  %leaves = ule i32 37, %t
    if %leaves { exit }
    %small = ult %t, i32 40  %result = barrier_count %small)",
                               {2}, {96}));
}

TEST(AscendSimtMeaning, LanesThatSkipAWarpOpDoNotOvertakeTheOthers) {
  RandomKernel test = kernelOf(R"(
    %t = thread_id x
    %result: i32 = loop %i = i32 0, %sum = i32 0 {
      %done = eq %i, %count
      if %done { break %sum }
      %all = shuffle_xor i32 -1, %sum, i32 17, i32 32
      %turn = add %t, %i  %third = urem %turn, i32 3  %takes = eq %third, i32 0
      %more: i32 = if %takes { %active = active_mask  yield %active } else { yield %t }
      %next = add %i, i32 1  %mixed = add %all, %more
      continue %next, %mixed
    })",
                               {1}, {64});
  test.count = 5;
  expectAsInterpreted(test);
}

TEST(AscendSimtMeaning, RandomKernelsGiveTheInterpretersBytes) {
  int ran = 0;
  const auto check = [&](RandomKernel test) {
    ir::Kernel& kernel = test.program.kernels[0];
    // The chip's square root takes subnormals for zero.
    ir::walk(kernel, kernel.body, [&](ir::OpId id) {
      if (kernel[id].opcode == ir::Opcode::Sqrt) kernel[id].opcode = ir::Opcode::FAbs;
    });
    try {
      requireEqual(runOnModel(test, ran % 4 != 3), interpret(test, test.program), "the model");
      ++ran;
    } catch (const Error& error) {
      const auto isAbout = [&](const char* text) { return std::strstr(error.what(), text) != nullptr; };
      if (!isAbout("spin lock") && !isAbout("64-bit atomics")) throw;
    }
  };
  forRandomKernels(8, check, true);
  EXPECT_GT(ran, 0);
  RecordProperty("ran", ran);
}

}  // namespace
}  // namespace rewarp::testing
