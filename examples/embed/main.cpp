// Builds a Program by hand, runs it on two back ends, and has one of them find a bug.

#include <rewarp/rewarp.h>

#include <iostream>
#include <numeric>
#include <vector>

namespace {

using rewarp::Type;
using rewarp::Value;
using rewarp::Values;

/// Adds the dot product of x and y to *total.
rewarp::Result<rewarp::Program> buildDot() {
  rewarp::Builder b;
  b.kernel("dot");
  const Value x = b.pointer("x", Type::F32);
  const Value y = b.pointer("y", Type::F32);
  const Value total = b.pointer("total", Type::F32, rewarp::Builder::Overlap::Forbidden);
  const Value n = b.scalar("n", Type::I32);

  Value sum = b.forRange(b.globalId(), n, b.gridDim() * b.blockDim(), {0.0F}, [&](const Value& i, const Values& sums) {
    return Values{sums[0] + b.load(x + i) * b.load(y + i)};
  })[0];
  for (int distance = 16; distance > 0; distance /= 2) sum = sum + b.op("shuffle_xor", {-1, sum, distance, 32});
  b.when(b.threadId() % 32 == 0, [&] { b.op("atomic_fadd", {total, sum}); });
  return b.finish();
}

int fail(const std::vector<rewarp::Problem>& problems) {
  std::cerr << rewarp::describe(problems);
  return 1;
}

}  // namespace

int main() {
  const rewarp::Result<rewarp::Program> program = buildDot();
  if (!program) return fail(program.problems());

  std::vector<float> x(1000);
  std::iota(x.begin(), x.end(), 0.0F);
  const std::vector<float> y(x.size(), 2);
  const rewarp::Policy policy{.grid = rewarp::Extent{4}, .block = rewarp::Extent{64}};

  for (const char* backend : {"cpu", "reference"}) {
    const rewarp::Result<rewarp::Pipeline> pipeline = rewarp::compile(*program, backend);
    if (!pipeline) return fail(pipeline.problems());
    float total[1] = {0};
    const rewarp::Result<rewarp::Report> report = pipeline->dispatch({x, y, total, x.size()}, policy);
    if (!report) return fail(report.problems());
    std::cout << backend << ": " << total[0] << '\n';
  }

  // With n one too large, the interpreter names the line above that reads past the end.
  float total[1] = {0};
  std::cout << rewarp::describe(
      rewarp::compile(*program, "reference")->dispatch({x, y, total, x.size() + 1}, policy).problems());
}
