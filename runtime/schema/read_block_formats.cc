// Block formats: plain ones, and what all have in common. Layouts are in read_block_layout.cc.
#include <algorithm>
#include <unordered_set>

#include "dtypekit/block_format_info.hpp"
#include "schema/read_block_layout.hpp"
#include "schema/reader.hpp"

namespace dtypekit::schema {
namespace {

constexpr std::size_t kMaxBlockFormats = 384;
constexpr std::string_view kEnumName = "block_format";
// The scale rules that work from a layout.
constexpr std::string_view kEncoders[] = {"min_error", "symmetric", "extreme", "min_max", "floor"};

ScaleTiles ReadScaleTiles(const Value& value) {
  constexpr int kMaxSide = 1024;
  if (!value.Expect({"rows", "columns", "interleave"}, {})) return {};
  const ScaleTiles tiles{value["rows"].Integer(1, kMaxSide).value_or(kMaxSide),
                         value["columns"].Integer(1, kMaxSide).value_or(1),
                         value["interleave"].Integer(1, kMaxSide).value_or(1)};
  if (tiles.rows % tiles.interleave != 0) {
    value["interleave"].Error("interleave is {}; use a divisor of the {} rows", tiles.interleave,
                              tiles.rows);
  }
  return tiles;
}

// Once an entry has no mistakes, what is left of it are names and numbers, which need no quotes.
std::string OneLine(const Value& value) {
  if (!value.IsMap() && !value.IsList()) return value.Prose();
  std::string text;
  for (const Value& item : value.IsMap() ? value.Entries() : value.Items()) {
    const std::string_view key = item.key();
    const bool is_entry = static_cast<bool>(value["block_size"]) && static_cast<bool>(value["id"]);
    if (key.starts_with("x-") || (is_entry && (key == "doc" || key == "codes"))) continue;
    text +=
        (text.empty() ? "" : ", ") + (value.IsMap() ? Message("{}: ", key) : "") + OneLine(item);
  }
  return value.IsMap() ? "{" + text + "}" : "[" + text + "]";
}

// Drops each built-in format whose name the user has given to a dtype or a format.
void DropShadowed(Model& model) {
  if (!model.extends_builtin) return;
  std::unordered_set<std::string> taken;
  for (const DTypeSpec& dtype : model.dtypes) {
    if (dtype.is_builtin) continue;
    taken.insert(dtype.name);
    taken.insert(dtype.aliases.begin(), dtype.aliases.end());
  }
  for (const BlockFormatSpec& format : model.block_formats) {
    if (format.id >= kFirstUserId) taken.insert(format.name);
  }
  std::erase_if(model.block_formats, [&](const BlockFormatSpec& format) {
    return format.id < kFirstUserId && taken.contains(format.name);
  });
}

}  // namespace

void Reader::ReadPlainFormat(const Value& entry, BlockFormatSpec& spec) {
  spec.fraction_bits = entry["fraction_bits"].Integer(0, kMaxFractionBits).value_or(0);
  spec.has_tensor_scale = entry["tensor_scale"].Bool().value_or(false);
  spec.scale_tiles = ReadScaleTiles(entry["scale_tiles"]);
  if (entry["element"].IsMap() || entry["scale"].IsMap()) {
    return entry.Error(
        "its element or scale has a layout; add the 'record' or 'tensors' that hold it");
  }
  if (const DTypeSpec* element = ResolveDType(entry["element"])) {
    spec.element = element->name;
    if (const char* problem = ElementProblem(element->layout)) {
      entry["element"].Error("{} cannot be an element: {}", element->name, problem);
    }
  }
  if (const DTypeSpec* scale = ResolveDType(entry["scale"])) {
    spec.scale = scale->name;
    if (const char* problem = ScaleProblem(scale->layout, spec.has_tensor_scale)) {
      entry["scale"].Error("{} cannot be the scale: {}", scale->name, problem);
    } else if (spec.scale_tiles.rows != 0 && scale->layout.WidthBits() != 8) {
      entry["scale_tiles"].Error("only scales of 8 bits go in tiles; remove scale_tiles");
    }
  }
}

void Reader::ReadForeignFormats(const Value& codes, BlockFormatSpec& spec) {
  for (const Value& code : codes.Entries()) {
    const EcosystemSpec* ecosystem = FindEcosystem(code.key());
    if (ecosystem == nullptr) {
      code.Error("unknown ecosystem '{}'; {}", Printable(code.key()),
                 Suggest(code.key(), EcosystemNames(), "add it under ecosystems"));
      continue;
    }
    std::vector<std::string_view> reserved;
    for (const EntrySpec& entry : ecosystem->entries) {
      if (entry.role == ForeignRole::kReserved) reserved.emplace_back(entry.name);
    }
    const std::string name = code.Text().value_or("");
    if (std::ranges::find(reserved, name) == reserved.end()) {
      code.Error("{} has no entry '{}' without a dtype; {}", ecosystem->name, Printable(name),
                 Suggest(name, reserved, "add one"));
    } else if (scope_.Claim(code, Message("{}'s {}", ecosystem->name, name), spec.name,
                            "give it to one format")) {
      spec.store->foreign.push_back({spec.store->Keep(ecosystem->name), spec.store->Keep(name)});
    }
  }
}

void Reader::ReadBlockFormat(const Value& entry) {
  BlockFormatSpec spec;
  spec.name = entry.key();
  spec.location = entry.location();
  const bool has_layout = entry["record"] || entry["tensors"];
  const bool is_map = has_layout ? entry.Expect({"id", "element", "scale", "block_size"},
                                                {"record", "tensors", "bits", "zero", "bias", "min",
                                                 "groups", "round_to_scale", "scale_zero_apart",
                                                 "negative_scales", "encoder", "codes", "doc"})
                                 : entry.Expect({"id", "element", "scale", "block_size"},
                                                {"fraction_bits", "tensor_scale", "scale_tiles",
                                                 "codes", "doc", "record", "tensors"});
  // A built-in name stays free for users, whose schemas may be older than that format.
  if (!is_map || !CheckName(entry, spec.name) ||
      (!is_builtin_ &&
       !scope_.Claim(entry, "the name '" + spec.name + "'", spec.name, "choose another name"))) {
    return;
  }
  if (const auto id = entry["id"].Integer(1)) {
    if (!is_builtin_ && *id < kFirstUserId) {
      entry["id"].Error("id {0} is below {1}, where the built-in formats are; use {1} or more", *id,
                        kFirstUserId);
    }
    spec.id = *id;
    scope_.Claim(entry["id"], Message("block format id {}", *id), spec.name, "use another id");
  }
  spec.block_size = entry["block_size"].Integer(1).value_or(1);
  spec.doc = entry["doc"].Prose();
  if (!is_builtin_) spec.text = OneLine(entry);
  ReadForeignFormats(entry["codes"], spec);
  if (has_layout) {
    spec.encoder = kEncoders[entry["encoder"].Choice(kEncoders).value_or(0)];
    ReadBlockLayout(entry, [&](const Value& name) { return ResolveDType(name); }, spec);
  } else {
    ReadPlainFormat(entry, spec);
  }
  model_.block_formats.push_back(std::move(spec));
}

void Reader::ReadBlockFormats(const Value& section) {
  for (const Value& entry : section.Entries()) {
    if (model_.block_formats.size() == kMaxBlockFormats) {
      entry.Error("it is past the limit of {} block formats; remove some", kMaxBlockFormats);
      break;
    }
    ReadBlockFormat(entry.About(entry.key()));
  }
  if (!is_builtin_) return DropShadowed(model_);
  if (model_.block_formats.empty()) return;

  // As an enum, the built-in ones are mirrored in every language.
  const std::string name(kEnumName);
  scope_.Claim(section, "the C++ type " + Camel(name), name, "rename the enum");
  EnumSpec spec{name, "A built-in block format.", false, true, {}, section.location()};
  for (const BlockFormatSpec& format : model_.block_formats) {
    spec.members.push_back({format.name, format.id, format.doc, {}, format.location});
  }
  model_.enums.push_back(std::move(spec));
}

}  // namespace dtypekit::schema
