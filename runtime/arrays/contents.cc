#include "arrays/contents.hpp"

#include <filesystem>

#include "arrays/array_file.hpp"
#include "arrays/reorder.hpp"
#include "checkpoint/job.hpp"
#include "checkpoint/layouts/hints.hpp"
#include "checkpoint/model/reader.hpp"
#include "io/npy.hpp"

namespace dtypekit::arrays {
namespace {

using checkpoint::Piece, checkpoint::Range, checkpoint::Weight;

struct Buffers {
  checkpoint::WeightReader reader;
  checkpoint::Buffer swapped;
};

const std::byte* ReadSwapped(const io::Tensor& tensor, const Piece& piece, Buffers& buffers) {
  const std::uint64_t size_bytes = io::BytesOf(tensor.dtype, piece.count);
  std::byte* const values = buffers.swapped.Get(size_bytes);
  tensor.Read(piece.first, piece.count, values);
  SwapBytes(values, size_bytes, InfoOf(tensor.dtype)->layout.part.width_bits / 8);
  return values;
}

std::vector<TensorSummary> Summarize(const std::vector<Weight>& weights, bool big_endian,
                                     const CheckpointOptions& options) {
  std::vector<TensorSummary> summaries;
  std::vector<checkpoint::Stretch> stretches;
  std::uint64_t total_bytes = 0;
  for (const Weight& weight : weights) {
    summaries.push_back({weight.name, weight.FormatName(), weight.shape, weight.StoredBytes(),
                         !InfoOf(weight.ValueDType())->layout.part.IsFloat()});
    stretches.push_back({weight.NumElements(), PieceElements(weight)});
    total_bytes += weight.StoredBytes();
  }
  checkpoint::Job job(options, total_bytes);
  job.ForEachPiece<Buffers>(
      stretches,
      [&](Buffers& buffers, const Piece& piece) {
        const Weight& weight = weights[piece.stretch];
        const std::byte* const values = big_endian
                                            ? ReadSwapped(*weight.data, piece, buffers)
                                            : buffers.reader.Read(weight, piece.first, piece.count);
        return checkpoint::RangeOf(values, weight.ValueDType(), piece.count);
      },
      [&](const Piece& piece, const Range& range) {
        TensorSummary& summary = summaries[piece.stretch];
        summary.range += range;
        job.Advance(1.0 * summary.size_bytes * piece.count / stretches[piece.stretch].num_elements);
      });
  return summaries;
}

Weight AsStored(const io::Tensor& tensor) { return {tensor.name, tensor.shape, &tensor}; }

bool IsNpy(const std::string& path) {
  std::error_code ignored;  // opening it gives the reason
  return path.ends_with(".npy") ||
         (std::filesystem::is_regular_file(path, ignored) &&
          io::InputFile(path).Peek(io::kNpyMagic.size()) == io::kNpyMagic);
}

Contents ReadNpy(const std::string& path, const CheckpointOptions& options) {
  io::InputFile file(path);
  const Catalog catalog(std::nullopt);
  FileCastOptions as_cast;
  as_cast.in.path = path;
  const ArrayFile array = DescribeInput(file, as_cast, catalog);
  const io::Tensor tensor = {std::filesystem::path(path).stem(), array.dtype->dtype, array.shape,
                             &file, file.SizeBytes() - *file.Remaining()};
  Contents contents = {"", Summarize({AsStored(tensor)}, array.big_endian, options)};
  file.CheckUnchanged();
  return contents;
}

}  // namespace

Contents ReadContents(const std::string& path, const CheckpointOptions& options) {
  try {
    if (IsNpy(path)) return ReadNpy(path, options);
  } catch (const UnnamedDType& error) {
    throw Error("{} in a cast: `dtypekit cast --from DTYPE --to float32` gives a file for info",
                error.what());
  }
  const checkpoint::LayoutTable table(options.registry);
  const checkpoint::Model model = checkpoint::OpenModel(path, table);
  std::vector<Weight> weights;
  if (model.IsGguf()) {
    weights = FindWeights(model, table).all;
  } else {
    for (const checkpoint::Shard& shard : model.shards) {
      for (const io::Tensor& tensor : shard.tensors) weights.push_back(AsStored(tensor));
    }
  }
  const auto& quantization = model.config.quantization;
  Contents contents = {quantization ? MethodName(*quantization, table) : "",
                       Summarize(weights, /*big_endian=*/false, options)};
  model.CheckUnchanged();
  return contents;
}

}  // namespace dtypekit::arrays
