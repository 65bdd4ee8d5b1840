// Checkpoint methods and layouts. What needs a format's tensors is checked where they are used.
#include <algorithm>
#include <bit>

#include "schema/reader.hpp"

namespace dtypekit::schema {
namespace {

constexpr std::size_t kMaxLayouts = 256;
constexpr std::int32_t kMaxBlockSide = 1 << 18;

ConfigSpec ReadConfig(const Value& value) {
  using enum ConfigSpec::Type;
  ConfigSpec spec{
      value.IsMap() ? kMap : (value.IsList() ? kList : kScalar), std::string(value.key()), "", {}};
  if (spec.type == kScalar) {
    spec.text = value.Prose("null");
    return spec;
  }
  for (const Value& child : value.IsMap() ? value.Entries() : value.Items()) {
    spec.children.push_back(ReadConfig(child));
  }
  return spec;
}

std::optional<ConfigSpec> ReadConfigMap(const Value& value) {
  if (value && !value.IsMap()) value.Error("write {} as a map of 'key: value' lines", value.key());
  return value.IsMap() ? std::optional(ReadConfig(value)) : std::nullopt;
}

StringPairs ReadPairs(const Value& map) {
  StringPairs pairs;
  for (const Value& entry : map.Entries()) pairs.emplace_back(entry.key(), entry.Prose());
  return pairs;
}

auto ReadLists(const Value& map) {
  std::vector<std::pair<std::string, std::vector<std::string>>> lists;
  for (const Value& entry : map.Entries()) lists.emplace_back(entry.key(), entry.Texts());
  return lists;
}

std::optional<BlockShape> ReadBlock(const Value& value) {
  if (!value) return {};
  const std::vector<Value> sides = value.Items();
  if (sides.size() != 2) {
    value.Error("write {} as [rows, columns], with 0 for a whole axis", value.key());
    return {};
  }
  const auto side = [](const Value& number) -> std::uint64_t {
    return number.Integer(0, kMaxBlockSide).value_or(1);
  };
  return BlockShape{side(sides[0]), side(sides[1])};
}

CheckpointPartSpec ReadPart(const Value& entry) {
  CheckpointPartSpec part;
  part.part = entry.key();
  if (entry.IsMap()) entry.Expect({"name"}, {"dtype"});
  part.dtypes = entry["dtype"].Texts();
  const auto name = (entry.IsMap() ? entry["name"] : entry).Text();
  if (!name) return part;
  part.is_beside = name->starts_with("{module}.");
  if (part.is_beside || name->starts_with("{weight}")) {
    part.text = name->substr(name->find('}') + (part.is_beside ? 2 : 1));
  } else {
    entry.Error("the name '{}' says nothing of its weight; start it with {{weight}} or {{module}}.",
                Printable(*name));
  }
  return part;
}

}  // namespace

void Reader::ReadCheckpointMethods(const Value& section) {
  for (const Value& plain : section.Entries()) {
    const Value entry = plain.About(plain.key());
    if (!entry.Expect(
            {}, {"doc", "aliases", "marks", "files", "known", "group_size", "tile_size", "bits",
                 "transposes", "run_time", "all_zeros", "refused", "config", "mixed"})) {
      continue;
    }
    CheckpointMethodSpec& method = model_.checkpoint_methods.emplace_back();
    method.name = entry.key();
    method.aliases = entry["aliases"].Texts();
    method.marks = entry["marks"].Texts();
    method.files = entry["files"].Texts();
    for (const std::string& file : method.files) {
      if (file.find('/') == std::string::npos) continue;
      entry["files"].Error("'{}' is a path; name a file of the model's folder", Printable(file));
    }
    method.known = ReadLists(entry["known"]);
    method.transposes = ReadLists(entry["transposes"]);
    method.group_size = entry["group_size"].Texts();
    method.tile_size = entry["tile_size"].Texts();
    method.bits = entry["bits"].Texts();
    method.run_time = entry["run_time"].Texts();
    method.all_zeros = entry["all_zeros"].Texts();
    method.refused = ReadPairs(entry["refused"]);
    method.config = ReadConfigMap(entry["config"]);
    method.mixed = ReadConfigMap(entry["mixed"]);
  }
}

void Reader::ReadCheckpointLayout(const Value& entry) {
  if (!entry.Expect({}, {"doc",
                         "aliases",
                         "method",
                         "when",
                         "format",
                         "element",
                         "scale",
                         "block",
                         "read_block",
                         "recipe",
                         "scale_rule",
                         "model_dtype",
                         "rank",
                         "factor",
                         "block_axis",
                         "transposed",
                         "tensors",
                         "state",
                         "refused_metadata",
                         "config"}) ||
      !CheckName(entry, entry.key())) {
    return;
  }
  CheckpointLayoutSpec& layout = model_.checkpoint_layouts.emplace_back();
  layout.name = entry.key();
  layout.location = entry.location();
  layout.aliases = entry["aliases"].Texts();
  layout.method = entry["method"].Prose();
  layout.when = ReadPairs(entry["when"]);
  layout.formats = entry["format"].Texts();
  layout.elements = entry["element"].Texts();
  layout.scale = entry["scale"].Prose();
  layout.block = ReadBlock(entry["block"]);
  layout.read_block = ReadBlock(entry["read_block"]);
  layout.recipe = entry["recipe"].Prose("default");
  layout.scale_rule = entry["scale_rule"].Prose("default");
  layout.model_dtype = entry["model_dtype"].Prose();
  layout.rank = entry["rank"].Integer(1, 8).value_or(0);
  if (const auto bits = entry["factor"].Float32Bits()) layout.factor = std::bit_cast<float>(*bits);
  layout.has_block_axis = entry["block_axis"].Bool().value_or(false);
  layout.is_transposed = entry["transposed"].Bool().value_or(false);
  for (const Value& part : entry["tensors"].Entries()) layout.parts.push_back(ReadPart(part));
  layout.state = ReadPairs(entry["state"]);
  layout.refused_metadata = ReadPairs(entry["refused_metadata"]);
  layout.config = ReadConfigMap(entry["config"]);

  if (layout.formats.empty() == layout.elements.empty()) {
    entry.Error("say what it stores, with either 'format' or 'element'");
  }
  for (const char* key : {"scale", "read_block"}) {
    if (entry[key] && !layout.formats.empty()) entry[key].Error("a format has its own {}", key);
  }
  if (!layout.config) return;
  entry.Require("method", "add the quant_method that its config is for");
  if (layout.formats.empty()) entry.Require("block", "add the [rows, columns] that share a scale");
  for (const char* key : {"read_block", "rank", "factor", "block_axis", "transposed", "state"}) {
    if (entry[key]) entry[key].Error("a layout with '{}' can only be read; remove 'config'", key);
  }
}

void Reader::ReadCheckpointLayouts(const Value& section) {
  for (const Value& entry : section.Entries()) {
    if (model_.checkpoint_layouts.size() == kMaxLayouts) {
      return entry.Error("it is past the limit of {} layouts; remove some", kMaxLayouts);
    }
    ReadCheckpointLayout(entry.About(entry.key()));
  }
}

}  // namespace dtypekit::schema
