#include "io/safetensors.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <tuple>
#include <unordered_set>

#include "common/exception.hpp"
#include "dtypekit/foreign_codes.hpp"
#include "io/file_kind.hpp"
#include "io/shape_limit.hpp"

namespace dtypekit::io {
namespace {

using Json = nlohmann::json;

constexpr std::size_t kLengthBytes = 8;
constexpr std::uint64_t kMaxHeaderBytes = 100'000'000;  // the format's own limit
constexpr std::size_t kMaxEntries = 1'000'000;
constexpr std::size_t kMaxDimensions = 64;
constexpr int kMaxDepth = 16;
constexpr std::string_view kMetadataKey = "__metadata__";

// Takes the header token by token, so that a bad one is refused at its first mistake and no
// document is built. Depth 1 holds the entries, 2 their fields and 3 the numbers of a field.
class HeaderReader final : public Json::json_sax_t {
 public:
  HeaderReader(const InputFile& file, std::uint64_t data_start)
      : file_(file), data_start_(data_start) {}

  SafetensorsHeader Take() { return std::move(header_); }

  bool null() override { return (depth_ == 1 && InMetadata()) || OtherValue(); }
  bool boolean(bool) override { return OtherValue(); }
  bool number_integer(number_integer_t) override { return OtherValue(); }
  bool number_float(number_float_t, const string_t&) override { return OtherValue(); }
  bool binary(binary_t&) override { return OtherValue(); }

  bool number_unsigned(number_unsigned_t number) override {
    if (depth_ != 3 || Numbers() == nullptr) return OtherValue();
    if (Numbers()->size() == kMaxDimensions) {
      Refuse(fmt::format("{} has more than {} numbers", field_, kMaxDimensions));
    }
    Numbers()->push_back(number);
    return true;
  }

  bool string(string_t& text) override {
    if (depth_ == 2 && InMetadata()) {
      if (!header_.metadata->emplace(field_, std::move(text)).second) RefuseRepeatedField();
    } else if (depth_ == 2 && field_ == "dtype") {
      if (dtype_) RefuseRepeatedField();
      dtype_ = FromForeignName(text, ecosystems::kSafetensors);
      if (!dtype_) Refuse(fmt::format("unknown dtype {}", Quoted(text)));
    } else {
      OtherValue();
    }
    return true;
  }

  bool key(string_t& text) override {
    if (depth_ == 2) field_ = text;
    if (depth_ == 1) {
      name_ = text;
      if (!names_.insert(text).second) Refuse("duplicate name");
    }
    if (names_.size() + (header_.metadata ? header_.metadata->size() : 0) > kMaxEntries) {
      throw Error("{}: the header has more than {} entries", file_.Name(), kMaxEntries);
    }
    return true;
  }

  bool start_object(std::size_t) override {
    if (depth_ == 1 && InMetadata()) header_.metadata.emplace();
    if (depth_ > 1) OtherValue();
    return Descend();
  }

  bool end_object() override {
    if (--depth_ == 1 && !InMetadata()) AddTensor();
    return true;
  }

  bool start_array(std::size_t) override {
    if (depth_ == 2 && !InMetadata() && IsOneOf(field_, {"shape", "data_offsets"})) {
      std::optional<Shape>& numbers = field_ == "shape" ? shape_ : offsets_;
      if (numbers) RefuseRepeatedField();
      numbers.emplace();
    } else {
      OtherValue(/*nested=*/true);
    }
    return Descend();
  }

  bool end_array() override {
    --depth_;
    return true;
  }

  bool parse_error(std::size_t position, const std::string&, const Json::exception&) override {
    throw Error("{}: the header is not valid JSON in UTF-8, at byte {} of the file", file_.Name(),
                kLengthBytes + position - 1);
  }

 private:
  bool InMetadata() const { return name_ == kMetadataKey; }

  Shape* Numbers() {
    return field_ == "shape" ? &*shape_ : field_ == "data_offsets" ? &*offsets_ : nullptr;
  }

  [[noreturn]] void Refuse(const std::string& problem) const {
    throw Error("{}: {} {}: {}", file_.Name(), InMetadata() ? "entry" : "tensor", Quoted(name_),
                problem);
  }
  [[noreturn]] void RefuseRepeatedField() const { Refuse("duplicate key " + Quoted(field_)); }

  bool Descend() {
    if (++depth_ > kMaxDepth) Refuse(fmt::format("nested more than {} deep", kMaxDepth));
    return true;
  }

  // Only a field that the format does not define may hold anything.
  bool OtherValue(bool nested = false) const {
    const char* const found = nested ? ", not nested lists" : "";
    if (depth_ < 2) Refuse(fmt::format("expected an object{}", found));
    if (InMetadata()) Refuse(Quoted(field_) + " must be a string, not a number or nested data");
    if (field_ == "dtype") Refuse("dtype must be a string");
    if (IsOneOf(field_, {"shape", "data_offsets"})) {
      Refuse(fmt::format("{} must be a list of whole numbers from 0 to 2^64 - 1{}", field_, found));
    }
    return true;
  }

