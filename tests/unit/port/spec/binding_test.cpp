#include "port/spec/binding.h"

#include <gmock/gmock.h>

#include <array>
#include <cstring>

#include "errors.h"
#include "ir/text.h"
#include "port/spec/arguments.h"
#include "port/spec/source.h"
#include "port/spec/starter.h"
#include "port/spec/tensor.h"
#include "runtime/globals.h"

namespace rewarp::port {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::string_view kProgram = R"(
global @weights constant size 16 align 4 layout "float[2][2]" [float32 count 4]
global @counter device size 4 align 4 name "ns::counter" layout "int" [int32]
kernel plain(%x: ptr layout "const float*" [float32*], %n: i32 layout "int" [int32], %a: f32 layout "float" [float32]) {}
kernel nested(%p: ptr aggregate 48 layout "Params" [float32* path "in" count 2] [int16 path "box[0].x" offset 16]
                  [int16 path "box[0].y" offset 18] [int16 path "box[1].x" offset 20] [int16 path "box[1].y" offset 22]
                  [float64 path "k" offset 24 count 2] [int32 path "u.i" offset 40] [float32 path "u.f" offset 40],
              %rows: ptr layout "float**" [float32**], %c: i8 layout "char" [int8]) {}
kernel loose(%v: ptr layout "void*" [void*], %text: ptr layout "char*" [int8*], %wide: ptr layout "uint4*" [uint32*],
             %bare: i32) {
  %w = global_address @weights
}
)";

Binding bindTo(const std::string& entry, const std::string& text, std::string_view assignment = {}) {
  Spec spec = parseSpec("entry: " + entry + "\nlaunch: {grid: 1, block: 1}\n" + text);
  spec.source.files = {"program.rir"};
  if (!assignment.empty()) spec.set(assignment);
  const auto program = std::make_shared<const ir::Program>(ir::parse(kProgram));
  return {spec, program, selectKernel(spec.source, {program})};
}

struct Launched {
  explicit Launched(Binding bound) : binding(std::move(bound)) {}

  template <typename T>
  T argument(size_t index, size_t offset = 0) const {
    T value{};
    std::memcpy(static_cast<void*>(&value), static_cast<const std::byte*>(launch.arguments[index]) + offset,
                sizeof value);
    return value;
  }

  std::vector<float> weights() const {
    const auto* first = reinterpret_cast<const float*>(launch.globals[0].data);
    return {first, first + 4};
  }

  Binding binding;
  Tensors tensors{binding.spec(), binding.spec().values()};
  runtime::Globals globals{binding.program()};
  Arguments arguments{binding};
  runtime::Launch launch = arguments.bind(binding.spec().values(), tensors.buffers(), globals.buffers());
};

const std::string kX = "tensors:\n  x: {dtype: float32, shape: [4]}\n";
const std::string kPlain = "symbols: {n: 4, a: 0.5}\n" + kX;

TEST(Binding, FillsParametersByName) {
  Launched run(bindTo("plain", kPlain));
  EXPECT_EQ(run.argument<std::byte*>(0), run.tensors[0].data);
  EXPECT_EQ(run.argument<int32_t>(1), 4);
  EXPECT_EQ(run.argument<float>(2), 0.5);
  EXPECT_EQ(run.binding.tensorAt(0), 0);

  const Tensors other = run.tensors.clone();
  run.launch = run.arguments.bind(run.binding.spec().values({-9}), other.buffers(), run.globals.buffers());
  EXPECT_EQ(run.argument<std::byte*>(0), other[0].data);
  EXPECT_EQ(run.argument<int32_t>(1), -9);
}

TEST(Binding, PointsIntoATensor) {
  const auto pointTo = [](const std::string& text) { return bindTo("plain", kPlain + "arguments: {x: " + text + "}"); };
  for (const char* end : {"x + 4", "x+4"}) {
    const Launched run(pointTo(end));
    EXPECT_EQ(run.argument<std::byte*>(0), run.tensors[0].data + 16);
  }
  for (const char* bad : {"x + 5", "x + -1", "x + 0.5", "x + n", "x +", "+ 1", "y + 1"})
    EXPECT_THROW(Launched{pointTo(bad)}, Error) << bad;
}

