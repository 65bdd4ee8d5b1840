#include "cli/format_info.hpp"

#include <fmt/ranges.h>

#include <span>
#include <vector>

#include "arrays/block_facts.hpp"
#include "checkpoint/report_json.hpp"
#include "cli/error.hpp"
#include "cli/table.hpp"
#include "dtypekit/quantize.hpp"
#include "io/console.hpp"

namespace dtypekit::cli {
namespace {

using arrays::BitsPerWeight, arrays::ExampleParts, arrays::Owner;
using checkpoint::Json;

// q, z, s and m for the element, zero, scale and bias or min. Their own operands are in capitals.
char LetterOf(const BlockLayout& layout, int operand) {
  if (operand == 0) return 'q';
  const int parent = layout.ParentOf(operand);
  const BlockOperand& served = layout.operands[parent];
  if (parent == 0) return served.zero == operand ? 'z' : served.scale == operand ? 's' : 'm';
  return served.scale == operand ? static_cast<char>(LetterOf(layout, parent) - 'a' + 'A') : 'B';
}

std::string Formula(const BlockLayout& layout, int index) {
  const BlockOperand& operand = layout.operands[index];
  const auto term = [&](int other) {
    const std::string text = Formula(layout, other);
    return text.find(' ') == std::string::npos ? text : "(" + text + ")";
  };
  std::string text(1, LetterOf(layout, index));
  const int num_codes = operand.table == nullptr ? 0 : 1 << operand.number.width_bits;
  for (int code = 0; code < num_codes && text.size() == 1; ++code) {
    if (operand.table[code] != static_cast<float>(code)) text = fmt::format("table[{}]", text);
  }
  if (operand.constant_zero != 0) text += fmt::format(" - {}", operand.constant_zero);
  if (operand.zero != kNoOperand) text += " - " + term(operand.zero);
  if (operand.scale != kNoOperand) {
    if (text.find(' ') != std::string::npos) text = "(" + text + ")";
    text += " * " + term(operand.scale);
  }
  if (operand.bias != kNoOperand)
    text += (operand.subtracts_bias ? " - " : " + ") + term(operand.bias);
  return text;
}

void PrintOperands(const BlockLayout& layout) {
  io::Print("\nValue = {}\n", Formula(layout, 0));
  for (int i = 0; i < layout.num_operands; ++i) {
    const BlockOperand& operand = layout.operands[i];
    const int bits = operand.number.width_bits;
    const std::int64_t per = layout.ValuesPer(i, layout.block_size);
    std::string text = operand.num_trit_runs != 0 ? "a digit of base 3"
                       : operand.number.IsFloat() ? fmt::format("a float of {} bits", bits)
                       : operand.number.is_signed
                           ? fmt::format("{} bits, signed", bits)
                           : fmt::format("{} bit{}", bits, bits > 1 ? "s" : "");
    text += per == 0 ? ", for the tensor" : per > 1 ? fmt::format(", for {} values", per) : "";
    if (!layout.IsRecord()) text += fmt::format(", in {}", layout.tensors[operand.tensor].name);
    io::Print("  {}  {}\n", LetterOf(layout, i), text);
    if (operand.table != nullptr && bits <= 4 && Formula(layout, i).find("table") <= 1)
      io::Print("     table: {:.4g}\n", fmt::join(std::span(operand.table, 1U << bits), " "));
  }
}

// Such as `qqqqqqqq  q16 q0`, from the highest bit down.
std::string ByteText(const BlockLayout& layout, std::span<const Owner> bits) {
  std::string picture;
  std::string names;
  for (int high = 7, low = 7; high >= 0; high = --low) {
    const Owner& top = bits[high];
    while (low > 0 && bits[low - 1].operand == top.operand && bits[low - 1].index == top.index)
      --low;
    const BlockOperand& operand = layout.operands[top.operand];
    const char letter = LetterOf(layout, top.operand);
    picture.append(high - low + 1, letter);
    names += fmt::format(" {}{}", letter, top.index);
    if (operand.num_trit_runs != 0) {
      names += " and more";
    } else if (high - low + 1 < operand.number.width_bits) {
      names += high == low ? fmt::format("[{}]", top.bit)
                           : fmt::format("[{}:{}]", top.bit, bits[low].bit);
    }
  }
  return picture + " " + names;
}

// Of a long stretch, the first two bytes and the last.
void PrintBytes(const BlockLayout& layout, std::span<const Owner> owners, const char* name,
                int first, int count) {
  for (int i = 0; i < count; ++i) {
    const bool is_shown = count <= 4 || i < 2 || i == count - 1;
    if (is_shown) {
      io::Print("  {:<18} {:>4}  {}\n", i == 0 ? name : "", first + i,
                ByteText(layout, owners.subspan(8 * static_cast<std::size_t>(first + i), 8)));
    } else if (i == 2) {
      io::Print("  {:<18} {:>4}\n", "", "...");
    }
  }
}

void PrintFirstElements(const BlockLayout& layout, const char* name) {
  constexpr int kNumBytes = 4;
  PrintBytes(layout, arrays::OwnersOfFirstElements(layout, kNumBytes), name, 0, kNumBytes);
}

void PrintRecord(const BlockLayout& layout) {
  const std::vector<Owner> owners = arrays::OwnersOfRecord(layout);
  io::Print("\nA record of {} bytes, each from its highest bit down\n", layout.record_bytes);
  for (const RecordField& field : std::span(layout.fields, layout.num_fields))
    PrintBytes(layout, owners, field.name, field.first_byte, field.size_bytes);
}

void PrintTensors(const BlockFormatInfo& format) {
  const BlockLayout& layout = *format.layout;
  io::Print("\nThe tensors of a matrix of 4096 rows and {} columns\n",
            arrays::ExampleMatrix(format).sizes[1]);
  for (const QuantizedPart& part : ExampleParts(format)) {
    PrintFact(part.name, fmt::format("{} [{}]{}", InfoOf(part.dtype)->name,
                                     fmt::join(std::span(part.sizes, part.rank), ", "),
                                     part.is_optional ? ", optional" : ""));
  }
  const StoredTensor& tensor = layout.tensors[layout.operands[0].tensor];
  io::Print("\nThe first elements of a {}, each byte from its highest bit down\n",
            tensor.along == Along::kColumn ? "column" : "row");
  PrintFirstElements(layout, tensor.name);
}

void PrintPlain(const BlockFormatInfo& format, const Registry& registry) {
  const DTypeInfo& element = *registry.Find(format.element);
  const DTypeInfo& scale = *registry.Find(format.scale);
  io::Print("\nValue = q * s{}{}\n", format.has_tensor_scale ? " * the tensor's float32 scale" : "",
            format.fraction_bits != 0 ? fmt::format(" / {}", 1 << format.fraction_bits) : "");
  io::Print("  q  {}, in data\n  s  {}, for {} values, in scales\n", element.name, scale.name,
            format.block_size);
  if (const ScaleTiles& tiles = format.scale_tiles; tiles.rows != 0)
    io::Print("     in tiles of {} by {}\n", tiles.rows, tiles.columns);
  io::Print("\nThe first elements, each byte from its highest bit down\n");
  PrintFirstElements(arrays::PackedLayout(element.layout.part), "data");
}

const ForeignEntry* EntryOf(const ForeignFormat& foreign, const Registry& registry) {
  return registry.FindEcosystem(foreign.ecosystem)->FindName(foreign.entry);
}

void PrintOne(const BlockFormatInfo& format, const Registry& registry) {
  io::Print("{}: {}\n", format.name, *format.doc != '\0' ? format.doc : "A block format.");
  PrintFact("id", static_cast<int>(format.format));
  PrintFact("bits per weight", fmt::format("{:.5g}", BitsPerWeight(format, registry)));
  PrintFact("block size", format.block_size);
  if (format.layout != nullptr) PrintFact("scale rule", Name(format.encoder));
  for (const ForeignFormat& foreign : format.foreign)
    PrintFact(foreign.ecosystem,
              fmt::format("{} = {}", foreign.entry, EntryOf(foreign, registry)->code));
  if (format.layout == nullptr) return PrintPlain(format, registry);
  PrintOperands(*format.layout);
  format.layout->IsRecord() ? PrintRecord(*format.layout) : PrintTensors(format);
}

Json Describe(const BlockFormatInfo& format, const Registry& registry) {
  Json json = {{"name", format.name},
               {"id", static_cast<int>(format.format)},
               {"doc", format.doc},
               {"bits_per_weight", BitsPerWeight(format, registry)},
               {"block_size", format.block_size},
               {"codes", Json::object()}};
  for (const ForeignFormat& foreign : format.foreign)
    json["codes"][foreign.ecosystem] = {{"name", foreign.entry},
                                        {"code", EntryOf(foreign, registry)->code}};
  if (format.layout == nullptr) {
    json["element"] = registry.Find(format.element)->name;
    json["scale"] = registry.Find(format.scale)->name;
    return json;
  }
  json["value"] = Formula(*format.layout, 0);
  json["scale_rule"] = Name(format.encoder);
  if (format.layout->IsRecord()) json["record_bytes"] = format.layout->record_bytes;
  for (const QuantizedPart& part : ExampleParts(format)) json["tensors"].push_back(part.name);
  return json;
}

void PrintJson(const Json& json) { io::Print("{}\n", checkpoint::ReportText(json)); }

void PrintAll(const Registry& registry, bool json) {
  Json all = Json::array();
  if (!json) io::Print("{:>4}  {:<14}  {:>7}  {:>5}\n", "id", "name", "bits", "block");
  for (const BlockFormatInfo& format : registry.block_formats()) {
    all.push_back(Describe(format, registry));
    if (json) continue;
    io::Print("{:>4}  {:<14}  {:>7.4f}  {:>5}{}{}\n", static_cast<int>(format.format), format.name,
              BitsPerWeight(format, registry), format.block_size, *format.doc != '\0' ? "  " : "",
              format.doc);
  }
  if (json) PrintJson(all);
}

}  // namespace

bool PrintBlockFormats(const std::string& name, const Registry& registry, bool json) {
  if (registry.Find(name) != nullptr) return false;
  const BlockFormatInfo* format = nullptr;
  const Status status = LookUpBlockFormat(registry, name.c_str(), &format);
  if (status == Status::kUnimplemented) Check(status);
  if (format != nullptr) {
    json ? PrintJson(Describe(*format, registry)) : PrintOne(*format, registry);
  } else if (name == "formats") {
    PrintAll(registry, json);
  }
  return format != nullptr || name == "formats";
}

}  // namespace dtypekit::cli
