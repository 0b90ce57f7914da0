#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "ir/program.h"

namespace rewarp {
struct Launch;
}

namespace rewarp::device {

/// The memory through which a kernel on a device prints and fails, so that the text reaches Launch::print and a failed
/// assertion costs no device. It starts with `headerSize()` zeros.
///
/// | bytes | content |
/// | --- | --- |
/// | 4 | 0, or the number of the site that failed first, from 1 |
/// | 4 | how many bytes of records were asked for |
/// | 8 | the address of the failure's text |
/// | 8 for each global, and then for each parameter | its address as the kernel saw it, if a site may name it |
/// | the rest | records: the site's number and the format's address, in 8 bytes each, then the arguments |
struct Log {
  /// A `print`, a `trap`, or a failure that lowering has added.
  struct Site {
    ir::Location location;
    uint32_t argumentBytes = 0;
    std::optional<std::pair<Failure, Diagnostic>> failure;  ///< Only for the last kind.
  };

  static constexpr uint32_t kFailureAt = 0;
  static constexpr uint32_t kUsedAt = 4;
  static constexpr uint32_t kTextAt = 8;
  static constexpr uint32_t kAddressesAt = 16;
  static constexpr uint32_t kRecordHead = 16;
  /// CUDA's default for cudaLimitPrintfFifoSize.
  static constexpr uint32_t kCapacity = 1 << 20;

  uint32_t headerSize() const { return kAddressesAt + 8 * (globals + parameters); }
  uint32_t size() const { return headerSize() + (prints ? kCapacity : 0); }

  std::vector<Site> sites;  ///< Without any, the kernel has no log.
  uint32_t globals = 0;
  uint32_t parameters = 0;
  bool prints = false;
};

/// Fills bytes from an offset in the log.
using LogReader = std::function<void(uint64_t offset, std::span<std::byte> bytes)>;

/// After a launch: prints what the kernel did, and throws the Error of its failure, if any.
void replayLog(const Log& log, const LogReader& read, const ir::Program& program, const Launch& launch);

}  // namespace rewarp::device
