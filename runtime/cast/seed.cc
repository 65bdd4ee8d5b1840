#include "cast/seed.hpp"

#include "engine/gpu.hpp"

namespace dtypekit::internal {

std::uint64_t DrawSeedOn(const Stream& stream) {
  if (stream.IsGpu()) {
    Gpu().RefuseCapture(stream,
                        "the stream is being captured, and a graph cannot draw a fresh seed; "
                        "give a seed, whose noise each launch then repeats");
  }
  return detail::DrawSeed();
}

}  // namespace dtypekit::internal
