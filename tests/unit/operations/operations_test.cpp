#include <gtest/gtest.h>

#include <array>
#include <random>

#include "operations/reference.h"
#include "plan/remote.h"

namespace rewarp {
namespace {

using reference::Floats;
using Algorithm = SortChoice::Algorithm;

Operations operationsOn(const char* backend) {
  [[maybe_unused]] static const auto once = *registerBackend(std::make_shared<testing::Remote>("remote"));
  return *Operations::create(backend);
}

/// The interpreter also shows that no kernel has a race or leaves its arrays.
class OnEachBackend : public ::testing::TestWithParam<const char*> {
 protected:
  template <typename T = float>
  std::vector<T> make(size_t count) {
    std::vector<T> values(count);
    for (T& value : values) value = std::is_floating_point_v<T> ? T(random() % 4001 / 1000.0 - 2) : T(random());
    return values;
  }

  template <typename T>
  void checkReduceAndScan(size_t rows, size_t columns, bool hasNan = false) {
    std::vector<T> x = make<T>(rows * columns);
    if (hasNan) x[columns / 2] = std::numeric_limits<T>::quiet_NaN();
    std::vector<T> y(rows, 9);
    for (const Reduction op : {Reduction::Sum, Reduction::Min, Reduction::Max}) {
      if (columns == 0 && op != Reduction::Sum) break;
      *ops.reduce(op, x, y);
      expectNear(y, reference::reduce(op, x, rows), 1e-3);
    }
    y.resize(x.size());
    *ops.scan(Scan::Exclusive, x, y);
    expectNear(y, reference::scan(Scan::Exclusive, x), 1e-3);
    y = x;
    *ops.scan(Scan::Inclusive, y, y);
    expectNear(y, reference::scan(Scan::Inclusive, x), 1e-3);
  }

  template <typename T>
  std::vector<T> checkSort(std::vector<T> keys, Algorithm algorithm) {
    const std::vector<T> expected = reference::sort(keys);
    const SortChoice choice = *ops.sort(keys);
    EXPECT_EQ(choice.algorithm, algorithm) << choice.reason;
    expectNear(keys, expected, 0);
    return keys;
  }

  template <typename T>
  static void expectNear(const std::vector<T>& got, const std::vector<T>& want, double tolerance = 2e-5) {
    ASSERT_EQ(got.size(), want.size());
    for (size_t i = 0; i < got.size(); ++i) {
      if (got[i] == want[i] || (std::isnan(got[i]) && std::isnan(want[i]))) continue;
      const double bound =
          std::is_integral_v<T> || std::isinf(want[i]) ? 0 : tolerance * (1 + std::abs(double(want[i])));
      ASSERT_NEAR(got[i], want[i], bound) << "at " << i << " of " << got.size();
    }
  }

