#include "checkpoint/layouts/recognize.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "checkpoint/layouts/fit.hpp"
#include "io/gguf.hpp"

namespace dtypekit::checkpoint {
namespace {

constexpr std::uint64_t kMaxStateBytes = 1 << 16;

// Why a tensor that has a layout's name is not of that layout. The later, the nearer it came.
struct Objection {
  enum class Kind { kNone, kWrongDType, kMissing, kWrongShape };

  Kind kind = Kind::kNone;
  std::string message;

  void Raise(Kind nearness, std::string text) {
    if (nearness >= kind) *this = {nearness, std::move(text)};
  }
};

bool MayHold(const Tensor& tensor, const Part& part, const PartName& name,
             const Encoding& encoding) {
  if (std::ranges::count(name.dtypes, tensor.dtype) != 0) return true;
  if (part.slot == 0 && encoding.Layout() == nullptr && tensor.dtype == encoding.element) {
    return true;
  }
  if (part.slot == 1 && encoding.format == nullptr) {
    return IsFloat(tensor.dtype) && WidthBits(tensor.dtype) >= 8;
  }
  if (IsFloat(part.dtype) && encoding.Layout() != nullptr) return IsFloat(tensor.dtype);
  // Words may be signed or not.
  const bool are_words = encoding.Layout() != nullptr && !IsFloat(tensor.dtype);
  return are_words ? WidthBits(tensor.dtype) == WidthBits(part.dtype)
                   : tensor.dtype == part.dtype && (part.slot != 0 || name.dtypes.empty());
}

bool MayHoldElements(const Tensor& tensor, const CheckpointLayout& layout) {
  for (std::size_t i = 0; i < layout.encodings.size(); ++i) {
    if (MayHold(tensor, layout.parts[i].front(), layout.names.front(), layout.encodings[i])) {
      return true;
    }
  }
  return false;
}

Shape CheckedShape(const std::vector<std::int64_t>& sizes, const Tensor& source) {
  // Codes take at least a bit each, which also keeps the product from overflowing.
  double count = 1;
  for (const std::int64_t size : sizes) count *= size > 0 ? static_cast<double>(size) : HUGE_VAL;
  if (sizes.empty() || count > 0x1p56) throw Error("{} holds no possible shape", source.Place());
  return {sizes.begin(), sizes.end()};
}

Shape ReadShape(const Tensor& tensor) {
  std::vector<std::int64_t> sizes(tensor.NumElements() <= kMaxRank ? tensor.NumElements() : 0);
  const std::string bytes = tensor.file->ReadAt(tensor.offset, BytesOf(tensor.dtype, sizes.size()));
  Check(Cast(bytes.data(), tensor.dtype, sizes.data(), DType::kInt64, sizes.size()));
  return CheckedShape(sizes, tensor);
}

// JSON in a tensor of bytes, as bitsandbytes keeps it.
void ReadState(const Tensor& tensor, Evidence& evidence) {
  if (tensor.SizeBytes() > kMaxStateBytes) throw Error("{} is too large", tensor.Place());
  Settings settings =
      ParseSettings({tensor.Place(), tensor.file->ReadAt(tensor.offset, tensor.SizeBytes())});
  for (const auto& [what, key] : evidence.layout.spec->state) {
    const std::string& text = settings[key];
    if (double number = 0; what == schema::kShapePart) {
      std::vector<std::int64_t> sizes;
      while (const auto size = ParseInteger(settings[fmt::format("{}/{}", key, sizes.size())])) {
        sizes.push_back(*size);
      }
      evidence.shape = CheckedShape(sizes, tensor);
    } else if (what == "group_size") {
      evidence.blocks = {{1, static_cast<std::uint64_t>(ParseInteger(text).value_or(0))}};
    } else if (std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc()) {
      evidence.constants[what] = static_cast<float>(number);
    }
  }
}

// A library that stores its codebook may have been given another one. Returns whether it is used.
bool CheckCodebook(const Tensor* stored, const BlockOperand& operand) {
  if (stored == nullptr || operand.table == nullptr) return false;
  std::vector<float> values(std::size_t{1} << operand.number.width_bits, NAN);
  if (stored->dtype == DType::kFloat32 && stored->NumElements() == values.size()) {
    stored->Read(0, values.size(), values.data());
  }
  // Its versions compute the same table with other last digits.
  const auto is_near = [](float a, float b) { return std::abs(a - b) <= 1e-6F; };
  if (!std::equal(values.begin(), values.end(), operand.table, is_near)) {
    RefuseLayout(stored->Place(), "a codebook that is not its format's");
  }
  return true;
}

void ClaimTensors(const Evidence& evidence, Coding& coding) {
  const auto claim = [&](const Tensor* tensor) {
    if (tensor != nullptr) coding.tensors.push_back(tensor);
  };
  std::ranges::for_each(coding.parts, claim);
  claim(coding.tensor_scale);
  claim(evidence.Find(schema::kShapePart));
  claim(evidence.Find(schema::kStatePart));
  if (const BlockLayout* const layout = coding.encoding.Layout()) {
    for (const auto& [part, operand] : {std::pair(schema::kElementCodebookPart, 0),
                                        {schema::kScaleCodebookPart, layout->operands[0].scale}}) {
      if (CheckCodebook(evidence.Find(part), layout->operands[operand])) claim(evidence.Find(part));
    }
  }
}

// The same weight with its last two axes swapped.
Weight Transposed(const Weight& stored) {
  Weight weight{stored.name, stored.shape, stored.data, stored.shard};
  std::swap(weight.shape.back(), weight.shape.end()[-2]);
  const std::uint64_t rows = weight.Columns();
  const std::uint64_t columns = stored.Columns();
  const auto source = std::make_shared<const Weight>(stored);
  for (std::uint64_t i = 0; i < stored.Rows() / rows; ++i) {
    weight.slabs.push_back({source, {i * rows, rows, 0, columns}, true, i * columns, 0});
  }
  return weight;
}

// Tries one layout on one tensor.
class Attempt {
 public:
  Attempt(const Model& model, const Tensor& data, const CheckpointLayout& layout, std::string name,
          Objection& objection)
      : model_(model),
        data_(data),
        name_(std::move(name)),
        evidence_{layout},
        objection_(objection) {
    for (const PartName& part : layout.names) {
      const std::optional<std::string> wanted = part.Of(name_);
      const Tensor* const tensor = wanted ? model.Find(*wanted) : nullptr;
      if (tensor != nullptr) evidence_.tensors[part.spec.part] = tensor;
    }
  }

