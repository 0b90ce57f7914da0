#include "api/problems.h"
#include "operations/state.h"

namespace rewarp {
namespace {

using namespace operations;

static_assert(static_cast<unsigned>(Unary::Gelu) == kernels::kGelu &&
              static_cast<unsigned>(Binary::Max) == kernels::kMax);

constexpr Extent kTileBlock{kernels::kTile, kernels::kTileRows};

uint64_t tilesOf(uint64_t rows, uint64_t columns) {
  return uint64_t{ceilDiv(rows, kernels::kTile)} * ceilDiv(columns, kernels::kTile);
}

}  // namespace

Result<> Operations::map(Unary op, const Argument& x, const Argument& y) const {
  return api::guard([&] {
    const Operand in("x", x);
    const Operand out("y", y);
    out.requireShape({in.count});
    out.requireOutput({}, {&in});
    state_->forEach("unary", in.count, {static_cast<uint32_t>(op), x, y, in.count});
  });
}

Result<> Operations::map(Binary op, const Argument& a, const Argument& b, const Argument& y) const {
  return api::guard([&] {
    const Operand left("a", a);
    const Operand right("b", b);
    const Operand out("y", y);
    right.requireShape({left.count});
    out.requireShape({left.count});
    out.requireOutput({}, {&left, &right});
    state_->forEach("binary", out.count, {static_cast<uint32_t>(op), a, b, y, out.count});
  });
}

Result<> Operations::reduce(Reduction op, const Argument& x, const Argument& y) const {
  return api::guard([&] {
    const Operand in("x", x, {Type::F32, Type::I32, Type::U32});
    const Operand out("y", y, {in.type});
    const uint32_t columns = in.rowsOf(out.count);
    out.requireOutput({&in});
    if (op != Reduction::Sum && columns == 0 && out.count != 0) refuse("an empty row has no minimum or maximum");
    const auto combination = op == Reduction::Sum   ? kernels::kAdd
                             : op == Reduction::Min ? kernels::kMin
                                                    : kernels::kMax;
    state_->reduce(in.type, combination, x, y, out.count, columns);
  });
}

Result<> Operations::scan(Scan kind, const Argument& x, const Argument& y) const {
  return api::guard([&] {
    const Operand in("x", x, {Type::F32, Type::I32, Type::U32});
    const Operand out("y", y, {in.type});
    out.requireShape({in.count});
    out.requireOutput({}, {&in});
    state_->scan(in.type, kind, x, y, in.count);
  });
}

Result<> Operations::transpose(const Argument& x, const Argument& y, uint64_t rows, uint64_t columns) const {
  return api::guard([&] {
    const Operand in("x", x, {Type::F32, Type::I32, Type::U32});
    const Operand out("y", y, {in.type});
    in.requireShape({rows, columns});
    out.requireShape({columns, rows});
    out.requireOutput({&in});
    state_->launch("transpose", tilesOf(rows, columns), {x, y, rows, columns}, kTileBlock);
  });
}

Result<> Operations::matmul(const Argument& a, const Argument& b, const Argument& c, uint64_t m, uint64_t n,
                            uint64_t k) const {
  return api::guard([&] {
    const Operand left("a", a);
    const Operand right("b", b);
    const Operand out("c", c);
    left.requireShape({m, k});
    right.requireShape({k, n});
    out.requireShape({m, n});
    out.requireOutput({&left, &right});
    state_->launch("matmul", tilesOf(m, n), {a, b, c, m, n, k}, kTileBlock);
  });
}

Result<> Operations::softmax(const Argument& x, const Argument& y, uint64_t columns) const {
  return api::guard([&] {
    const Operand in("x", x);
    const Operand out("y", y);
    out.requireShape({in.count});
    out.requireOutput({}, {&in});
    state_->launch("softmax", in.rowsOf(columns), {x, y, columns});
  });
}

Result<> Operations::rmsNorm(const Argument& x, const Argument& weight, const Argument& y, float epsilon) const {
  return api::guard([&] {
    const Operand in("x", x);
    const Operand scale("weight", weight);
    const Operand out("y", y);
    out.requireShape({in.count});
    out.requireOutput({&scale}, {&in});
    state_->launch("rmsNorm", in.rowsOf(scale.count), {x, weight, y, scale.count, epsilon});
  });
}

Result<> Operations::layerNorm(const Argument& x, const Argument& weight, const Argument& bias, const Argument& y,
                               float epsilon) const {
  return api::guard([&] {
    const Operand in("x", x);
    const Operand scale("weight", weight);
    const Operand shift("bias", bias);
    const Operand out("y", y);
    shift.requireShape({scale.count});
    out.requireShape({in.count});
    out.requireOutput({&scale, &shift}, {&in});
    state_->launch("layerNorm", in.rowsOf(scale.count), {x, weight, bias, y, scale.count, epsilon});
  });
}

Result<> Operations::attention(const Argument& q, const Argument& k, const Argument& v, const Argument& out,
                               const AttentionShape& shape) const {
  return api::guard([&] {
    const Operand queries("q", q);
    const Operand keys("k", k);
    const Operand values("v", v);
    const Operand result("out", out);
    for (const Operand* each : {&queries, &result}) each->requireShape({shape.heads, shape.queries, shape.depth});
    for (const Operand* each : {&keys, &values}) each->requireShape({shape.heads, shape.keys, shape.depth});
    result.requireOutput({&queries, &keys, &values});
    if (shape.keys == 0 && result.count != 0) refuse("attention needs at least one key");
    state_->launch("attention", result.rowsOf(shape.depth),
                   {q, k, v, out, shape.queries, shape.keys, shape.depth, uint32_t{shape.isCausal}});
  });
}

}  // namespace rewarp
