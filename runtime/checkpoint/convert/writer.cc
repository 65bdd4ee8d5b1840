#include "checkpoint/convert/writer.hpp"

#include <algorithm>

#include "checkpoint/convert/worker.hpp"

namespace dtypekit::checkpoint {
namespace {

constexpr std::uint64_t kCopyBytes = std::uint64_t{1} << 19;

// Throws an Error if a plain cast to a narrow float, or scales that cannot be small enough, have
// turned most of a weight into zeros.
void RefuseIfWipedOut(const Task& task, const QuantizeReport& so_far, const Plan& plan) {
  // Formats of under 4 bits zero that much by design.
  if (task.encoding ? task.encoding->ElementBits() < 4 : WidthBits(task.dtype) > 8) return;
  const std::uint64_t count = task.weight->NumElements();
  // Zeroing does no harm to a tensor whose few large values carry it.
  if (so_far.num_values != count || so_far.num_zeroed <= count / 2 || so_far.SnrDb() >= 6) return;
  // Nor to a dead one, which no float16 scale reaches.
  constexpr double kDeadMeanSquare = 1e-10;
  if (task.encoding && so_far.sum_squares / static_cast<double>(count) < kDeadMeanSquare) return;
  throw Error(
      "{}: {} would turn {}% of the values into 0.\n{}", task.weight->data->Place(), task.format,
      100 * so_far.num_zeroed / count,
      task.encoding
          ? "They are too small for its scales. Choose another format, or go ahead with "
            "--overflow saturate."
          : fmt::format("The formats with scales are {}. --overflow saturate casts without.",
                        plan.scaled_formats));
}

}  // namespace

Writer::Writer(const Plan& plan, const ConvertOptions& options, ConvertReport& report)
    : plan_(plan), options_(options), report_(report), job_(options, plan.input_bytes) {
  for (const OutputShard& shard : plan.shards) {
    for (const Task& task : shard.tasks) {
      if (task.HasTensorScale()) unscanned_[task.fused_name].push_back(&task);
    }
  }
}

void Writer::WriteShard(const OutputShard& shard, io::OutputFile& output) {
  output.Resize(shard.size_bytes);
  ScanMagnitudes(shard);
  std::vector<Stretch> stretches(shard.tasks.size());
  std::ranges::transform(shard.tasks, stretches.begin(), &Task::stretch);
  const Sink sink = [&](std::uint64_t offset, const void* data, std::size_t size_bytes) {
    output.WriteAt(offset, data, size_bytes);
  };
  job_.ForEachPiece<Worker>(
      stretches,
      [&](Worker& worker, const Piece& piece) {
        const Task& task = shard.tasks[piece.stretch];
        if (task.is_copy) {
          worker.Copy(task, piece, sink);
          return QuantizeReport{};
        }
        const float magnitude = task.HasTensorScale() ? magnitudes_.at(task.fused_name) : 0;
        return worker.Convert(task, piece, worker.Read(task, piece), options_, magnitude, sink);
      },
      [&](const Piece& piece, const QuantizeReport& error) {
        const Task& task = shard.tasks[piece.stretch];
        ConvertedTensor& tensor = report_.tensors[num_tasks_done_ + piece.stretch];
        tensor.error += error;
        if (options_.overflow == Overflow::kError) RefuseIfWipedOut(task, tensor.error, plan_);
        job_.Advance(1.0 * tensor.input_bytes * piece.count / task.stretch.num_elements);
      });
  num_tasks_done_ += shard.tasks.size();
  // Until now no reader would take it for a checkpoint, even if it were left behind.
  output.WriteAt(0, shard.header.data(), shard.header.size());
}

void Writer::WriteOther(const OtherFile& file, const io::InputFile& source,
                        io::OutputFile& output) {
  if (file.text) output.Write(file.text->data(), file.text->size());
  Buffer buffer;
  for (std::uint64_t done = 0; !file.text && done < source.SizeBytes(); done += kCopyBytes) {
    const std::uint64_t size_bytes = std::min(kCopyBytes, source.SizeBytes() - done);
    std::byte* const bytes = buffer.Get(size_bytes);
    source.ReadAt(done, bytes, size_bytes);
    output.Write(bytes, size_bytes);
    job_.Advance(static_cast<double>(size_bytes));
  }
  source.CheckUnchanged();
}

void Writer::Finish() { job_.Complete(); }

// Just before their shard, so that its second reading comes from the page cache.
void Writer::ScanMagnitudes(const OutputShard& shard) {
  std::vector<const Task*> tasks;
  for (const Task& task : shard.tasks) {
    if (!task.HasTensorScale()) continue;
    const auto group = unscanned_.extract(task.fused_name);
    if (group) tasks.insert(tasks.end(), group.mapped().begin(), group.mapped().end());
  }
  std::vector<Stretch> stretches(tasks.size());
  std::ranges::transform(tasks, stretches.begin(), &Task::stretch);
  job_.ForEachPiece<Worker>(
      stretches,
      [&](Worker& worker, const Piece& piece) {
        const Task& task = *tasks[piece.stretch];
        return worker.MaxMagnitude(task, piece, worker.Read(task, piece), options_);
      },
      [&](const Piece& piece, float magnitude) {
        float& largest = magnitudes_[tasks[piece.stretch]->fused_name];
        largest = std::max(largest, magnitude);
        job_.Advance(0);
      });
}

}  // namespace dtypekit::checkpoint
