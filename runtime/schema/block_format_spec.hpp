// A block format of a schema, with every rule checked.
#ifndef DTYPEKIT_SCHEMA_BLOCK_FORMAT_SPEC_HPP_
#define DTYPEKIT_SCHEMA_BLOCK_FORMAT_SPEC_HPP_

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "dtypekit/block_format_info.hpp"
#include "schema/location.hpp"

namespace dtypekit::schema {

// The schema's spellings of Along.
inline constexpr std::string_view kAlongNames[] = {"row", "column", "all"};

// What the pointers of a format's public description point to.
struct BlockFormatStore {
  BlockLayout layout;
  std::vector<ForeignFormat> foreign;
  std::deque<std::vector<float>> tables;
  std::deque<std::string> texts;

  const char* Keep(std::string_view text) { return texts.emplace_back(text).c_str(); }
};

struct BlockFormatSpec {
  std::string name;
  std::int32_t id = 0;
  std::string element;  // both are empty for a format with a layout
  std::string scale;
  std::int32_t block_size = 1;
  std::int32_t fraction_bits = 0;
  bool has_tensor_scale = false;
  ScaleTiles scale_tiles;
  std::string encoder = "default";  // a scale rule
  std::string doc;
  std::string text;  // of a user's entry, as one line of YAML that needs no ecosystem
  Location location;
  std::shared_ptr<BlockFormatStore> store = std::make_shared<BlockFormatStore>();

  // Null for a plain format.
  const BlockLayout* Layout() const { return element.empty() ? &store->layout : nullptr; }
  // Of all that decides what stored bytes mean, but for the two dtypes of a plain format.
  std::uint64_t Fingerprint() const;
  // Points into this.
  BlockFormatInfo Info(DType element_dtype, DType scale_dtype, ScaleRule rule) const;
};

}  // namespace dtypekit::schema

#endif  // DTYPEKIT_SCHEMA_BLOCK_FORMAT_SPEC_HPP_