  std::mt19937 random{1};
  Operations ops = operationsOn(GetParam());
};

INSTANTIATE_TEST_SUITE_P(Operations, OnEachBackend, ::testing::Values("cpu", "reference", "remote"));

TEST_P(OnEachBackend, Map) {
  for (const size_t count : {0, 1, 131}) {
    Floats x = make(count);
    const Floats other = make(count);
    if (count > 5) std::ranges::copy(Floats{NAN, INFINITY, -0.0F, 100, -100}, x.begin());
    Floats y(count);
    Floats want(count);
    for (Unary op = Unary::Neg; op <= Unary::Gelu; op = Unary(int(op) + 1)) {
      *ops.map(op, x, y);
      std::ranges::transform(x, want.begin(), [&](float value) { return reference::map(op, value); });
      expectNear(y, want);
    }
    for (Binary op = Binary::Add; op <= Binary::Max; op = Binary(int(op) + 1)) {
      y = other;
      *ops.map(op, y, x, y);
      std::ranges::transform(other, x, want.begin(), [&](float a, float b) { return reference::map(op, a, b); });
      expectNear(y, want, 0);
    }
  }
}

TEST_P(OnEachBackend, ReduceAndScan) {
  for (const auto [rows, columns] : {std::array{0, 0}, {2, 0}, {1, 1}, {3, 129}, {1, 2048}, {2, 2049}}) {
    checkReduceAndScan<float>(rows, columns);
    checkReduceAndScan<int32_t>(rows, columns);
    checkReduceAndScan<uint32_t>(rows, columns);
  }
  checkReduceAndScan<float>(2, 301, true);
  if (GetParam() == std::string("cpu")) checkReduceAndScan<uint32_t>(1, 2048 * 2048 + 5);
}

TEST_P(OnEachBackend, Sort) {
  checkSort(Floats{}, Algorithm::AlreadySorted);
  checkSort(Floats{NAN}, Algorithm::AlreadySorted);
  const Floats sorted = checkSort(Floats{NAN, 0.0F, INFINITY, -NAN, -0.0F, -INFINITY, -1}, Algorithm::Merge);
  EXPECT_TRUE(std::signbit(sorted[2]) && !std::signbit(sorted[3]));
  checkSort(make(333), Algorithm::Merge);
  checkSort(make<uint32_t>(2049), Algorithm::Radix);
  Floats floats = make(2100);
  floats[7] = -NAN;
  checkSort(floats, Algorithm::Radix);

  std::vector<int32_t> narrow = make<int32_t>(2311);
  for (int32_t& key : narrow) key %= 50;
  std::vector<int32_t> ordered = checkSort(checkSort(narrow, Algorithm::Counting), Algorithm::AlreadySorted);
  // The sample ends before the last key, so it misleads both times.
  ordered.back() = 0;
  checkSort(ordered, Algorithm::Counting);
  narrow.back() = -100'000;
  checkSort(narrow, Algorithm::Radix);
}

TEST_P(OnEachBackend, TransposeAndMatmul) {
  for (const auto [m, n, k] : {std::array<size_t, 3>{0, 3, 2}, {2, 3, 0}, {1, 1, 1}, {33, 5, 67}, {3, 65, 32}}) {
    const Floats a = make(m * k);
    const Floats b = make(k * n);
    Floats c(m * n, 9);
    *ops.matmul(a, b, c, m, n, k);
    expectNear(c, reference::matmul(a, b, m, n, k));
    Floats turned(m * k);
    *ops.transpose(a, turned, m, k);
    EXPECT_EQ(turned, reference::transpose(a, m, k));
  }
}

TEST_P(OnEachBackend, SoftmaxAndNorms) {
  for (const auto [rows, columns] : {std::array<size_t, 2>{0, 3}, {3, 0}, {1, 1}, {4, 259}}) {
    Floats x = make(rows * columns);
    if (rows == 4) x[5] = NAN, x[columns] = -INFINITY, x[2 * columns] = 1000;
    const Floats weight = make(columns);
    const Floats bias = make(columns);
    Floats y = x;
    *ops.softmax(y, y, columns);
    expectNear(y, reference::softmax(x, columns), 1e-7);
    *ops.rmsNorm(x, weight, y, 0.5F);
    expectNear(y, reference::norm(x, weight, nullptr, 0.5));
    y = x;
    *ops.layerNorm(y, weight, bias, y);
    expectNear(y, reference::norm(x, weight, &bias, 1e-5));
  }
}

TEST_P(OnEachBackend, Attention) {
  for (const AttentionShape shape :
       {AttentionShape{1, 0, 0, 4}, {1, 1, 1, 1}, {2, 3, 261, 5}, {2, 7, 5, 3, true}, {1, 2, 3, 131, true}}) {
    const Floats q = make(shape.heads * shape.queries * shape.depth);
    const Floats k = make(shape.heads * shape.keys * shape.depth);
    Floats v = make(k.size());
    if (shape.isCausal) v.back() = NAN;
    Floats out(q.size(), 9);
    *ops.attention(q, k, v, out, shape);
    expectNear(out, reference::attention(q, k, v, shape));
  }
}

TEST_P(OnEachBackend, FindPatterns) {
  const std::vector<Pattern> patterns{{"aba", 7}, {"a", 1}, {{"\xff\0", 2}, 2}, {"aba", 3}, {std::string(600, 'b'), 4}};
  EXPECT_EQ(*ops.findPatterns(std::string_view("xaba"), patterns),
            (std::vector<Match>{{7, 1, 4}, {1, 1, 2}, {3, 1, 4}, {1, 3, 4}}));
  for (const size_t size : {0, 1, 256, 1031}) {
    std::string text(size, 0);
    for (char& byte : text) byte = "aab\xff"[random() % 5];
    EXPECT_EQ(*ops.findPatterns(text, patterns), reference::findPatterns(text, patterns));
    EXPECT_TRUE(ops.findPatterns(text, {})->empty());
  }
}

TEST(Operations, LeavesResidentsOnTheDevice) {
  const Operations ops = operationsOn("remote");
  Floats values{3, -1, 2};
  Resident resident(values);
  *ops.map(Unary::Neg, resident, resident);
  *ops.sort(resident);
  *ops.scan(Scan::Inclusive, resident, resident);
  EXPECT_EQ(resident.transfers().coldUploads, 1);
  EXPECT_EQ(resident.transfers().bytesDownloaded, 0);
  *resident.download();
  EXPECT_EQ(values, (Floats{-3, -5, -4}));
}

TEST(Operations, RefusesABadCallBeforeAnyKernelRuns) {
  std::vector<std::string> ran;
  const Operations ops = *Operations::create("reference", [&](const Report& report) { ran.push_back(report.label); });
  Floats six(6);
  Floats four(4);
  Floats none;
  const Floats constant(6);
  std::vector<double> doubles(6);
  const std::vector<Pattern> empty(1);
  for (const auto& [problem, message] : std::initializer_list<std::pair<Problem, std::string>>{
           {ops.map(Unary::Exp, six, four).error(), "`y` has 4 elements, and must have 6"},
           {ops.map(Unary::Exp, 1.0F, four).error(), "`x` must be an array, not a scalar"},
           {ops.map(Unary::Exp, six, constant).error(), "`y` is written, and must not be const"},
           {ops.scan(Scan::Inclusive, std::span(six).first(5), std::span(six).last(5)).error(), "`y` overlaps `x`"},
           {ops.scan(Scan::Inclusive, six, Resident(six)).error(), "`y` overlaps `x`"},
           {ops.sort(doubles).error(), "`keys` has f64 elements, and must have f32 or i32 or u32"},
           {ops.reduce(Reduction::Sum, six, four).error(), "`x` has 6 elements, which is not a multiple of 4"},
           {ops.reduce(Reduction::Max, none, four).error(), "an empty row has no minimum or maximum"},
           {ops.matmul(four, four, four, 2, 2, 2).error(), "`c` overlaps `a`"},
           {ops.transpose(none, none, 1ULL << 32, 1ULL << 32).error(),
            "`x` has 0 elements, and must have 4294967296 by 4294967296"},
           {ops.softmax(six, six, 0).error(), "`x` has 6 elements, which is not a multiple of 0"},
           {ops.attention(constant, none, none, six, {1, 2, 0, 3}).error(), "attention needs at least one key"},
           {ops.findPatterns(six, empty).error(), "pattern 0 is empty"}}) {
    EXPECT_EQ(problem.code, "bad_operand");
    EXPECT_EQ(problem.message, message);
  }
  *ops.softmax(six, six, 3);
  EXPECT_EQ(ran, std::vector<std::string>{"softmax"});
  EXPECT_EQ(Operations::create("abacus").error().code, "unknown_backend");
}

}  // namespace
}  // namespace rewarp