  std::optional<Weight> Run(const Hints& hints) {
    const CheckpointLayout& layout = evidence_.layout;
    if (evidence_.tensors.size() == 1 && !IsDistinctive()) return std::nullopt;
    std::vector<const Encoding*> complete;
    for (std::size_t i = 0; i < layout.encodings.size(); ++i) {
      if (HasParts(layout.encodings[i], layout.parts[i])) complete.push_back(&layout.encodings[i]);
    }
    if (complete.empty()) return std::nullopt;
    // Codes of another width may have tensors of the same shapes.
    const bool needs_width = complete.size() > 1 || complete.front()->Layout() != nullptr;
    if (const auto bits = hints.Bits(Module(name_)); needs_width && !bits.empty()) {
      std::erase_if(complete, [&](const Encoding* encoding) {
        return std::ranges::count(bits, encoding->ElementBits()) == 0;
      });
    }

    evidence_.blocks = hints.Blocks(Module(name_));
    if (const Tensor* shape = evidence_.Find(schema::kShapePart)) {
      evidence_.shape = ReadShape(*shape);
    }
    if (const Tensor* state = evidence_.Find(schema::kStatePart)) ReadState(*state, evidence_);
    std::vector<Fit> fits;
    for (const Encoding* encoding : complete) {
      const bool is_plain = encoding->Layout() == nullptr;
      if (auto fit = (is_plain ? FitPlain : FitLayout)(*encoding, evidence_)) fits.push_back(*fit);
    }
    if (fits.size() == 1) return Finish(std::move(fits.front()), hints);
    Object(Objection::Kind::kWrongShape);
    return std::nullopt;
  }

 private:
  // Whether the name alone says that it holds codes.
  bool IsDistinctive() const {
    if (data_.name == name_ || IsFloat(data_.dtype)) return false;
    if (!evidence_.layout.spec->has_block_axis) return Leaf(name_) == "weight";
    const Encoding& encoding = evidence_.layout.encodings.front();
    return data_.shape.size() >= 3 &&
           8 * data_.shape.back() == encoding.block.columns * encoding.ElementBits();
  }

