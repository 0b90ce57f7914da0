// The video instructions compute on bytes, halves or words, in a type that no result overflows.

#include <fmt/core.h>

#include "frontend/ptx/semantics.h"

namespace rewarp::ptx {
namespace {

using syntax::Operand;
using Operation = std::function<Value(Value, Value)>;

/// What a selector such as .b3210 lists, lowest lane first.
struct Selection {
  unsigned width;
  std::vector<unsigned> indices;
};

[[noreturn]] void badSelector(const Operand& operand) {
  syntax::malformed(operand.position, fmt::format("`.{}` selects no part that fits here", operand.selector));
}

/// Takes the selector off the operand, whose indices must stay within `bits`.
Selection takeSelection(Operand& operand, Selection otherwise, unsigned bits) {
  const std::string& text = operand.selector;
  if (text.size() < 2 || (text[0] != 'b' && text[0] != 'h')) return otherwise;
  Selection selection{text[0] == 'b' ? 8U : 16U};
  for (size_t i = text.size() - 1; i > 0; --i) {
    if (text[i] < '0' || (text[i] - '0') * selection.width >= bits) badSelector(operand);
    selection.indices.push_back(text[i] - '0');
  }
  operand.selector.clear();
  return selection;
}

Operation takeOperation(Instruction& in, std::string_view name) {
  if (name == "vadd") return [](Value a, Value b) { return a + b; };
  if (name == "vsub") return [](Value a, Value b) { return a - b; };
  if (name == "vabsdiff") return [](Value a, Value b) { return abs(a - b); };
  if (name == "vmin") return [](Value a, Value b) { return min(a, b); };
  if (name == "vmax") return [](Value a, Value b) { return max(a, b); };
  if (name == "vavrg") return [](Value a, Value b) { return (a + b + (a + b >= 0)) >> 1; };
  if (name == "vset") return [compare = takeComparison(in, kS32)](Value a, Value b) { return a.like(compare(a, b)); };
  return [wraps = in.require({"clamp", "wrap"}) == 1, isLeft = name == "vshl"](Value a, Value b) {
    const Value amount = wraps ? b & 31 : min(b, 32);
    return isLeft ? a << amount : a >> amount;
  };
}

Value merge(Value into, Value part, unsigned width, unsigned index) {
  const uint64_t mask = ((uint64_t{1} << width) - 1) << width * index;
  return into ^ ((into ^ part.to(kU32) << width * index) & mask);
}

Type wordType(Instruction& in) { return in.type({kU32, kS32}); }

void scalar(Instruction& in) {
  const auto part = [&](Operand& operand) {
    const Operand written = operand;
    Selection selection = takeSelection(operand, {32, {0}}, 32);
    if (selection.indices.size() != 1) badSelector(written);
    return selection;
  };
  const auto source = [&](size_t index) {
    Operand operand = in.operand(index);
    const Selection selection = part(operand);
    return in.read(operand, kU32).piece(wordType(in).withWidth(selection.width), selection.indices[0]).to(kS64);
  };
  const Type type = in.opcode() == "vset" ? kU32 : wordType(in);
  const Value a = source(1);
  Value result = takeOperation(in, in.opcode())(a, source(2));

  Operand target = in.operand(0);
  const Selection place = part(target);
  if (in.take("sat")) result = saturate(result, place.width, type.isSigned());
  if (const std::optional<size_t> second = in.choose({"add", "min", "max"})) {
    const Value c = in.read(3, type);
    result = *second == 0 ? result + c : *second == 1 ? min(result, c) : max(result, c);
  } else if (place.width < 32) {
    result = merge(in.read(3, kU32), result, place.width, place.indices[0]);
  }
  in.write(target, result.to(kU32));
}

void packed(Instruction& in) {
  const std::string_view name = std::string_view(in.opcode()).substr(0, in.opcode().size() - 1);
  const unsigned lanes = in.opcode().back() - '0';
  const unsigned width = 32 / lanes;
  Operand operands[] = {in.operand(0), in.operand(1), in.operand(2)};
  // The lanes of b are numbered after those of a.
  const auto lanesOf = [&](size_t index) {
    Selection all{width};
    for (unsigned i = 0; i < lanes; ++i) all.indices.push_back(index == 2 ? lanes + i : i);
    const Selection selection = takeSelection(operands[index], all, index == 0 ? 32 : 64);
    if (selection.width != width || (index > 0 && selection.indices.size() != lanes)) badSelector(in.operand(index));
    return selection.indices;
  };
  const std::vector<unsigned> indices[] = {lanesOf(0), lanesOf(1), lanesOf(2)};
  const Type types[] = {name == "vset" ? kU32 : wordType(in), wordType(in), wordType(in)};
  const Value words[] = {in.read(operands[1], kU32), in.read(operands[2], kU32)};
  const auto source = [&](size_t index, unsigned lane) {
    const unsigned chosen = indices[index][lane];
    return words[chosen / lanes].piece(types[index].withWidth(width), chosen % lanes).to(kS32);
  };

  const Operation operation = takeOperation(in, name);
  const bool saturates = in.take("sat");
  const bool accumulates = in.take("add");
  Value result = in.read(3, kU32);
  for (const unsigned lane : indices[0]) {
    const Value a = source(1, lane);
    Value value = operation(a, source(2, lane));
    if (saturates) value = saturate(value, width, types[0].isSigned());
    result = accumulates ? result + value : merge(result, value, width, lane);
  }
  in.write(operands[0], result);
}

constexpr Semantics kTable[] = {{"vadd", scalar},  {"vsub", scalar},   {"vabsdiff", scalar},  {"vmin", scalar},
                                {"vmax", scalar},  {"vshl", scalar},   {"vshr", scalar},      {"vset", scalar},
                                {"vadd2", packed}, {"vsub2", packed},  {"vabsdiff2", packed}, {"vmin2", packed},
                                {"vmax2", packed}, {"vavrg2", packed}, {"vset2", packed},     {"vadd4", packed},
                                {"vsub4", packed}, {"vmin4", packed},  {"vabsdiff4", packed}, {"vmax4", packed},
                                {"vset4", packed}, {"vavrg4", packed}};

}  // namespace

SemanticsTable videoInstructions() { return kTable; }

}  // namespace rewarp::ptx
