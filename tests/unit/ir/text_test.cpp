#include "ir/text.h"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "ir/builder.h"
#include "ir/verify.h"
#include "support/files.h"

namespace rewarp::ir {
namespace {

using testing::HasSubstr;

TEST(Text, KeepsEveryPartOfAProgram) {
  const std::string text = readFile(REWARP_TESTS_DIR "/fixtures/v1/every_part.rir");
  EXPECT_EQ(print(parse(text)), text);
}

TEST(Text, AcceptsWhatPeopleType) {
  const Program program =
      parse("\xef\xbb\xbf// one\r\nkernel k(%p: ptr) {\r\n\t%one = const i8 255 store %p, %one exit }");
  EXPECT_EQ(print(program), "kernel k(%p: ptr) {\n  store %p, i8 -1\n}\n");
}

TEST(Text, KeepsTheBitsOfFloats) {
  std::mt19937_64 random(1);
  for (const Type type : {Type::F16, Type::BF16, Type::F32, Type::F64}) {
    const uint64_t sign = allOnes(type) / 2 + 1;
    std::vector<uint64_t> patterns = {0, 1, sign, sign + 1, allOnes(type), encodeFloat(-INFINITY, type)};
    while (patterns.size() < 2000) patterns.push_back(random() & allOnes(type));
    Program program{.kernels = std::vector<Kernel>(1)};
    Builder out(program.kernels[0], program.kernels[0].body.ops);
    for (const uint64_t bits : patterns) out.emit(Opcode::FNeg, {out.constant(type, bits)});
    out.emit(Opcode::Exit);

    const Kernel kernel = parse(print(program)).kernels[0];
    for (size_t i = 0; i < patterns.size(); ++i) ASSERT_EQ(kernel[kernel.body.ops[2 * i]].immediate, patterns[i]);
  }
}

TEST(Text, NamesAndLocatesEachMistake) {
  const std::pair<std::string, std::string> mistakes[] = {
      {"%a = add %i, %nope", "%nope is not defined here"},
      {"block { %a = add %i, %i } %b = add %a, %a", "%a is not defined here"},
      {"%i = add %i, %i", "%i is already defined"},
      {"%a = add %i, i64 1", "`add` cannot take (i32, i64)"},
      {"%a = fadd %i, %i", "`fadd` cannot take (i32, i32)"},
      {"%a: i64 = add %i, %i", "`add` cannot give (i64)"},
      {"%a = add %i", "`add` takes 2 operands"},
      {"add %i, %i", "`add` has one result"},
      {"%a = barrier", "`barrier` has no result"},
      {"%a = zext %i", "%a needs a type"},
      {"%a: i16 = zext %i", "`zext` must widen"},
      {"%a: f64 = bitcast %i", "`bitcast` must keep the width"},
      {"%a = add i8 256, i8 0", "expected a value that i8 can hold, not `256`"},
      {"%a = frob %i", "expected an op, not `frob`"},
      {"%a = thread_id w", "expected one of x, y, z"},
      {"store null, %i align 3", "power of two"},
      {"if %i { }", "`if` takes one i1"},
      {"%a: i32 = block { yield true }", "`break` passes (i1) where (i32) is needed"},
      {"%a: i32 = if true { yield %i }", "`break` passes () where (i32) is needed"},
      {"loop %a = %i { continue }", "`continue` passes () where (i32) is needed"},
      {"loop { }", "must end in a jump"},
      {"loop { yield }", "`yield` must be directly in"},
      {"block ^b { continue ^b }", "`continue` must target a loop"},
      {"block { break ^b }", "not inside ^b"},
      {"exit barrier", "`exit` must end its region"},
      {"barrier at 0:1:1", "there is no file 0"},
      {"reject \"open", "not closed"},
      {"reject \"\\4\"", "two hexadecimal digits"},
      {"#", "unexpected byte 0x23"},
      {"\u00a0", "unexpected byte 0xc2, which is not ASCII: look for a no-break space or a curly quote"},
  };
  for (const auto& [line, message] : mistakes) {
    try {
      parse("kernel k(%i: i32) {\n" + line + "\n}", "k.rir");
      ADD_FAILURE() << "accepted " << line;
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), HasSubstr(message));
      EXPECT_EQ(error.failure(), Failure::BadInput);
      EXPECT_EQ(error.diagnostics()[0].location.file, "k.rir");
      EXPECT_EQ(error.diagnostics()[0].location.line, 2) << line;
    }
  }
}

TEST(Text, RefusesBadDeclarationsAndEndlessNesting) {
  std::string deep = "kernel k() {";
  for (int i = 0; i < 100000; ++i) deep += " block {";
  EXPECT_THAT([&] { parse(deep); }, testing::ThrowsMessage<Error>(HasSubstr("nest over")));
  for (const char* text : {"global @g device size 1 data \"ab\"", "global @g device size 8 relocation 1 @g",
                           "kernel k() { dynamic_shared $a dynamic_shared $b }", "kernel k(%a: i32 restrict) { }",
                           "kernel k() { local $a align 0 }", "kernel", "kernel k() {"}) {
    EXPECT_THROW(parse(text), Error) << text;
  }
}

TEST(Verify, FindsWhatTextCannotSay) {
  const auto flawAfter = [](const auto& damage) {
    Program program = parse("kernel k() { %a = thread_id x %b = add %a, %a block { } }");
    EXPECT_THAT(verify(program), testing::IsEmpty());
    damage(program.kernels[0], program.kernels[0].body.ops);
    return verify(program).at(0).message;
  };
  EXPECT_THAT(flawAfter([](Kernel&, auto& ops) { std::swap(ops[0], ops[1]); }), HasSubstr("not visible"));
  EXPECT_THAT(flawAfter([](Kernel&, auto& ops) { ops[1] = ops[0]; }), HasSubstr("listed twice"));
  EXPECT_THAT(flawAfter([](Kernel&, auto& ops) { ops.pop_back(); }), HasSubstr("cannot end a region"));
  EXPECT_THAT(flawAfter([](Kernel& k, auto& ops) { k[ops[0]].immediate = 3; }), HasSubstr("names no axis"));
  EXPECT_THAT(flawAfter([](Kernel& k, auto& ops) { std::swap(ops[3], k[ops[2]].regions[0].ops[0]); }),
              HasSubstr("not inside its target"));
}

}  // namespace
}  // namespace rewarp::ir
