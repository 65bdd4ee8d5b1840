// Measures how far two checkpoints are apart. docs/compare-and-survey.md has examples.
#ifndef DTYPEKIT_COMPARE_HPP_
#define DTYPEKIT_COMPARE_HPP_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "dtypekit/convert.hpp"

namespace dtypekit {

// The fields are those of `dtypekit compare`.
struct CompareOptions : CheckpointOptions {
  std::vector<std::string> include;
  std::vector<std::string> exclude;
  // A tensor whose ratio of signal to noise is lower, in decibels, is a finding. Infinity asks for
  // equal values.
  std::optional<double> min_snr;
};

// How far B's values lie from A's. The parts of a complex value count separately.
struct DTK_API Difference {
  QuantizeReport error;  // with A as the source; nothing counts as clipped
  // Exact, for 64-bit integers too. A NaN equals any NaN, and 0 equals -0.
  std::uint64_t num_different = 0;
  // Those of them that are infinite or NaN on either side, which `error` leaves out.
  std::uint64_t num_different_nonfinite = 0;

  Difference& operator+=(const Difference& other) noexcept;
};

// A weight that both have, in one shape.
struct ComparedTensor {
  std::string name;
  std::vector<std::uint64_t> shape;
  std::string format_a;
  std::string format_b;
  Difference difference;
};

struct ShapeMismatch {
  std::string name;
  std::vector<std::uint64_t> shape_a;
  std::vector<std::uint64_t> shape_b;
};

struct DTK_API CompareReport {
  double seconds = 0;
  // Why B cannot stand in for A, as sentences. With any, the command's status is 1.
  std::vector<std::string> findings;
  std::vector<std::string> notes;
  std::vector<ComparedTensor> tensors;  // in A's order
  std::vector<std::string> only_in_a;
  std::vector<std::string> only_in_b;
  std::vector<ShapeMismatch> shape_mismatches;

  Difference Total() const;
  // Up to `count` that differ: first those with different infinities or NaNs, and then the lowest
  // ratio of signal to noise first.
  std::vector<const ComparedTensor*> Worst(std::size_t count = 5) const;
  // What `dtypekit compare --json` prints.
  std::string Json() const;
};

// Each is anything that Convert reads. A finding is no failure. After a failure LastError() has
// the message. Thread-safe.
[[nodiscard]] DTK_API Status Compare(const std::string& a, const std::string& b,
                                     const CompareOptions& options, CompareReport* report) noexcept;

}  // namespace dtypekit

#endif  // DTYPEKIT_COMPARE_HPP_