TEST(Binding, FillsStructsAndTables) {
  const Launched run(bindTo("nested", kX + R"(  y: {dtype: float32, shape: [4]}
symbols: {c: 200, n: 3}
arguments:
  p: {in: [y, null], box: [{y: 2, x: 1}, [n, n + 1]], k: [0.25], u: {f: 1.5}}
  rows: [x, null, y])"));
  EXPECT_EQ(run.argument<std::byte*>(0), run.tensors[1].data);
  EXPECT_EQ(run.argument<std::byte*>(0, 8), nullptr);
  EXPECT_THAT((run.argument<std::array<int16_t, 4>>(0, 16)), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT((run.argument<std::array<double, 2>>(0, 24)), ElementsAre(0.25, 0));
  EXPECT_EQ(run.argument<float>(0, 40), 1.5);
  auto* const* rows = run.argument<std::byte**>(1);
  EXPECT_THAT(std::vector(rows, rows + 3), ElementsAre(run.tensors[0].data, nullptr, run.tensors[1].data));
  EXPECT_EQ(run.launch.buffers.back().data, run.argument<std::byte*>(1));
  EXPECT_EQ(run.argument<uint8_t>(2), 200);
  EXPECT_THAT(run.binding.tensorsOfParameter(0), ElementsAre(1));
  EXPECT_THAT(run.binding.tensorsOfParameter(1), ElementsAre(0, 1));
  EXPECT_EQ(run.binding.tensorAt(0), std::nullopt);
}

TEST(Binding, FillsVariables) {
  EXPECT_THAT(Launched(bindTo("plain", kPlain + "arguments: {weights: [[1, a], [3, n]]}")).weights(),
              ElementsAre(1, 0.5, 3, 4));

  const Launched run(bindTo("plain", kPlain + R"(  weights: {dtype: float32, shape: [3], access: read, init: {value: 2}}
  counter: {dtype: int32, shape: [1], init: zeros})"));
  EXPECT_THAT(run.weights(), ElementsAre(2, 2, 2, 0));
  EXPECT_EQ(run.launch.globals[1].data, run.tensors[2].data);
  EXPECT_THAT(run.binding.tensorsOfGlobal(1), ElementsAre(2));
}

TEST(Binding, IsLenientWhereTypesSayLittle) {
  const Launched run(bindTo("loose", R"(symbols: {bare: 4294967295}
tensors: {v: {dtype: f64, shape: [1]}, text: {dtype: uint8, shape: [1]}, wide: {dtype: half, shape: [8]}})"));
  EXPECT_EQ(run.argument<int32_t>(3), -1);
  const std::string warnings = summarize(run.binding.spec().warnings);
  EXPECT_THAT(warnings, HasSubstr("its dtype is float16, but the kernel's `wide` is `uint4*`"));
  EXPECT_THAT(warnings, HasSubstr("does not give `__constant__ weights`"));
}

TEST(Binding, ListsWhatIsMissing) {
  const auto program = std::make_shared<const ir::Program>(ir::parse(kProgram));
  const auto codes = [&](const char* text) {
    const Binding binding(parseSpec(text), program, 0);
    EXPECT_THROW(binding.requireComplete(), Error);
    std::vector<std::string> found;
    for (const Diagnostic& missing : binding.missing()) found.push_back(missing.code);
    return found;
  };
  EXPECT_THAT(codes("symbols: {n: 1}"), ElementsAre("missing_argument", "missing_launch", "missing_symbol"));
  EXPECT_THAT(codes("{symbols: {n: 1, a: 1}, launch: {grid: 1, block: 1}, tensors: {x: {}}}"),
              ElementsAre("missing_dtype", "missing_shape"));
}

TEST(Binding, SaysHowASpecDisagrees) {
  const std::string nested = kX + "symbols: {c: 1}\narguments:\n  rows: [x]\n  p: ";
  const std::tuple<const char*, std::string, const char*> cases[] = {
      {"plian", "", "1: entry: no kernel is named `plian`"},
      {"", "", "give one of these as the entry: plain; nested; loose"},
      {"plain", "tensors:\n  x: {dtype: int32}",
       "4: tensors.x: its dtype is int32, but the kernel's `x` is `const float*`"},
      {"plain", "tensors: {xs: {}}", "`plain` has no parameter or variable `xs` [unknown_name] did you mean `x`?"},
      {"plain", "arguments: {y: null}", "arguments.y: `plain` has no parameter or variable `y`"},
      {"plain", kX + "arguments: {x: null}", "`arguments` gives this name another value"},
      {"plain", "symbols: {x: 1}", "3: symbols.x: `x` is `const float*`, a pointer, which takes a tensor or null"},
      {"plain", "tensors: {n: {dtype: int32}}", "`n` is a scalar, and takes no tensor"},
      {"plain", "symbols: {n: 2147483648}", "3: symbols.n: `n` is int32 in the kernel, which cannot hold 2147483648"},
      {"plain", "symbols: {n: 1.5}", "cannot hold 1.5"},
      {"plain", "symbols: {a: 1e39}", "cannot hold 1e+39"},
      {"plain", "symbols: {a: 1 / 8}", "divides integers and rounds down"},
      {"plain", "arguments: [null]", "parameters, and the list has 1"},
      {"plain", "arguments: {n: null}", "`n` is `int`, which takes a number"},
      {"plain", "arguments: {weights: [1, 2, 3, 4, 5]}", "`weights` has 4 elements, and the list has 5"},
      {"plain", "arguments: {weights: [[1], [2, 3]]}", "`weights` has 4 elements, and the list has 3"},
      {"plain", kPlain + "  weights: {dtype: float32, shape: [5]}", "has 20 bytes, and `weights` has room for 16"},
      {"nested", "tensors: {rows: {}}", "`rows` is `float**`, an array of pointers"},
      {"nested", "symbols: {c: 256}", "cannot hold 256"},
      {"nested", nested + "3", "`p` is a struct or an array"},
      {"nested", nested + "{ink: null}", "`p` has no field `ink`"},
      {"nested", nested + "{in: null, k: null, u: null, box: [{x: 1}]}", "nothing gives the field `p.box[0].y`"},
      {"nested", nested + "{box: [[1]]}", "`p.box[0]` has 2 fields, and the list has 1"}};
  for (const auto& row : cases) {
    EXPECT_THAT(errorOf([&] { Launched(bindTo(std::get<0>(row), std::get<1>(row))); }), HasSubstr(std::get<2>(row)));
  }
}

TEST(Binding, SetMustNameASymbolOrAParameter) {
  EXPECT_EQ(Launched(bindTo("plain", "symbols: {n: 1}\n" + kX, "a=3")).argument<float>(2), 3);
  EXPECT_THAT(errorOf([] { bindTo("plain", kPlain, "N=3"); }),
              HasSubstr("has a symbol `N` [unknown_name] did you mean `n`?"));
}

TEST(Binding, AnIllegalLaunchIsLocatedInTheSpec) {
  const auto program = std::make_shared<const ir::Program>(ir::parse(kProgram));
  const Binding binding(parseSpec(kPlain + "launch: {grid: 1, block: 2048}"), program, 0);
  EXPECT_THAT(errorOf([&] { Launched{binding}; }), HasSubstr("4: launch: cannot launch `plain`: block.x is 2048"));
}

TEST(Starter, BindsEveryParameter) {
  const auto program = std::make_shared<const ir::Program>(ir::parse(kProgram));
  for (size_t kernel = 0; kernel < program->kernels.size(); ++kernel) {
    const std::string text = starterSpec(program->kernels[kernel], "my \"odd\\\", file.cu");
    SCOPED_TRACE(text);
    const Launched run(Binding(parseSpec(text), program, kernel));
    EXPECT_EQ(summarize(run.binding.missing()), "");
    EXPECT_EQ(run.binding.spec().source.files[0], "my \"odd\\\", file.cu");
  }
  EXPECT_THAT(starterSpec(program->kernels[0], "k.cu"), HasSubstr("x: {dtype: float32, shape: [n], access: read}"));
}

TEST(Starter, FollowsTheAxesThatAKernelReads) {
  const auto starterFor = [](const std::string& index) {
    return starterSpec(ir::parse("kernel k(%x: ptr, %w: i32, %h: i32) { %i = " + index + " store %x, %i }").kernels[0],
                       "k.cu");
  };
  EXPECT_THAT(starterFor("block_id y"), HasSubstr(R"yaml({grid: [1, "ceil_div(w, 1)"], block: [16, 1]})yaml"));
  EXPECT_THAT(starterFor("thread_id y"), HasSubstr("block: [16, 16]}\nsymbols:\n  w: 64\n  h: 64\n"));
  EXPECT_THAT(starterFor("thread_id z"), HasSubstr("shape: [w, w, w]"));
}

}  // namespace
}  // namespace rewarp::port
