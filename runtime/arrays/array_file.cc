#include "arrays/array_file.hpp"

#include <algorithm>
#include <string_view>

#include "common/exception.hpp"
#include "io/file_kind.hpp"
#include "io/npy.hpp"
#include "io/output_file.hpp"

namespace dtypekit::arrays {
namespace {

using io::kNpyMagic, io::NpyHeader, io::NpyType;

constexpr std::uint64_t kMaxCount = std::uint64_t{1} << 55;  // so that sizes in bits fit

// Taken for raw values, a file of another format would turn into nonsense without a word.
FileFormat FormatByName(const std::string& path, std::string_view option) {
  const std::string extension = io::KnownExtension(path);
  if (!extension.empty() && extension != ".npy") {
    throw Error(
        "{}: cast handles raw and .npy files, not {}; if bare values are meant, pass {} raw", path,
        extension, option);
  }
  return extension == ".npy" ? FileFormat::kNpy : FileFormat::kRaw;
}

char NpyKind(const Layout& layout) {
  if (layout.IsComplex()) return 'c';
  if (layout.part.IsBool()) return 'b';
  if (layout.part.IsInt()) return layout.part.is_signed ? 'i' : 'u';
  return layout.part.IsFloat() ? 'f' : NpyType::kVoid;
}

int ItemBytes(const DTypeInfo& dtype) { return (dtype.layout.WidthBits() + 7) / 8; }

bool Matches(const NpyType& type, const DTypeInfo& dtype) {
  return type.kind == NpyKind(dtype.layout) && type.size_bytes == ItemBytes(dtype);
}

bool NumpyHas(const Layout& layout, const Catalog& catalog) {
  return std::ranges::any_of(catalog.NumpyDTypes(),
                             [&](const DTypeInfo* dtype) { return dtype->layout == layout; });
}

const DTypeInfo& DTypeOfHeader(const NpyType& type, const std::string& name,
                               const Catalog& catalog) {
  for (const DTypeInfo* dtype : catalog.NumpyDTypes()) {
    if (Matches(type, *dtype)) return *dtype;
  }
  if (type.kind == 'f' && type.size_bytes > 8) {
    throw Error(
        "{}: holds long double ('{}'), whose layout depends on the platform; save it as "
        "float64",
        name, type.Text());
  }
  throw UnnamedDType(
      "{}: its header gives the elements' size ('{}') but not their dtype; name it with --from",
      name, type.Text());
}

// NumPy cannot name most dtypes, so they are saved as void items, as ml_dtypes arrays are, or
// viewed as integers. Only then may --from differ from the header.
void CheckHeaderCanHold(const NpyType& type, const DTypeInfo& dtype, const std::string& name,
                        const Catalog& catalog) {
  if (type.size_bytes == ItemBytes(dtype)) {
    if (type.kind == NpyType::kVoid) return;
    if (NumpyHas(dtype.layout, catalog)) {
      if (Matches(type, dtype)) return;
    } else {
      if (type.kind == 'i' || type.kind == 'u') return;
      // ml_dtypes also writes '<f1' and '<c4', which are none of NumPy's.
      const auto is_numpys = [&](const DTypeInfo* other) { return Matches(type, *other); };
      if (Matches(type, dtype) && std::ranges::none_of(catalog.NumpyDTypes(), is_numpys)) return;
    }
  }
  throw Error("{}: its header says '{}', which is not {}; correct or drop --from", name,
              type.Text(), dtype.name);
}

// With packed storage a .npy file is an array of bytes, whose last axis holds the values.
void UnpackLastAxis(ArrayFile& array, const std::string& name) {
  if (array.shape.empty()) array.shape = {1};
  const std::uint64_t row_bits = array.shape.back() * 8;
  if (array.column_major || (array.shape.size() > 1 && row_bits % array.ElementBits() != 0)) {
    throw Error("{}: packed {} needs C order and a whole number of values in each row", name,
                array.dtype->name);
  }
  array.shape.back() = row_bits / array.ElementBits();
}

ArrayFile DescribeNpy(io::InputFile& file, const FileCastOptions& options, const Catalog& catalog) {
  const std::string& name = file.Name();
  const NpyHeader header = ReadNpyHeader(file);
  const auto num_long_axes = std::ranges::count_if(header.shape, [](auto n) { return n > 1; });
  ArrayFile array = {
      .dtype = options.in.dtype ? &catalog.Get(*options.in.dtype)
                                : &DTypeOfHeader(header.type, name, catalog),
      .format = FileFormat::kNpy,
      .storage = options.in.storage.value_or(Storage::kPadded),
      .big_endian = header.type.big_endian,
      .column_major = header.fortran_order && num_long_axes > 1 && header.NumElements() > 0,
      .shape = header.shape,
      .num_elements = header.NumElements()};
  // Values of 9 to 15 bits are padded to two bytes, but packed in single ones.
  const bool is_wide_stream = array.IsPacked() && ItemBytes(*array.dtype) > 1;
  CheckHeaderCanHold(header.type, is_wide_stream ? *InfoOf(DType::kUint8) : *array.dtype, name,
                     catalog);
  if (array.dtype->layout.WidthBits() < 8 && header.type.kind != NpyType::kVoid &&
      !options.in.storage) {
    throw Error(
        "{}: each of its bytes could hold one {} or several; pass --in-storage padded for "
        "one, or packed",
        name, array.dtype->name);
  }
  if (array.IsPacked()) {
    UnpackLastAxis(array, name);
    array.num_elements = header.NumElements() * 8 / array.ElementBits();
  }

  const std::uint64_t size_bytes = header.NumElements() * header.type.size_bytes;
  if (const auto present = file.Remaining(); present && *present != size_bytes) {
    throw Error(
        "{}: its header promises {} bytes of values, but {} follow; {}", name, size_bytes, *present,
        *present < size_bytes ? "the file is cut short" : "it is damaged, or holds several arrays");
  }
  if (options.count && options.count != array.num_elements) {
    throw Error("{}: holds {} values, not {}; --count is for raw files", name, *array.num_elements,
                *options.count);
  }
  return array;
}

// A name such as pytorch_model.bin does not tell.
void RefuseOtherFormats(io::InputFile& file, std::uint64_t wanted_bytes) {
  // What follows the wanted bytes of standard input is the next program's to read.
  const std::string_view kind =
      io::KindByContent(file.Peek(std::min(io::kSignatureBytes, wanted_bytes)));
  if (!kind.empty()) {
    throw Error(
        "{}: it looks like {}, and cast handles raw and .npy files; if bare values are meant, pass "
        "--in-format raw",
        file.Name(), kind);
  }
}

ArrayFile DescribeRaw(io::InputFile& file, const FileCastOptions& options, const Catalog& catalog) {
  const std::string& name = file.Name();
  if (!options.in.dtype) {
    throw Error("{}: is not a .npy file; for raw values, name their dtype with --from", name);
  }
  ArrayFile array;
  array.dtype = &catalog.Get(*options.in.dtype);
  array.storage = options.in.storage.value_or(Storage::kPacked);
  array.shape = {0};
  if (!options.in.format) {
    RefuseOtherFormats(file,
                       array.SizeBytes(std::min(options.count.value_or(kMaxCount), kMaxCount)));
  }
  const std::optional<std::uint64_t> present = file.Remaining();
  if (!options.count) {
    if (present) array.SetLength(array.CountIn(*present, name));
    return array;
  }

  const std::uint64_t count = *options.count;
  if (count > kMaxCount) throw Error("--count {} is over the limit of 2^55", count);
  if (present && *present < array.SizeBytes(count)) {
    throw Error("{}: holds {} values of {}, fewer than --count {}", name,
                *present * 8 / array.ElementBits(), array.dtype->name, count);
  }
  if (present && *present > array.SizeBytes(count) &&
      io::IsSameFile(options.out.path, file.Stat())) {
    throw Error("{}: replacing it would lose the values after the first {}; name another output",
                name, count);
  }
  array.SetLength(count);
  return array;
}

}  // namespace

std::uint64_t ArrayFile::ElementBits() const {
  return IsPacked() ? dtype->layout.WidthBits() : ItemBytes(*dtype) * 8;
}

std::uint64_t ArrayFile::CountIn(std::uint64_t size_bytes, const std::string& name) const {
  const std::uint64_t count = size_bytes * 8 / ElementBits();
  if (SizeBytes(count) != size_bytes) {
    throw Error(
        "{}: its {} bytes are not a whole number of {} values, which take {} each; check "
        "--from, or pass --count",
        name, size_bytes, dtype->name, static_cast<double>(ElementBits()) / 8);
  }
  return count;
}

void ArrayFile::SetLength(std::uint64_t count) {
  shape = {count};
  num_elements = count;
}

ArrayFile DescribeInput(io::InputFile& file, const FileCastOptions& options,
                        const Catalog& catalog) {
  std::optional<FileFormat> format = options.in.format;
  if (!format) {
    format = file.Peek(kNpyMagic.size()) == kNpyMagic
                 ? FileFormat::kNpy
                 : FormatByName(options.in.path, "--in-format");
  }
  return format == FileFormat::kNpy ? DescribeNpy(file, options, catalog)
                                    : DescribeRaw(file, options, catalog);
}

ArrayFile DescribeOutput(const ArrayFile& input, const io::InputFile& input_file,
                         const FileCastOptions& options, const Catalog& catalog) {
  const FileOptions& out = options.out;
  ArrayFile array = input;
  array.dtype = &catalog.Get(out.dtype.value());
  array.big_endian = false;
  if (out.format) {
    array.format = *out.format;
  } else if (out.path != "-" && !io::IsSameFile(out.path, input_file.Stat())) {
    array.format = FormatByName(out.path, "--out-format");
  }
  const bool is_npy = array.format == FileFormat::kNpy;
  array.storage = out.storage.value_or(is_npy ? Storage::kPadded : Storage::kPacked);

  // A raw file cannot record its order, and packing and random bits both go by row-major index.
  if (!is_npy || array.IsPacked() || options.rounding == Rounding::kStochastic) {
    array.column_major = false;
  }
  if (input.column_major && !array.column_major && !input_file.Remaining()) {
    throw Error(
        "{}: is in Fortran order and must be reordered for this output, which needs a file "
        "and not a pipe",
        input_file.Name());
  }
  if (is_npy && array.IsPacked() && array.shape.size() > 1 &&
      array.shape.back() * array.ElementBits() % 8 != 0) {
    throw Error("{}: rows of {} {} values do not fill whole bytes; drop --out-storage packed",
                out.path, array.shape.back(), array.dtype->name);
  }
  return array;
}

std::string HeaderBytes(const ArrayFile& array, const Catalog& catalog) {
  if (array.format == FileFormat::kRaw) return {};
  NpyHeader header = {.type = {.size_bytes = ItemBytes(*array.dtype)},
                      .fortran_order = array.column_major,
                      .shape = array.shape};
  if (array.IsPacked()) {
    header.type.kind = 'u';
    header.type.size_bytes = 1;
    if (!header.shape.empty()) header.shape.back() = array.SizeBytes(header.shape.back());
  } else if (NumpyHas(array.dtype->layout, catalog)) {
    header.type.kind = NpyKind(array.dtype->layout);
  }
  return NpyHeaderBytes(header);
}

}  // namespace dtypekit::arrays
