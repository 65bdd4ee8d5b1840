#include "io/npy.hpp"

#include <fmt/ranges.h>

#include <charconv>
#include <functional>
#include <numeric>
#include <set>

#include "common/exception.hpp"

namespace dtypekit::io {
namespace {

constexpr std::size_t kMaxHeaderBytes = 1 << 20;
constexpr std::size_t kMaxDimensions = 64;  // NumPy's own limit
constexpr std::uint64_t kMaxElements = std::uint64_t{1} << 55;
constexpr int kMaxItemBytes = 16;

// Reads the part of Python's literal syntax that a header uses:
//   {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }
class HeaderParser {
 public:
  HeaderParser(std::string_view name, std::string_view text)
      : name_(name), rest_(text), size_(text.size()) {}

  NpyHeader Parse() {
    NpyHeader header;
    std::set<std::string_view> missing = {"descr", "fortran_order", "shape"};
    List("{", "}", [&] {
      const std::string_view key = String();
      if (missing.erase(key) == 0) throw Damaged(fmt::format("unknown or repeated key {:?}", key));
      Expect(":");
      if (key == "descr") header.type = Type();
      if (key == "fortran_order") header.fortran_order = Boolean();
      if (key == "shape") header.shape = Shape();
    });
    if (!missing.empty()) throw Damaged(fmt::format("no key '{}'", *missing.begin()));
    SkipSpace();
    if (!rest_.empty()) throw Damaged("text after the dictionary");
    return header;
  }

 private:
  Error Damaged(std::string_view what) const {
    return Error("{}: the .npy header is damaged at its character {}: {}", name_,
                 size_ - rest_.size() + 1, what);
  }

  void SkipSpace() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool Accept(std::string_view token) {
    SkipSpace();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void Expect(std::string_view token) {
    if (!Accept(token)) throw Damaged(fmt::format("expected {}", token));
  }

  template <typename Item>
  void List(std::string_view open, std::string_view close, const Item& item) {
    Expect(open);
    while (!Accept(close)) {
      item();
      if (!Accept(",")) return Expect(close);
    }
  }

  std::string_view String() {
    const std::string_view quote = Accept("\"") ? "\"" : "'";
    if (quote == "'") Expect(quote);
    const std::string_view text = rest_.substr(0, rest_.find(quote));
    rest_.remove_prefix(text.size());
    Expect(quote);
    return text;
  }

  bool Boolean() {
    if (Accept("True")) return true;
    if (Accept("False")) return false;
    throw Damaged("expected True or False");
  }

  std::vector<std::uint64_t> Shape() {
    std::vector<std::uint64_t> shape;
    std::uint64_t product = 1;  // of the sizes that are not 0
    List("(", ")", [&] {
      SkipSpace();
      std::uint64_t size = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), size);
      if (error == std::errc::invalid_argument) throw Damaged("expected a size");
      if (error != std::errc() || size > kMaxElements / product) {
        throw Damaged("a shape of more than 2^55 elements");
      }
      if (shape.size() == kMaxDimensions) throw Damaged("more than 64 dimensions");
      rest_.remove_prefix(end - rest_.data());
      Accept("L");  // as Python 2 wrote a long integer
      product *= std::max<std::uint64_t>(size, 1);
      shape.push_back(size);
    });
    return shape;
  }

  NpyType Type() {
    if (Accept("[")) {
      throw Error("{}: holds a structured array; save one field at a time", name_);
    }
    const std::string_view whole = String();
    std::string_view text = whole;
    NpyType type{.big_endian = text.starts_with('>')};
    if (text.find_first_of("<>|=") == 0) text.remove_prefix(1);
    if (text.find_first_of("biufcV") == 0) {
      type.kind = text[0];
      const char* const end = text.data() + text.size();
      if (std::from_chars(text.data() + 1, end, type.size_bytes).ptr == end &&
          type.size_bytes > 0 && type.size_bytes <= kMaxItemBytes) {
        return type;
      }
    }
    throw Error("{}: its elements are {:?}, which is not a kind of number that can be cast", name_,
                whole);
  }

  std::string_view name_;
  std::string_view rest_;
  std::size_t size_;
};

std::string ReadExactly(InputFile& file, std::size_t size_bytes) {
  std::string bytes(size_bytes, '\0');
  if (file.Read(bytes.data(), size_bytes) != size_bytes) {
    throw Error("{}: ends inside its .npy header; the file is cut short", file.Name());
  }
  return bytes;
}

}  // namespace

std::string NpyType::Text() const {
  const bool has_order = size_bytes > 1 || kind == kVoid;
  return fmt::format("{}{}{}", !has_order ? '|' : big_endian ? '>' : '<', kind, size_bytes);
}

std::uint64_t NpyHeader::NumElements() const {
  return std::reduce(shape.begin(), shape.end(), std::uint64_t{1}, std::multiplies());
}

NpyHeader ReadNpyHeader(InputFile& file) {
  if (file.Peek(kNpyMagic.size()) != kNpyMagic) {
    throw Error(
        "{}: is not a .npy file, since it does not start with \\x93NUMPY; for raw values, "
        "pass --in-format raw and --from",
        file.Name());
  }
  const std::string start = ReadExactly(file, kNpyMagic.size() + 2);
  const int major = static_cast<unsigned char>(start[kNpyMagic.size()]);
  const int minor = static_cast<unsigned char>(start.back());
  if (major < 1 || major > 3 || minor != 0) {
    throw Error("{}: has .npy version {}.{}; 1.0, 2.0 and 3.0 are known", file.Name(), major,
                minor);
  }
  std::size_t size = 0;
  int shift = 0;
  for (const char byte : ReadExactly(file, major == 1 ? 2 : 4)) {
    size |= std::size_t{static_cast<unsigned char>(byte)} << shift;
    shift += 8;
  }
  if (size > kMaxHeaderBytes) {
    throw Error("{}: its .npy header claims {} bytes; the limit is 1 MiB", file.Name(), size);
  }
  return HeaderParser(file.Name(), ReadExactly(file, size)).Parse();
}

std::string NpyHeaderBytes(const NpyHeader& header) {
  constexpr std::size_t kAlignment = 64;
  constexpr std::size_t kGrowthDigits = 21;  // room for the slowest axis to grow in place
  constexpr std::size_t kPreambleBytes = kNpyMagic.size() + 4;

  std::string text =
      fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}{}), }}", header.type.Text(),
                  header.fortran_order ? "True" : "False", fmt::join(header.shape, ", "),
                  header.shape.size() == 1 ? "," : "");
  if (!header.shape.empty()) {
    const std::uint64_t slowest = header.fortran_order ? header.shape.back() : header.shape.front();
    text.append(kGrowthDigits - fmt::formatted_size("{}", slowest), ' ');
  }
  text.append(kAlignment - (kPreambleBytes + text.size() + 1) % kAlignment, ' ');
  text += '\n';
  // 64 dimensions always fit in version 1.
  return std::string(kNpyMagic) + '\1' + '\0' + static_cast<char>(text.size() & 0xFF) +
         static_cast<char>(text.size() >> 8) + text;
}

}  // namespace dtypekit::io
