// A libFuzzer target for the readers of files. test_fuzz.py builds it once for each, with
// -DFUZZ_NPY, -DFUZZ_GGUF or neither.
#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "common/exception.hpp"
#include "io/gguf.hpp"
#include "io/npy.hpp"
#include "io/safetensors.hpp"

namespace dtypekit {
namespace {

void Require(bool condition) {
  if (!condition) std::abort();
}

// Returns a path to the bytes, followed by zeros up to `size_bytes`.
std::string Store(std::string_view bytes, std::size_t size_bytes) {
  static const int descriptor = memfd_create("input", 0);
  Require(ftruncate(descriptor, 0) == 0 && ftruncate(descriptor, size_bytes) == 0);
  Require(pwrite(descriptor, bytes.data(), bytes.size(), 0) == static_cast<ssize_t>(bytes.size()));
  return "/proc/self/fd/" + std::to_string(descriptor);
}

// What a reader accepts must be consistent, and survive being written and read again.
#ifdef FUZZ_NPY
void Read(std::string_view bytes) {
  io::InputFile file(Store(bytes, bytes.size()));
  const io::NpyHeader header = io::ReadNpyHeader(file);
  const std::string written = io::NpyHeaderBytes(header);
  try {
    io::InputFile copy(Store(written, written.size()));
    const io::NpyHeader again = io::ReadNpyHeader(copy);
    Require(again.shape == header.shape && again.type.Text() == header.type.Text());
  } catch (const Error&) {
    std::abort();
  }
}
#elif defined(FUZZ_GGUF)
void Read(std::string_view bytes) {
  // With zeros to spare, a mutation that makes a tensor larger is not always refused.
  const std::size_t size_bytes = bytes.size() + (bytes.size() % 2 == 0 ? 1 << 16 : 0);
  const io::InputFile file(Store(bytes, size_bytes));
  io::GgufHeader header = io::ReadGgufHeader(file);
  for (const auto& entry : header.metadata.entries) {
    Require(!header.metadata.Count(entry.key) || !header.metadata.Text(entry.key));
  }
  std::vector<io::Tensor*> tensors;
  std::uint64_t end = header.size_bytes;
  for (io::Tensor& tensor : header.tensors) {
    Require(tensor.offset >= end && tensor.offset <= size_bytes &&
            tensor.SizeBytes() <= size_bytes - tensor.offset);
    end = tensor.offset + tensor.SizeBytes();
    tensors.push_back(&tensor);
  }
  const io::GgufLayout layout = io::LayOutGguf(tensors, header.metadata);
  // Only the version may differ.
  const std::size_t skipped = 8;
  Require(layout.header.substr(skipped) == file.ReadAt(skipped, header.size_bytes - skipped));
  Require(layout.size_bytes >= end);
}
#else
void Read(std::string_view bytes) {
  // Most mutations would otherwise only make the length wrong.
  std::string framed(bytes);
  if (const std::uint64_t length = bytes.rfind('}') + 1; bytes.starts_with('{')) {
    framed.insert(0, reinterpret_cast<const char*>(&length), sizeof(length));
  }
  const io::InputFile file(Store(framed, framed.size()));
  io::SafetensorsHeader header = io::ReadSafetensorsHeader(file);
  std::vector<io::Tensor*> tensors;
  std::uint64_t size_bytes = 0;
  for (io::Tensor& tensor : header.tensors) {
    Require(tensor.offset <= framed.size() && tensor.SizeBytes() <= framed.size() - tensor.offset);
    size_bytes += tensor.SizeBytes();
    tensors.push_back(&tensor);
  }
  const std::string written = io::LayOutSafetensors(tensors, header.metadata);
  try {
    const io::InputFile copy(Store(written, written.size() + size_bytes));
    const io::SafetensorsHeader again = io::ReadSafetensorsHeader(copy);
    Require(again.tensors.size() == tensors.size() && again.metadata == header.metadata);
  } catch (const Error&) {
    std::abort();
  }
}
#endif

}  // namespace
}  // namespace dtypekit

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    dtypekit::Read({reinterpret_cast<const char*>(data), size});
  } catch (const dtypekit::Error&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer
  }
  return 0;
}
