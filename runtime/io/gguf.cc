#include "io/gguf.hpp"

#include <algorithm>
#include <bit>
#include <iterator>
#include <unordered_set>

#include "common/exception.hpp"
#include "common/terminal_text.hpp"
#include "dtypekit/block_formats.hpp"
#include "dtypekit/foreign_codes.hpp"
#include "io/file_kind.hpp"
#include "io/shape_limit.hpp"

namespace dtypekit::io {
namespace {

constexpr std::string_view kMagic = "GGUF";
constexpr std::uint32_t kVersion = 3;
constexpr std::string_view kAlignmentKey = "general.alignment";
constexpr std::uint32_t kDefaultAlignment = 32;
constexpr std::uint32_t kMaxAlignment = 1 << 24;
constexpr std::uint32_t kMaxDimensions = 4;
// llama.cpp stops at 63, but other programs on ggml raise that.
constexpr std::size_t kMaxNameBytes = 255;

// The types of metadata, by their code.
struct ValueType {
  std::uint8_t size_bytes;  // 0 if it varies
  bool is_integer = false;
  bool is_signed = false;
};
constexpr ValueType kValueTypes[] = {
    {1, true}, {1, true, true}, {2, true}, {2, true, true},
    {4, true}, {4, true, true}, {4},  // float32
    {1},                              // bool
    {0},                              // string
    {0},                              // array
    {8, true}, {8, true, true}, {8},  // float64
};
constexpr std::uint32_t kUint32 = 4;
constexpr std::uint32_t kString = 8;
constexpr std::uint32_t kArray = 9;

// Takes a number off the front of `bytes`, which must hold it.
template <typename T>
T TakeNumber(std::string_view& bytes, std::size_t size_bytes = sizeof(T)) {
  T number = 0;
  bytes.copy(reinterpret_cast<char*>(&number), size_bytes);
  bytes.remove_prefix(size_bytes);
  return number;
}

template <typename T>
void AppendNumber(std::string& bytes, T number) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof(number));
}

void AppendText(std::string& bytes, std::string_view text) {
  AppendNumber<std::uint64_t>(bytes, text.size());
  bytes += text;
}

std::uint64_t RoundUp(std::uint64_t size, std::uint64_t alignment) {
  return (size + alignment - 1) / alignment * alignment;
}

bool IsUtf8(std::string_view text) {
  while (!text.empty()) {
    const auto first = detail::FirstCodePoint(text);
    if (!first) return false;
    text.remove_prefix(first->size_bytes);
  }
  return true;
}

// Empty if the key is absent.
std::string_view ValueOf(const GgufMetadata& metadata, std::string_view key) {
  const auto found = std::ranges::find(metadata.entries, key, &GgufMetadata::Entry::key);
  return found == metadata.entries.end() ? std::string_view() : found->value;
}

const BlockFormatInfo* FormatOfCode(std::uint32_t code) {
  static const auto kFormats = [] {
    std::vector<const BlockFormatInfo*> formats;
    for (const BlockFormatInfo& format : kBuiltinBlockFormats) {
      if (const auto own = GgufTypeCode(format)) {
        formats.resize(std::max<std::size_t>(formats.size(), *own + 1));
        formats[*own] = InfoOf(format.format);
      }
    }
    return formats;
  }();
  return code < kFormats.size() ? kFormats[code] : nullptr;
}

// Only reading a header tells its length. So this fetches ever larger pieces, and checks each
// length and count against what is left before it spends memory on it.
class HeaderReader {
 public:
  explicit HeaderReader(const InputFile& file) : file_(file) {}

