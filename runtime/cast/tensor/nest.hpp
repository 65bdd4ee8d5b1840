// A cast between two tensor views as a nest of loops, with strides in bits.
#ifndef DTYPEKIT_CAST_TENSOR_NEST_HPP_
#define DTYPEKIT_CAST_TENSOR_NEST_HPP_

#include <cstdint>
#include <optional>
#include <string>

#include "cast/resolve.hpp"
#include "cast/tensor/position.hpp"
#include "dtypekit/tensor.hpp"

namespace dtypekit::internal {

struct Loop {
  std::int64_t size = 1;
  Position step;
};

struct Nest {
  const std::uint8_t* src = nullptr;
  std::uint8_t* dst = nullptr;
  int src_bits = 0;  // of an element's storage
  int dst_bits = 0;
  std::int64_t num_elements = 1;
  bool in_place = false;
  Position start;
  int rank = 0;
  Loop loops[kMaxRank];  // outermost first

  // Orders the loops as the destination lies in memory. Indices lose their meaning unless they are
  // kept, which leaves fewer loops to merge.
  void Reorder(bool keeps_indices = false);
  // Drops loops of one element and joins those that follow on from each other.
  void Merge();
  // Where the `count` outermost loops are after `iterations` of theirs.
  Position Locate(int count, std::int64_t iterations) const;
  // "index [1, 2]", before the loops are reordered or merged.
  std::string Coordinates(std::int64_t index) const;
};

// The loops over the runs, if the destination's values lie in runs of exactly this length, which
// start at a byte and end in the middle of one.
std::optional<Nest> PaddedRuns(Nest nest, std::int64_t run);

// Checks both views, broadcasts the source, and refuses overlap.
Status MakeNest(const Resolved& cast, const TensorView& src, const TensorView& dst, Nest* nest);

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_CAST_TENSOR_NEST_HPP_
