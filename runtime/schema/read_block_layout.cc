// Reads the keys of docs/weight-formats.md. Where the bits then fall is check_block_layout.cc's
// job.
#include "schema/read_block_layout.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <utility>

#include "dtypekit/exact.hpp"
#include "schema/names.hpp"

namespace dtypekit::schema {
namespace {

constexpr int kMaxRecordBytes = 4096;
constexpr int kMaxRecordValues = 4096;
constexpr int kMaxPer = 1 << 16;
constexpr int kMaxZero = 1 << 16;
constexpr int kMaxBit = 8 * kMaxRecordBytes;

constexpr Format Unsigned(int bits) {
  return {.encoding = Encoding::kInt, .width_bits = static_cast<std::uint8_t>(bits)};
}

// float16, bfloat16 or float32.
bool IsWideFloat(const Format& f) {
  const bool is_half = f.width_bits == 16 && f.exponent_bits == 5;
  return f.IsFloat() && f.IsIeee() && f.PaddingBits() == 0 &&
         f.bias == (1 << (f.exponent_bits - 1)) - 1 &&
         (is_half || (f.exponent_bits == 8 && (f.width_bits == 16 || f.width_bits == 32)));
}

float ValueOfCode(const Format& format, int code) {
  const Exact value = Decode(format, code);
  if (value.IsNan()) return std::numeric_limits<float>::quiet_NaN();
  const float magnitude = value.IsInfinity()
                              ? std::numeric_limits<float>::infinity()
                              : std::ldexp(static_cast<float>(value.significand), value.exponent);
  return value.negative ? -magnitude : magnitude;
}

bool IsWord(const Value& value, std::string_view word) {
  return value && !value.IsMap() && !value.IsList() && value.Prose() == word;
}

enum class Role : std::uint8_t { kElement, kOfElement, kNested };

class LayoutReader {
 public:
  LayoutReader(const Value& entry, const DTypeResolver& resolve, BlockFormatSpec& spec)
      : entry_(entry), resolve_(resolve), store_(*spec.store), layout_(store_.layout) {
    layout_.block_size = spec.block_size;
  }

  void Read() {
    if (entry_["record"] && entry_["tensors"]) {
      return Fail(entry_["tensors"], "it has both a record and tensors; keep one of them");
    }
    entry_["record"] ? ReadRecord(entry_["record"]) : ReadTensors(entry_["tensors"]);
    if (entry_["bits"]) default_bits_ = Integer(entry_["bits"], 1, 8);
    if (!is_sound_ || !entry_["element"] || !entry_["scale"]) return;
    ReadOperand(entry_["element"], Role::kElement, layout_.block_size);
    if (entry_["groups"]) ReadGroups(entry_["groups"]);
    layout_.allows_negative_scales = entry_["negative_scales"].Bool().value_or(false);
    layout_.rounds_to_scale = entry_["round_to_scale"].Bool().value_or(false);
    layout_.scales_zero_apart = entry_["scale_zero_apart"].Bool().value_or(false);
    if (!is_sound_) return;
    const BlockOperand& element = layout_.operands[0];
    if (layout_.scales_zero_apart && element.zero == kNoOperand) {
      Fail(entry_["scale_zero_apart"], "scale_zero_apart needs stored zero points; remove it");
    }
    if (layout_.rounds_to_scale &&
        (element.bias == kNoOperand || element.table != nullptr || element.zero != kNoOperand ||
         !layout_.operands[element.scale].IsWide())) {
      Fail(entry_["round_to_scale"],
           "round_to_scale is for integer elements with a wide float scale and a bias; remove it");
    }
    if (is_sound_) CheckBlockLayout(layout_, entry_, places_);
  }

 private:
  template <typename... Args>
  void Fail(const Value& where, fmt::format_string<Args...> format, Args&&... args) {
    where.Error(format, std::forward<Args>(args)...);
    is_sound_ = false;
  }

  // `min` after a mistake, or if it is absent, which Expect or Require has reported.
  int Integer(const Value& value, int min, int max) {
    const auto number = value.Integer(min, max);
    is_sound_ &= number.has_value();
    return number.value_or(min);
  }

  float Number(const Value& value) {
    const auto text = value.Text();
    is_sound_ &= text.has_value();
    if (!text) return 0;
    float number = 0;
    const char* const last = text->data() + text->size();
    const auto [end, error] = std::from_chars(text->data() + text->starts_with('+'), last, number);
    if (error == std::errc() && end == last && std::isfinite(number)) return number;
    Fail(value, "{} is '{}'; write a finite number", Printable(value.key()), Printable(*text));
    return 0;
  }

