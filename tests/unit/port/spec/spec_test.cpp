#include "port/spec/spec.h"

#include <gmock/gmock.h>

#include <cmath>

#include "errors.h"
#include "support/files.h"

namespace rewarp::port {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Number valueOf(std::string_view text) {
  Spec spec = parseSpec("symbols: {n: 10, half: 0.5}");
  return spec.parseExpression(text, {}).evaluate(spec.values());
}

TEST(Expression, Evaluates) {
  const std::pair<const char*, Number> cases[] = {{"2 + 3 * 4", 14},     {"(2 + 3) * 4", 20},
                                                  {"n - 3 - 2", 5},      {"n / 3", 3},
                                                  {"-n / 3", -4},        {"-n % 3", 2},
                                                  {"n // 4", 2},         {"ceil_div(n, 3)", 4},
                                                  {"ceil_div(9, 3)", 3}, {"min(n, 7, 8)", 7},
                                                  {"max(n,7)", 10},      {" half ", 0.5},
                                                  {"1e-5", 1e-5},        {"1e3 * 2", 2000},
                                                  {"0xff", 255},         {"1_000", 1000},
                                                  {"0.5f", 0.5},         {"-.inf", -HUGE_VAL},
                                                  {"True", 1},           {"18446744073709551615", UINT64_MAX},
                                                  {"2 - -n", 12},        {"-9223372036854775808", INT64_MIN}};
  for (const auto& [text, value] : cases) EXPECT_EQ(valueOf(text), value) << text;
}

TEST(Expression, Refuses) {
  const std::pair<std::string, const char*> cases[] = {{"9223372036854775807 + 1", "overflows 64 bits"},
                                                       {"(-9223372036854775807 - 1) / -1", "overflows 64 bits"},
                                                       {"4 / (n - 10)", "divides by zero with n = 10"},
                                                       {"half * 2", "not a 64-bit integer with half = 0.5"},
                                                       {"m + 1", "symbol `m` has no value"},
                                                       {"n +", "expected a number or a symbol after"},
                                                       {"n ** 2", "at `* 2`"},
                                                       {"2n", "expected a number or a symbol"},
                                                       {"1 000", "expected an operator"},
                                                       {"ceildiv(n, 2)", "did you mean `ceil_div`?"},
                                                       {"ceil_div(n, 2, 3)", "expected `)`"},
                                                       {std::string(900, '('), "expected a number"},
                                                       {std::string(100000, '('), "at most 1000 characters"}};
  for (const auto& row : cases) EXPECT_THAT(errorOf([&] { valueOf(row.first); }), HasSubstr(row.second));
}

TEST(Expression, SolvesForOneSymbol) {
  const std::tuple<const char*, int64_t, std::optional<int64_t>> cases[] = {
      {"x", 7, 7},           {"x + 1", 7, 6},  {"4 * x + k", 23, 5}, {"20 - x", 7, 13},
      {"k * (x - 1)", 9, 4}, {"4 * x", 7, {}}, {"x * x", 9, {}},     {"ceil_div(x, 4)", 2, {}},
      {"x + y", 7, {}},      {"0 * x", 0, {}}, {"k", 3, {}}};
  for (const auto& [text, result, expected] : cases) {
    Spec spec = parseSpec("symbols: {x: , k: 3}");
    EXPECT_EQ(spec.parseExpression(text, {}).solve(0, result, spec.values()), expected) << text;
  }
}

TEST(Spec, ReadsEveryKey) {
  const Spec spec = parseSpec(R"yaml(
version: 1
source: {files: [a.cu, /b.cu], entry: "nn::f<float, 4>", include_dirs: inc, defines: {TILE: 32, FAST: }}
launch: {grid: [ceil_div(rows, 4), 2], block: "128", shared_memory: 128 * 4, stream: default}
symbols: {rows: 10, total: rows * cols, cols: "256", eps: 1e-5}
tensors:
  x: &matrix {dtype: half, shape: [rows, cols], stride: [cols, 1], access: read, layout: row_major, alias_group: g}
  y: {<<: *matrix, access: write}
  ids: {dtype: torch.int32, shape: [total], init: {range: [0, cols], sorted: true}}
  w: {dtype: float, shape: [], init: {file: w.npy}}
assumptions: [plain, {id: no_alias, text: apart, required_for: [speed], source: agent, can_validate: true}]
verification: {reference: gpu, tolerance: {atol: 1e-6, rtol: "0.5"}}
)yaml",
                              "folder/spec.yaml");
  EXPECT_EQ(summarize(spec.warnings), "");
  EXPECT_THAT(spec.source.files, ElementsAre("folder/a.cu", "/b.cu"));
  EXPECT_THAT(spec.source.includeDirs, ElementsAre("folder/inc"));
  EXPECT_THAT(spec.source.defines, ElementsAre("TILE=32", "FAST"));
  EXPECT_EQ(spec.source.entry, "nn::f<float, 4>");
  EXPECT_THAT(spec.values(), ElementsAre(10, 2560, 256, 1e-5));
  EXPECT_THAT(spec.values({2}), ElementsAre(2, 512, 256, 1e-5));
  EXPECT_THAT(spec.shapeSymbols(), ElementsAre(0, 2));

