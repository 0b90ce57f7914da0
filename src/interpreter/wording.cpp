#include "interpreter/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include "ir/trap.h"
#include "support/strings.h"

namespace rewarp::interpreter {
namespace {

using fmt::format;

std::string coordinates(uint64_t index, Dim3 extents) {
  const Dim3 at = positionOf(index, extents);
  if (extents.z > 1) return format("({}, {}, {})", at.x, at.y, at.z);
  return extents.y > 1 ? format("({}, {})", at.x, at.y) : std::to_string(at.x);
}

int64_t elementSize(const Object& object) { return std::max(object.elementSize, 1U); }

/// Such as "shared `partial[32]`".
std::string element(const Object& object, uint64_t address) {
  constexpr std::string_view kKinds[] = {"", "", "constant ", "constant ", "parameter ", "shared ", "local ", ""};
  const std::string_view kind = kKinds[static_cast<size_t>(object.kind)];
  const auto offset = static_cast<int64_t>(address - object.address);
  const int64_t size = elementSize(object);
  const int64_t index = offset / size - (offset % size < 0 ? 1 : 0);
  if (object.kind == Object::Kind::Heap) return format("byte {} of an allocation", offset);
  if (object.name.empty()) return format("byte {} of an unnamed {}object", offset, kind);
  const bool isScalar = object.kind != Object::Kind::Tensor && object.size == object.elementSize && index == 0;
  return isScalar ? format("{}`{}`", kind, object.name) : format("{}`{}[{}]`", kind, object.name, index);
}

std::string_view verb(const Instruction& access) {
  return access.action == Action::Store ? "writes" : access.action == Action::Update ? "updates" : "reads";
}

std::string_view participle(const Instruction& access) {
  return access.action == Action::Store ? "written" : access.action == Action::Update ? "updated atomically" : "read";
}

std::string_view consequence(Use use) {
  switch (use) {
    case Use::Branch: return "decides a branch";
    case Use::Address: return "goes into an address";
    case Use::Mask: return "goes into a warp mask";
    case Use::Barrier: return "chooses a named barrier";
    default: return "reaches global memory";
  }
}

}  // namespace

// An op that the front end made up has no line, but the ones that follow it do.
SourceLocation Wording::locate(Site site) const {
  while (site < code_.size() && code_[site].op->location.line == 0) ++site;
  return program_.resolve(site < code_.size() ? code_[site].op->location : kernel_.location);
}

SourceLocation Wording::locateLoop(Site site) const {
  const uint32_t loop = code_[site].loop;
  return loop == 0 ? program_.resolve(kernel_.location) : locate(code_.loops[loop].head - 1);
}

std::string Wording::name(uint64_t block, uint32_t thread) const {
  return format("thread {} of block {}", coordinates(thread, launch_.block), coordinates(block, launch_.grid));
}

std::string Wording::names(uint64_t block, uint32_t thread, uint64_t otherBlock, uint32_t otherThread) const {
  if (block != otherBlock) return format("{} and {}", name(block, thread), name(otherBlock, otherThread));
  return format("threads {} and {} of block {}", coordinates(thread, launch_.block),
                coordinates(otherThread, launch_.block), coordinates(block, launch_.grid));
}

Diagnostic Wording::race(const Step& step, const Object& object, const Race& race) const {
  struct Side {
    uint64_t block;
    uint32_t thread;
    Site site;
  };
  Side first{step.block.index, step.thread.index, step.thread.site};
  Side second{blocks_[race.earlier.block - 1], race.earlier.thread, race.earlier.site};
  // The fault is located at the read, whichever came first in this schedule.
  if (code_[second.site].action == Action::Load ||
      (code_[second.site].action == Action::Update && code_[first.site].action == Action::Store))
    std::swap(first, second);

  const std::string_view between = first.block == second.block ? "no barrier" : "no fence and flag";
  return {
      .message = format("{} race on {}{}", names(first.block, first.thread, second.block, second.thread),
                        element(object, race.address), race.isBenign ? ", though each write is of the same value" : ""),
      .location = locate(first.site),
      .label = format("{} here", participle(code_[first.site])),
      .related = {{locate(second.site), format("{} here, with {} between", participle(code_[second.site]), between)}},
      .suggestedFix = fixForRace(step, race)};
}

std::string Wording::fixForRace(const Step& step, const Race& race) const {
  const Site low = std::min<Site>(step.thread.site, race.earlier.site);
  const Site high = std::max<Site>(step.thread.site, race.earlier.site);
  if (blocks_[race.earlier.block - 1] != step.block.index) {
    return "no barrier orders two blocks: use atomics, give each block its own element, or call __threadfence() "
           "before setting the flag that hands the value over";
  }
  if (low == high || race.isBenign) return "let only one thread write it, or use an atomic";

  const bool inOneWarp = race.earlier.thread / kWarpSize == step.thread.warp();
  const std::string_view alternative = inOneWarp ? "; __syncwarp() will do if only one warp is involved" : "";
  if (locate(low).line == locate(high).line) {
    return format("use an atomic, or split line {} with __syncthreads() between its read and its write{}",
                  locate(low).line, alternative);
  }
  // With a barrier between the two already, they meet when a loop comes round.
  const bool wrapsAround =
      code_[high].loop != 0 && std::any_of(&code_[low], &code_[high], [](const Instruction& instruction) {
        return instruction.action == Action::Barrier;
      });
  return format("put __syncthreads() after line {}{}{}", locate(wrapsAround ? high : low).line,
                wrapsAround ? ", before the next iteration" : "", alternative);
}

Diagnostic Wording::outOfBounds(const Step& step, const Object* object, uint64_t address) const {
  Diagnostic diagnostic{.location = locate(step.thread.site), .label = format("{} here", participle(step.instruction))};
  const std::string access = format("{} {}", name(step), verb(step.instruction));
  if (!object) {
    constexpr uint64_t kNearNull = 1 << 20;
    diagnostic.message = address < kNearNull
                             ? format("{} through a null pointer", access)
                             : format("{} address {:#x}, which is in no tensor or variable", access, address);
    diagnostic.suggestedFix = "check where the pointer comes from";
    return diagnostic;
  }
  if (object->isFreed) {
    diagnostic.message = format("{} {} that has been freed", access, element(*object, address));
    diagnostic.suggestedFix = "free it only after its last use";
    return diagnostic;
  }
  // Where a wide access starts inside the object, the element to name is the first one outside.
  const uint64_t outside = object->holds(address, 0) ? object->address + object->size : address;
  const std::string_view unit = object->kind == Object::Kind::Heap ? "byte" : "element";
  diagnostic.message = format("{} {}, out of bounds of its {}", access, element(*object, outside),
                              counted(object->size / elementSize(*object), unit));
  diagnostic.suggestedFix = "guard the access, or check the index and the size";
  if (!object->isVariable()) return diagnostic;

  const ir::Variable& variable = kernel_.variables[object->storage];
  if (variable.location.line != 0) diagnostic.related = {{program_.resolve(variable.location), "declared here"}};
  if (variable.space == ir::Variable::Space::DynamicShared) {
    diagnostic.suggestedFix =
        format("check the index, or launch with more than {} of dynamic shared memory", counted(object->size, "byte"));
  }
  return diagnostic;
}

Diagnostic Wording::readOnly(const Step& step, const Object& object, uint64_t address) const {
  return {
      .message = format("{} {} {}, which is read-only", name(step), verb(step.instruction), element(object, address)),
      .location = locate(step.thread.site),
      .label = "written here",
      .suggestedFix = "write to a copy, or to a __device__ variable"};
}

Diagnostic Wording::badFree(const Step& step, const Object* object, uint64_t address) const {
  const std::string target = object ? element(*object, address) : format("address {:#x}", address);
  return {.message = object && object->isFreed
                         ? format("{} frees an allocation that has been freed already", name(step))
                         : format("{} frees {}, which is not an address that malloc gave", name(step), target),
          .location = locate(step.thread.site),
          .label = "freed here",
          .suggestedFix = "free each allocation once, by the address of its first byte"};
}

Diagnostic Wording::misaligned(const Step& step, const Object& object, uint64_t address, uint32_t alignment) const {
  return {.message =
              format("{} {} {} with a type that needs {}-byte alignment, but its address is off by {}", name(step),
                     verb(step.instruction), element(object, address), alignment, counted(address % alignment, "byte")),
          .location = locate(step.thread.site),
          .label = format("{} here", participle(step.instruction)),
          .suggestedFix = format("make the offset a multiple of {} bytes, or use a narrower type", alignment)};
}

Diagnostic Wording::uninitialized(const Step& step, const Origin& origin, Use use) const {
  Diagnostic diagnostic{.location = locate(origin.site), .label = "read here"};
  const std::string reader = name(origin.block, origin.thread);
  if (origin.object) {
    diagnostic.message =
        format("{} reads {}, which was never written", reader, element(*origin.object, origin.address));
    diagnostic.suggestedFix = origin.object->kind == Object::Kind::Tensor
                                  ? "write it first; if the kernel needs its contents, make it `read_write` in the spec"
                                  : "write it first, or do not read it";
  } else if (origin.undef) {
    diagnostic.message = format("{} reads a variable that was never set", reader);
    diagnostic.suggestedFix = "give the variable a value on every path";
    // An `undef` is located at the last read that it may reach, so a use above that line is an earlier read.
    const SourceLocation lastRead = program_.resolve(code_[*origin.undef].op->location);
    if (lastRead.line != 0 && lastRead.line <= diagnostic.location.line) diagnostic.location = lastRead;
  } else {
    diagnostic.message = format("{} shuffles from lane {}, which takes no part", reader, origin.address);
    diagnostic.suggestedFix = "keep that lane running with a neutral value, or ignore what comes from it";
  }
  diagnostic.message += format(", and the value {}", consequence(use));
  if (locate(step.thread.site).line != diagnostic.location.line) {
    diagnostic.related.push_back({locate(step.thread.site), format("it {} here", consequence(use))});
  }
  return diagnostic;
}

Diagnostic Wording::assertion(const Step& step, std::string_view text) const {
  if (text == ir::kStackOverflow) {
    return {.message = format("{} has a {}", name(step), text),
            .location = locate(step.thread.site),
            .suggestedFix = ir::kStackOverflowFix};
  }
  return {.message = text.empty() ? format("{} reaches a trap", name(step))
                                  : format("{} fails the assertion `{}`", name(step), text),
          .location = locate(step.thread.site),
          .suggestedFix = "check the kernel's inputs and launch against what it requires"};
}

Diagnostic Wording::divergentBarrier(const Step& step, const Thread& other) const {
  const std::string threads = names(step.block.index, step.thread.index, step.block.index, other.index);
  Diagnostic diagnostic{.message = format("{} reach a barrier in different iterations of a loop", threads),
                        .location = locate(step.thread.site),
                        .label = "one waits here",
                        .suggestedFix = "move __syncthreads() out of code that only some of the block's threads run"};
  const bool isNamed = step.instruction.action == Action::NamedBarrier;
  if (other.site != step.thread.site || isNamed) {
    diagnostic.message = format("{} wait at different barriers", threads);
    diagnostic.related = {{locate(other.site), "the other waits here"}};
  }
  if (isNamed) {
    diagnostic.label = format("one waits at barrier {}, which has {} of its {} threads", step.thread.barrier,
                              step.block.arrivals[step.thread.barrier], step.thread.expected);
    diagnostic.suggestedFix = "check each barrier's number and count, and that whole warps reach it";
  }
  return diagnostic;
}

Diagnostic Wording::oversizedBarrier(const Step& step) const {
  return {.message = format("{} waits at barrier {} for {} threads, but the block has {}", name(step),
                            step.thread.barrier, step.thread.expected, launch_.block.count()),
          .location = locate(step.thread.site),
          .suggestedFix = "count only the threads that take part, or launch a larger block"};
}

Diagnostic Wording::absentBlock(const Step& step, uint64_t block) const {
  return {.message = format("{} waits at a grid barrier, and block {} has ended without reaching it", name(step),
                            coordinates(block, launch_.grid)),
          .location = locate(step.thread.site),
          .suggestedFix = "let every block sync the grid equally often, even one that has no work left"};
}

Diagnostic Wording::oversizedGrid(const Step& step, uint64_t room) const {
  return {.message = format("{} waits at a grid barrier for {} blocks, and a GPU has room for {}", name(step),
                            blocks_.size(), room),
          .location = locate(step.thread.site),
          .suggestedFix = "launch fewer blocks, and let each loop over its share"};
}

Diagnostic Wording::missingFromMask(const Step& step) const {
  return {.message = format("{} is lane {}, which its own mask {:#010x} leaves out", name(step), step.thread.lane(),
                            step.thread.mask),
          .location = locate(step.thread.site),
          .suggestedFix = "name every lane that makes the call in the mask, or keep the others from making it"};
}

Diagnostic Wording::absentMember(const Step& step, const Thread& member) const {
  std::string elsewhere = "at a barrier";
  if (member.state == State::AtExchange) {
    elsewhere = member.mask == step.thread.mask ? "at another kind of warp operation"
                                                : format("with mask {:#010x}", member.mask);
  }
  return {.message = format("{} waits for lane {}, which is in its mask {:#010x} but waits {}", name(step),
                            member.lane(), step.thread.mask, elsewhere),
          .location = locate(step.thread.site),
          .label = format("lane {} waits here", step.thread.lane()),
          .related = {{locate(member.site), format("lane {} waits here", member.lane())}},
          .suggestedFix = "give the same mask in every lane that it names; __ballot_sync() before the branch finds it"};
}

Diagnostic Wording::deadlock(const Step& step, uint64_t blocksNotStarted) const {
  Diagnostic diagnostic{
      .message = format("{} waits for a value that no running thread will write", name(step)),
      .location = locateLoop(step.thread.site),
      .label = "it spins here",
      .suggestedFix = "check the flag's first value, and that the thread that sets it is not waiting too"};
  const auto& threads = step.block.threads;
  const auto blocked = std::ranges::find(threads, State::AtBarrier, &Thread::state);
  if (blocked != threads.end()) {
    diagnostic.related = {{locate(blocked->site), format("{} waits here", name(step.block.index, blocked->index))}};
  }
  if (blocksNotStarted != 0) {
    diagnostic.message += format(", and a GPU has no room for {}", counted(blocksNotStarted, "more block"));
    diagnostic.suggestedFix += "; blocks that wait for later ones must all fit on the device at once";
  }
  return diagnostic;
}

Diagnostic Wording::endlessLoop(const Step& step) const {
  return {
      .message = format("{} never ends: its loop comes back to the same state", name(step)),
      .location = locateLoop(step.thread.site),
      .label = "it loops here",
      .suggestedFix = "check the loop's condition and step; a flag that another block sets must be volatile or atomic"};
}

Diagnostic Wording::timeout(const Step& step, double seconds, uint64_t blocksFinished) const {
  return {.message = format("the kernel did not end in {:g} s; the interpreter finished {} of {}", seconds,
                            blocksFinished, counted(blocks_.size(), "block")),
          .location = locateLoop(step.thread.site),
          .label = format("{} was here", name(step)),
          .suggestedFix = "check that every loop ends, or raise --timeout"};
}

}  // namespace rewarp::interpreter