  GgufHeader Read() {
    Skip(kMagic.size());
    CheckVersion(Number<std::uint32_t>());
    const auto num_tensors = Number<std::uint64_t>();
    const auto num_keys = Number<std::uint64_t>();
    if (num_tensors > kMaxGgufEntries || num_keys > kMaxGgufEntries - num_tensors) {
      Refuse(fmt::format("{} tensors and {} keys are too many; the limit is {} in all", num_tensors,
                         num_keys, kMaxGgufEntries));
    }
    GgufHeader header;
    for (std::uint64_t i = 0; i < num_keys; ++i) header.metadata.entries.push_back(ReadEntry(i));
    const std::uint32_t alignment = Alignment(header.metadata);
    names_.clear();
    std::uint64_t end = 0;
    for (std::uint64_t i = 0; i < num_tensors; ++i) {
      const Tensor& tensor = header.tensors.emplace_back(ReadTensor(i));
      // ggml demands this too. It exposes a wrong type or shape in the tensor before.
      if (tensor.offset != end) {
        Refuse(
            fmt::format("its offset is {}, but must be {}; the file is damaged, or from a fork "
                        "of llama.cpp with types of its own",
                        tensor.offset, end));
      }
      CheckWithinFile(tensor);
      end += RoundUp(tensor.SizeBytes(), alignment);
    }
    header.size_bytes = position_;
    for (Tensor& tensor : header.tensors) {
      tensor.offset += RoundUp(position_, alignment);
      CheckWithinFile(tensor);
    }
    return header;
  }

 private:
  [[noreturn]] void Refuse(const std::string& problem) const {
    if (kind_.empty()) throw Error("{}: {}", file_.Name(), problem);
    throw Error("{}: {} {}: {}", file_.Name(), kind_,
                name_ ? Quoted(*name_) : fmt::format("number {}", index_ + 1), problem);
  }

  void CheckWithinFile(const Tensor& tensor) const {
    if (tensor.offset + tensor.SizeBytes() > file_.SizeBytes()) {
      throw Error(
          "{} reaches past the file's {} bytes; it is cut short or damaged, so fetch it again",
          tensor.Place(), file_.SizeBytes());
    }
  }

  // Moves past `count` items of `size_bytes`, and returns them until the next call.
  std::string_view Skip(std::uint64_t count, std::uint64_t size_bytes = 1) {
    if (count > (file_.SizeBytes() - position_) / size_bytes) {
      Refuse(
          fmt::format("the header reaches past the file's {} bytes; it is cut short or damaged, "
                      "so fetch it again",
                      file_.SizeBytes()));
    }
    const std::uint64_t end = position_ + (count * size_bytes);
    if (end > kMaxGgufHeaderBytes) {
      Refuse(fmt::format("the header is too large; the limit is {} bytes", kMaxGgufHeaderBytes));
    }
    if (const std::size_t fetched = bytes_.size(); end > fetched) {
      bytes_.resize(std::min({std::max<std::uint64_t>(end + 4096, 2 * fetched), file_.SizeBytes(),
                              kMaxGgufHeaderBytes}));
      file_.ReadAt(fetched, bytes_.data() + fetched, bytes_.size() - fetched);
    }
    const std::uint64_t start = std::exchange(position_, end);
    return std::string_view(bytes_).substr(start, end - start);
  }

  template <typename T>
  T Number() {
    std::string_view bytes = Skip(sizeof(T));
    return TakeNumber<T>(bytes);
  }

  std::string_view Text() { return Skip(Number<std::uint64_t>()); }

  void CheckVersion(std::uint32_t version) const {
    if (version == 1) {
      Refuse(
          "GGUF version 1 is obsolete; make the file again from the original model, with "
          "llama.cpp's convert_hf_to_gguf.py");
    }
    if (version != 0 && version % (1 << 16) == 0) {
      Refuse(
          "this GGUF file is big-endian; copy it, and run llama.cpp's "
          "`gguf-convert-endian COPY little`");
    }
    if (version == 0 || version > kVersion) {
      Refuse(
          fmt::format("unknown GGUF version {}; versions 2 and {} can be read", version, kVersion));
    }
  }

  // Reads the name that starts a key or a tensor. Messages are about that from here on.
  const std::string& Begin(std::string_view kind, std::uint64_t index) {
    kind_ = kind;
    index_ = index;
    name_.reset();
    const std::string& name = name_.emplace(Text());
    if (!names_.insert(name).second) Refuse("duplicate name");
    return name;
  }