  void AddTensor() {
    if (!dtype_) Refuse("dtype is missing");
    if (!shape_) Refuse("shape is missing");
    if (!offsets_ || offsets_->size() != 2) Refuse("data_offsets must be two numbers");
    if (IsTooLarge(*shape_)) Refuse("shape " + ShapeText(*shape_) + " is too large");
    const std::uint64_t begin = offsets_->front();
    const std::uint64_t end = offsets_->back();
    Tensor tensor{name_, *dtype_, *std::move(shape_), &file_, data_start_ + begin};
    if (tensor.NumElements() * WidthBits(tensor.dtype) % 8 != 0) {
      Refuse(fmt::format("{} values of {} do not fill whole bytes", tensor.NumElements(),
                         NameOf(tensor.dtype)));
    }
    if (end < begin || end - begin != tensor.SizeBytes()) {
      Refuse(fmt::format("data_offsets {} do not span the {} bytes that {} {} needs",
                         ShapeText(*offsets_), tensor.SizeBytes(), NameOf(tensor.dtype),
                         ShapeText(tensor.shape)));
    }
    if (end > file_.SizeBytes() - data_start_) {
      Refuse(fmt::format(
          "data_offsets {} reach past the {} bytes of data; the file is cut short or damaged",
          ShapeText(*offsets_), file_.SizeBytes() - data_start_));
    }
    header_.tensors.push_back(std::move(tensor));
    dtype_.reset();
    shape_.reset();
    offsets_.reset();
  }

  const InputFile& file_;
  const std::uint64_t data_start_;
  SafetensorsHeader header_;
  std::unordered_set<std::string> names_;
  int depth_ = 0;
  std::string name_;
  std::string field_;
  std::optional<DType> dtype_;
  std::optional<Shape> shape_;
  std::optional<Shape> offsets_;
};

std::uint64_t ReadHeaderLength(const InputFile& file) {
  file.RefuseLfsPointer();
  if (file.SizeBytes() <= kLengthBytes) {
    throw Error("{}: cut short: {} bytes are too few for a safetensors file", file.Name(),
                file.SizeBytes());
  }
  const std::string start = file.ReadAt(0, std::min(file.SizeBytes(), kSignatureBytes));
  std::uint64_t length = 0;
  file.ReadAt(0, &length, kLengthBytes);
  if (!IsOneOf(start.substr(kLengthBytes, 1), {"{", " "})) {
    const std::string_view kind = KindByContent(start);
    throw Error("{}: not a safetensors file; {}", file.Name(),
                !kind.empty()              ? fmt::format("it looks like {}", kind)
                : length > kMaxHeaderBytes ? "its header length is too large"
                                           : "its header is not a JSON object");
  }
  if (length > kMaxHeaderBytes) {
    throw Error("{}: the header of {} bytes is too large; the limit is {}", file.Name(), length,
                kMaxHeaderBytes);
  }
  if (length > file.SizeBytes() - kLengthBytes) {
    throw Error("{}: cut short: the header has {} bytes, but the whole file has {}", file.Name(),
                length, file.SizeBytes());
  }
  return length;
}

void CheckCoverage(const std::vector<Tensor>& tensors, const InputFile& file, std::uint64_t end) {
  // An overlap usually leaves a gap too, and is the better explanation.
  for (std::size_t i = 1; i < tensors.size(); ++i) {
    if (tensors[i].offset < tensors[i - 1].offset + tensors[i - 1].SizeBytes()) {
      throw Error("{} overlaps tensor {}", tensors[i].Place(), Quoted(tensors[i - 1].name));
    }
  }
  for (const Tensor& tensor : tensors) {
    if (tensor.offset > end) {
      throw Error("{} follows a gap of {} bytes", tensor.Place(), tensor.offset - end);
    }
    end += tensor.SizeBytes();
  }
  if (end != file.SizeBytes()) {
    throw Error("{}: {} trailing bytes belong to no tensor", file.Name(), file.SizeBytes() - end);
  }
}

}  // namespace

SafetensorsHeader ReadSafetensorsHeader(const InputFile& file) {
  const std::string text = file.ReadAt(kLengthBytes, ReadHeaderLength(file));
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string::npos || text[first] != '{') {
    throw Error("{}: not a safetensors file; its header is not a JSON object", file.Name());
  }
  HeaderReader reader(file, kLengthBytes + text.size());
  Json::sax_parse(text, &reader);
  SafetensorsHeader header = reader.Take();
  std::stable_sort(header.tensors.begin(), header.tensors.end(), [](const auto& a, const auto& b) {
    return a.offset != b.offset ? a.offset < b.offset : a.SizeBytes() < b.SizeBytes();
  });
  CheckCoverage(header.tensors, file, kLengthBytes + text.size());
  return header;
}

std::string LayOutSafetensors(std::vector<Tensor*> tensors, const Metadata& metadata) {
  // The schema lists the entries in the library's order, which rises with their alignment.
  const auto entry = [](const Tensor* tensor) {
    return ecosystems::kSafetensors.Find(tensor->dtype);
  };
  std::sort(tensors.begin(), tensors.end(), [&](const Tensor* a, const Tensor* b) {
    return a->dtype != b->dtype ? entry(a) > entry(b) : a->name < b->name;
  });
  std::vector<std::string> entries;
  if (metadata) entries.push_back(fmt::format(R"("{}":{})", kMetadataKey, Json(*metadata).dump()));
  std::uint64_t end = 0;
  for (Tensor* tensor : tensors) {
    tensor->offset = std::exchange(end, end + tensor->SizeBytes());
    entries.push_back(fmt::format(R"({}:{{"dtype":"{}","shape":[{}],"data_offsets":[{},{}]}})",
                                  Json(tensor->name).dump(), entry(tensor)->name,
                                  fmt::join(tensor->shape, ","), tensor->offset, end));
  }
  std::string text = fmt::format("{{{}}}", fmt::join(entries, ","));
  const std::uint64_t length = (text.size() + 7) / 8 * 8;
  if (length > kMaxHeaderBytes) {
    throw Error("the output's header would exceed the limit of {} bytes", kMaxHeaderBytes);
  }
  text.resize(length, ' ');
  for (Tensor* tensor : tensors) tensor->offset += kLengthBytes + length;
  return std::string(reinterpret_cast<const char*>(&length), kLengthBytes) + text;
}

}  // namespace dtypekit::io
