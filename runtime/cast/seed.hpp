// Gives stochastic rounding a seed where the caller gave none.
#ifndef DTYPEKIT_CAST_SEED_HPP_
#define DTYPEKIT_CAST_SEED_HPP_

#include <cstdint>

#include "dtypekit/cast.hpp"

namespace dtypekit::internal {

// Throws GpuError if the stream is being captured, since each launch would repeat the noise.
std::uint64_t DrawSeedOn(const Stream& stream);

// The seed of one whole call, under CastOptions or QuantizeOptions.
template <class Options>
std::uint64_t SeedOf(const Options& options) {
  const bool draws = options.rounding == Rounding::kStochastic && options.seed == kFreshSeed;
  return draws ? DrawSeedOn(options.stream) : options.seed;
}

template <class Options>
Options Seeded(Options options) {
  options.seed = SeedOf(options);
  return options;
}

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_CAST_SEED_HPP_
