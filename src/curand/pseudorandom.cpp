#include <curand_kernel.h>

#include <array>
#include <bit>
#include <vector>

#include "curand/sequence.h"
#include "library/parallel.h"

namespace rewarp::curand {
namespace {

/// cuRAND's threads each have a subsequence, and take turns to draw from it. A draw is one number or a normal pair, but
/// always four numbers for Philox, which a request may leave partly used.
template <class State>
class Pseudorandom : public Sequence {
 public:
  Pseudorandom(const Settings& settings, size_t threads)
      : states_(threads), turn_(settings.offset / kWidth % threads), used_(settings.offset % kWidth) {
    State state;
    curand_init(settings.seed, 0, settings.offset / kWidth / threads * kWidth, &state);
    for (size_t thread = 0; thread < threads; ++thread) {
      states_[thread] = state;
      if (thread < turn_) skipahead(kWidth, &states_[thread]);
      if constexpr (std::is_same_v<State, curandStateMRG32k3a>) {
        skipahead_subsequence(1, &state);
      } else {
        skipahead_sequence(1, &state);
      }
    }
  }

  void generate(const Request& request) override {
    switch (request.distribution) {
      case Distribution::Bits:
        return fill(request, [](State* state) { return repeat([=] { return ::curand(state); }); });
      case Distribution::Poisson:
        return fill(request, [&](State* state) { return repeat([&] { return curand_poisson(state, request.mean); }); });
      case Distribution::Uniform: return request.wide ? fill(request, uniform<double>) : fill(request, uniform<float>);
      case Distribution::Normal:
      case Distribution::LogNormal:
        return request.wide ? fillNormal<double2>(request, curand_normal2_double)
                            : fillNormal<float2>(request, curand_normal2);
    }
  }

 private:
  static constexpr size_t kWidth = std::is_same_v<State, curandStatePhilox4_32_10> ? 4 : 1;

  template <class Next>
  static auto repeat(const Next& next) {
    std::array<decltype(next()), kWidth> numbers;
    for (auto& number : numbers) number = next();
    return numbers;
  }

  template <class Float>
  static std::array<Float, kWidth> uniform(State* state) {
    if constexpr (std::is_same_v<Float, float>)
      return repeat([=] { return curand_uniform(state); });
    else if constexpr (kWidth == 1)
      return {curand_uniform_double(state)};
    else
      return std::bit_cast<std::array<double, 4>>(curand_uniform4_double(state));
  }

  template <class Pair>
  void fillNormal(const Request& request, Pair (*normalPair)(State*)) {
    fill(request, [&](State* state) {
      std::array<decltype(Pair::x), std::max<size_t>(kWidth, 2)> numbers;
      for (size_t i = 0; i < numbers.size(); i += 2) {
        const auto [x, y] = normalPair(state);
        numbers[i] = request.fromNormal(x);
        numbers[i + 1] = request.fromNormal(y);
      }
      return numbers;
    });
  }

  template <class Draw>
  void fill(const Request& request, const Draw& draw) {
    using Numbers = decltype(draw(nullptr));
    constexpr size_t kSize = std::tuple_size_v<Numbers>;
    auto* out = static_cast<typename Numbers::value_type*>(request.out);
    const size_t threads = states_.size(), end = used_ + request.count, draws = (end + kSize - 1) / kSize;
    library::forEachSlice(std::min(draws, threads), 256, 10.0 * end / std::min(draws + 1, threads),
                          [&](size_t first, size_t count) {
                            for (size_t round = first; round < draws; round += threads) {
                              size_t thread = (turn_ + round) % threads;
                              for (size_t i = round; i < std::min(round + count, draws);
                                   ++i, thread = thread + 1 < threads ? thread + 1 : 0) {
                                State state = states_[thread];
                                const Numbers numbers = draw(&state);
                                for (size_t k = 0, at = i * kSize; k < kSize; ++k, ++at) {
                                  if (at >= used_ && at < end) out[at - used_] = numbers[k];
                                }
                                if ((i + 1) * kSize <= end) states_[thread] = state;
                              }
                            }
                          });
    turn_ = (turn_ + end / kSize) % threads;
    used_ = end % kSize;
  }

  std::vector<State> states_;
  size_t turn_;  ///< The thread that draws next.
  size_t used_;  ///< How many numbers of that draw are gone.
};

}  // namespace

std::unique_ptr<Sequence> makePseudorandom(const Settings& settings) {
  switch (settings.type) {
    case CURAND_RNG_PSEUDO_MRG32K3A:
      return std::make_unique<Pseudorandom<curandStateMRG32k3a>>(settings, settings.legacyOrder ? 4096 : 81920);
    case CURAND_RNG_PSEUDO_PHILOX4_32_10:
      return std::make_unique<Pseudorandom<curandStatePhilox4_32_10>>(settings, 65536);
    default: return std::make_unique<Pseudorandom<curandStateXORWOW>>(settings, 4096);
  }
}

}  // namespace rewarp::curand
