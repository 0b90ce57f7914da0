#include <algorithm>
#include <utility>

#include "writer.h"

namespace rewarp::testing {

using namespace ir;
using enum Opcode;

void Writer::statements() {
  for (uint32_t n = below(5); n != 0 && statementsLeft_ > 0; --n) statement();
}

void Writer::statement() {
  --statementsLeft_;
  if (lanesDrift() && oneIn(4)) return waitForOthers();
  if (style_ == Style::Flat) return oneIn(4) ? branchOrBlock() : oneIn(4) ? copyRecords() : readInput();
  if (style_ == Style::Recurrent) {
    statementsLeft_ = 0;
    return recurrence(1);
  }
  if (oneIn(4)) return idiom();
  const uint32_t kind = below(22);
  if (kind < 4 && open_.size() < 6) return branchOrBlock();
  if (kind < 6 && loopDepth_ < 2) return loop();
  if (kind < 8 && (exitsApart_ || !open_.empty())) return when(condition(), [&] { jump(); });
  if (kind < 10 && together()) return blockWide();
  if (kind < 12 && (together() || oneIn(4))) return warpWide();
  if (kind < 14) return readInput();
  if (kind < 16) return useLocalArray();
  if (kind < 17) return globalAtomic();
  if (kind < 19) return indexArithmetic();
  for (int i = 0; i < 4; ++i) anyOp();
}

/// Ends the region with a break if `body` has not ended it.
void Writer::inside(Open open, size_t region, const Body& body) {
  const Builder outer = std::exchange(out_, out_.inside(open.id, region));
  const size_t visible = known_.size();
  open_.push_back(open);
  body();
  const std::vector<OpId>& ops = kernel_[open.id].regions[region].ops;
  if (ops.empty() || !kernel_[ops.back()].has(Terminator)) out_.breakFrom(open.id, valuesFor(kernel_[open.id].results));
  open_.pop_back();
  known_.resize(visible);
  out_ = outer;
}

void Writer::when(Value condition, const Body& body) {
  const OpId id = out_.ifElse(condition);
  inside({id, false}, 0, body);
  inside({id, false}, 1, [] {});
}

/// `for (i = first; i < end; i = step(i, by))`, or while `i > end` for a shift to the right.
void Writer::countedLoop(Value first, Value end, Opcode step, Value by, const std::function<void(Value)>& body) {
  const OpId id = out_.loop({first});
  inside({id, false}, 0, [&] {
    const Value i = kernel_[id].regions[0].parameters[0];
    when(step == AShr ? op(SLe, i, end) : op(SLe, end, i), [&] { out_.breakFrom(id); });
    body(i);
    out_.continueWith(id, {op(step, i, by)});
  });
}

std::vector<Type> Writer::someTypes() {
  std::vector<Type> types(below(3));
  for (Type& type : types) type = oneIn(4) ? Type::I1 : typeIn(TypeClass::Any);
  return types;
}

std::vector<Value> Writer::valuesFor(const std::vector<Value>& receivers) {
  std::vector<Value> values;
  for (const Type type : typesOf(kernel_, receivers)) {
    values.push_back(oneIn(4) ? out_.constant(type, cornerBits(type)) : pick(type));
  }
  return values;
}

/// Ends the region with any jump that keeps threads together wherever they need to be.
void Writer::jump() {
  if ((together() || exitsApart_) && oneIn(open_.size() == 1 ? 2 : 6)) return void(out_.emit(Exit));
  std::vector<Open> targets = open_;
  std::erase_if(targets, [&](const Open& open) { return open.together != together(); });
  const Open target = targets[below(std::max<size_t>(targets.size() - 1, 1))];
  if (!target.next || oneIn(2)) return void(out_.breakFrom(target.id, valuesFor(kernel_[target.id].results)));
  std::vector<Value> values = valuesFor(kernel_[target.id].regions[0].parameters);
  values[0] = target.next;
  out_.continueWith(target.id, values);
}

void Writer::branchOrBlock() {
  const bool stayTogether = together() && oneIn(3);
  const std::vector<Type> types = someTypes();
  const OpId id = oneIn(4) ? out_.block(types) : out_.ifElse(condition(stayTogether || oneIn(6)), types);
  for (size_t region = 0; region < kernel_[id].regions.size(); ++region) {
    inside({id, stayTogether}, region, [&] {
      if (region == 1 && oneIn(2)) return;
      if (!oneIn(4)) observe(pick(Type::I32));
      statements();
      if (kernel_[id].opcode == Block || oneIn(4)) when(condition(), [&] { jump(); });
      if (oneIn(2)) statements();
      if (oneIn(6)) jump();
    });
  }
  for (const Value result : kernel_[id].results) remember(result);
  if (!types.empty() && oneIn(3)) when(convert(kernel_[id].result(), Type::I1), [&] { jump(); });
  if (!types.empty() && oneIn(2)) observe(kernel_[id].results.back());
}

void Writer::loop() {
  const bool stayTogether = together() && oneIn(2);
  const bool uniform = stayTogether || oneIn(3);
  const bool strided = !uniform && oneIn(3);
  const Value first = strided ? thread_ : i32(below(2));
  const Value end = strided    ? i32(below(3 * blockSize_))
                    : oneIn(2) ? i32(below(5))
                               : op(URem, pick(Type::I32, uniform), 5);
  std::vector<Value> initial{first};
  for (const Type type : someTypes()) initial.push_back(pick(type));
  const OpId id = out_.loop(initial, someTypes());
  const std::vector<Value>& parameters = kernel_[id].regions[0].parameters;

  ++loopDepth_;
  inside({id, stayTogether}, 0, [&] {
    for (const Value parameter : parameters) remember(parameter, stayTogether && parameter == parameters[0]);
    const Value next = op(Add, parameters[0], strided ? blockSize_ : 1);
    const auto leave = [&] { out_.breakFrom(id, valuesFor(kernel_[id].results)); };
    const auto repeat = [&] {
      std::vector<Value> values = valuesFor(parameters);
      values[0] = next;
      out_.continueWith(id, values);
    };
    const auto body = [&] {
      observe(parameters.back());
      statements();
      statements();
    };
    const uint32_t shape = below(4);
    const bool testsLast = shape == 0;
    if (testsLast) body();
    if (!testsLast) open_.back().next = next;
    const Value more = op(SLt, testsLast ? next : parameters[0], end);
    if (shape >= 2) {
      when(out_.logicalNot(more), leave);
      body();
      return repeat();
    }
    const OpId test = out_.ifElse(more);
    inside({test, stayTogether}, 0, [&] {
      if (!testsLast) body();
      repeat();
    });
    inside({test, stayTogether}, 1, leave);
    // A statement in the body may break from the test.
    if (!testsLast) return leave();
    out_.emit(Unreachable);
  });
  --loopDepth_;
  for (const Value result : kernel_[id].results) remember(result);
  if (!kernel_[id].results.empty() && oneIn(2)) observe(kernel_[id].result());
}

/// Each thread takes a choice of its own through a loop or an `if` with barriers, and acts on it next to the join.
/// An optimiser is tempted to move that branch across.
void Writer::chooseAcrossJoin() {
  const auto is = [&](Value state) { return op(oneOf({Eq, Ne, ULt}), state, below(3)); };
  const auto act = [&](Value chosen) {
    if (!oneIn(4)) out_.emit(Barrier);
    if (!oneIn(4)) when(chosen, [&] { observe(thread_); });
  };
  const auto changed = [&](Value state, Value chosen) {
    return oneIn(4) ? i32(below(3)) : out_.emit(Select, {chosen, i32(below(4)), state});
  };
  const Value first = op(And, op(Add, thread_, pick(Type::I32)), 3);
  const bool loops = oneIn(2);
  const OpId id = loops ? out_.loop({i32(0), first}, {{Type::I32}}) : out_.ifElse(condition(true), {{Type::I32}});
  for (size_t region = 0; region < kernel_[id].regions.size(); ++region) {
    inside({id, true}, region, [&] {
      const std::vector<Value> carried = kernel_[id].regions[region].parameters;
      const Value state = loops ? carried[1] : first;
      const Value chosen = is(state);
      act(chosen);
      if (loops) when(op(SLt, op(And, count_, 3), carried[0]), [&] { out_.breakFrom(id, {state}); });
      act(is(state));
      const Value next = changed(state, chosen);
      loops ? out_.continueWith(id, {op(Add, carried[0], 1), next}) : out_.breakFrom(id, {next});
    });
  }
  when(is(kernel_[id].result()), [&] { observe(global_); });
  if (oneIn(2)) observe(kernel_[id].result());
}

}  // namespace rewarp::testing