  GgufMetadata::Entry ReadEntry(std::uint64_t index) {
    const std::string& key = Begin("key", index);
    if (key.empty()) Refuse("a key must not be empty");
    const std::uint64_t start = position_;
    auto type = Number<std::uint32_t>();
    std::uint64_t count = 1;
    if (type == kArray) {
      type = Number<std::uint32_t>();
      count = Number<std::uint64_t>();
    }
    if (type == kArray) Refuse("it holds nested arrays, which llama.cpp does not read either");
    if (type >= std::size(kValueTypes)) Refuse(fmt::format("unknown type of value {}", type));
    if (type == kString) {
      for (std::uint64_t i = 0; i < count; ++i) Text();
    } else {
      Skip(count, kValueTypes[type].size_bytes);
    }
    return {key, bytes_.substr(start, position_ - start)};
  }

  std::uint32_t Alignment(const GgufMetadata& metadata) const {
    std::string_view value = ValueOf(metadata, kAlignmentKey);
    if (value.empty()) return kDefaultAlignment;
    const std::uint32_t alignment =
        TakeNumber<std::uint32_t>(value) == kUint32 ? TakeNumber<std::uint32_t>(value) : 0;
    if (!std::has_single_bit(alignment) || alignment > kMaxAlignment) {
      throw Error("{}: key {} must be a uint32, and a power of two up to {}", file_.Name(),
                  Quoted(kAlignmentKey), kMaxAlignment);
    }
    return alignment;
  }

  Tensor ReadTensor(std::uint64_t index) {
    Tensor tensor{Begin("tensor", index), DType::kUndefined, {}, &file_};
    if (tensor.name.size() > kMaxNameBytes) {
      Refuse(fmt::format("its name is too long; the limit is {} bytes", kMaxNameBytes));
    }
    if (!IsUtf8(tensor.name)) Refuse("its name is not valid UTF-8");
    const auto rank = Number<std::uint32_t>();
    if (rank > kMaxDimensions) {
      Refuse(fmt::format("it has {} dimensions; the limit is {}", rank, kMaxDimensions));
    }
    tensor.shape.resize(rank);
    for (std::uint32_t axis = rank; axis-- > 0;) tensor.shape[axis] = Number<std::uint64_t>();
    if (IsTooLarge(tensor.shape)) Refuse("shape " + ShapeText(tensor.shape) + " is too large");
    SetType(Number<std::uint32_t>(), tensor);
    tensor.offset = Number<std::uint64_t>();
    return tensor;
  }

  void SetType(std::uint32_t code, Tensor& tensor) const {
    const ForeignEntry* entry = ecosystems::kGgml.FindCode(code);
    if (entry == nullptr || entry->role == ForeignRole::kSentinel) {
      Refuse(
          fmt::format("unknown type {}, which is retired, new, or of a fork of llama.cpp; "
                      "convert from the model's F16 or BF16 file",
                      code));
    }
    if (entry->HasDType()) {
      tensor.dtype = entry->dtype;
      return;
    }
    tensor.records = FormatOfCode(code);
    if (tensor.records == nullptr) {
      Refuse(
          fmt::format("cannot read {}, {}; convert from the model's F16 or BF16 file, or make "
                      "one with `llama-quantize --allow-requantize IN OUT F16`",
                      entry->name, entry->note));
    }
    const BlockLayout& layout = *tensor.records->layout;
    const std::uint64_t row = tensor.shape.empty() ? 1 : tensor.shape.back();
    if (row % layout.block_size != 0) {
      Refuse(fmt::format("rows of {} values are not whole {} blocks of {}", row,
                         tensor.records->name, layout.block_size));
    }
    tensor.dtype = DType::kUint8;
    tensor.shape.back() = row / layout.block_size * layout.record_bytes;
  }

  const InputFile& file_;
  std::string bytes_;  // the start of the file
  std::uint64_t position_ = 0;
  std::unordered_set<std::string> names_;
  // What is being read.
  std::string_view kind_;
  std::uint64_t index_ = 0;
  std::optional<std::string> name_;
};

}  // namespace

std::optional<std::uint64_t> GgufMetadata::Count(std::string_view key) const {
  std::string_view value = ValueOf(*this, key);
  if (value.empty()) return std::nullopt;
  auto code = TakeNumber<std::uint32_t>(value);
  if (code == kArray) {
    code = TakeNumber<std::uint32_t>(value);
    if (TakeNumber<std::uint64_t>(value) == 0) return std::nullopt;
  }
  const ValueType type = kValueTypes[code];
  if (!type.is_integer) return std::nullopt;
  const auto number = TakeNumber<std::uint64_t>(value, type.size_bytes);
  if (type.is_signed && number >> ((8 * type.size_bytes) - 1) != 0) return std::nullopt;
  return number;
}

