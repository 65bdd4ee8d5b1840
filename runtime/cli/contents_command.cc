// `dtypekit info FILE`.
#include <algorithm>
#include <filesystem>

#include "checkpoint/layouts/hints.hpp"
#include "checkpoint/model/reader.hpp"
#include "cli/array_file.hpp"
#include "cli/checkpoint_report.hpp"
#include "cli/commands.hpp"
#include "cli/error.hpp"
#include "cli/progress.hpp"
#include "cli/reorder.hpp"
#include "io/console.hpp"
#include "io/pipeline.hpp"

namespace dtypekit::cli {
namespace {

using checkpoint::kPieceElements;
using checkpoint::Range;

constexpr std::size_t kMaxElementBytes = 16;
constexpr int kNumThreads = 4;  // enough to keep up with the page cache

void MeasureRanges(std::vector<TensorSummary>& summaries, bool big_endian) {
  // A chunk's first_element counts within its tensor, and its output starts with this.
  struct Result {
    TensorSummary* summary;
    Range range;
  };
  const auto result_of = [](const Chunk& chunk) { return reinterpret_cast<Result*>(chunk.output); };
  std::uint64_t total_bytes = 0;
  for (const TensorSummary& summary : summaries) total_bytes += summary.tensor->SizeBytes();
  Progress progress;
  std::uint64_t done_bytes = 0;

  auto current = summaries.begin();
  std::uint64_t next = 0;
  Pipeline pipeline;
  pipeline.input_bytes = kPieceElements * kMaxElementBytes;
  pipeline.output_bytes = sizeof(Result);
  pipeline.read = [&](Chunk& chunk) {
    for (; current != summaries.end() && next == current->tensor->NumElements(); next = 0)
      ++current;
    if (current == summaries.end()) return false;
    new (chunk.output) Result{&*current, {}};
    chunk.first_element = next;
    chunk.num_elements = std::min(kPieceElements, current->tensor->NumElements() - next);
    next += chunk.num_elements;
    return true;
  };
  pipeline.transform = [&](Chunk& chunk) {
    const checkpoint::Tensor& tensor = *result_of(chunk)->summary->tensor;
    tensor.Read(chunk.first_element, chunk.num_elements, chunk.input);
    if (big_endian) {
      SwapBytes(chunk.input, checkpoint::BytesOf(tensor.dtype, chunk.num_elements),
                InfoOf(tensor.dtype)->layout.part.width_bits / 8);
    }
    result_of(chunk)->range = checkpoint::RangeOf(chunk.input, tensor.dtype, chunk.num_elements);
  };
  pipeline.write = [&](const Chunk& chunk) {
    TensorSummary& summary = *result_of(chunk)->summary;
    summary.range += result_of(chunk)->range;
    progress(done_bytes += checkpoint::BytesOf(summary.tensor->dtype, chunk.num_elements),
             total_bytes);
  };
  Run(pipeline, kNumThreads);
}

int Report(const Contents& contents, bool json) {
  io::Print("{}", json ? ContentsJson(contents) : ContentsText(contents));
  return kExitSuccess;
}

int PrintNpy(const std::string& path, bool json) {
  io::InputFile file(path);
  const Catalog catalog(std::nullopt);
  CastArguments as_cast;
  as_cast.in.path = path;
  const ArrayFile array = DescribeInput(file, as_cast, catalog);
  const checkpoint::Tensor tensor = {std::filesystem::path(path).stem(), array.dtype->dtype,
                                     array.shape, &file, file.SizeBytes() - *file.Remaining()};
  Contents contents = {"", {{&tensor, {}}}};
  MeasureRanges(contents.tensors, array.big_endian);
  file.CheckUnchanged();
  return Report(contents, json);
}

}  // namespace

int RunContents(const std::string& path, bool json) {
  if (path.ends_with(".npy")) return PrintNpy(path, json);
  const checkpoint::LayoutTable table(nullptr);
  const checkpoint::Model model = checkpoint::OpenModel(path, table);
  Contents contents;
  if (model.config.quantization)
    contents.quantization = MethodName(*model.config.quantization, table);
  for (const checkpoint::Shard& shard : model.shards) {
    for (const checkpoint::Tensor& tensor : shard.tensors) {
      contents.tensors.push_back({&tensor, {}});
    }
  }
  MeasureRanges(contents.tensors, /*big_endian=*/false);
  model.CheckUnchanged();
  return Report(contents, json);
}

}  // namespace dtypekit::cli