  std::optional<Format> DTypeFormat(const Value& name) {
    const DTypeSpec* dtype = resolve_(name);
    is_sound_ &= dtype != nullptr;
    if (dtype == nullptr) return {};
    const Format& format = dtype->layout.part;
    if (!dtype->layout.IsComplex() && (format.IsInt() || format.IsFloat())) return format;
    Fail(name, "{} is not a real number; use an integer or a float", dtype->name);
    return {};
  }

  void ReadRecord(const Value& record) {
    for (const Value& field : record.Entries()) {
      if (layout_.num_fields == kMaxRecordFields) {
        return Fail(field, "a record has at most {} fields; merge some", kMaxRecordFields);
      }
      is_sound_ &= CheckName(field, field.key()) && CheckNotKeyword(field, field.key(), "c") &&
                   CheckNotKeyword(field, field.key(), "cpp");
      const std::string text = field.Text().value_or("1");
      const bool is_count = !text.empty() && text.front() >= '0' && text.front() <= '9';
      const std::optional<Format> format = is_count ? std::nullopt : DTypeFormat(field);
      if (format && format->width_bits % 8 != 0) {
        Fail(field, "the field {} is not whole bytes; give its size in bytes", field.key());
      }
      const int size = is_count ? Integer(field, 1, kMaxRecordBytes)
                                : format.value_or(Unsigned(8)).width_bits / 8;
      layout_.fields[layout_.num_fields++] = {store_.Keep(field.key()), layout_.record_bytes, size};
      layout_.record_bytes += size;
      place_names_.push_back(field.key());
      place_formats_.push_back(format);
    }
    if (layout_.record_bytes == 0 || layout_.record_bytes > kMaxRecordBytes) {
      Fail(record, "the record has {} bytes; give it fields of 1 to {} bytes in all",
           layout_.record_bytes, kMaxRecordBytes);
    }
    if (layout_.block_size > kMaxRecordValues || layout_.block_size % 8 != 0) {
      Fail(entry_["block_size"], "a record cannot hold {} values; use a multiple of 8 up to {}",
           layout_.block_size, kMaxRecordValues);
    }
    layout_.tensors[layout_.num_tensors++] = {"data", Unsigned(8)};
  }

  void ReadTensors(const Value& tensors) {
    for (const Value& item : tensors.Entries()) {
      if (layout_.num_tensors == kMaxStoredTensors) {
        return Fail(item, "a format has at most {} tensors; remove some", kMaxStoredTensors);
      }
      is_sound_ &= CheckIdentifier(item, item.key()) &&
                   item.Expect({"dtype"}, {"along", "transposed", "pad_to_blocks", "any_float"});
      const Format word = DTypeFormat(item["dtype"]).value_or(Unsigned(8));
      const int bits = word.width_bits;
      if (word.IsInt() ? bits != 8 && bits != 16 && bits != 32 : bits != 8 && !IsWideFloat(word)) {
        Fail(item["dtype"],
             "this dtype cannot be a tensor's; use an integer of 8, 16 or 32 bits, a float of 8 "
             "bits, float16, bfloat16 or float32");
      }
      const StoredTensor tensor{store_.Keep(item.key()),
                                word,
                                static_cast<Along>(item["along"].Choice(kAlongNames).value_or(0)),
                                item["transposed"].Bool().value_or(false),
                                item["pad_to_blocks"].Bool().value_or(false),
                                item["any_float"].Bool().value_or(false)};
      if (tensor.is_any_float && !IsWideFloat(word)) {
        Fail(item["any_float"], "any_float needs float16, bfloat16 or float32; remove it");
      }
      if ((tensor.is_transposed && tensor.along == Along::kAll) ||
          (tensor.pads_to_blocks && tensor.along != Along::kRow)) {
        Fail(item, "a tensor along {} cannot be transposed or padded so; remove that key",
             kAlongNames[static_cast<int>(tensor.along)]);
      }
      layout_.tensors[layout_.num_tensors++] = tensor;
      place_names_.push_back(item.key());
      place_formats_.push_back(word.IsFloat() ? std::optional(word) : std::nullopt);
    }
    if (layout_.block_size > kMaxPer) {
      Fail(entry_["block_size"], "block_size is {}; keep it to {}", layout_.block_size, kMaxPer);
    }
    if (layout_.num_tensors == 0) Fail(tensors, "there are no tensors; add some");
  }

