// A block format as JSON, for tool.cc. The keys are the fields of
// codegen/dtypekit_codegen/block_formats.py.
#ifndef DTYPEKIT_SCHEMA_BLOCK_FORMAT_JSON_HPP_
#define DTYPEKIT_SCHEMA_BLOCK_FORMAT_JSON_HPP_

#include <bit>
#include <nlohmann/json.hpp>
#include <span>

#include "schema/block_format_spec.hpp"

namespace dtypekit::schema {

// In the order of Format's fields.
inline nlohmann::json NumberJson(const Format& f) {
  return {f.encoding, f.width_bits, f.is_signed,    f.exponent_bits, f.mantissa_bits,
          f.bias,     f.nan,        f.has_infinity, f.has_zero};
}

inline nlohmann::json OperandJson(const BlockOperand& operand) {
  using nlohmann::json;
  json planes = json::array();
  json runs = json::array();
  json table = json::array();
  for (const BitPlane& plane : std::span(operand.planes, operand.num_planes)) {
    json steps = json::array();
    for (const BitStep& step : plane.steps) steps.push_back({step.count, step.stride_bits});
    planes.push_back({plane.bits, plane.first_bit, steps});
  }
  for (const TritRun& run : std::span(operand.trit_runs, operand.num_trit_runs)) {
    runs.push_back({run.first_byte, run.num_bytes, run.per_byte});
  }
  // As bits, since JSON has no NaN.
  for (int i = 0; operand.table != nullptr && i < 1 << operand.number.width_bits; ++i) {
    table.push_back(std::bit_cast<std::uint32_t>(operand.table[i]));
  }
  return {{"per", operand.per},
          {"tensor", operand.tensor},
          {"number", NumberJson(operand.number)},
          {"planes", planes},
          {"trit_runs", runs},
          {"table_bits", table},
          {"num_written_codes", operand.num_written_codes},
          {"constant_zero", operand.constant_zero},
          {"zero", operand.zero},
          {"scale", operand.scale},
          {"bias", operand.bias},
          {"subtracts_bias", operand.subtracts_bias}};
}

inline nlohmann::json LayoutJson(const BlockLayout& layout) {
  using nlohmann::json;
  json fields = json::array();
  json tensors = json::array();
  json operands = json::array();
  for (const RecordField& field : std::span(layout.fields, layout.num_fields)) {
    fields.push_back({field.name, field.first_byte, field.size_bytes});
  }
  for (const StoredTensor& t : std::span(layout.tensors, layout.num_tensors)) {
    tensors.push_back(
        {t.name, NumberJson(t.word), t.along, t.is_transposed, t.pads_to_blocks, t.is_any_float});
  }
  for (const BlockOperand& operand : std::span(layout.operands, layout.num_operands)) {
    operands.push_back(OperandJson(operand));
  }
  return {{"fingerprint", layout.fingerprint},
          {"record_bytes", layout.record_bytes},
          {"fields", fields},
          {"tensors", tensors},
          {"operands", operands},
          {"group_tensor", layout.group_tensor},
          {"rounds_to_scale", layout.rounds_to_scale},
          {"scales_zero_apart", layout.scales_zero_apart},
          {"allows_negative_scales", layout.allows_negative_scales}};
}

// NOLINTNEXTLINE(readability-identifier-naming): the JSON library fixes the name.
inline void to_json(nlohmann::json& out, const BlockFormatSpec& format) {
  using nlohmann::json;
  const ScaleTiles& tiles = format.scale_tiles;
  json foreign = json::array();
  for (const ForeignFormat& each : format.store->foreign) {
    foreign.push_back(json::array({each.ecosystem, each.entry}));
  }
  out = {{"name", format.name},
         {"id", format.id},
         {"element", format.element},
         {"scale", format.scale},
         {"block_size", format.block_size},
         {"fraction_bits", format.fraction_bits},
         {"has_tensor_scale", format.has_tensor_scale},
         {"scale_tiles", {tiles.rows, tiles.columns, tiles.interleave}},
         {"layout", format.Layout() != nullptr ? LayoutJson(*format.Layout()) : json()},
         {"encoder", format.encoder},
         {"foreign", foreign},
         {"text", format.text},
         {"doc", format.doc}};
}

}  // namespace dtypekit::schema

#endif  // DTYPEKIT_SCHEMA_BLOCK_FORMAT_JSON_HPP_
