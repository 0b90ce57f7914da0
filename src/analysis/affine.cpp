#include "analysis/affine.h"

#include <utility>

namespace rewarp::analysis {
namespace {

using Number = Affine::Number;
using ir::Opcode;

Affine plus(const Affine& a, const Affine& b) {
  return {a.constant + b.constant, a.thread + b.thread, a.block + b.block, a.element + b.element};
}

Affine times(const Affine& a, Number factor) {
  return {a.constant * factor, a.thread * factor, a.block * factor, a.element * factor};
}

bool staysWithin(const Affine& a, Number lowest, Number highest, const AffineDomain& domain) {
  Number low = a.constant;
  Number high = a.constant;
  for (const auto& [factor, count] :
       {std::pair{a.thread, domain.threads}, {a.block, domain.blocks}, {a.element, domain.elements}}) {
    if (factor < INT64_MIN || factor > INT64_MAX) return false;
    (factor < 0 ? low : high) += factor * (count == 0 ? 0 : count - 1);
  }
  return low >= lowest && high <= highest;
}

std::optional<Affine> withoutWrapping(Opcode opcode, const Affine& a, const Affine& b, const AffineDomain& domain) {
  switch (opcode) {
    case Opcode::Add:
    case Opcode::PtrAdd: return plus(a, b);
    case Opcode::Sub: return plus(a, times(b, -1));
    case Opcode::Mul:
      if (a.isConstant()) return times(b, a.constant);
      return b.isConstant() ? std::optional(times(a, b.constant)) : std::nullopt;
    case Opcode::Shl:
      if (!b.isConstant() || b.constant < 0 || b.constant > 62) return std::nullopt;
      return times(a, Number{1} << b.constant);
    case Opcode::ZExt: return staysWithin(a, 0, INT64_MAX, domain) ? std::optional(a) : std::nullopt;
    case Opcode::SExt:
    case Opcode::Trunc: return a;
    default: return std::nullopt;
  }
}

}  // namespace

std::optional<Affine> applyAffine(Opcode opcode, ir::Type result, const Affine& a, const Affine& b,
                                  const AffineDomain& domain) {
  const std::optional<Affine> form = withoutWrapping(opcode, a, b, domain);
  const Number half = Number{1} << (ir::bitWidth(result) - 1);
  return form && staysWithin(*form, -half, half - 1, domain) ? form : std::nullopt;
}

}  // namespace rewarp::analysis
