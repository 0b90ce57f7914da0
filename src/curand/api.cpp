#include <mutex>
#include <new>

#include "curand/sequence.h"
#include "library/stream_work.h"

using namespace rewarp::curand;

struct curandGenerator_st {
  /// Shared with the queued work, which goes on with the old one when a setting changes or the generator is destroyed.
  struct Progress {
    std::mutex mutex;
    std::unique_ptr<Sequence> sequence;
  };

  Settings settings;
  bool onHost;
  cudaStream_t stream = nullptr;
  std::shared_ptr<Progress> progress;

  bool isQuasi() const { return settings.type >= CURAND_RNG_QUASI_DEFAULT; }

  void start() {
    if (progress) return;
    progress = std::make_shared<Progress>();
    progress->sequence = isQuasi() ? makeSobol(settings) : makePseudorandom(settings);
  }
};

namespace {

curandStatus_t create(curandGenerator_t* generator, curandRngType_t type, bool onHost) {
  switch (type) {
    case CURAND_RNG_PSEUDO_DEFAULT:
    case CURAND_RNG_PSEUDO_XORWOW:
    case CURAND_RNG_PSEUDO_MRG32K3A:
    case CURAND_RNG_PSEUDO_PHILOX4_32_10:
    case CURAND_RNG_QUASI_DEFAULT:
    case CURAND_RNG_QUASI_SOBOL32:
    case CURAND_RNG_QUASI_SOBOL64: break;
    default: return CURAND_STATUS_TYPE_ERROR;
  }
  if (generator == nullptr || !rewarp::library::canRun()) return CURAND_STATUS_INITIALIZATION_FAILED;
  *generator = new (std::nothrow) curandGenerator_st{{type}, onHost};
  return *generator != nullptr ? CURAND_STATUS_SUCCESS : CURAND_STATUS_ALLOCATION_FAILED;
}

/// A new setting starts the sequence again.
template <class Field, class Value>
curandStatus_t set(curandGenerator_t generator, Field Settings::* field, Value value) {
  generator->settings.*field = value;
  generator->progress.reset();
  return CURAND_STATUS_SUCCESS;
}

curandStatus_t check(const curandGenerator_st& generator, const Request& request) {
  const Settings& settings = generator.settings;
  if (request.distribution == Distribution::Bits && request.wide != (settings.type == CURAND_RNG_QUASI_SOBOL64)) {
    return CURAND_STATUS_TYPE_ERROR;
  }
  if (request.distribution == Distribution::Poisson) {
    if (generator.isQuasi()) return CURAND_STATUS_TYPE_ERROR;
    if (!(request.mean > 0 && request.mean <= 400000)) return CURAND_STATUS_OUT_OF_RANGE;
  }
  const size_t multiple = generator.isQuasi() ? settings.dimensions : request.isNormal() ? 2 : 1;
  if (request.count % multiple != 0) return CURAND_STATUS_LENGTH_NOT_MULTIPLE;
  return request.out == nullptr && request.count != 0 ? CURAND_STATUS_LAUNCH_FAILURE : CURAND_STATUS_SUCCESS;
}

template <class T>
curandStatus_t generate(curandGenerator_t generator, Distribution distribution, T* out, size_t count, double mean = 0,
                        double deviation = 1) {
  if (generator == nullptr) return CURAND_STATUS_NOT_INITIALIZED;
  const Request request{distribution, sizeof(T) == 8, out, count, mean, deviation};
  if (const curandStatus_t status = check(*generator, request)) return status;
  generator->start();
  const auto work = [request, progress = generator->progress] {
    const std::scoped_lock lock(progress->mutex);
    progress->sequence->generate(request);
  };
  if (!generator->onHost) {
    return rewarp::library::enqueue(generator->stream, work) ? CURAND_STATUS_SUCCESS
                                                             : CURAND_STATUS_PREEXISTING_FAILURE;
  }
  work();
  return CURAND_STATUS_SUCCESS;
}

}  // namespace

curandStatus_t curandCreateGenerator(curandGenerator_t* generator, curandRngType_t type) {
  return create(generator, type, false);
}

curandStatus_t curandCreateGeneratorHost(curandGenerator_t* generator, curandRngType_t type) {
  return create(generator, type, true);
}

