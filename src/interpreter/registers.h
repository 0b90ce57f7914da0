#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "interpreter/domain.h"
#include "interpreter/run.h"

namespace rewarp::interpreter {

template <ValueDomain Domain>
struct Register {
  typename Domain::Value value{};
  Shadow shadow;
};

/// The registers that one thread sees.
template <ValueDomain Domain>
struct Frame {
  std::array<Register<Domain>*, 2> banks;

  Register<Domain>& operator[](Slot slot) const { return banks[slot.inFrame][slot.index]; }
};

/// The bits of a value that the launch gives to all of its threads: a parameter, a constant, an extent or an address.
uint64_t launchInvariant(const Run& run, ir::Value value);

/// The registers of all the resident threads.
template <ValueDomain Domain>
class Registers {
 public:
  Registers(const Run& run, Domain& domain) : frameSize_(run.code.frameSize), domain_(domain) {
    for (const ir::Value value : run.code.pool) {
      const ir::Type type = value ? run.kernel.typeOf(value) : ir::Type::I32;
      const uint64_t bits = value ? launchInvariant(run, value) : 0;
      const uint16_t object = type == ir::Type::Ptr ? run.memory.provenanceOf(bits) : 0;
      pool_.push_back({domain.constant(type, bits), {.object = object}});
    }
  }

  void add(const Block& block) {
    if (block.seat == seats_.size()) seats_.emplace_back(block.liveThreads * frameSize_);
  }

  Frame<Domain> of(const Block& block, const Thread& thread) {
    return {{pool_.data(), seats_[block.seat].data() + thread.index * frameSize_}};
  }

  /// For a value that steers the run.
  uint64_t bits(const Register<Domain>& source) const {
    if (const std::optional<uint64_t> known = domain_.bits(source.value)) return *known;
    throw Error(Failure::Unsupported,
                Diagnostic{.code = "unsupported_construct", .message = "an address or a branch depends on data"});
  }

 private:
  size_t frameSize_;
  Domain& domain_;
  std::vector<Register<Domain>> pool_;
  std::vector<std::vector<Register<Domain>>> seats_;
};

}  // namespace rewarp::interpreter
