#include "ir/binary.h"

#include <gmock/gmock.h>

#include <cstring>
#include <random>

#include "ir/binary_format.h"
#include "ir/text.h"
#include "ir/verify.h"
#include "support/files.h"

namespace rewarp::ir {
namespace {

using testing::HasSubstr;

const std::string kText = readFile(REWARP_TESTS_DIR "/fixtures/v1/every_part.rir");

std::string refusal(std::string_view bytes) {
  try {
    decode(bytes, "k.rwp");
  } catch (const Error& error) {
    EXPECT_EQ(error.failure(), Failure::BadInput);
    EXPECT_EQ(error.diagnostics()[0].location.file, "k.rwp");
    return error.what();
  }
  return "accepted";
}

std::string withWord(std::string bytes, size_t offset, uint32_t word) {
  std::memcpy(bytes.data() + offset, &word, sizeof word);
  return bytes;
}

/// Makes the header agree with the rest again.
std::string sealed(std::string bytes) {
  bytes.replace(binary::kChecksumOffset, kHashDigits, hashOf(bytes.substr(binary::kHeaderBytes)));
  return withWord(bytes, binary::kSizeOffset, bytes.size());
}

TEST(Binary, KeepsEveryPartOfAProgram) {
  const std::string bytes = encode(parse(kText));
  EXPECT_EQ(print(decode(bytes)), kText);
  EXPECT_EQ(encode(decode(bytes)), bytes);
  EXPECT_EQ(binaryAt(bytes.data()), bytes);
  EXPECT_EQ(binaryAt("other"), "");
}

TEST(Binary, ReadsVersion1) {
  EXPECT_EQ(print(decode(readFile(REWARP_TESTS_DIR "/fixtures/v1/every_part.rwp"))), kText);
}

TEST(Binary, ReadsAKernelAtATime) {
  const std::string bytes =
      encode(parse(R"(global @g device size 4  kernel a() {}  kernel b() symbol "_Z1b" { barrier })"));
  const BinaryProgram stored(bytes, "k.rwp");
  EXPECT_THAT(stored.symbols(), testing::ElementsAre("a", "_Z1b"));
  EXPECT_EQ(stored.declarations().globals.size(), 1);
  EXPECT_EQ(stored.kernel(1).body.ops.size(), 2);
}

TEST(Binary, NamesWhatIsWrongWithAFile) {
  const std::string bytes = encode(parse(kText));
  EXPECT_THAT(refusal(kText), HasSubstr("does not start as a binary Program"));
  EXPECT_THAT(refusal(bytes.substr(0, 20)), HasSubstr("cut short"));
  EXPECT_THAT(refusal(bytes.substr(0, bytes.size() - 1)), HasSubstr("cut short"));
  EXPECT_THAT(refusal(bytes + "\n"), HasSubstr("too long"));
  EXPECT_THAT(refusal(withWord(bytes, binary::kVersionOffset, 2)), HasSubstr("format version 2"));
  EXPECT_THAT(refusal(withWord(bytes, binary::kSizeOffset, UINT32_MAX)), HasSubstr("the limit is"));
  EXPECT_THAT(refusal(withWord(bytes, 100, 0xdeadbeef)), HasSubstr("checksum"));
  EXPECT_THAT(refusal(sealed(std::string(bytes).replace(bytes.find("fence"), 5, "hedge"))), HasSubstr("no op `hedge`"));
}

TEST(Binary, BoundsNesting) {
  Program program;
  Kernel& kernel = program.kernels.emplace_back();
  std::vector<OpId>* ops = &kernel.body.ops;
  for (size_t depth = 0; depth <= kMaxNesting; ++depth) {
    const OpId block = kernel.addOp({.opcode = Opcode::Block, .regions = {{}}});
    *ops = {block, kernel.addOp({.opcode = Opcode::Exit})};
    ops = &kernel[block].regions[0].ops;
  }
  *ops = {kernel.addOp({.opcode = Opcode::Exit})};
  EXPECT_THAT(refusal(encode(program)), HasSubstr("nest over"));
}

TEST(Binary, RefusesOrVerifiesAnyMutation) {
  const std::string bytes = encode(parse(kText));
  std::mt19937 random(1);
  int accepted = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string mutant = bytes;
    for (uint32_t edits = 1 + random() % 3; edits != 0; --edits) {
      const size_t at = binary::kHeaderBytes + random() % (mutant.size() - binary::kHeaderBytes);
      mutant[at] = static_cast<char>(random() % 2 != 0 ? random() % 8 : random());
    }
    mutant = sealed(mutant);
    if (refusal(mutant) != "accepted") continue;
    ++accepted;
    const Program program = decode(mutant);
    EXPECT_TRUE(verify(program).empty());
    EXPECT_EQ(print(decode(encode(program))), print(program));
  }
  EXPECT_GT(accepted, 50);
}

}  // namespace
}  // namespace rewarp::ir
