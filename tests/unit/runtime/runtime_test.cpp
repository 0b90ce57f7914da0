#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "ir/text.h"
#include "runtime/cache.h"
#include "runtime/compiler.h"
#include "runtime/globals.h"
#include "runtime/launch.h"
#include "runtime/source_record.h"
#include "support/files.h"

namespace rewarp::runtime {
namespace {

namespace fs = std::filesystem;
using testing::Contains;
using testing::EndsWith;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Launch, IsRefusedPastEachLimit) {
  const ir::Program program = ir::parse("kernel k() { shared $s size 49152 }");
  const auto validate = [&](const Launch& launch) { validateLaunch(program, program.kernels[0], launch); };
  EXPECT_NO_THROW(validate({{2147483647, 65535, 65535}, {4, 4, 64}, 115 * 1024}));

  const void* const arguments[] = {nullptr};
  const std::pair<Launch, const char*> refused[] = {
      {{.grid = {0}}, "grid.x is 0"},
      {{.grid = {2147483648}}, "grid.x is 2147483648"},
      {{.grid = {1, 65536}}, "grid.y is 65536"},
      {{.block = {1, 1, 65}}, "block.z is 65"},
      {{.block = {33, 32}}, "1056 threads"},
      {{.dynamicSharedBytes = 115 * 1024 + 1}, "166913 bytes of shared memory"},
      {{.arguments = arguments}, "takes 0 arguments, not 1"},
  };
  for (const auto& row : refused) {
    EXPECT_THAT([&] { validate(row.first); }, ThrowsMessage<Error>(HasSubstr(row.second)));
  }
}

TEST(Globals, AreInitialisedAlignedAndRelocated) {
  Globals original(ir::parse(R"(
    global @table device size 12 align 512 data "abc" layout "int[3]" [int32 count 3]
    global @pointer device size 8 align 8 data "\02" relocation 0 @table)"));
  const Globals globals = std::move(original);
  const Buffer& table = globals.buffers()[0];
  EXPECT_EQ(table.name, "table");
  EXPECT_EQ(table.elementSize, 4);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(table.data) % 512, 0);
  EXPECT_EQ(std::string(reinterpret_cast<char*>(table.data), table.size), "abc" + std::string(9, '\0'));
  EXPECT_EQ(*reinterpret_cast<std::byte**>(globals.buffers()[1].data), table.data + 2);
}

class OnDisk : public testing::Test {
 protected:
  OnDisk() { setenv("REWARP_CACHE_DIR", (folder.path() / "cache").c_str(), 1); }

  fs::path save(const fs::path& name, std::string_view text) const {
    createDirectories((folder.path() / name).parent_path());
    writeFile(folder.path() / name, text);
    return folder.path() / name;
  }

  TemporaryDirectory folder;
};

TEST_F(OnDisk, ARecordNoticesAnEditDuringCompilation) {
  const fs::path source = save("k.cu", "");
  SourceRecord record;
  record.watch({source}, {});
  EXPECT_TRUE(record.editedSince(fs::last_write_time(source)));
  EXPECT_FALSE(record.editedSince(fs::last_write_time(source) + std::chrono::nanoseconds(1)));
}

TEST_F(OnDisk, ProgramTextLoadsAsPeopleSaveIt) {
  const LoadedProgram clean = loadProgram(save("a.rir", "kernel k() {\n}\n"));
  EXPECT_EQ(clean.program->kernels[0].name, "k");
  EXPECT_EQ(loadProgram(save("b.rir", "\xef\xbb\xbfkernel k() {\r\n}\r\n")).hash, clean.hash);
}

TEST_F(OnDisk, CudaIsCompiledAgainOnlyWhenAnInputChanges) {
  const fs::path source = save("my k.cu", "#include \"name.h\"\n__global__ void NAME() {}\n");
  SourceOptions options{.includeDirs = {save("inc/name.h", "#define NAME one\n").parent_path()}};
  const auto expectLoad = [&](std::string_view kernel, bool cacheHit) {
    const LoadedProgram loaded = loadProgram(source, options);
    EXPECT_EQ(loaded.program->kernels.at(0).name, kernel);
    EXPECT_EQ(loaded.cacheHit, cacheHit) << kernel;
    EXPECT_THAT(loaded.dependencies, Contains(EndsWith("name.h")));
  };
  expectLoad("one", false);
  expectLoad("one", true);
  save("inc/name.h", "#define NAME two\n");
  expectLoad("two", false);
  const fs::path link = folder.path() / "name.h";
  fs::create_symlink(save("nearer.h", "#define NAME nearer\n"), link);
  expectLoad("nearer", false);
  fs::remove(link);
  fs::create_symlink(save("other.h", "#define NAME relinked\n"), link);
  expectLoad("relinked", false);
  options.defines = {"relinked=defined_name"};
  expectLoad("defined_name", false);
  expectLoad("defined_name", true);
}

TEST_F(OnDisk, AFailedCompilationKeepsItsLineAndLeavesNoEntry) {
  try {
    loadProgram(save("k.cu", "\n__global__ void k() { missing = 1; }\n"));
    FAIL();
  } catch (const Error& error) {
    EXPECT_EQ(error.failure(), Failure::BadInput);
    EXPECT_EQ(error.diagnostics()[0].location.line, 2);
  }
  // The precompiled headers stay.
  for (const fs::path& entry : fs::recursive_directory_iterator(Cache().directory())) {
    EXPECT_NE(entry.extension(), ".source");
  }
}

TEST(Compiler, DescribesItself) {
  const CompilerDescription description = describeCompiler();
  EXPECT_THAT(description.llvmVersion, testing::StartsWith("22."));
  EXPECT_TRUE(description.clang && description.linker);
  EXPECT_GE(description.vectorBits, 128);
}

}  // namespace
}  // namespace rewarp::runtime
