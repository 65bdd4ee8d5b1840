#include "arrays/file_cast.hpp"

#include <algorithm>
#include <mutex>
#include <optional>

#include "arrays/refusal.hpp"
#include "arrays/reorder.hpp"
#include "common/exception.hpp"
#include "dtypekit/cast.hpp"
#include "io/output_file.hpp"
#include "io/pipeline.hpp"

namespace dtypekit::arrays {
namespace {

using io::Chunk;

// Of the wider side. Both buffers stay in a core's L2 cache.
constexpr std::uint64_t kChunkBytes = std::uint64_t{1} << 18;
// Reordering reads whole cache lines only if a chunk spans many rows.
constexpr std::uint64_t kReorderChunkBytes = std::uint64_t{1} << 22;

class FileCast {
 public:
  FileCast(const FileCastOptions& options, const Catalog& catalog)
      : options_(options),
        catalog_(catalog),
        input_(options.in.path, io::InputFile::Accept::kAnyStream),
        from_(DescribeInput(input_, options, catalog_)),
        to_(DescribeOutput(from_, input_, options, catalog_)) {
    modes_.rounding = options.rounding;
    modes_.overflow = options.overflow;
    modes_.src_storage = from_.storage;
    modes_.dst_storage = to_.storage;
    modes_.discard_imaginary = options.discard_imaginary;
    modes_.seed = options.seed;
    modes_.registry = &catalog_.Dtypes();
    CheckPair();

    if (from_.column_major && !to_.column_major) {
      if (options.before_mapping) options.before_mapping(input_.Name());
      reordered_.emplace(input_.MapRemaining(), from_.shape, from_.SizeBytes(1));
    }
    // A multiple of 8 values fills whole bytes.
    const std::uint64_t widest_bits = std::max(from_.ElementBits(), to_.ElementBits());
    chunk_elements_ = (reordered_ ? kReorderChunkBytes : kChunkBytes) / widest_bits * 8;
  }

  FileCastReport Run() {
    io::OutputFile output(options_.out.path, input_.Stat());
    const bool is_stream = output.IsStream();
    const bool is_standard_output = output.IsStandardOutput();
    std::optional<RefusedValue> refused;
    try {
      Convert(output);
      output.Commit();
    } catch (const RefusedValue& value) {
      refused = value;
    }
    return {input_.Name(), from_, to_, is_stream, is_standard_output, totals_, refused};
  }

 private:
  void CheckPair() const {
    const DTypeInfo& from = *from_.dtype;
    const DTypeInfo& to = *to_.dtype;
    if (CastPlan::Validate(from.dtype, to.dtype, modes_) == Status::kSuccess) return;
    CastOptions real = modes_;
    real.discard_imaginary = true;
    Check(CastPlan::Validate(from.dtype, to.dtype, real));
    throw Error("{}: casting {} to {} loses the imaginary parts; --discard-imaginary allows that",
                input_.Name(), from.name, to.name);
  }

  void Convert(io::OutputFile& output) {
    const bool header_is_late = to_.format == FileFormat::kNpy && !to_.num_elements;
    if (header_is_late && output.IsStream()) {
      throw Error("a .npy header needs the length, which {} cannot tell; pass --count",
                  input_.Name());
    }
    const std::string header = HeaderBytes(to_, catalog_);
    output.Write(header.data(), header.size());

    const bool is_small = from_.num_elements && *from_.num_elements <= chunk_elements_;
    io::Run({.input_bytes = from_.SizeBytes(chunk_elements_),
             .output_bytes = to_.SizeBytes(chunk_elements_),
             .read = [&](Chunk& chunk) { return Read(chunk); },
             .transform = [&](Chunk& chunk) { Transform(chunk); },
             .write =
                 [&](const Chunk& chunk) {
                   output.Write(chunk.output, to_.SizeBytes(chunk.num_elements));
                 }},
            is_small ? 1 : options_.num_threads);

    if (from_.format == FileFormat::kNpy && !input_.Peek(1).empty()) {
      throw Error("{}: more follows its last value; it is damaged, or holds several arrays",
                  input_.Name());
    }
    input_.CheckUnchanged();
    if (!to_.num_elements) to_.SetLength(num_read_);
    if (header_is_late) {
      const std::string final_header = HeaderBytes(to_, catalog_);
      output.WriteAt(0, final_header.data(), final_header.size());
    }
  }

  bool Read(Chunk& chunk) {
    std::uint64_t count = chunk_elements_;
    if (from_.num_elements) count = std::min(count, *from_.num_elements - num_read_);
    if (!reordered_) {
      const std::size_t got = input_.Read(chunk.input, from_.SizeBytes(count));
      if (got < from_.SizeBytes(count)) {
        const std::uint64_t total_bytes = from_.SizeBytes(num_read_) + got;
        if (from_.num_elements) {
          throw Error("{}: is cut short: it ends after {} of {} values", input_.Name(),
                      total_bytes * 8 / from_.ElementBits(), *from_.num_elements);
        }
        from_.num_elements = from_.CountIn(total_bytes, input_.Name());
        count = *from_.num_elements - num_read_;
      }
    }
    chunk.first_element = num_read_;
    chunk.num_elements = count;
    num_read_ += count;
    return count != 0;
  }

  void Transform(Chunk& chunk) {
    if (reordered_) reordered_->Gather(chunk.first_element, chunk.num_elements, chunk.input);
    if (from_.big_endian) {
      SwapBytes(chunk.input, from_.SizeBytes(chunk.num_elements),
                PaddedBits(from_.dtype->layout.part.width_bits) / 8);
    }
    CastOptions modes = modes_;
    modes.first_index = chunk.first_element;
    CastReport report;
    const auto cast = [&](CastReport* wanted) {
      return Cast(chunk.input, from_.dtype->dtype, chunk.output, to_.dtype->dtype,
                  chunk.num_elements, modes, wanted);
    };
    Status status = cast(options_.count_events ? &report : nullptr);
    if (status == Status::kOutOfRange) status = cast(&report);
    if (status == Status::kOutOfRange) {
      throw Refuse(chunk.input, report.error_index, chunk.first_element, from_, to_, modes);
    }
    Check(status);

    const std::lock_guard lock(totals_mutex_);
    totals_.num_clipped += report.num_clipped;
    totals_.num_zeroed += report.num_zeroed;
    totals_.num_unrepresentable += report.num_unrepresentable;
  }

  const FileCastOptions& options_;
  const Catalog& catalog_;
  io::InputFile input_;
  ArrayFile from_;
  ArrayFile to_;
  CastOptions modes_;
  std::optional<ColumnMajorArray> reordered_;
  std::uint64_t chunk_elements_ = 0;
  std::uint64_t num_read_ = 0;
  std::mutex totals_mutex_;
  CastReport totals_;
};

}  // namespace

FileCastReport CastFile(const FileCastOptions& options, const Catalog& catalog) {
  return FileCast(options, catalog).Run();
}

}  // namespace dtypekit::arrays