  const Geometry geometry = spec.launch.evaluate(spec.values());
  EXPECT_EQ(geometry.grid, (Dim3{3, 2, 1}));
  EXPECT_EQ(geometry.block, Dim3{128});
  EXPECT_EQ(geometry.sharedBytes, 512);

  EXPECT_EQ(spec.tensors[1].dtype, DataType::Float16);
  EXPECT_EQ(spec.tensors[1].access, Access::Write);
  EXPECT_EQ(spec.tensors[1].aliasGroup, "g");
  EXPECT_TRUE(spec.tensors[2].init.sorted);
  EXPECT_EQ(spec.tensors[3].init.file, "folder/w.npy");
  EXPECT_EQ(spec.tensors[3].shape->size(), 0);
  EXPECT_EQ(spec.assumptions[0].text, "plain");
  EXPECT_THAT(spec.assumptions[1].requiredFor, ElementsAre("speed"));
  EXPECT_TRUE(spec.assumptions[1].canValidate);
  EXPECT_EQ(spec.verification.reference, "gpu");
  EXPECT_EQ(spec.verification.atol, 1e-6);
  EXPECT_EQ(spec.verification.rtol, 0.5);
}

TEST(Spec, NamesTheKeyAndItsLine) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "1: expected a spec"},
      {"version: 2", "1: version: expected 1"},
      {"symbols:\n  n: 1\n  n: 2", "3: symbols.n: it is given twice, first on line 2"},
      {"symbols: {n: 1,000}", "symbols.000: this is not a name"},
      {"tensors: {x: {shape: [1,024]}}", "tensors.x.shape[1]: expected a number or a symbol at `024`"},
      {"symbols: {n:5}", "symbols.n:5: this is not a name"},
      {"symbols: {a: b, b: a + 1}", "defined in terms of itself"},
      {"launch:\n  grid: [1, 1, 1, 1]", "2: launch.grid: expected one to three extents, found a list of 4"},
      {"launch: {grid: ceil_div(n, 2), block: 2}", "put the expression in quotes"},
      {"launch: {grid: 1, block:2}", "put a space after each colon"},
      {"source: {entry: f<int, 4>}", "put the name in quotes"},
      {"entry: f\nsource: {entry: g}", "2: source.entry: `g` differs from the `entry` on line 1"},
      {"source: {defines: {-o: x}}", "expected a macro's name"},
      {"tensors:\n  x:\n    dtype: flaot32",
       "3: tensors.x.dtype: expected a dtype that rewarp knows, found `flaot32` [bad_spec] did you mean `float32`?"},
      {"tensors:\n  x:\n    shape:\n      - 1\n      - n +", "5: tensors.x.shape[1]: expected"},
      {"tensors: {x: {shape: [2, 2], stride: [1]}}", "a stride for each of the shape's 2 extents"},
      {"tensors: {x: {access: readwrite}}", "did you mean `read_write`?"},
      {"tensors: {x: {layout: column_major}}", "expected a row-major layout"},
      {"tensors: {x: {init: {value: 1, range: [0, 1]}}}", "exactly one of"},
      {"tensors: {x: {init: {range: [1]}}}", "expected [LOW, HIGH]"},
      {"tensors: [x]", "expected a map of names to tensors"},
      {"verification: {tolerance: {atol: -1}}", "verification.tolerance.atol: expected a finite number"},
      {"version: 1\nlaunch: {grid: [1}", "2: this is not valid YAML"},
      {"version: 1\n---\nversion: 1", "3: a second YAML document"},
      {"arguments: &a {x: *a}", "an alias refers to a value that holds it"},
      {"```yaml\nversion: 1\n```", "remove the Markdown fence"},
      {",", "expected a spec"}};
  for (const auto& row : cases) EXPECT_THAT(errorOf([&] { parseSpec(row.first); }), HasSubstr(row.second));
}

