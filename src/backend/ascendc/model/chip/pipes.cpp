#include "backend/ascendc/model/chip/pipes.h"

#include <algorithm>

#include "backend/ascendc/model/chip/trap.h"

namespace ascend_model {
namespace {

using AscendC::HardEvent;

constexpr const char* kPipeNames[] = {"S", "V", "MTE2", "MTE3", "FIX"};
constexpr int kFirstReservedId = 6;

pipe_t sourceOf(HardEvent event) { return static_cast<pipe_t>(static_cast<int>(event) / 8); }
pipe_t targetOf(HardEvent event) { return static_cast<pipe_t>(static_cast<int>(event) % 8); }

std::string nameOf(HardEvent event) {
  return std::string(kPipeNames[sourceOf(event)]) + "_" + kPipeNames[targetOf(event)];
}

void join(Stamps& into, const Stamps& other) {
  for (int pipe = 0; pipe < kPipes; ++pipe) into[pipe] = std::max(into[pipe], other[pipe]);
}

}  // namespace

void Pipes::issue(pipe_t pipe, bool isAutomatic) {
  pipe_ = pipe;
  isAutomatic_ = isAutomatic;
  if (isAutomatic) return;
  // The scalar pipe hands out all instructions, so none starts before what that pipe has waited for.
  join(known_[pipe], known_[PIPE_S]);
  ++issued_[pipe];
  sites_[pipe].push_back(context().site);
}

void Pipes::check(const Uses& uses, Access access, const char* memory) {
  const Stamps& known = known_[pipe_];
  for (int pipe = 0; pipe < kPipes; ++pipe) {
    if (uses.writes[pipe] > known[pipe]) order(pipe, uses.writes[pipe], "writes", memory);
    if (access == Access::Write && uses.reads[pipe] > known[pipe]) order(pipe, uses.reads[pipe], "reads", memory);
  }
}

void Pipes::order(int earlier, uint32_t stamp, const char* verb, const char* memory) {
  if (earlier == pipe_ && (pipe_ == PIPE_S || pipe_ == PIPE_V)) return;
  if (isAutomatic_) {
    known_[PIPE_S][earlier] = stamp;
    return;
  }
  const std::vector<Site>& sites = sites_[earlier];
  const std::string other = describe(sites[sites.size() - 1 - (issued_[earlier] - stamp)]);
  const std::string from = kPipeNames[earlier];
  // The cube core waits for a message from the scalar pipe.
  const std::string to = kPipeNames[pipe_ == PIPE_FIX && earlier == PIPE_MTE3 ? PIPE_S : pipe_];
  const std::string fix =
      earlier == pipe_ ? "PipeBarrier<PIPE_" + from + ">()" : "a queue or the event " + from + "_" + to;
  fail("pipe_hazard", "it can overtake %s, which %s the same bytes of %s; put %s between them", other.c_str(), verb,
       memory, fix.c_str());
}

void Pipes::record(Uses& uses, Access access) const {
  if (!isAutomatic_) (access == Access::Read ? uses.reads : uses.writes)[pipe_] = issued_[pipe_];
}

Stamps Pipes::knownAfter(pipe_t pipe) const {
  Stamps stamps = known_[pipe];
  join(stamps, known_[PIPE_S]);
  stamps[pipe] = issued_[pipe];
  return stamps;
}

void Pipes::pass(pipe_t from, pipe_t to) { join(known_[to], knownAfter(from)); }

void Pipes::barrier(pipe_t pipe) {
  if (pipe != PIPE_ALL) return pass(pipe, pipe);
  known_.fill(issued_);
  for (std::vector<Site>& sites : sites_) sites.clear();
}

void Pipes::set(HardEvent event, int id) {
  Flag& raised = flag(event, id);
  if (raised.passes) {
    fail("event_unmatched", "%s %d is still set by %s, which can hang the core", nameOf(event).c_str(), id,
         describe(raised.site).c_str());
  }
  raised.passes = knownAfter(sourceOf(event));
  raised.site = context().site;
}

void Pipes::wait(HardEvent event, int id) {
  Flag& awaited = flag(event, id);
  if (!awaited.passes)
    fail("event_unmatched", "nothing has set %s %d, so it waits for ever", nameOf(event).c_str(), id);
  join(known_[targetOf(event)], *awaited.passes);
  awaited.passes.reset();
}

int Pipes::fetch(HardEvent event, bool keeps) {
  for (int id = 0; id < kEventIds; ++id) {
    Flag& candidate = flag(event, id);
    if (candidate.isHeld) continue;
    candidate.isHeld = keeps;
    candidate.wasFetched = true;
    return id;
  }
  fail("event_budget", "all %d ids of %s are taken; queues hold one for each buffer", kEventIds, nameOf(event).c_str());
}

void Pipes::release(HardEvent event, int id) {
  if (id < 0 || id >= kEventIds || !flag(event, id).isHeld) {
    fail("event_unmatched", "%s %d was not allocated", nameOf(event).c_str(), id);
  }
  flag(event, id).isHeld = false;
}

void Pipes::requireUsable(HardEvent event, int id) const {
  if (id >= 0 && id < kEventIds && (id < kFirstReservedId || flags_[static_cast<int>(event)][id].wasFetched)) return;
  fail("event_budget", "%d is not an id from 0 to %d; take one from TPipe", id, kFirstReservedId - 1);
}

void Pipes::finish() {
  for (auto& ids : flags_) {
    for (Flag& left : ids) {
      if (left.passes) fail("event_unmatched", "nothing waits for the flag of %s", describe(left.site).c_str());
      left = {};
    }
  }
  barrier(PIPE_ALL);
}

}  // namespace ascend_model
