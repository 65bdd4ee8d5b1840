// Measures the size and the error that a checkpoint would have in each of several formats.
// docs/compare-and-survey.md has examples.
#ifndef DTYPEKIT_SURVEY_HPP_
#define DTYPEKIT_SURVEY_HPP_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "dtypekit/convert.hpp"

namespace dtypekit {

// The fields are those of `dtypekit survey`.
struct SurveyOptions : CheckpointOptions {
  // Presets, block formats and float dtypes, such as "fp8,nvfp4,q4_k".
  std::string to;
  std::vector<std::string> include;
  std::vector<std::string> exclude;
  ScaleRule scale_rule = ScaleRule::kDefault;  // for the formats that have scales
  // Unless it is empty, this file gets the report's Html(), whole or not at all.
  std::string html;
  // Gets each of the report's notes before any value is read.
  std::function<void(const std::string& note)> note;
};

// What one format would make of one weight.
struct SurveyResult {
  std::string to;
  bool is_kept = false;  // its bytes would be copied
  std::uint64_t output_bytes = 0;
  QuantizeReport error;
};

// counts[i] values have a magnitude from 2^(first_exponent + i) up to twice that. In a large tensor
// they are estimated from a sample. Zeros, and what float32 has no normal value for, are left out.
struct Magnitudes {
  int first_exponent = 0;
  std::vector<std::uint64_t> counts;
};

struct SurveyedTensor {
  std::string name;
  std::vector<std::uint64_t> shape;
  std::string from;
  std::uint64_t input_bytes = 0;
  std::vector<SurveyResult> results;  // one for each format
  Magnitudes magnitudes;              // empty if all formats keep it
};

// The sums over all tensors for one format. Headers and other files do not count.
struct SurveyTotal {
  std::uint64_t num_converted = 0;  // tensors that are not kept
  std::uint64_t input_bytes = 0;
  std::uint64_t output_bytes = 0;
  double bits_per_weight = 0;  // of all tensors
  QuantizeReport error;        // of those that are not kept
};

struct DTK_API SurveyReport {
  std::string source;
  // As ConvertReport::format names them.
  std::vector<std::string> formats;
  double seconds = 0;
  // What you might not expect, as sentences.
  std::vector<std::string> notes;
  std::vector<SurveyedTensor> tensors;

  // For an index into `formats`.
  SurveyTotal Total(std::size_t format) const;
  // Up to `count` that have any error, by how far they fall below a format's ratio of signal to
  // noise for the whole model.
  std::vector<const SurveyedTensor*> Worst(std::size_t count = 5) const;
  // What `dtypekit survey --json` prints.
  std::string Json() const;
  // One page that needs no other file and no network.
  std::string Html() const;
};

// The source is anything that Convert reads. After a failure LastError() has the message.
// Thread-safe.
[[nodiscard]] DTK_API Status Survey(const std::string& source, const SurveyOptions& options,
                                    SurveyReport* report) noexcept;

}  // namespace dtypekit

#endif  // DTYPEKIT_SURVEY_HPP_
