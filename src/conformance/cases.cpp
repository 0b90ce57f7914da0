#include "conformance/cases.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/type.h"

namespace rewarp::conformance {
namespace {

using enum ir::Opcode;

/// The letters are those of the op table. The text has `?` for T, and `#` for the op's name.
struct Script {
  std::vector<ir::Opcode> ops;
  std::string_view inputs;
  char result;
  std::string text;
  bool runsAlone = false;
};

/// Each thread shares its %a, waits as `wait` says, and reads that of the thread whose index differs by `distance`.
std::string exchange(std::string_view variable, std::string_view wait, int distance) {
  return fmt::format(
      "%s = address {} %i = mul %Local, i32 8 %j = xor %i, i32 {} %wi: i64 = zext %i %wj: i64 = zext %j "
      "%mine = ptradd %s, %wi %other = ptradd %s, %wj store %mine, %a {} %r: i32 = load %other",
      variable, distance * 8, wait);
}

std::vector<Script> scripts() {
  const std::vector atomics{AtomicAdd,  AtomicAnd,  AtomicOr,  AtomicXor, AtomicSMin,     AtomicSMax,
                            AtomicUMin, AtomicUMax, AtomicInc, AtomicDec, AtomicExchange, AtomicFAdd};
  const std::vector shuffles{ShuffleIndex, ShuffleUp, ShuffleDown, ShuffleXor};
  const std::string anywhere =
      "%s = address $shared %l = address $local %q = select %a, %s, %l %p = select %b, %q, %cell ";
  return {
      {{Constant}, "", 'l', "%r = const i64 -81985529216486896"},
      {{Constant}, "", 'd', "%r = const f64 -0.1"},
      {{Undef}, "T", 'T', "%u: ? = undef %r = select true, %a, %u"},
      {{ThreadId, BlockId, BlockDim, GridDim},
       "",
       'w',
       "%x = # x %y = # y %z = # z %p = mul %y, i32 100 %r = add %x, %p store %cell, %z"},
      {{Address}, "w", 'w', "%p = address $local store %p, %a %r: i32 = load %p"},
      {{Address}, "w", 'w', exchange("$Dynamic", "barrier", 33)},
      {{GlobalAddress}, "", 'w', "%p = global_address @table %r: i32 = load %p"},
      {{GlobalAddress}, "", 'w', "%p = global_address @pointer %q: ptr = load %p %r: i32 = load %q"},
      {{PtrAdd}, "pl", 'p', "%r = ptradd %a, %b"},
      {{Load, Store}, "T", 'T', "store %cell, %a %r: ? = load %cell"},
      {{Load, Store}, "w", 'w', "store %cell, %a release %r: i32 = load %cell acquire"},
      {{Fence}, "w", 'w', "store %cell, %a fence seq_cst %r: i32 = load %cell"},
      {{IsShared, IsLocal}, "bb", 'b', anywhere + "%r = # %p"},
      {{SharedOffset, SharedPointer},
       "",
       'b',
       "%s = address $shared %o = shared_offset %s %n = add %o, i32 8 %p = shared_pointer %n %q = ptradd %s, i64 8 %r "
       "= eq %p, %q"},
      {{Allocate, Free}, "w", 'w', "%p = allocate i64 16 store %p, %a %r: i32 = load %p free %p"},
      {atomics, "TT", 'T', "store %cell, %a %r = # %cell, %b relaxed"},
      {{AtomicCas}, "TTT", 'T', "store %cell, %a %r = # %cell, %b, %c relaxed"},
      {{AtomicAdd},
       "w",
       'w',
       "%s = address $shared %first = eq %Local, i32 0 if %first { store %s, i32 0 } barrier "
       "%old = atomic_add %s, %a relaxed barrier %r: i32 = load %s"},
      {{Barrier}, "w", 'w', exchange("$shared", "barrier", 33)},
      {{BarrierCount}, "b", 'w', "%r = barrier_count %a"},
      {{GridBarrier},
       "w",
       'w',
       "store %cell, %a grid_barrier %j = xor %Thread, i32 256 %d = sub %j, %Thread %n = mul %d, i32 16 "
       "%w: i64 = sext %n %other = ptradd %cell, %w %r: i32 = load %other",
       true},
      {{NamedBarrier}, "w", 'w', exchange("$shared", "named_barrier i32 1, i32 64", 33), true},
      {{NamedArrive},
       "w",
       'w',
       exchange("$shared",
                "%gives = ult %Local, i32 32 if %gives { named_arrive i32 1, i32 64 exit } named_barrier i32 1, i32 64",
                33),
       true},
      {{SyncWarp}, "w", 'w', exchange("$shared", "sync_warp i32 -1", 17)},
      {{Ballot}, "b", 'w', "%r = ballot i32 -1, %a"},
      {{MatchAny}, "T", 'w', "%r = match_any i32 -1, %a"},
      {shuffles, "Tw", 'T',
       "%n = and %b, i32 31 %r = # i32 -1, %a, %n, i32 32 %s = # i32 -1, %a, i32 3, i32 8 store %cell, %s"},
      {{ActiveMask}, "b", 'w', "%r: i32 = if %a { %m = active_mask yield %m } else { yield i32 0 }"},
      {{Print},
       "w",
       'w',
       "%f = global_address @format %l = address $local store %l, %a print %f, %l %r = const i32 1",
       true},
      {{Trap}, "b", 'w', "if %a { trap null } %r = const i32 1", true},
      {{Clock}, "", 'b', "%x = clock %y = clock %r = sle %x, %y"},
      {{If}, "bww", 'w', "%r: i32 = if %a { store %cell, %c yield %b } else { yield %c }"},
      {{Block, Break}, "bww", 'w', "%r: i32 = block ^out { if %a { break ^out %b } store %cell, %b yield %c }"},
      {{Loop, Continue},
       "ww",
       'w',
       "%n = and %a, i32 7 %r: i32 = loop %i = i32 0, %s = %b { %done = eq %i, %n if %done { break %s } "
       "%j = add %i, i32 1 %skips = eq %i, i32 2 if %skips { continue %j, %s } %t = mul %s, i32 3 continue %j, %t }"},
      {{Exit}, "b", 'w', "if %a { exit } %r = const i32 1", true},
      {{Unreachable},
       "bww",
       'w',
       "%r: i32 = block ^out { if %a { break ^out %b } else { break ^out %c } unreachable }"},
  };
}

/// For an op with no such variable, one type that nothing reads.
std::vector<ir::Type> typesIn(ir::TypeClass typeClass) {
  if (typeClass == ir::TypeClass::None) return {ir::Type::I32};
  std::vector<ir::Type> types;
  for (int i = 0; i <= static_cast<int>(ir::Type::Ptr); ++i) {
    if (belongsTo(static_cast<ir::Type>(i), typeClass)) types.push_back(static_cast<ir::Type>(i));
  }
  return types;
}

ConformanceCase instantiate(const Script& script, ir::Opcode op, ir::Type t, ir::Type u) {
  const auto typeOf = [&](char letter) {
    return letter == 'T' ? t : letter == 'U' ? u : letter == 'd' ? ir::Type::F64 : *ir::fixedType(letter);
  };
  ConformanceCase test{.op = op, .result = typeOf(script.result), .runsAlone = script.runsAlone};
  std::ranges::transform(script.inputs, std::back_inserter(test.inputs), typeOf);
  for (const char c : script.text) test.text += c == '?' ? nameOf(t) : c == '#' ? nameOf(op) : std::string_view(&c, 1);
  return test;
}

bool converts(ir::Opcode op, ir::Type from, ir::Type to) {
  if (op == Trunc) return bitWidth(to) < bitWidth(from);
  if (op == ZExt || op == SExt) return bitWidth(to) > bitWidth(from);
  return op != Bitcast || bitWidth(to) == bitWidth(from);
}

void addArithmetic(ir::Opcode op, std::vector<ConformanceCase>& cases) {
  const ir::OpInfo& info = infoOf(op);
  const std::string_view operands = std::string_view("%a, %b, %c").substr(0, 4 * info.operands.size() - 2);
  for (const ir::Type t : typesIn(info.t)) {
    for (const ir::Type u : typesIn(info.u)) {
      if (!converts(op, t, u)) continue;
      ConformanceCase test = instantiate({{}, info.operands, info.result[0]}, op, t, u);
      test.text = fmt::format("%r: {} = {} {}", nameOf(test.result), info.name, operands);
      cases.push_back(std::move(test));
    }
  }
}

}  // namespace

std::vector<ConformanceCase> conformanceCases() {
  std::vector<ConformanceCase> cases;
  for (const Script& script : scripts()) {
    for (const ir::Opcode op : script.ops) {
      for (const ir::Type t : typesIn(script.inputs.starts_with('T') ? infoOf(op).t : ir::TypeClass::None)) {
        cases.push_back(instantiate(script, op, t, t));
      }
    }
  }
  for (size_t i = 0; i < std::size(ir::kOpTable); ++i) {
    const auto op = static_cast<ir::Opcode>(i);
    if (has(op, ir::Pure) && std::ranges::count(cases, op, &ConformanceCase::op) == 0) addArithmetic(op, cases);
  }
  return cases;
}

}  // namespace rewarp::conformance
