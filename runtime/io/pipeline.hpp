// Streams data through several threads in constant memory.
#ifndef DTYPEKIT_IO_PIPELINE_HPP_
#define DTYPEKIT_IO_PIPELINE_HPP_

#include <cstddef>
#include <cstdint>
#include <functional>

namespace dtypekit::io {

// One piece of the stream, with buffers that belong to the thread that carries it.
struct Chunk {
  std::byte* input = nullptr;
  std::byte* output = nullptr;
  std::uint64_t first_element = 0;
  std::uint64_t num_elements = 0;
  int thread = 0;  // 0 is the caller's
};

struct Pipeline {
  std::size_t input_bytes = 0;
  std::size_t output_bytes = 0;
  // Fills a chunk's input and range, or returns false at the end. One call at a time.
  std::function<bool(Chunk&)> read;
  // Runs on several chunks at once.
  std::function<void(Chunk&)> transform;
  // One call at a time, in the order of reading.
  std::function<void(const Chunk&)> write;
};

// Each thread carries a chunk through all three stages, so that it stays in that core's cache,
// while reading overlaps with writing. If stages throw, the earliest chunk's exception is
// rethrown, and no chunk from that one on is written. 0 threads means one per core.
void Run(const Pipeline& pipeline, int num_threads);

}  // namespace dtypekit::io

#endif  // DTYPEKIT_IO_PIPELINE_HPP_
