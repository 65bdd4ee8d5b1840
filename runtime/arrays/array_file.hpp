// Works out how values lie in the input and output of a cast, and refuses to guess.
#ifndef DTYPEKIT_ARRAYS_ARRAY_FILE_HPP_
#define DTYPEKIT_ARRAYS_ARRAY_FILE_HPP_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "arrays/catalog.hpp"
#include "common/exception.hpp"
#include "io/input_file.hpp"

namespace dtypekit::arrays {

enum class FileFormat { kRaw, kNpy };

// What the user said about one side of a cast.
struct FileOptions {
  std::string path;
  std::optional<std::string> dtype;
  std::optional<FileFormat> format;
  std::optional<Storage> storage;
};

// But for the last two, the fields are those of `dtypekit cast`.
struct FileCastOptions {
  FileOptions in;
  FileOptions out;
  Rounding rounding = Rounding::kDefault;
  Overflow overflow = Overflow::kError;
  std::optional<std::uint64_t> count;
  std::uint64_t seed = 0;
  bool discard_imaginary = false;
  int num_threads = 0;
  bool count_events = false;  // it costs a scan
  // Gets the input's name if it is to be mapped into memory, where a failed read raises SIGBUS.
  std::function<void(const std::string& name)> before_mapping;
};

struct ArrayFile {
  const DTypeInfo* dtype = nullptr;
  FileFormat format = FileFormat::kRaw;
  Storage storage = Storage::kPacked;
  bool big_endian = false;
  // Only set where it differs from row-major order.
  bool column_major = false;
  // In values. A raw file is a vector.
  std::vector<std::uint64_t> shape;
  // Unknown for a raw pipe without --count, whose shape is {0} until it ends.
  std::optional<std::uint64_t> num_elements;

  bool IsPacked() const {
    return storage == Storage::kPacked && dtype->layout.WidthBits() % 8 != 0;
  }
  std::uint64_t ElementBits() const;
  std::uint64_t SizeBytes(std::uint64_t count) const { return (count * ElementBits() + 7) / 8; }
  // How many values `size_bytes` of the file `name` hold. Throws if it ends inside one.
  std::uint64_t CountIn(std::uint64_t size_bytes, const std::string& name) const;
  void SetLength(std::uint64_t count);
};

// For a .npy file of void items, if no dtype is given.
struct UnnamedDType : Error {
  using Error::Error;
};

// Reads past the header, if there is one.
ArrayFile DescribeInput(io::InputFile& file, const FileCastOptions& options,
                        const Catalog& catalog);

ArrayFile DescribeOutput(const ArrayFile& input, const io::InputFile& input_file,
                         const FileCastOptions& options, const Catalog& catalog);

// What comes before the values: nothing in a raw file.
std::string HeaderBytes(const ArrayFile& array, const Catalog& catalog);

}  // namespace dtypekit::arrays

#endif  // DTYPEKIT_ARRAYS_ARRAY_FILE_HPP_