  // The index of a field or a tensor.
  int Place(const Value& name) {
    const auto place = name.Choice(place_names_);
    is_sound_ &= place.has_value();
    return static_cast<int>(place.value_or(0));
  }

  void ReadGroups(const Value& name) {
    layout_.group_tensor = Place(name);
    const Format& word = layout_.tensors[layout_.IsRecord() ? 0 : layout_.group_tensor].word;
    if (!word.IsInt() || word.width_bits != 32) {
      Fail(name, "groups must name a tensor of 32-bit integers; add one");
    }
  }

  // Gives the plane's field or tensor.
  int ReadPlane(const Value& item, int default_bits, BitPlane& plane) {
    item.Require("in", "name the field or tensor that holds the bits");
    const int place = Place(item["in"]);
    if (place_formats_[place]) default_bits = place_formats_[place]->width_bits;
    if (default_bits == 0) item.Require("bits", "say how many bits each code has there");
    plane.bits = item["bits"] || default_bits == 0 ? Integer(item["bits"], 1, 8) : default_bits;
    if (layout_.IsRecord()) plane.first_bit = 8 * layout_.fields[place].first_byte;
    if (item["first_bit"]) plane.first_bit += Integer(item["first_bit"], 0, kMaxBit);
    if (item["run"] && (item["steps"] || 8 % plane.bits != 0)) {
      Fail(item["run"], "run needs codes of 1, 2, 4 or 8 bits, and no steps; use steps alone");
    } else if (item["run"]) {
      plane.steps[0] = {Integer(item["run"], 1, kMaxRecordBytes / 8), 8};
      plane.steps[1] = {8 / plane.bits, plane.bits};
    }
    int num_steps = 0;
    for (const Value& step : item["steps"].Items()) {
      if (num_steps == kMaxBitSteps) {
        Fail(step, "a plane has at most {} steps; merge some", kMaxBitSteps);
        break;
      }
      step.Expect({"count", "stride_bits"}, {});
      plane.steps[num_steps++] = {Integer(step["count"], 1, kMaxRecordValues / 4),
                                  Integer(step["stride_bits"], -kMaxBit, kMaxBit)};
    }
    if (plane.Period() > kMaxRecordValues) {
      Fail(item, "the steps cover {} codes; keep them to {}", plane.Period(), kMaxRecordValues);
    }
    return place;
  }

  void ReadTrits(const Value& list, BlockOperand& operand) {
    operand.num_planes = 1;
    operand.planes[0].bits = 2;
    operand.number = Unsigned(2);
    operand.num_written_codes = 3;
    if (!layout_.IsRecord() || list.Items().empty() || list.Items().size() > kMaxTritRuns) {
      return Fail(list, "list from 1 to {} fields of a record under trits", kMaxTritRuns);
    }
    for (const Value& item : list.Items()) {
      item.Expect({"in", "per_byte"}, {});
      const RecordField& field = layout_.fields[Place(item["in"])];
      operand.trit_runs[operand.num_trit_runs++] = {field.first_byte, field.size_bytes,
                                                    Integer(item["per_byte"], 1, 5)};
    }
  }