std::optional<std::string_view> GgufMetadata::Text(std::string_view key) const {
  std::string_view value = ValueOf(*this, key);
  if (value.empty() || TakeNumber<std::uint32_t>(value) != kString) return std::nullopt;
  return value.substr(sizeof(std::uint64_t));
}

void GgufMetadata::SetUint32(std::string_view key, std::uint32_t number) {
  const auto found = std::ranges::find(entries, key, &Entry::key);
  Entry& entry = found != entries.end() ? *found : entries.emplace_back();
  entry = {std::string(key), {}};
  AppendNumber(entry.value, kUint32);
  AppendNumber(entry.value, number);
}

void GgufMetadata::Erase(std::string_view key) {
  std::erase_if(entries, [&](const Entry& entry) { return entry.key == key; });
}

bool IsGguf(const InputFile& file) {
  return file.SizeBytes() >= kMagic.size() && file.ReadAt(0, kMagic.size()) == kMagic;
}

GgufHeader ReadGgufHeader(const InputFile& file) {
  if (IsGguf(file)) return HeaderReader(file).Read();
  file.RefuseLfsPointer();
  const std::string_view kind =
      KindByContent(file.ReadAt(0, std::min(file.SizeBytes(), kSignatureBytes)));
  throw Error("{}: not a GGUF file; {}", file.Name(),
              kind.empty() ? fmt::format("it does not start with {}", Quoted(kMagic))
                           : fmt::format("it looks like {}", kind));
}

std::optional<std::uint32_t> GgufTypeCode(DType dtype) {
  return ToForeignCode(dtype, ecosystems::kGgml);
}

std::optional<std::uint32_t> GgufTypeCode(const BlockFormatInfo& format) {
  if (format.layout == nullptr || !format.layout->IsRecord()) return std::nullopt;
  for (const ForeignFormat& foreign : format.foreign) {
    if (std::string_view(foreign.ecosystem) != ecosystems::kGgml.name) continue;
    if (const ForeignEntry* entry = ecosystems::kGgml.FindName(foreign.entry)) return entry->code;
  }
  return std::nullopt;
}

Shape ShapeOfValues(const Tensor& tensor) {
  Shape shape = tensor.shape;
  if (tensor.records != nullptr) {
    const BlockLayout& layout = *tensor.records->layout;
    shape.back() = shape.back() / layout.record_bytes * layout.block_size;
  }
  return shape;
}

GgufLayout LayOutGguf(std::span<Tensor* const> tensors, GgufMetadata metadata) {
  std::uint64_t alignment = metadata.Count(kAlignmentKey).value_or(kDefaultAlignment);
  if (alignment < kDefaultAlignment) {
    alignment = kDefaultAlignment;
    metadata.SetUint32(kAlignmentKey, kDefaultAlignment);
  }
  std::string header(kMagic);
  AppendNumber(header, kVersion);
  AppendNumber<std::uint64_t>(header, tensors.size());
  AppendNumber<std::uint64_t>(header, metadata.entries.size());
  for (const auto& [key, value] : metadata.entries) {
    AppendText(header, key);
    header += value;
  }
  std::uint64_t end = 0;
  for (Tensor* tensor : tensors) {
    tensor->offset = std::exchange(end, end + RoundUp(tensor->SizeBytes(), alignment));
    const Shape shape = ShapeOfValues(*tensor);
    const auto code =
        tensor->records != nullptr ? GgufTypeCode(*tensor->records) : GgufTypeCode(tensor->dtype);
    if (!code) throw Error("tensor {}: GGUF has no code for its type", Quoted(tensor->name));
    AppendText(header, tensor->name);
    AppendNumber<std::uint32_t>(header, shape.size());
    for (std::size_t axis = shape.size(); axis-- > 0;) AppendNumber(header, shape[axis]);
    AppendNumber(header, *code);
    AppendNumber(header, tensor->offset);
  }
  const std::uint64_t data_start = RoundUp(header.size(), alignment);
  for (Tensor* tensor : tensors) tensor->offset += data_start;
  return {std::move(header), data_start + end};
}

}  // namespace dtypekit::io
