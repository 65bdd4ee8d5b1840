// Converts checkpoints: safetensors files, model folders and GGUF files. docs/checkpoints.md says
// what becomes of each tensor, and docs/checkpoint-library.md has examples.
#ifndef DTYPEKIT_CONVERT_HPP_
#define DTYPEKIT_CONVERT_HPP_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "dtypekit/quantize.hpp"
#include "dtypekit/registry.hpp"

namespace dtypekit {

// What all work on whole checkpoints takes.
struct CheckpointOptions {
  // 0 is one for each core, up to 16. No result depends on it.
  int num_threads = 0;
  // A schema with formats, layouts or architectures of your own. It must extend `builtin`.
  const Registry* registry = nullptr;
  // Is told how many of the input's bytes are done: one call at a time, on any of the threads.
  // If it returns false, the work fails with kCancelled and leaves nothing behind.
  std::function<bool(std::uint64_t done_bytes, std::uint64_t total_bytes)> progress;
};

// The fields are those of `dtypekit convert`.
struct ConvertOptions : CheckpointOptions {
  // A format, or several such as "mlp=nvfp4,self_attn=fp8".
  std::string to;
  std::vector<std::string> include;
  std::vector<std::string> exclude;
  ScaleRule scale_rule = ScaleRule::kDefault;
  Rounding rounding = Rounding::kDefault;
  Overflow overflow = Overflow::kError;
  std::uint64_t seed = 0;
  // Goes ahead where loaders are not known to read the result correctly.
  bool allow_unverified = false;
  bool dry_run = false;
  // Gets each of the report's notes before any value is read.
  std::function<void(const std::string& note)> note;
};

// What became of one weight.
struct ConvertedTensor {
  std::string name;
  std::vector<std::uint64_t> shape;
  std::string from;
  std::string to;
  bool is_kept = false;  // its bytes were copied
  std::uint64_t input_bytes = 0;
  std::uint64_t output_bytes = 0;
  QuantizeReport error;  // empty in a dry run
};

// A value that the target cannot hold.
struct RefusedValue {
  std::string tensor;
  std::vector<std::uint64_t> index;
  std::string value;
  std::string message;
};

struct DTK_API ConvertReport {
  std::string format;
  bool is_dry_run = false;
  // Of all files.
  std::uint64_t input_bytes = 0;
  std::uint64_t output_bytes = 0;
  double seconds = 0;
  // What you might not expect, as sentences.
  std::vector<std::string> notes;
  std::vector<ConvertedTensor> tensors;
  // Set, and nothing else is, after kOutOfRange.
  std::optional<RefusedValue> refused;

  QuantizeReport Total() const;
  // Up to five that have any error, the lowest ratio of signal to noise first.
  std::vector<const ConvertedTensor*> Worst() const;
  // What `dtypekit convert --json` prints.
  std::string Json() const;
};

// The destination appears whole or not at all, and the source is never changed. After a failure
// LastError() has the message. Thread-safe. It installs no signal handlers.
[[nodiscard]] DTK_API Status Convert(const std::string& source, const std::string& destination,
                                     const ConvertOptions& options,
                                     ConvertReport* report = nullptr) noexcept;

}  // namespace dtypekit

#endif  // DTYPEKIT_CONVERT_HPP_
