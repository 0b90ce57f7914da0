#include <fmt/core.h>

#include "backend/tilelang/blocks.h"
#include "backend/tilelang/expressions.h"
#include "backend/tilelang/kernels.h"

namespace rewarp::tilelang {

Kernel productKernel(const ascendc::vector::CubeStage& stage, const Module& module, const std::string& name) {
  Signature signature(module);
  std::map<AxisId, std::string> indices;
  std::vector<Digit> digits;
  for (const AxisId axis : stage.batch) {
    indices[axis] = signature.fresh(module.plan.axes[axis].name);
    digits.push_back({indices[axis], signature.extent(axis)});
  }
  std::map<AxisId, Digit> tiles;
  for (const AxisId axis : {stage.m, stage.n, stage.k}) {
    tiles[axis] = {signature.fresh(module.plan.axes[axis].name + "_tile"),
                   fmt::format("T.ceildiv({}, SIDE)", signature.extent(axis))};
  }
  digits.insert(digits.end(), {tiles[stage.m], tiles[stage.n]});
  const std::string left = signature.fresh("left");
  const std::string right = signature.fresh("right");
  const std::string sums = signature.fresh("sums");
  const std::string row = signature.fresh("row");
  const std::string column = signature.fresh("column");
  std::string buffers;
  for (const std::string& tile : {left, right, sums}) buffers += tile + " = T.alloc_local((SIDE, SIDE), \"float32\")\n";

  Script body;
  // Returns whether the element exists.
  const auto openTile = [&](AxisId rows, AxisId columns) {
    body.open(fmt::format("for {}, {} in T.grid(SIDE, SIDE)", row, column));
    for (const auto& [axis, within] : {std::pair(rows, row), std::pair(columns, column)}) {
      indices[axis] = signature.fresh(module.plan.axes[axis].name);
      body.line(fmt::format("{} = {} * SIDE + {}", indices[axis], tiles[axis].name, within));
    }
    return fmt::format("{} < {} and {} < {}", indices[rows], signature.extent(rows), indices[columns],
                       signature.extent(columns));
  };
  const auto read = [&](const std::string& tile, const TilePlan::Access& access, AxisId rows, AxisId columns) {
    const std::string exists = openTile(rows, columns);
    const std::string element =
        widen(signature.element(access, indices, false), module.plan.parameters[access.tensor].type);
    body.line(fmt::format("{}[{}, {}] = T.if_then_else({}, {}, T.float32(0))", tile, row, column, exists, element));
    body.closeTo(1);
  };
  body.line(fmt::format("T.clear({})", sums));
  body.open(fmt::format("for {} in T.serial({})", tiles[stage.k].name, tiles[stage.k].count));
  read(left, stage.a, stage.m, stage.k);
  read(right, stage.b, stage.k, stage.n);
  body.line(fmt::format("T.gemm({}, {}, {})", left, right, sums));
  body.closeTo(0);
  body.open("if " + openTile(stage.m, stage.n));
  body.line(fmt::format("{} = {}[{}, {}]", signature.element(stage.c, indices, true), sums, row, column));
  return finish(signature, name, openBlocks(digits, buffers, module.dialect), body);
}

}  // namespace rewarp::tilelang