curandStatus_t curandDestroyGenerator(curandGenerator_t generator) {
  if (generator == nullptr) return CURAND_STATUS_NOT_INITIALIZED;
  delete generator;
  return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandGetVersion(int* version) {
  if (version == nullptr) return CURAND_STATUS_OUT_OF_RANGE;
  *version = CURAND_VERSION;
  return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandGetProperty(libraryPropertyType property, int* value) {
  constexpr int kParts[] = {CURAND_VER_MAJOR, CURAND_VER_MINOR, CURAND_VER_PATCH};
  if (value == nullptr || unsigned{property} > PATCH_LEVEL) return CURAND_STATUS_OUT_OF_RANGE;
  *value = kParts[property];
  return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandGetDirectionVectors32(curandDirectionVectors32_t* vectors[], curandDirectionVectorSet_t set) {
  if (vectors == nullptr || set != CURAND_DIRECTION_VECTORS_32_JOEKUO6) return CURAND_STATUS_OUT_OF_RANGE;
  *vectors = directionVectors32();
  return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandGetDirectionVectors64(curandDirectionVectors64_t* vectors[], curandDirectionVectorSet_t set) {
  if (vectors == nullptr || set != CURAND_DIRECTION_VECTORS_64_JOEKUO6) return CURAND_STATUS_OUT_OF_RANGE;
  *vectors = directionVectors64();
  return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandSetStream(curandGenerator_t generator, cudaStream_t stream) {
  if (generator == nullptr) return CURAND_STATUS_NOT_INITIALIZED;
  generator->stream = stream;
  return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandSetPseudoRandomGeneratorSeed(curandGenerator_t generator, unsigned long long seed) {
  if (generator == nullptr) return CURAND_STATUS_NOT_INITIALIZED;
  return generator->isQuasi() ? CURAND_STATUS_TYPE_ERROR : set(generator, &Settings::seed, seed);
}

curandStatus_t curandSetGeneratorOffset(curandGenerator_t generator, unsigned long long offset) {
  if (generator == nullptr) return CURAND_STATUS_NOT_INITIALIZED;
  return set(generator, &Settings::offset, offset);
}

curandStatus_t curandSetGeneratorOrdering(curandGenerator_t generator, curandOrdering_t ordering) {
  if (generator == nullptr) return CURAND_STATUS_NOT_INITIALIZED;
  const bool isPseudo = ordering == CURAND_ORDERING_PSEUDO_DEFAULT || ordering == CURAND_ORDERING_PSEUDO_BEST ||
                        ordering == CURAND_ORDERING_PSEUDO_LEGACY ||
                        (ordering == CURAND_ORDERING_PSEUDO_DYNAMIC && !generator->onHost);
  if (generator->isQuasi() ? ordering != CURAND_ORDERING_QUASI_DEFAULT : !isPseudo) return CURAND_STATUS_OUT_OF_RANGE;
  return set(generator, &Settings::legacyOrder, ordering == CURAND_ORDERING_PSEUDO_LEGACY);
}

curandStatus_t curandSetQuasiRandomGeneratorDimensions(curandGenerator_t generator, unsigned dimensions) {
  if (generator == nullptr) return CURAND_STATUS_NOT_INITIALIZED;
  if (!generator->isQuasi()) return CURAND_STATUS_TYPE_ERROR;
  if (dimensions == 0 || dimensions > kSobolDimensions) return CURAND_STATUS_OUT_OF_RANGE;
  return set(generator, &Settings::dimensions, dimensions);
}

curandStatus_t curandGenerateSeeds(curandGenerator_t generator) {
  if (generator == nullptr) return CURAND_STATUS_NOT_INITIALIZED;
  generator->start();
  return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandGenerate(curandGenerator_t generator, unsigned* out, size_t n) {
  return generate(generator, Distribution::Bits, out, n);
}

curandStatus_t curandGenerateLongLong(curandGenerator_t generator, unsigned long long* out, size_t n) {
  return generate(generator, Distribution::Bits, out, n);
}

curandStatus_t curandGeneratePoisson(curandGenerator_t generator, unsigned* out, size_t n, double lambda) {
  return generate(generator, Distribution::Poisson, out, n, lambda);
}

// NOLINTBEGIN(bugprone-macro-parentheses): `Float` is a type.
#define REAL_DISTRIBUTIONS(suffix, Float)                                                                       \
  curandStatus_t curandGenerateUniform##suffix(curandGenerator_t generator, Float* out, size_t n) {             \
    return generate(generator, Distribution::Uniform, out, n);                                                  \
  }                                                                                                             \
  curandStatus_t curandGenerateNormal##suffix(curandGenerator_t generator, Float* out, size_t n, Float mean,    \
                                              Float stddev) {                                                   \
    return generate(generator, Distribution::Normal, out, n, mean, stddev);                                     \
  }                                                                                                             \
  curandStatus_t curandGenerateLogNormal##suffix(curandGenerator_t generator, Float* out, size_t n, Float mean, \
                                                 Float stddev) {                                                \
    return generate(generator, Distribution::LogNormal, out, n, mean, stddev);                                  \
  }
// NOLINTEND(bugprone-macro-parentheses)

REAL_DISTRIBUTIONS(, float)
REAL_DISTRIBUTIONS(Double, double)