  void ReadPlanes(const Value& node, BlockOperand& operand) {
    Format format = node["dtype"] ? DTypeFormat(node["dtype"]).value_or(Format()) : Format();
    const std::vector<Value> items = node["planes"] ? node["planes"].Items() : std::vector{node};
    if (items.empty() || items.size() > kMaxPlanes) {
      return Fail(node["planes"], "list from 1 to {} planes", kMaxPlanes);
    }
    int bits = 0;
    for (const Value& item : items) {
      if (node["planes"]) item.Expect({}, {"in", "bits", "first_bit", "run", "steps"});
      BitPlane& plane = operand.planes[operand.num_planes++];
      const int place =
          ReadPlane(item, format.IsOpaque() ? default_bits_ : format.width_bits, plane);
      if (!layout_.IsRecord() && bits != 0 && place != operand.tensor) {
        Fail(item, "these planes lie in different tensors; put them in one");
      }
      if (!layout_.IsRecord()) operand.tensor = place;
      if (format.IsOpaque() && items.size() == 1 && !item["bits"]) {
        format = place_formats_[place].value_or(Format());
      }
      bits += plane.bits;
    }
    operand.number = format.IsOpaque() ? Unsigned(std::min(bits, 255)) : format;
    const BitPlane& first = operand.planes[0];
    if (bits != operand.number.width_bits) {
      Fail(node, "{} has {} bits, but its dtype has {}; change one of them", node.key(), bits,
           operand.number.width_bits);
    } else if (bits > 8 && (!IsWideFloat(operand.number) || items.size() > 1 ||
                            first.Period() != 1 || first.first_bit % 8 != 0 ||
                            (!layout_.IsRecord() && !place_formats_[operand.tensor]))) {
      Fail(node,
           "{} has {} bits; use at most 8, or float16, bfloat16 or float32 in whole bytes and in "
           "order",
           node.key(), bits);
    } else if (!layout_.IsRecord() && layout_.tensors[operand.tensor].word.IsFloat() &&
               operand.number != layout_.tensors[operand.tensor].word) {
      Fail(node, "{} lies in a tensor of floats, and so has its dtype; remove bits and dtype",
           node.key());
    }
    operand.num_written_codes = bits > 8 ? 0 : 1 << bits;
  }

  // Whatever makes a code more than a plain integer goes into one table.
  void ReadTable(const Value& node, BlockOperand& operand) {
    const int num_codes = 1 << std::min<int>(operand.number.width_bits, 8);
    const bool has_table = node["codebook"] || node["except"] || node["stored_minus"] ||
                           node["fraction_bits"] || node["ignore_sign"];
    if (operand.IsWide() && has_table) {
      Fail(node, "only codes of up to 8 bits can be mapped to other numbers; remove that key");
    }
    if (operand.IsWide() || (!has_table && operand.number.IsInt())) return;

    std::vector<float>& table = store_.tables.emplace_back(num_codes);
    const int minus = node["stored_minus"] ? Integer(node["stored_minus"], 0, num_codes - 1) : 0;
    const int fraction_bits =
        node["fraction_bits"] ? Integer(node["fraction_bits"], 0, kMaxFractionBits) : 0;
    const bool ignores_sign = node["ignore_sign"].Bool().value_or(false);
    for (int code = 0; code < num_codes; ++code) {
      table[code] = ValueOfCode(operand.number, (code + minus) % num_codes);
    }
    // Readers disagree on the codes that wrap around.
    operand.num_written_codes -= minus;
    if (node["codebook"]) {
      const std::vector<Value> items = node["codebook"].Items();
      if (items.size() < 2 || std::cmp_greater(items.size(), num_codes)) {
        return Fail(node["codebook"], "the codebook has {} values; {} bits need from 2 to {}",
                    items.size(), operand.number.width_bits, num_codes);
      }
      std::ranges::fill(table, 0);
      std::ranges::transform(items, table.begin(), [&](const Value& item) { return Number(item); });
      operand.num_written_codes = std::min<int>(operand.num_written_codes, items.size());
    }
    for (float& number : table) {
      number = std::ldexp(ignores_sign ? std::fabs(number) : number, -fraction_bits);
    }
    for (const Value& item : node["except"].Items()) {
      item.Expect({"code", "value"}, {});
      const int code = Integer(item["code"], 2, num_codes - 1);
      if (code < num_codes) table[code] = Number(item["value"]);
      operand.num_written_codes = std::min(operand.num_written_codes, code);
    }
    operand.table = table.data();
    const auto is_usable = [&](float number) {
      return std::isfinite(number) && number != table[0];
    };
    if (operand.num_written_codes < 2 || !std::isfinite(table[0]) ||
        std::none_of(table.begin(), table.begin() + operand.num_written_codes, is_usable)) {
      Fail(node, "{} has fewer than two different numbers; give it more", node.key());
    }
  }

  // `available` is how many numbers the served operand has in a block.
  void ReadPer(const Value& node, Role role, int available, BlockOperand& operand) {
    const Value per = node["per"];
    if (layout_.IsRecord()) {
      operand.per = per ? Integer(per, 1, available) : available;
      if (available % operand.per != 0) {
        Fail(per, "per is {}, but a record has {} numbers to share it; use a divisor of that",
             operand.per, available);
      }
    } else if (IsWord(per, "tensor")) {
      operand.per = BlockOperand::kPerTensor;
      if (role != Role::kNested) Fail(per, "only a nested operand can be per tensor; remove per");
    } else if (role == Role::kNested) {
      node.Require("per", "say how many numbers share one, or write 'per: tensor'");
      operand.per = Integer(per, 1, kMaxPer);
    } else {
      operand.per = BlockOperand::kPerBlock;
      if (per) Fail(per, "with tensors, block_size says how many values share it; remove per");
    }
  }