  bool HasParts(const Encoding& encoding, const std::vector<Part>& parts) {
    const CheckpointLayout& layout = evidence_.layout;
    std::vector<std::string_view> needed;
    for (const Part& part : parts) {
      const Tensor* const tensor = evidence_.Find(part.name);
      if (tensor != nullptr && !MayHold(*tensor, part, *layout.Find(part.name), encoding)) {
        if (data_.name != name_ && !IsFloat(data_.dtype)) Object(Objection::Kind::kWrongDType);
        return false;
      }
      const auto is_stated = [&](const auto& entry) { return entry.first == part.name; };
      if (!part.is_optional && std::ranges::none_of(layout.spec->state, is_stated)) {
        needed.emplace_back(part.name);
      }
    }
    needed.insert(needed.end(), {schema::kTensorScalePart, schema::kShapePart, schema::kStatePart});
    return std::ranges::all_of(needed, [&](std::string_view part) {
      const PartName* const name = layout.Find(part);
      if (name == nullptr || evidence_.Find(part) != nullptr) return true;
      if (data_.name != name_) {
        objection_.Raise(
            Objection::Kind::kMissing,
            fmt::format("{} holds codes, but its {} is missing{}", data_.Place(),
                        Quoted(name->Of(name_).value_or(name->spec.text)), ShardAdvice(model_)));
      }
      return false;
    });
  }

  void Object(Objection::Kind kind) {
    std::vector<std::string> others;
    for (const auto& [part, tensor] : evidence_.tensors) {
      if (tensor == &data_) continue;
      others.push_back(fmt::format("{}, which is {} {}", Quoted(tensor->name),
                                   NameOf(tensor->dtype), ShapeText(tensor->shape)));
    }
    if (others.empty()) return;
    objection_.Raise(kind, fmt::format("{}: as {} {} it fits no layout together with {}. Check "
                                       "that the config and the files belong together.",
                                       data_.Place(), NameOf(data_.dtype), ShapeText(data_.shape),
                                       fmt::join(others, ", and ")));
  }

  Weight Finish(Fit fit, const Hints& hints) const {
    const schema::CheckpointLayoutSpec& spec = *evidence_.layout.spec;
    for (const auto& [key, cause] : spec.refused_metadata) {
      const auto shard = std::ranges::find(model_.shards, data_.file, &Shard::file);
      if (shard->metadata && shard->metadata->contains(key)) RefuseLayout(data_.Place(), cause);
    }
    fit.coding.factor = spec.factor;
    ClaimTensors(evidence_, fit.coding);
    Weight weight{name_, std::move(fit.shape), &data_, 0,
                  std::make_shared<const Coding>(std::move(fit.coding))};
    const std::size_t rank = weight.shape.size();
    const bool swaps =
        (rank == 3 && spec.is_transposed) || (rank == 2 && hints.IsTransposed(Module(name_)));
    if (swaps && weight.NumElements() != 0) return Transposed(weight);
    return weight;
  }

  const Model& model_;
  const Tensor& data_;
  const std::string name_;
  Evidence evidence_;
  Objection& objection_;
};

Weight FromRecords(const Tensor& tensor, const Registry& registry) {
  Coding coding{Encoding::Of(*tensor.records, registry)};
  Weight weight{tensor.name, io::ShapeOfValues(tensor), &tensor};
  coding.rows = weight.Rows();
  coding.columns = weight.Columns();
  coding.parts = {&tensor};
  coding.tensors = {&tensor};
  weight.coding = std::make_shared<const Coding>(std::move(coding));
  return weight;
}

}  // namespace

Weight Recognize(const Model& model, const Tensor& tensor, const LayoutTable& table,
                 const Hints& hints) {
  if (tensor.records != nullptr) return FromRecords(tensor, table.registry());
  if (model.IsGguf()) return {tensor.name, tensor.shape, &tensor};
  Objection objection;
  for (const CheckpointLayout& layout : table.layouts()) {
    const std::size_t rank = layout.spec->rank;
    if ((rank != 0 && rank != tensor.shape.size()) || !MayHoldElements(tensor, layout)) continue;
    const std::optional<std::string> name = layout.names.front().WeightOf(tensor.name);
    if (!name || !hints.Allows(layout)) continue;
    if (auto weight = Attempt(model, tensor, layout, *name, objection).Run(hints)) return *weight;
  }
  if (objection.kind != Objection::Kind::kNone) throw Error("{}", objection.message);
  return {tensor.name, tensor.shape, &tensor};
}

}  // namespace dtypekit::checkpoint
