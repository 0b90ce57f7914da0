#include "frontend/ptx/module.h"

#include <gtest/gtest.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>

#include <random>

#include "frontend/ptx/lexer.h"
#include "support/files.h"

namespace rewarp::ptx {
namespace {

/// Empty if the text is read.
std::optional<Diagnostic> problemOf(const std::string& text) {
  try {
    llvm::LLVMContext context;
    Layouts layouts;
    EXPECT_FALSE(llvm::verifyModule(*readModule("k.ptx", text, context, layouts), &llvm::errs())) << text;
    return std::nullopt;
  } catch (const Error& error) {
    return error.diagnostics().front();
  }
}

std::string kernelWith(const std::string& statement) {
  return ".version 8.4\n.entry k() { .reg .b32 %r<2>; .reg .b64 w; .reg .pred p;\n" + statement + "\n}";
}

TEST(PtxModule, LocatesWhatIsMalformed) {
  const std::tuple<std::string, uint32_t, std::string> cases[] = {
      {"add.u32 %r0, %r1, %r2;", 19, "`%r2` is not declared"},
      {"add.u32 %r0, %r1;", 1, "`add.u32` has too few operands"},
      {"not.b32 %r0, %r1, 1;", 19, "`not.b32` has too many operands"},
      {"add.u64 w, %r0, 1;", 12, "`%r0` holds 32 bits, where `add.u64` needs 64 bits"},
      {"@%r0 trap;", 2, "`%r0` holds 32 bits, where `trap` needs a predicate"},
      {"mov.u32 1, %r0;", 9, "expected a register to write"},
      {"mov.u32 %r0, 1 / 0;", 18, "the constant is divided by zero"},
      {"mov.u32 %r0, 09;", 14, "`09` is not a number of 64 bits"},
      {"mov.u32 %r0 1;", 13, "expected `;`, but found `1`"},
      {"mov.u32 %r0, " + std::string(200, '('), 115, "the constant nests too deeply"},
      {"ld.v2.u32 {%r0}, [w];", 11, "expected a vector of 2"},
      {"ld.u32 %r0, w;", 13, "expected an address in brackets"},
      {"{ inner: } bra inner;", 16, "`inner` is not declared"},
      {"a: a:", 4, "the label `a` is defined twice"},
      {"call k;", 6, "`k` is not a .func with these results and parameters"},
      {".global .u8 x[1] = {1, 2};", 13, "the initialiser has too many values"},
      {"/* open", 1, "the comment does not end"}};
  for (const auto& [statement, column, message] : cases) {
    const Diagnostic problem = problemOf(kernelWith(statement)).value_or(Diagnostic{});
    EXPECT_EQ(problem.message, message);
    EXPECT_EQ(problem.location, (SourceLocation{"k.ptx", 3, column})) << statement << problem.location.column;
  }
}

TEST(PtxModule, MutantsAreReadOrGetALocatedError) {
  const std::string instructions = kernelWith(
      "shfl.sync.up.b32 %r0|p, %r1, 1, 0, -1; cvt.rz.sat.f16.s64 %r0, w; mov.b64 {%r0, _}, w; cvt.rni.u8.f64 %r0, 1.0;"
      "atom.acq_rel.cta.cas.b32 %r0, [w], 1, 2; @!p cp.async.ca.shared.global [%r0], [w], 8, p; fma.rp.f64 w, w, w, w;"
      "set.lt.and.u32.f16x2 %r0, %r0, %r1, p; vadd4.u32.s32.u32.sat %r0.b1, %r0.b7700, 1, 2; mad.wide.s32 w, 1, 2, w;"
      "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%r0, %r1}, {%r0, %r1}, {%r0}, {0, 0}; ex2.approx.bf16 %r0, 1;"
      "slct.b64.f32 w, 1, w, %r0; ld.acquire.gpu.v2.f32 {%r0, %r1}, [w+8]; xor.pred p, p, 1; selp.u16 %r0, 1, 2, p;");
  std::mt19937 random(1);
  for (const std::string& text : {readFile(REWARP_TESTS_DIR "/unit/frontend/ptx/sample.ptx"), instructions}) {
    ASSERT_FALSE(problemOf(text));
    std::vector<Token> tokens;
    for (Lexer lexer(text); !lexer.at(Token::Kind::End);) tokens.push_back(lexer.take());

    size_t refused = 0;
    constexpr size_t kMutants = 1000;
    for (size_t i = 0; i < kMutants; ++i) {
      const Token& victim = tokens[random() % tokens.size()];
      const Token* other = &tokens[random() % tokens.size()];
      // A token of the same kind gets past the parser.
      while (i % 2 == 0 && other->kind != victim.kind) other = &tokens[random() % tokens.size()];
      const std::string replacement = i % 8 == 1 ? std::string(random() % 2, char(random())) : std::string(other->text);
      const auto problem =
          problemOf(std::string(text).replace(victim.text.data() - text.data(), victim.text.size(), replacement));
      refused += problem.has_value();
      EXPECT_TRUE(!problem || problem->location.line > 0) << problem->message;
    }
    EXPECT_GT(refused, kMutants / 10);
    EXPECT_LT(refused, kMutants * 9 / 10);
  }
}

}  // namespace
}  // namespace rewarp::ptx
