#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "arrays/catalog.hpp"
#include "arrays/codes.hpp"
#include "cli/commands.hpp"
#include "cli/error.hpp"
#include "cli/format_info.hpp"
#include "cli/json.hpp"
#include "cli/table.hpp"
#include "dtypekit/value_limits.hpp"
#include "io/console.hpp"

namespace dtypekit::cli {
namespace {

using arrays::AllCodes, arrays::Code, arrays::EventName, arrays::Fate, arrays::FateOf;

void PrintList(const Registry& registry) {
  std::size_t name_width = std::strlen("name");
  for (const DTypeInfo& dtype : registry.dtypes()) {
    name_width = std::max(name_width, std::strlen(dtype.name));
  }
  const auto row = [&](auto id, const char* name, const char* kind, auto bits,
                       const std::string& max, const std::string& aliases) {
    std::string line = fmt::format("{:>4}  {:<{}}  {:<9}  {:>4}  {:<23}  {}", id, name, name_width,
                                   kind, bits, max, aliases);
    line.erase(line.find_last_not_of(' ') + 1);
    io::Print("{}\n", line);
  };
  row("id", "name", "kind", "bits", "largest", "aliases");
  for (const DTypeInfo& dtype : registry.dtypes()) {
    const Format& format = dtype.layout.part;
    row(static_cast<int>(dtype.dtype), dtype.name, Name(dtype.kind), dtype.layout.WidthBits(),
        format.IsOpaque() ? "" : arrays::MaxText(format),
        fmt::to_string(fmt::join(dtype.aliases, ", ")));
  }
}

// Such as `s eeee mmm`, from the highest bit down.
std::string BitPicture(const Format& format) {
  std::string picture;
  const auto field = [&](int num_bits, char letter) {
    if (num_bits > 0) picture += (picture.empty() ? "" : " ") + std::string(num_bits, letter);
  };
  field(format.is_signed ? 1 : 0, 's');
  field(format.exponent_bits, 'e');
  field(format.mantissa_bits, 'm');
  field(format.PaddingBits(), '0');
  return picture;
}

std::string_view NanText(NanEncoding nan) {
  switch (nan) {
    case NanEncoding::kIeee: return "the top exponent, as in IEEE 754";
    case NanEncoding::kAllOnes: return "exponent and mantissa all ones";
    case NanEncoding::kNegativeZero: return "the code of -0";
    case NanEncoding::kNone: break;
  }
  return "none";
}

void PrintLayout(const Layout& layout) {
  const Format& format = layout.part;
  io::Print("\n{}\n", layout.IsComplex() ? "Layout of each part, real first" : "Layout");
  PrintFact("bits", format.width_bits);
  if (format.IsInt() || format.IsFixed())
    PrintFact("signed", format.is_signed ? "yes, two's complement" : "no");
  if (format.IsFixed()) PrintFact("fraction", fmt::format("{} bits", format.fraction_bits));
  if (format.IsCodebook())
    PrintFact("values", fmt::format("{}, which --codes lists", format.codebook->size));
  if (!format.IsFloat()) return;
  PrintFact("high to low", BitPicture(format));
  PrintFact("exponent", fmt::format("{} bits, bias {}", format.exponent_bits, format.bias));
  PrintFact("mantissa", fmt::format("{} bits", format.mantissa_bits));
  PrintFact("NaN", NanText(format.nan));
  PrintFact("infinity", format.has_infinity ? "yes" : "none");
  PrintFact("zero", format.HasNegativeZero() ? "+0 and -0" : format.has_zero ? "+0" : "none");
}

void PrintLimits(const Format& format) {
  if (format.IsOpaque()) return;
  io::Print("\nLimits\n");
  PrintFact("lowest", arrays::LowestText(format));
  PrintFact("largest", arrays::MaxText(format));
  if (!format.IsFloat()) return;
  const ValueLimits limits = LimitsOf(format);
  if (limits.min_normal > 0) PrintFact("smallest normal", limits.min_normal);
  PrintFact("smallest positive", limits.min_positive);
  PrintFact("epsilon", limits.epsilon);
}

void PrintForeignCodes(const DTypeInfo& dtype, const Registry& registry) {
  const char* heading = "\nIn other systems\n";
  for (const EcosystemInfo& ecosystem : registry.ecosystems()) {
    const ForeignEntry* const entry = ecosystem.Find(dtype.dtype);
    if (entry == nullptr) continue;
    std::string text = entry->name;
    if (ecosystem.keyed_by != KeyedBy::kName) text += fmt::format(" = {}", entry->code);
    if (entry->bits != 0) text += fmt::format(", {} bits", entry->bits);
    io::Print("{}", std::exchange(heading, ""));
    PrintFact(fmt::format("{} ", ecosystem.name), text);
  }
}

void PrintOne(const DTypeInfo& dtype, const Registry& registry) {
  io::Print("{}: {}\n", dtype.name, dtype.doc);
  PrintFact("id", static_cast<int>(dtype.dtype));
  PrintFact("kind", Name(dtype.kind));
  if (!dtype.aliases.empty()) PrintFact("aliases", fmt::to_string(fmt::join(dtype.aliases, ", ")));
  PrintFact("C++ type", dtype.cpp_type);
  PrintLayout(dtype.layout);
  PrintLimits(dtype.layout.part);
  PrintForeignCodes(dtype, registry);
}

void PrintTable(const std::vector<Row>& rows) {
  io::Print("{}", Table(rows, rows.front().size(), "  "));
}

std::string HexText(const Code& code, const DTypeInfo& dtype) {
  return fmt::format("0x{:0{}x}", code.bits, (dtype.layout.part.width_bits + 3) / 4);
}

void PrintCodes(const DTypeInfo& dtype, bool as_json) {
  const std::vector<Code> codes = AllCodes(dtype);
  if (as_json) return io::Print("{}", CodesJson(codes));
  std::vector<Row> rows = {{"code", "bits", "value"}};
  for (const Code& code : codes)
    rows.push_back({HexText(code, dtype), code.picture, code.value_text});
  PrintTable(rows);
}

std::string ErrorText(long double value, long double number) {
  if (value == number) return "0";
  const long double error = value - number;
  if (!std::isfinite(error)) return "";
  if (number == 0) return fmt::format("{:+.4g}", error);
  return fmt::format("{:+.4g} ({:.3g}%)", error, 100 * std::abs(error / number));
}

void PrintFates(const DTypeInfo& dtype, const InfoArguments& arguments) {
  std::vector<Fate> fates;
  fates.reserve(arguments.numbers.size());
  for (const std::string& text : arguments.numbers)
    fates.push_back(FateOf(text, dtype, {arguments.rounding, arguments.overflow}));
  if (arguments.json) return io::Print("{}", FatesJson(fates));
  const char* gap = "";
  for (const Fate& fate : fates) {
    const std::string event = EventName(fate.event);
    io::Print("{}{} becomes {} in {} ({}{})\n", std::exchange(gap, "\n"), fate.text,
              fate.result.value_text, dtype.name, Name(fate.modes.rounding),
              event.empty() ? "" : ", " + event);
    std::vector<Row> rows = {{"", "code", "bits", "value", "error"}};
    const auto add = [&](const char* label, const Code& code) {
      rows.push_back({label, HexText(code, dtype), code.picture, code.value_text,
                      ErrorText(code.value, fate.number)});
    };
    if (fate.below) add("below", *fate.below);
    add("result", fate.result);
    if (fate.above) add("above", *fate.above);
    PrintTable(rows);
  }
}

// A missing file counts too, so that the message is about a file.
bool IsPath(const std::string& text) {
  return access(text.c_str(), F_OK) == 0 || text.find('/') != std::string::npos ||
         text.ends_with(".safetensors") || text.ends_with(".gguf") || text.ends_with(".npy");
}

}  // namespace

int RunInfo(const InfoArguments& arguments) {
  const Catalog catalog(arguments.schema);
  const Registry& registry = catalog.Dtypes();
  const bool has_numbers = !arguments.numbers.empty();
  if (arguments.codes && (has_numbers || !arguments.dtype))
    throw Error("--codes takes a dtype and no number");
  if (!has_numbers &&
      (arguments.rounding != Rounding::kDefault || arguments.overflow != Overflow::kDefault)) {
    throw Error("--rounding and --overflow need a dtype and a number");
  }
  if (arguments.dtype && !arguments.codes && !has_numbers &&
      PrintBlockFormats(*arguments.dtype, registry, arguments.json)) {
    return kExitSuccess;
  }
  if (arguments.dtype && registry.Find(*arguments.dtype) == nullptr && IsPath(*arguments.dtype)) {
    if (arguments.codes || has_numbers)
      throw Error("{} is read as a file; numbers and --codes go with a dtype", *arguments.dtype);
    return RunContents(*arguments.dtype, registry, arguments.json);
  }
  const DTypeInfo* const dtype = arguments.dtype ? &catalog.Get(*arguments.dtype) : nullptr;
  if (dtype != nullptr && arguments.codes) {
    PrintCodes(*dtype, arguments.json);
  } else if (dtype != nullptr && has_numbers) {
    PrintFates(*dtype, arguments);
  } else if (arguments.json) {
    io::Print("{}", dtype != nullptr ? DTypeJson(*dtype, registry) : DTypesJson(registry));
  } else if (dtype != nullptr) {
    PrintOne(*dtype, registry);
  } else {
    PrintList(registry);
  }
  return kExitSuccess;
}

}  // namespace dtypekit::cli
