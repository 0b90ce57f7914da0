#include "intent/affine/lift.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "intent/plan/evaluate.h"
#include "intent/plan/guard.h"
#include "intent/plan/text.h"
#include "intent/tensors.h"
#include "ir/text.h"
#include "ir/walk.h"
#include "runtime/compiler.h"

namespace rewarp::intent {
namespace {

using testing::HasSubstr;

constexpr size_t kElements = 4096;

struct Case {
  const char* kernel;
  std::vector<uint64_t> scalars;
  const char* expected;  ///< Part of the recognition's text.
  Dim3 grid{6};
  Dim3 block{4};
};

const std::vector<Case> kProved = {
    {"unbounded", {}, "y[i] = x[i] * f32(2)"},
    {"fixed_step", {50}, "axis i < n\ny[i] = x[i]"},
    {"neighbours", {50}, "axis i < n\ny[i] = x[i] + f32(1)"},
    {"add_unrolled", {50}, "axis i < n\ny[i] = a[i] + b[i]"},
    {"sub_packed_with_tail", {50}, "axis i < n\ny[i] = a[i] - b[i]"},
    {"vector_then_strided_tail", {50}, "axis i < n\ny[i] = x[i]"},
    {"vector_or_unrolled_tail", {50}, "axis i < n\nx[i] = fneg(x[i])"},
    {"copy_int4", {50}, "axis i < n\ny[i] = x[i]"},
    {"copy_half_uint4", {48}, "y[i] = x[i]"},
    {"add_half2", {22}, "axis i < 2 * q\ny[i] = a[i] + b[i]"},
    {"cast_from_bfloat162", {50}, "y[i] = fconvert<f32>(x[i])"},
    {"add_integers", {50}, "axis i < n\ny[i] = a[i] + b[i]"},
    {"stride_by_blocks", {50}, "axis i < n\ny[i] = x[i]"},
    {"add_bias_in_place", {7, 9}, "y[i * cols + j] = y[i * cols + j] + bias[j]"},
    {"flat_bias", {20, 5}, "y[i * cols + j] = x[i * cols + j] + bias[j]"},
    {"vector_bias", {24, 8}, "+ bias[j]"},
    {"outer_product", {5, 7}, "y[i * cols + j] = u[i] * v[j]", {2, 3}, {4, 2}},
    {"channel_affine", {2, 3, 4}, "scale[j], shift[j])"},
    {"transpose_flat", {3, 7}, "y[i * rows + j] = x[i + j * cols]"},
    {"rotate_quarter_turn", {3, 7}, "x[i + j * -cols + rows * cols - cols]"},
    {"bounded_row", {3, 7}, "y[i * rows + j] = x[i + j * cols] * scale[j]"},
    {"merge_heads", {2, 3, 2, 4}, "x[i * (H * T * D) + j * D + l * (T * D) + m]", {12}},
    {"channels_last", {5, 6}, "x[i * (channels * pixels) + j + l * pixels]", {6, 2}},
    {"three_axes", {5, 3, 2}, "x[i + j * nx + l * (nx * ny)]", {3, 3, 2}, {2, 2, 2}},
    {"group_for_each_row", {5, 9}, "y[i * cols + j] = x[j]"},
    {"silu_and_mul", {9}, "x[i * (2 * cols) + j + cols]"},
    {"byte_index", {200}, "gridDim.x * blockDim.x <= 256", {14}, {16}},
    {"byte_counter", {100}, "n + gridDim.x * blockDim.x <= 128"},
    {"byte_offset", {9, 12}, "rows * cols <= 128", {3}},
    {"through_local_array", {50}, "axis i < 2 * q\ny[i] = x[i] * x[i]", {8}},
    {"chunk_for_each_thread", {50, 3}, "axis i < n\ny[i] = x[i]"},
    {"chunk_for_each_block", {50}, "writes y from 0 to 4 * n ", {4}},
    {"stencil", {20}, "axis i < n - 2\ny[i + 1] = x[i] + x[i + 2]"},
    {"reversed", {20}, "y[i] = x[i * -1 + n - 1]"},
    {"butterfly", {20}, "x[i + n] = x[i] - x[i + n]"},
    {"relu_branch", {20}, "y[i] = select(flt(f32(0), x[i]), x[i], f32(0))"},
    {"softplus_threshold", {20}, "log1p(exp(x[i]))"},
    {"early_return_on_data", {20}, "w[i], x[i] * x[i])"},
    {"walked_row_sum", {20, 5}, "y[i] = reduce(fadd, k, x[i * cols + k])"},
    {"less_row_max", {20, 5}, "x[i * cols + j] - reduce(fmax, k, x[i * cols + k])"},
    {"gemm", {5, 7, 3}, "reduce(fadd, k2, a[i * k + k2] * b[j + k2 * n])", {2, 3}, {4, 2}},
    {"batched", {3, 5, 4}, "b[i * (n * k) + l * k + k2]", {6, 2}},
};

const std::vector<Case> kRefused = {
    {"gather", {20}, "an index depends on the data"},
    {"shift_in_place", {20}, "may read an element of x that another writes"},
    {"all_write_one", {20}, "to store each element once"},
    {"stores_overlap", {20}, "to store each element once"},
    {"except_one", {20}, "a value depends on where it is stored"},
    {"stores_some", {20}, "a store depends on a condition"},
    {"skips_terms", {20}, "not a plain sum"},
    {"prefix_sum", {20}, "a fold's length differs"},
    {"past_local_array", {20}, "is not at a fixed place inside it"},
    {"copy_through_shared", {20}, "threads work together"},
    {"negate", {20}, "needs blockDim.y == 1 to store each element once", {6}, {4, 2}},
    {"relu_fmax", {INT32_MAX - 3}, "to keep an index from wrapping"},
};

const ir::Program& program() {
  static const auto loaded = runtime::loadProgram(REWARP_TESTS_DIR "/unit/intent/affine/kernels.cu");
  return *loaded.program;
}

const ir::Kernel& kernelOf(const Case& example) {
  return *std::ranges::find(program().kernels, example.kernel, &ir::Kernel::name);
}

Shape shapeOf(const Case& example) {
  const ir::Kernel& kernel = kernelOf(example);
  Shape shape{example.grid, example.block};
  auto scalar = example.scalars.begin();
  for (const ir::Parameter& parameter : kernel.parameters) {
    const bool isTensor = kernel.typeOf(parameter.value) == ir::Type::Ptr;
    shape.arguments.push_back({isTensor ? (shape.arguments.size() + 1) << 40 : *scalar++});
  }
  return shape;
}

/// Like the example in some ways, and with zero, odd and negative sizes in others.
Shape vary(Shape shape, const TilePlan& plan, std::mt19937& random) {
  for (uint32_t* extent :
       {&shape.grid.x, &shape.grid.y, &shape.grid.z, &shape.block.x, &shape.block.y, &shape.block.z}) {
    if (random() % (*extent == 1 ? 16 : 2) == 0) *extent = 1 + random() % (*extent + 2);
  }
  for (size_t i = 0; i < plan.parameters.size(); ++i) {
    uint64_t& bits = shape.arguments[i].bits;
    if (!plan.parameters[i].isTensor && random() % 4 != 0)
      bits = (random() % (bits * 3 / 2 + 3) - 1) & allOnes(plan.parameters[i].type);
  }
  return shape;
}

/// Runs kernel and plan at shapes that pass the guard, on tensors that end where the guard lets them. Returns how many.
int checkLaunches(const ir::Kernel& kernel, const Theorem& theorem, const Shape& example, int wanted,
                  std::mt19937& random) {
  int count = 0;
  for (int trial = 0; trial < 40 * wanted && count < wanted; ++trial) {
    const Shape shape = trial == 0 ? example : vary(example, theorem.plan, random);
    if (whyNot(theorem.guard, theorem.plan, shape)) continue;
    const std::vector<int64_t> values = *withQuotients(theorem.plan, shape.values(kernel));
    std::vector<int64_t> ends(shape.arguments.size());
    for (const Guard::Reach& reach : theorem.guard.reaches)
      ends[reach.tensor] = std::max(ends[reach.tensor], *reach.end.at(values));
    const size_t elements = std::ranges::max(ends) / 2 + 1;
    if (elements > kElements) continue;
    Tensors byKernel(theorem.plan, shape, elements);
    Tensors byPlan(theorem.plan, shape, elements);
    for (size_t i = 0; i < ends.size(); ++i)
      byKernel.shape.arguments[i].bytes = byPlan.shape.arguments[i].bytes = ends[i];
    SCOPED_TRACE(testing::PrintToString(values));
    EXPECT_EQ(byKernel.interpret(program(), kernel, shape.grid, shape.block), "");
    EXPECT_NO_THROW(evaluate(theorem.plan, byPlan.shape));
    EXPECT_TRUE(byKernel.contents == byPlan.contents);
    if (testing::Test::HasFailure()) return wanted;
    ++count;
  }
  return count;
}

/// Changes a constant, an operator or an operand.
void mutate(ir::Kernel& kernel, std::mt19937& random) {
  using enum ir::Opcode;
  const std::vector<std::vector<ir::Opcode>> families = {{Add, Sub, Mul, SDiv, SRem, UDiv, URem, Shl, LShr, And, Or},
                                                         {Eq, Ne, SLt, SLe, ULt, ULe},
                                                         {SExt, ZExt},
                                                         {ThreadId, BlockId, BlockDim, GridDim}};
  std::vector<ir::OpId> ops;
  walk(kernel, kernel.body, [&](ir::OpId id) {
    const ir::Op& op = kernel[id];
    const bool isWord = op.has(ir::Pure) && std::ranges::all_of(op.operands, [&](ir::Value value) {
                          return belongsTo(kernel.typeOf(value), ir::TypeClass::Word);
                        });
    if (isWord && isInteger(kernel.typeOf(op.result()))) ops.push_back(id);
  });
  ir::Op& op = kernel[ops[random() % ops.size()]];
  const ir::Value parameter = kernel.parameters.back().value;
  if (op.opcode == Constant) {
    op.immediate = (op.immediate + random() % 5 - 2) & allOnes(kernel.typeOf(op.result()));
  } else if (op.operands.size() == 2 && random() % 2 == 0) {
    std::swap(op.operands[0], op.operands[1]);
    if (random() % 2 == 0 && kernel.typeOf(parameter) == kernel.typeOf(op.operands[0])) op.operands[0] = parameter;
  } else {
    for (const std::vector<ir::Opcode>& family : families) {
      if (std::ranges::count(family, op.opcode) != 0) op.opcode = family[random() % family.size()];
    }
  }
}

TEST(LiftAffine, HoldsOfEveryShapeThatPassesTheGuard) {
  for (const Case& example : kProved) {
    const Recognition recognition = liftAffine(kernelOf(example), shapeOf(example));
    const std::string text = print(recognition);
    SCOPED_TRACE(example.kernel);
    EXPECT_THAT(text, HasSubstr(example.expected));
    EXPECT_EQ(print(parseRecognition(text)), text);
    const auto* theorem = std::get_if<Theorem>(&recognition);
    if (theorem == nullptr) continue;
    EXPECT_EQ(theorem->isExact, text.find("reduce") == std::string::npos);
    EXPECT_THAT(text, HasSubstr("evidence \"stores "));
    std::mt19937 random(text.size());
    EXPECT_EQ(checkLaunches(kernelOf(example), *theorem, shapeOf(example), 30, random), 30);
  }
}

TEST(LiftAffine, HoldsWhicheverExampleChoseTheReading) {
  size_t proved = 0;
  std::mt19937 random(kProved.size());
  for (const Case& example : kProved) {
    const ir::Kernel& kernel = kernelOf(example);
    for (int i = 0; i < 8; ++i) {
      const Shape shape = vary(shapeOf(example), {planParameters(kernel, shapeOf(example))}, random);
      const Recognition recognition = liftAffine(kernel, shape);
      const auto* theorem = std::get_if<Theorem>(&recognition);
      if (theorem == nullptr) continue;
      ++proved;
      SCOPED_TRACE(example.kernel + ('\n' + print(recognition)));
      EXPECT_EQ(whyNot(theorem->guard, theorem->plan, shape), std::nullopt);
      checkLaunches(kernel, *theorem, shape, 6, random);
    }
  }
  EXPECT_GT(proved, 4 * kProved.size());
}

TEST(LiftAffine, SaysWhyAndWhereItGivesUp) {
  for (const Case& example : kRefused) {
    const Recognition recognition = liftAffine(kernelOf(example), shapeOf(example));
    EXPECT_THAT(print(recognition), testing::AllOf(HasSubstr(example.expected), HasSubstr(" at "))) << example.kernel;
    EXPECT_TRUE(std::holds_alternative<Obstacle>(recognition));
  }
}

TEST(LiftAffine, GuardsAgainstWhatOnlyHugeLaunchesShow) {
  const auto reason = [](const Case& small, const Case& huge) {
    const auto theorem = std::get<Theorem>(liftAffine(kernelOf(small), shapeOf(small)));
    return whyNot(theorem.guard, theorem.plan, shapeOf(huge)).value_or("");
  };
  EXPECT_EQ(reason({"relu_fmax", {50}}, {"relu_fmax", {INT32_MAX - 23}}), "");
  EXPECT_THAT(reason({"relu_fmax", {50}}, {"relu_fmax", {INT32_MAX - 22}}), HasSubstr("<= 2147483648"));
  EXPECT_EQ(reason({"exponential", {20}}, {"exponential", {20}, "", {1 << 21}, {1024}}), "");
  EXPECT_THAT(reason({"exponential", {20}}, {"exponential", {20}, "", {(1 << 21) + 1}, {1024}}),
              HasSubstr("<= 2147483648"));
  EXPECT_EQ(reason({"add_integers", {50}}, {"add_integers", {uint64_t{1} << 35}}), "");
  EXPECT_THAT(reason({"walked_row_sum", {20, 5}}, {"walked_row_sum", {20, 1 << 27}}), HasSubstr("rows * cols"));
}

TEST(LiftAffine, ProvesNothingFalseOfMutants) {
  int proved = 0;
  for (uint32_t seed = 0; seed < 600 && !HasFailure(); ++seed) {
    std::mt19937 random(seed);
    const Case& example = kProved[seed % kProved.size()];
    ir::Kernel mutant = kernelOf(example);
    for (uint32_t i = 0; i <= seed / kProved.size() % 2; ++i) mutate(mutant, random);
    const Recognition recognition = liftAffine(mutant, shapeOf(example));
    if (!std::holds_alternative<Theorem>(recognition)) continue;
    ++proved;
    checkLaunches(mutant, std::get<Theorem>(recognition), shapeOf(example), 8, random);
    EXPECT_FALSE(HasFailure()) << seed << ir::print({program().files, {}, {mutant}}, {false}) << print(recognition);
  }
  EXPECT_GT(proved, 150);
}

}  // namespace
}  // namespace rewarp::intent
