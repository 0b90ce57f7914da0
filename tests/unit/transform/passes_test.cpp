#include <fmt/core.h>
#include <gtest/gtest.h>

#include <functional>

#include "ir/text.h"
#include "ir/walk.h"
#include "pass_file.h"
#include "transform/convert_ifs.h"
#include "transform/eliminate_common_subexpressions.h"
#include "transform/eliminate_dead_code.h"
#include "transform/forward_loads.h"
#include "transform/hoist_invariants.h"
#include "transform/hoist_loads.h"
#include "transform/optimize.h"
#include "transform/promote_locals.h"
#include "transform/resolve_spaces.h"
#include "transform/simplify.h"
#include "transform/simplify_control_flow.h"
#include "transform/unroll_loops.h"

namespace rewarp::transform {
namespace {

using ir::Kernel;

void checkFile(const std::string& name, const std::function<void(Kernel&)>& pass) {
  testing::checkPassFile("transform/" + name, pass);
}

auto withoutLeftovers(std::function<void(Kernel&)> pass) {
  return [pass = std::move(pass)](Kernel& kernel) {
    pass(kernel);
    eliminateDeadCode(kernel);
  };
}

TEST(Passes, Simplify) {
  checkFile("simplify", withoutLeftovers([](Kernel& kernel) { simplify(kernel); }));
}
TEST(Passes, SimplifyControlFlow) { checkFile("simplify_control_flow", withoutLeftovers(simplifyControlFlow)); }
TEST(Passes, EliminateCommonSubexpressions) {
  checkFile("eliminate_common_subexpressions", eliminateCommonSubexpressions);
}
TEST(Passes, EliminateDeadCode) { checkFile("eliminate_dead_code", eliminateDeadCode); }
TEST(Passes, HoistInvariants) { checkFile("hoist_invariants", hoistInvariants); }
TEST(Passes, HoistLoads) { checkFile("hoist_loads", hoistLoads); }
TEST(Passes, PromoteLocals) { checkFile("promote_locals", withoutLeftovers(promoteLocals)); }
TEST(Passes, ConvertIfs) { checkFile("convert_ifs", convertIfs); }
TEST(Passes, ForwardLoads) { checkFile("forward_loads", forwardLoads); }
TEST(Passes, ResolveSpaces) { checkFile("resolve_spaces", withoutLeftovers(resolveSpaces)); }
TEST(Passes, Optimize) {
  checkFile("optimize", [](Kernel& kernel) { optimize(kernel, Dim3{64}); });
}

TEST(Passes, UnrollLoops) {
  checkFile("unroll_loops", withoutLeftovers([](Kernel& kernel) {
              if (!unrollLoops(kernel, Dim3{64})) return;
              simplify(kernel, Dim3{64});
              simplifyControlFlow(kernel);
            }));
}

TEST(Optimize, KeepsARegisterTileInValues) {
  const auto repeat = [](const char* i, const char* end, const std::string& body) {
    return fmt::format(
        "loop %{0} = i64 0 {{ %{0}.done = sle {1}, %{0} if %{0}.done {{ break }} {2} "
        "%{0}.next = add %{0}, i64 1 continue %{0}.next }}\n",
        i, end, body);
  };
  const auto eachCell = [&](const std::string& body) {
    return repeat("i", "i64 8",
                  repeat("j", "i64 8",
                         "%row = mul %i, i64 8 %cell = add %row, %j %at = mul %cell, i64 4 "
                         "%tile = address $tile %p = ptradd %tile, %at " +
                             body));
  };
  ir::Program program =
      ir::parse("kernel k(%x: ptr, %n: i64) { local $tile size 256 align 4\n" + eachCell("store %p, f32 0") +
                repeat("k", "%n",
                       "barrier " + eachCell("%q = ptradd %x, %at %a: f32 = load %q %s: f32 = load %p "
                                             "%t = fma %a, %a, %s store %p, %t")) +
                eachCell("%q = ptradd %x, %at %s: f32 = load %p store %q, %s") + "}");
  Kernel& kernel = program.kernels[0];
  optimize(kernel);

  EXPECT_TRUE(kernel.variables.empty());
  std::vector<size_t> loopParameters;
  ir::walk(kernel, kernel.body, [&](ir::OpId id) {
    if (kernel[id].opcode == ir::Opcode::Loop) loopParameters.push_back(kernel[id].operands.size());
  });
  EXPECT_EQ(loopParameters, std::vector<size_t>{65});
}

}  // namespace
}  // namespace rewarp::transform
