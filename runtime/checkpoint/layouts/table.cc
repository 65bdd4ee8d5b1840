#include "checkpoint/layouts/table.hpp"

#include <algorithm>

#include "schema/load.hpp"
#include "schema/problems.hpp"

namespace dtypekit::checkpoint {
namespace {

const schema::Model& BuiltinLayouts() {
  static const schema::LoadResult loaded = schema::LoadPart(schema::PartText("checkpoints"));
  if (!loaded.errors.empty()) throw Error("{}", loaded.errors);
  return loaded.model;
}

DType FindDType(const Registry& registry, const std::string& name) {
  DType dtype = DType::kUndefined;
  Check(registry.Lookup(name, &dtype));
  return dtype;
}

std::vector<Encoding> FindEncodings(const schema::CheckpointLayoutSpec& spec,
                                    const Registry& registry) {
  std::vector<Encoding> encodings;
  for (const std::string& name : spec.formats) {
    const BlockFormatInfo* format = nullptr;
    Check(LookUpBlockFormat(registry, name.c_str(), &format));
    encodings.push_back(Encoding::Of(*format, registry));
  }
  for (const std::string& name : spec.elements) {
    Encoding& encoding = encodings.emplace_back(&registry, nullptr, FindDType(registry, name));
    if (!spec.scale.empty()) encoding.scale = FindDType(registry, spec.scale);
  }
  const auto has_part = [&](std::string_view part) {
    return std::ranges::count(spec.parts, part, &schema::CheckpointPartSpec::part) != 0;
  };
  const std::optional<Recipe> recipe = RecipeFromName(spec.recipe);
  if (!recipe) {
    throw Error("unknown recipe {}; docs/quantization.md lists them", Quoted(spec.recipe));
  }
  for (Encoding& encoding : encodings) {
    encoding.recipe = *recipe;
    encoding.block = spec.block.value_or(encoding.block);
    encoding.has_tensor_scale |= has_part(schema::kTensorScalePart);
    encoding.has_zero_points = encoding.Layout() == nullptr && has_part(schema::kPlainParts[2]);
  }
  return encodings;
}

std::vector<Part> PartsOfBlock(Encoding encoding) {
  if (encoding.HasFreeScale()) encoding.scale = DType::kFloat32;
  std::vector<Part> parts =
      PartsOfMatrix(encoding, 1, std::max<std::uint64_t>(encoding.block.columns, 1));
  if (parts.empty()) throw Error("{}", LastError());
  std::ranges::sort(parts, {}, &Part::slot);
  return parts;
}

// The parts of all its formats, under the names that they have unless the entry gives others.
std::vector<PartName> DefaultNames(const CheckpointLayout& layout) {
  std::vector<PartName> names;
  const auto add = [&](std::string_view part) {
    if (std::ranges::any_of(names, [&](auto& name) { return name.spec.part == part; })) return;
    names.push_back({{std::string(part), true, std::string(part), {}}, {}});
  };
  for (const std::vector<Part>& parts : layout.parts) {
    for (const Part& part : parts) add(part.name);
  }
  if (layout.encodings.front().has_tensor_scale) add(schema::kTensorScalePart);
  return names;
}

std::vector<PartName> FindNames(const CheckpointLayout& layout) {
  const schema::CheckpointLayoutSpec& spec = *layout.spec;
  std::vector<PartName> names = DefaultNames(layout);
  for (const schema::CheckpointPartSpec& part : spec.parts) {
    auto name = std::ranges::find(names, part.part, [](auto& each) { return each.spec.part; });
    if (name == names.end()) {
      if (!IsOneOf(part.part, {schema::kShapePart, schema::kStatePart, schema::kElementCodebookPart,
                               schema::kScaleCodebookPart})) {
        std::vector<std::string_view> parts;
        parts.reserve(names.size());
        for (const PartName& each : names) parts.emplace_back(each.spec.part);
        throw Error("its format has no part {}; use {}", Quoted(part.part),
                    schema::Alternatives(parts));
      }
      if (spec.config && part.part != schema::kShapePart) {
        throw Error("a layout with the part {} can only be read; remove 'config'", part.part);
      }
      name = names.emplace(names.end());
    }
    name->spec = part;
    for (const std::string& dtype : part.dtypes) {
      name->dtypes.push_back(FindDType(Registry::Builtin(), dtype));
      if (WidthBits(name->dtypes.back()) % 8 != 0) throw Error("{} fills no whole bytes", dtype);
    }
  }
  return names;
}

}  // namespace

std::optional<std::string> PartName::Of(std::string_view weight) const {
  if (spec.is_beside && Leaf(weight) != "weight") return std::nullopt;
  return std::string(spec.is_beside ? Prefix(weight) : weight) + spec.text;
}

std::optional<std::string> PartName::WeightOf(std::string_view tensor) const {
  if (!tensor.ends_with(spec.text)) return std::nullopt;
  std::string stem(tensor.substr(0, tensor.size() - spec.text.size()));
  if (!spec.is_beside) return stem;
  return stem.empty() || stem.ends_with('.') ? std::optional(stem + "weight") : std::nullopt;
}

const PartName* CheckpointLayout::Find(std::string_view part) const {
  for (const PartName& name : names) {
    if (name.spec.part == part) return &name;
  }
  return nullptr;
}

LayoutTable::LayoutTable(const Registry* registry)
    : registry_(registry != nullptr ? *registry : Registry::Builtin()),
      users_schema_(LoadedModel(registry_)) {
  if (users_schema_ != nullptr && !users_schema_->extends_builtin) {
    throw Error("a schema for checkpoints must have 'extends: builtin'");
  }
  std::vector<const schema::CheckpointLayoutSpec*> specs;
  for (const schema::Model* model : {users_schema_, &BuiltinLayouts()}) {
    if (model == nullptr) continue;
    methods_.insert(methods_.end(), model->checkpoint_methods.begin(),
                    model->checkpoint_methods.end());
    for (const auto& spec : model->checkpoint_layouts) specs.push_back(&spec);
  }
  // A layout may name a method that needs no entry.
  for (const schema::CheckpointLayoutSpec* spec : specs) {
    if (!spec->method.empty() && std::ranges::count(methods_, spec->method, &Method::name) == 0) {
      methods_.emplace_back().name = spec->method;
    }
  }
  for (const schema::CheckpointLayoutSpec* spec : specs) Add(*spec);
}

void LayoutTable::Add(const schema::CheckpointLayoutSpec& spec) {
  // A user's format may have taken a built-in name, which a built-in layout does not mean.
  const bool is_builtin = spec.location.file == schema::kBuiltinName;
  try {
    CheckpointLayout& layout = layouts_.emplace_back(&spec);
    layout.encodings = FindEncodings(spec, is_builtin ? Registry::Builtin() : registry_);
    for (const Encoding& encoding : layout.encodings) {
      layout.parts.push_back(PartsOfBlock(encoding));
    }
    layout.names = FindNames(layout);
    if (spec.config) layout.method = &*std::ranges::find(methods_, spec.method, &Method::name);
    const std::optional<ScaleRule> rule = ScaleRuleFromName(spec.scale_rule);
    if (!rule) {
      throw Error("unknown scale_rule {}; docs/quantization.md lists them",
                  Quoted(spec.scale_rule));
    }
    layout.scale_rule = *rule;
    if (!spec.model_dtype.empty()) {
      layout.model_dtype = FindDType(Registry::Builtin(), spec.model_dtype);
    }
  } catch (const Error& error) {
    throw Error("{}: {}: {}", ToString(spec.location), spec.name, error.what());
  }
}

const CheckpointLayout* LayoutTable::FindWritable(std::string_view name) const {
  for (const CheckpointLayout& layout : layouts_) {
    const bool is_named =
        layout.Name() == name || std::ranges::count(layout.spec->aliases, name) != 0;
    if (is_named && layout.method != nullptr) return &layout;
  }
  return nullptr;
}

std::string LayoutTable::WritableNames() const {
  std::vector<std::string_view> names;
  for (const CheckpointLayout& layout : layouts_) {
    if (layout.method != nullptr) names.emplace_back(layout.Name());
  }
  return fmt::to_string(fmt::join(names, ", "));
}

}  // namespace dtypekit::checkpoint
