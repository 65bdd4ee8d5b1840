// The tensors of a checkpoint or a .npy file, with their ranges.
#ifndef DTYPEKIT_ARRAYS_CONTENTS_HPP_
#define DTYPEKIT_ARRAYS_CONTENTS_HPP_

#include <cstdint>
#include <string>
#include <vector>

#include "checkpoint/statistics.hpp"
#include "common/text.hpp"
#include "dtypekit/convert.hpp"

namespace dtypekit::arrays {

// Codes count as they are stored, but GGUF's records, which hold their own scales, as their values.
struct TensorSummary {
  std::string name;
  std::string type;  // a dtype, or the format of its records
  Shape shape;
  std::uint64_t size_bytes = 0;
  bool is_integer = false;
  checkpoint::Range range = {};
};

struct Contents {
  std::string quantization;  // the method, if a config names one
  std::vector<TensorSummary> tensors;
};

// Throws an Error for a file that is missing or damaged.
Contents ReadContents(const std::string& path, const CheckpointOptions& options);

}  // namespace dtypekit::arrays

#endif  // DTYPEKIT_ARRAYS_CONTENTS_HPP_
