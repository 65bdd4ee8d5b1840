#include "io/file_kind.hpp"

#include <algorithm>
#include <cctype>

namespace dtypekit::io {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kExtensions[] = {
    // Models
    ".safetensors", ".sft", ".gguf", ".ggml", ".onnx", ".ort", ".pt", ".pth", ".pt2", ".pte",
    ".ckpt", ".pb", ".tflite", ".keras", ".msgpack", ".mlmodel", ".mlpackage", ".engine", ".nemo",
    // Arrays and tables
    ".npy", ".npz", ".pkl", ".pickle", ".joblib", ".h5", ".hdf5", ".mat", ".parquet", ".arrow",
    // Archives
    ".zip", ".gz", ".tgz", ".bz2", ".xz", ".zst", ".7z", ".tar",
    // Text
    ".csv", ".tsv", ".txt", ".json", ".yaml", ".yml"};

// Each fixes 24 bits or more, so that bare values hardly ever match one.
struct Signature {
  std::string_view kind;
  std::size_t offset;
  std::string_view bytes;
  std::string_view anywhere = {};  // must be there as well
};

constexpr Signature kSignatures[] = {
    {"PyTorch's own format, or another zip archive", 0, "PK\3\4"},
    {"PyTorch's own format", 2,
     "\x8a\x0a\x6c\xfc\x9c\x46"},  // the pickled magic number of PyTorch 1.5
    {"PyTorch's own format", 11, "\x8a\x0a\x6c\xfc\x9c\x46"},  // the same, from protocol 4 on
    {"a pickle", 0, "\x80\x02}q"},                             // of a dict
    {"a pickle", 0, "\x80\x03}q"},
    {"a pickle", 0, "\x80\x02]q"},  // of a list
    {"a pickle", 0, "\x80\x03]q"},
    {"a pickle", 0, "\x80\x02\x63", "\nq\0"sv},  // of an object: the end of its class's name
    {"a pickle", 0, "\x80\x03\x63", "\nq\0"sv},
    {"a pickle", 0, "\x80", "numpy.core."},
    {"a pickle", 0, "\x80", "numpy._core."},
    {"a pickle", 0, "\x80\x04\x95", "\0\0\0\0"sv},  // the high half of the first frame's length
    {"a pickle", 0, "\x80\x05\x95", "\0\0\0\0"sv},
    {"a safetensors file", 8, "{", "\"data_offsets\""},
    {"a safetensors file", 8, "{", "\"__metadata__\""},
    {"GGUF", 0, "GGUF"},
    {"an ONNX model", 0, "\x08", "\x12\x07pytorch"},  // the format has only its producer's name
    {"an ONNX model", 0, "\x08", "onnx"},
    {"a TensorFlow Lite model", 4, "TFL3"},
    {"an ExecuTorch program", 4, "ET12"},
    {"an HDF5 file", 0, "\x89HDF"},
    {"a Parquet file", 0, "PAR1"},
    {"an Arrow file", 0, "ARROW1"},
    {"a tar archive", 257, "ustar"},
    {"a gzip file", 0, "\x1f\x8b\x08\x00"sv},
    {"a gzip file", 0, "\x1f\x8b\x08\x08"},  // with the original's name
    {"a bzip2 file", 4, "1AY&SY"},
    {"an xz file", 1, "7zXZ"},
    {"a Zstandard file", 0, "\x28\xb5\x2f\xfd"},
    {"a Git LFS pointer", 0, "version https://git-lfs"},
};

}  // namespace

std::string KnownExtension(const std::string& path) {
  std::string name = path.substr(0, path.find_last_not_of('/') + 1);
  for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  for (const std::string_view extension : kExtensions) {
    if (name.ends_with(extension)) return std::string(extension);
  }
  return {};
}

std::string_view KindByContent(std::string_view start) {
  for (const Signature& signature : kSignatures) {
    if (start.substr(std::min(signature.offset, start.size())).starts_with(signature.bytes) &&
        start.find(signature.anywhere) != std::string_view::npos) {
      return signature.kind;
    }
  }
  return {};
}

}  // namespace dtypekit::io
