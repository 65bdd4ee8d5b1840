// Casts a raw or .npy file, in constant memory. docs/cli.md describes the formats.
#ifndef DTYPEKIT_ARRAYS_FILE_CAST_HPP_
#define DTYPEKIT_ARRAYS_FILE_CAST_HPP_

#include <optional>
#include <string>

#include "arrays/array_file.hpp"
#include "dtypekit/convert.hpp"

namespace dtypekit::arrays {

// It points into the catalog.
struct FileCastReport {
  std::string input_name;  // as messages give it
  ArrayFile from;
  ArrayFile to;
  bool is_stream = false;  // the output was written directly, so a refusal leaves a part of it
  bool is_standard_output = false;
  CastReport events;  // only with `count_events`
  // The first value that failed Overflow::kError. The output then does not take its name.
  std::optional<RefusedValue> refused;
};

// Throws an Error for unusable input or options.
FileCastReport CastFile(const FileCastOptions& options, const Catalog& catalog);

}  // namespace dtypekit::arrays

#endif  // DTYPEKIT_ARRAYS_FILE_CAST_HPP_