TEST(Spec, BoundsNestingAndAliases) {
  EXPECT_THAT(errorOf([] { parseSpec("a: " + std::string(100, '[') + std::string(100, ']')); }),
              HasSubstr("too deeply"));
  std::string text = "a0: &a0 [1]\n";
  for (int i = 1; i < 30; ++i) text += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  EXPECT_THAT(errorOf([&] { parseSpec(text); }), HasSubstr("too many values"));
}

TEST(Spec, WarnsOfUnknownKeys) {
  const Spec spec = parseSpec("launch: {shared: 4}\ntensors:\n  x: {strides: [1]}\nverificaton: {}");
  const std::string warnings = summarize(spec.warnings);
  EXPECT_THAT(warnings, HasSubstr("1: launch.shared: this key is unknown and ignored; the nearest is `shared_memory`"));
  EXPECT_THAT(warnings, HasSubstr("3: tensors.x.strides: this key is unknown and ignored; the nearest is `stride`"));
  EXPECT_THAT(warnings, HasSubstr("did you mean `verification`?"));
}

TEST(Spec, ReadsAWindowsFile) {
  const TemporaryDirectory folder;
  writeFile(folder.path() / "s.yaml", "\xef\xbb\xbfsymbols:\r\n  n: 4\r\nentry: f\r\n");
  const Spec spec = loadSpec(folder.path() / "s.yaml");
  EXPECT_THAT(spec.values(), ElementsAre(4));
  EXPECT_EQ(spec.source.entry, "f");
  EXPECT_EQ(spec.source.entryOrigin.location.line, 3);
}

TEST(Spec, ReadsLoneCarriageReturnsAndNoBreakSpaces) {
  EXPECT_THAT(parseSpec("symbols:\r  n:\u00a04\r  m: n\u00a0+ 1\r").values(), ElementsAre(4, 5));
}

TEST(Spec, SetOverridesASymbol) {
  Spec spec = parseSpec("symbols: {n: 4, twice: 2 * n}");
  spec.set("n=1024*3");
  spec.set("eps=1e-05");
  EXPECT_THAT(spec.values(), ElementsAre(3072, 6144, 1e-5));
  EXPECT_THAT(errorOf([&] { spec.set("n"); }), HasSubstr("--set n: expected NAME=VALUE"));
  EXPECT_THAT(errorOf([&] { spec.set("n=many"); }), HasSubstr("`many` is neither a number nor a symbol"));
  EXPECT_THAT(errorOf([&] { spec.set("n=twice"); }), HasSubstr("in terms of itself"));
}

}  // namespace
}  // namespace rewarp::port
