#pragma once

#include "ir/kernel.h"

namespace rewarp::ir {

/// Calls `visit(id)` on every op in `region` and nested in it, in program order, a construct before its contents.
/// `visit` may change the op that it is given, but not the list that holds it.
template <typename Visit>
void walk(const Kernel& kernel, const Region& region, const Visit& visit) {
  for (const OpId id : region.ops) {
    visit(id);
    for (const Region& nested : kernel[id].regions) walk(kernel, nested, visit);
  }
}

/// The same for one op and its contents.
template <typename Visit>
void walk(const Kernel& kernel, OpId root, const Visit& visit) {
  visit(root);
  for (const Region& nested : kernel[root].regions) walk(kernel, nested, visit);
}

/// Whether `test(op)` holds for any op in `root`, which is a region or an op.
template <typename Root, typename Test>
bool anyOp(const Kernel& kernel, const Root& root, const Test& test) {
  bool found = false;
  walk(kernel, root, [&](OpId id) { found = found || test(kernel[id]); });
  return found;
}

/// Whether any op in `root` has any of `traits`.
template <typename Root>
bool anyOpHas(const Kernel& kernel, const Root& root, unsigned traits) {
  return anyOp(kernel, root, [&](const Op& op) { return op.has(traits); });
}

/// Calls `visit(region)` on `region` and every region nested in it, inner ones first. `visit` may rewrite its region.
template <typename Visit>
void walkRegions(Kernel& kernel, Region& region, const Visit& visit) {
  for (const OpId id : region.ops) {
    for (Region& nested : kernel[id].regions) walkRegions(kernel, nested, visit);
  }
  visit(region);
}

}  // namespace rewarp::ir