  int ReadOperand(const Value& node, Role role, int available) {
    if (layout_.num_operands == kMaxOperands) {
      Fail(node, "a format has at most {} operands; remove some", kMaxOperands);
      return kNoOperand;
    }
    const int index = layout_.num_operands++;
    BlockOperand& operand = layout_.operands[index];
    places_.push_back(node);
    if (!node.Expect({}, {"in", "bits", "first_bit", "run", "steps", "planes", "trits", "dtype",
                          "codebook", "except", "stored_minus", "fraction_bits", "ignore_sign",
                          "per", "zero", "scale", "bias", "min"})) {
      is_sound_ = false;
      return index;
    }
    for (const char* key : {"per", "zero", "scale", "bias", "min"}) {
      if (role == Role::kElement && node[key]) {
        Fail(node[key], "{} does not belong under element; move it up or remove it", key);
      }
    }
    for (const char* key : {"in", "bits", "first_bit", "run", "steps"}) {
      if (node[key] && (node["planes"] || node["trits"])) {
        Fail(node[key], "{} does not go beside planes or trits; move it into the list", key);
      }
    }
    if (role != Role::kElement) ReadPer(node, role, available, operand);
    node["trits"] ? ReadTrits(node["trits"], operand) : ReadPlanes(node, operand);
    if (role == Role::kElement && operand.IsWide()) {
      Fail(node, "elements have at most 8 bits here; for wider ones, write 'element: DTYPE'");
    }
    if (!is_sound_) return index;
    ReadTable(node, operand);
    ReadArithmetic(role == Role::kElement ? entry_ : node, role,
                   available / std::max(operand.per, 1), operand);
    return index;
  }

  void ReadArithmetic(const Value& node, Role role, int count, BlockOperand& operand) {
    const auto child = [&](const Value& value) {
      if (!value) return kNoOperand;
      if (role == Role::kNested || operand.IsWide()) {
        Fail(value, "{} cannot have a {} of its own; remove it", node.key(), value.key());
        return kNoOperand;
      }
      return ReadOperand(value, role == Role::kElement ? Role::kOfElement : Role::kNested, count);
    };
    const Value zero = node["zero"];
    operand.scale = child(node["scale"]);
    if (zero && operand.IsWide()) {
      Fail(zero, "a wide float cannot have a zero; remove it");
    } else if (zero.IsMap() && role != Role::kElement) {
      Fail(zero, "only the elements can have stored zero points; write a number");
    } else if (zero.IsMap()) {
      operand.zero = child(zero);
    } else if (IsWord(zero, "middle")) {
      operand.constant_zero = static_cast<float>(1 << (operand.number.width_bits - 1));
    } else if (zero) {
      operand.constant_zero = Number(zero);
      if (std::fabs(operand.constant_zero) > kMaxZero)
        Fail(zero, "zero is {}; keep it within {} of 0", operand.constant_zero, kMaxZero);
    }
    if (node["bias"] && node["min"]) Fail(node["min"], "it has both bias and min; keep one");
    operand.subtracts_bias = static_cast<bool>(node["min"]);
    operand.bias = child(node[operand.subtracts_bias ? "min" : "bias"]);
    if (operand.bias != kNoOperand && operand.scale == kNoOperand) {
      Fail(node, "{} has a bias or min but no scale; add one", node.key());
    }
  }

  const Value& entry_;
  const DTypeResolver& resolve_;
  BlockFormatStore& store_;
  BlockLayout& layout_;
  bool is_sound_ = true;
  int default_bits_ = 0;
  // Of each field or tensor. The format is set if the place brings its own.
  std::vector<std::string_view> place_names_;
  std::vector<std::optional<Format>> place_formats_;
  std::vector<Value> places_;  // of each operand
};

}  // namespace

void ReadBlockLayout(const Value& entry, const DTypeResolver& resolve, BlockFormatSpec& spec) {
  LayoutReader(entry, resolve, spec).Read();
  spec.store->layout.fingerprint = spec.Fingerprint();
}

}  // namespace dtypekit::schema
