#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "interpreter/block.h"
#include "interpreter/origins.h"
#include "interpreter/races.h"

namespace rewarp::interpreter {

/// Where an undefined value becomes a fault.
enum class Use : uint8_t { Branch, Address, Mask, Barrier, GlobalStore };

/// Puts faults into words, in terms of the user's source. FaultLog adds the code and the severity.
class Wording {
 public:
  Wording(const ir::Program& program, const ir::Kernel& kernel, const Code& code, const runtime::Launch& launch,
          const BlockSequence& blocks)
      : program_(program), kernel_(kernel), code_(code), launch_(launch), blocks_(blocks) {}

  Diagnostic race(const Step& step, const Object& object, const Race& race) const;
  /// `object` is null for an address that belongs to none.
  Diagnostic outOfBounds(const Step& step, const Object* object, uint64_t address) const;
  Diagnostic readOnly(const Step& step, const Object& object, uint64_t address) const;
  Diagnostic badFree(const Step& step, const Object* object, uint64_t address) const;
  Diagnostic misaligned(const Step& step, const Object& object, uint64_t address, uint32_t alignment) const;
  Diagnostic uninitialized(const Step& step, const Origin& origin, Use use) const;
  Diagnostic assertion(const Step& step, std::string_view text) const;

  Diagnostic divergentBarrier(const Step& step, const Thread& other) const;
  Diagnostic oversizedBarrier(const Step& step) const;
  Diagnostic absentBlock(const Step& step, uint64_t block) const;
  Diagnostic oversizedGrid(const Step& step, uint64_t room) const;
  Diagnostic missingFromMask(const Step& step) const;
  Diagnostic absentMember(const Step& step, const Thread& member) const;

  Diagnostic deadlock(const Step& step, uint64_t blocksNotStarted) const;
  Diagnostic endlessLoop(const Step& step) const;
  Diagnostic timeout(const Step& step, double seconds, uint64_t blocksFinished) const;

 private:
  SourceLocation locate(Site site) const;
  SourceLocation locateLoop(Site site) const;
  std::string name(uint64_t block, uint32_t thread) const;
  std::string name(const Step& step) const { return name(step.block.index, step.thread.index); }
  std::string names(uint64_t block, uint32_t thread, uint64_t otherBlock, uint32_t otherThread) const;
  std::string fixForRace(const Step& step, const Race& race) const;

  const ir::Program& program_;
  const ir::Kernel& kernel_;
  const Code& code_;
  const runtime::Launch& launch_;
  const BlockSequence& blocks_;
};

}  // namespace rewarp::interpreter
