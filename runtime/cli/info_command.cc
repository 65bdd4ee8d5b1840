#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <string_view>

#include "cli/catalog.hpp"
#include "cli/commands.hpp"
#include "cli/error.hpp"
#include "cli/json.hpp"
#include "dtypekit/value_limits.hpp"
#include "io/console.hpp"

namespace dtypekit::cli {
namespace {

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
        format.IsOpaque() ? "" : MaxText(format), fmt::to_string(fmt::join(dtype.aliases, ", ")));
  }
}

template <typename Value>
void PrintFact(std::string_view label, const Value& value) {
  io::Print("  {:<20}{}\n", label, value);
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
  if (format.IsInt()) PrintFact("signed", format.is_signed ? "yes, two's complement" : "no");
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
  PrintFact("lowest", LowestText(format));
  PrintFact("largest", MaxText(format));
  if (!format.IsFloat()) return;
  const ValueLimits limits = LimitsOf(format);
  if (limits.min_normal > 0) PrintFact("smallest normal", limits.min_normal);
  PrintFact("smallest positive", limits.min_positive);
  PrintFact("epsilon", limits.epsilon);
}

void PrintCodes(const DTypeInfo& dtype, const Registry& registry) {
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
  PrintCodes(dtype, registry);
}

// A missing file counts too, so that the message is about a file.
bool IsPath(const std::string& text) {
  return access(text.c_str(), F_OK) == 0 || text.find('/') != std::string::npos ||
         text.ends_with(".safetensors") || text.ends_with(".npy");
}

}  // namespace

int RunInfo(const InfoArguments& arguments) {
  const Catalog catalog(arguments.schema);
  const Registry& registry = catalog.Dtypes();
  if (arguments.dtype && registry.Find(*arguments.dtype) == nullptr && IsPath(*arguments.dtype)) {
    return RunContents(*arguments.dtype, arguments.json);
  }
  const DTypeInfo* const dtype = arguments.dtype ? &catalog.Get(*arguments.dtype) : nullptr;
  if (arguments.json) {
    io::Print("{}", dtype != nullptr ? DTypeJson(*dtype, registry) : DTypesJson(registry));
  } else if (dtype != nullptr) {
    PrintOne(*dtype, registry);
  } else {
    PrintList(registry);
  }
  return kExitSuccess;
}

}  // namespace dtypekit::cli
