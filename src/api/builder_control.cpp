#include <fmt/core.h>

#include <utility>

#include "api/draft.h"

namespace rewarp {

using ir::Opcode;
using State = Builder::State;

namespace {

/// While it lasts, ops go to a construct's region.
class Inside {
 public:
  Inside(State& state, ir::OpId construct, size_t region = 0)
      : state_(state), outer_(std::exchange(state.region, &state.kernel()[construct].regions[region].ops)) {
    if (++state.depth <= ir::kMaxNesting) return;
    state.mistake(fmt::format("regions nest more than {} deep", ir::kMaxNesting), "flatten them");
  }
  Inside(const Inside&) = delete;
  Inside& operator=(const Inside&) = delete;

  ~Inside() {
    --state_.depth;
    state_.region = outer_;
  }

 private:
  State& state_;
  std::vector<ir::OpId>* outer_;
};

bool checkLabel(State& state, const Label& label) {
  if (label.owner == state.owner && label.index < state.kernel().opCount()) return true;
  state.mistake("a jump's label does not belong to this kernel", "use that of an enclosing block or loop");
  return false;
}

/// A number takes the type of its receiver, if that is known.
Values resolveAll(State& state, const std::vector<Operand>& operands, std::span<const ir::Value> receivers = {}) {
  Values values;
  for (const Operand& operand : operands) {
    std::optional<Type> type;
    if (values.size() < receivers.size()) type = api::toType(state.kernel().typeOf(receivers[values.size()]));
    values.push_back(state.resolve(operand, type));
  }
  return values;
}

std::vector<ir::Value> handlesOf(const Values& values) {
  std::vector<ir::Value> handles;
  for (const Value& value : values) handles.push_back({value.index});
  return handles;
}

/// The first `break` gives a construct its results.
void leave(State& state, ir::OpId construct, const Values& values) {
  const auto [entry, isFirst] = state.results.emplace(construct, values);
  if (isFirst) {
    for (Value& result : entry->second)
      result.index = state.kernel().addResult(construct, api::toIr(result.type)).index;
  }
  state.out().breakFrom(construct, handlesOf(values));
}

Values resultsOf(const State& state, ir::OpId construct) {
  const auto found = state.results.find(construct);
  return found == state.results.end() ? Values() : found->second;
}

void fill(State& state, ir::OpId construct, size_t region, const std::function<void()>& body) {
  const Inside inside(state, construct, region);
  if (body) body();
  state.here = state.kernel()[construct].location;
  if (!state.hasEnded()) leave(state, construct, {});
}

}  // namespace

void Builder::when(const Operand& condition, const std::function<void()>& then,
                   const std::function<void()>& otherwise) {
  state_->inKernelAt(condition.caller);
  const ir::Value test{state_->resolve(condition, Type::Bool).index};
  const ir::OpId id = state_->out().ifElse(test);
  fill(*state_, id, 0, then);
  fill(*state_, id, 1, otherwise);
}

Values Builder::block(const std::function<void(const Label&)>& body, Caller caller) {
  state_->inKernelAt(caller);
  const ir::OpId id = state_->out().block();
  fill(*state_, id, 0, [&] { body({state_->owner, id.index}); });
  return resultsOf(*state_, id);
}

Values Builder::loop(const std::vector<Operand>& initial, const std::function<void(const Label&, const Values&)>& body,
                     Caller caller) {
  State& state = *state_;
  state.inKernelAt(caller);
  Values carried = resolveAll(state, initial);
  const ir::OpId id = state.out().loop(handlesOf(carried));
  for (size_t i = 0; i < carried.size(); ++i) carried[i].index = state.kernel()[id].regions[0].parameters[i].index;
  fill(state, id, 0, [&] {
    body({state.owner, id.index}, carried);
    if (!state.hasEnded()) state.out().continueWith(id, handlesOf(carried));
  });
  return resultsOf(state, id);
}

void Builder::breakFrom(const Label& label, const std::vector<Operand>& results, Caller caller) {
  state_->inKernelAt(caller);
  if (!checkLabel(*state_, label)) return;
  const ir::OpId target{label.index};
  leave(*state_, target, resolveAll(*state_, results, state_->kernel()[target].results));
}

void Builder::continueWith(const Label& loop, const std::vector<Operand>& next, Caller caller) {
  state_->inKernelAt(caller);
  if (!checkLabel(*state_, loop)) return;
  const ir::Op& target = state_->kernel()[ir::OpId{loop.index}];
  const Values values =
      resolveAll(*state_, next, target.opcode == Opcode::Loop ? target.regions[0].parameters : target.results);
  state_->out().continueWith({loop.index}, handlesOf(values));
}

void Builder::forRange(const Operand& begin, const Operand& end, const Operand& step,
                       const std::function<void(Value)>& body) {
  forRange(begin, end, step, {}, [&](const Value& index, const Values&) {
    body(index);
    return Values();
  });
}

Values Builder::forRange(const Operand& begin, const Operand& end, const Operand& step,
                         const std::vector<Operand>& initial, const std::function<Values(Value, const Values&)>& body) {
  const Caller caller = begin.caller;
  state_->inKernelAt(caller);
  Type type = begin.type;
  for (const Operand* bound : {&step, &end, &begin}) {
    if (const Value* value = std::get_if<Value>(&bound->content)) type = value->type;
  }
  std::vector<Operand> start = initial;
  start.emplace_back(state_->resolve(begin, type));

  const auto iterate = [&](const Label& label, Values carried) {
    const Operand index(carried.back(), caller);
    carried.pop_back();
    when({index < end, caller}, {}, [&] { breakFrom(label, {carried.begin(), carried.end()}, caller); });
    const Values updated = body(std::get<Value>(index.content), carried);
    if (state_->hasEnded()) return;
    std::vector<Operand> next(updated.begin(), updated.end());
    next.emplace_back(index + step);
    continueWith(label, next, caller);
  };
  return loop(start, iterate, caller);
}

}  // namespace rewarp
