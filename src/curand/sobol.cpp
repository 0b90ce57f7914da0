#include <curand_kernel.h>

#include <algorithm>
#include <boost/math/special_functions/erf.hpp>
#include <boost/random/sobol.hpp>

#include "curand/sequence.h"
#include "library/parallel.h"

double __rewarp::inverseErfc(double x) { return boost::math::erfc_inv(x); }

namespace rewarp::curand {
namespace {

static_assert(kSobolDimensions <= boost::random::default_sobol_table::max_dimension);

/// Boost.Random holds S. Joe and F. Y. Kuo's numbers. In Gray-code order, point 2^(bit + 1) - 1 is direction `bit`
/// alone, and Boost leaves out point 0.
template <class Word, int kBits = 8 * sizeof(Word)>
auto* directionVectors() {
  static Word vectors[kSobolDimensions][kBits];
  [[maybe_unused]] static const bool kFilled = [] {
    boost::random::sobol_engine<Word, kBits> engine(kSobolDimensions);
    for (int bit = 0; bit < kBits; ++bit) {
      engine.seed((Word{2} << bit) - 2);
      for (auto& directions : vectors) directions[bit] = engine();
    }
    return true;
  }();
  return vectors;
}

/// A request gets all its numbers of the first dimension, then those of the second, and so on.
template <class State, class Word>
class Sobol : public Sequence {
 public:
  explicit Sobol(const Settings& settings) : dimensions_(settings.dimensions), position_(settings.offset) {}

  void generate(const Request& request) override {
    if (request.distribution == Distribution::Bits) {
      fill(request, [](State* state) { return ::curand(state); });
    } else if (request.isNormal() && request.wide) {
      fill(request, [&](State* state) { return request.fromNormal(curand_normal_double(state)); });
    } else if (request.isNormal()) {
      fill(request, [&](State* state) { return request.fromNormal(curand_normal(state)); });
    } else if (request.wide) {
      fill(request, curand_uniform_double<State>);
    } else {
      fill(request, curand_uniform<State>);
    }
  }

 private:
  template <class Next>
  void fill(const Request& request, const Next& next) {
    const size_t points = request.count / dimensions_;
    library::forEach(dimensions_, 10.0 * points, [&](int64_t dimension) {
      State state;
      curand_init(directionVectors<Word>()[dimension], position_, &state);
      auto* out = static_cast<decltype(next(&state))*>(request.out) + dimension * points;
      std::generate_n(out, points, [&] { return next(&state); });
    });
    position_ += points;
  }

  unsigned dimensions_;
  Word position_;
};

}  // namespace

curandDirectionVectors32_t* directionVectors32() { return directionVectors<unsigned>(); }
curandDirectionVectors64_t* directionVectors64() { return directionVectors<unsigned long long>(); }

std::unique_ptr<Sequence> makeSobol(const Settings& settings) {
  if (settings.type == CURAND_RNG_QUASI_SOBOL64)
    return std::make_unique<Sobol<curandStateSobol64, unsigned long long>>(settings);
  return std::make_unique<Sobol<curandStateSobol32, unsigned>>(settings);
}

}  // namespace rewarp::curand
