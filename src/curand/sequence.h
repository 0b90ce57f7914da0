#pragma once

#include <curand.h>

#include <cmath>
#include <cstdint>
#include <memory>

namespace rewarp::curand {

enum class Distribution { Bits, Uniform, Normal, LogNormal, Poisson };

/// What one call asks for.
struct Request {
  Distribution distribution;
  bool wide;  ///< The elements have 64 bits, and not 32.
  void* out;
  size_t count;
  double mean = 0, deviation = 1;

  bool isNormal() const { return distribution == Distribution::Normal || distribution == Distribution::LogNormal; }

  /// The number that a standard normal one becomes.
  template <class Float>
  Float fromNormal(Float z) const {
    const Float x = std::fma(static_cast<Float>(deviation), z, static_cast<Float>(mean));
    return distribution == Distribution::LogNormal ? std::exp(x) : x;
  }
};

struct Settings {
  curandRngType_t type;
  uint64_t seed = 0, offset = 0;
  unsigned dimensions = 1;
  bool legacyOrder = false;
};

/// The numbers that some settings give, in cuRAND's order. Each request goes on where the last one ended.
class Sequence {
 public:
  virtual ~Sequence() = default;
  virtual void generate(const Request& request) = 0;
};

std::unique_ptr<Sequence> makePseudorandom(const Settings& settings);
std::unique_ptr<Sequence> makeSobol(const Settings& settings);

/// As many as Boost.Random has direction numbers for.
constexpr unsigned kSobolDimensions = 3667;
curandDirectionVectors32_t* directionVectors32();
curandDirectionVectors64_t* directionVectors64();

}  // namespace rewarp::curand
