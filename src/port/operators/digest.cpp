#include "port/operators/digest.h"

#include <fmt/format.h>
#include <nettle/nettle-meta.h>

#include <cstddef>
#include <vector>

namespace rewarp::port::operators {
namespace {

std::string digestOf(const nettle_hash& hash, std::initializer_list<std::string_view> parts) {
  std::vector<std::max_align_t> state(hash.context_size / sizeof(std::max_align_t) + 1);
  hash.init(state.data());
  for (const std::string_view part : parts) {
    hash.update(state.data(), part.size(), reinterpret_cast<const uint8_t*>(part.data()));
  }
  std::vector<uint8_t> digest(hash.digest_size);
  hash.digest(state.data(), digest.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace

std::string sha256Of(std::string_view bytes) { return digestOf(nettle_sha256, {bytes}); }

std::string blobNameOf(std::string_view bytes, size_t digits) {
  return digestOf(digits == kSha1Digits ? nettle_sha1 : nettle_sha256,
                  {"blob " + std::to_string(bytes.size()) + '\0', bytes});
}

}  // namespace rewarp::port::operators
