// The header of a .npy file, versions 1 to 3, as the module numpy.lib.format defines it.
#ifndef DTYPEKIT_IO_NPY_HPP_
#define DTYPEKIT_IO_NPY_HPP_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/input_file.hpp"

namespace dtypekit::io {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

// A type string such as '<f4'.
struct NpyType {
  static constexpr char kVoid = 'V';

  char kind = kVoid;  // or b, i, u, f, c
  int size_bytes = 0;
  bool big_endian = false;

  std::string Text() const;
};

struct NpyHeader {
  NpyType type;
  bool fortran_order = false;
  std::vector<std::uint64_t> shape;

  std::uint64_t NumElements() const;
};

// Leaves `file` at the first element. Throws an Error unless it is an array of plain numbers or
// bytes, small enough for its size in bits to fit in 63.
NpyHeader ReadNpyHeader(InputFile& file);

// The bytes that numpy.save writes. Their length does not depend on a vector's length.
std::string NpyHeaderBytes(const NpyHeader& header);

}  // namespace dtypekit::io

#endif  // DTYPEKIT_IO_NPY_HPP_
