#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <thread>

#include "checkpoint/tasks.hpp"
#include "cli/checkpoint_report.hpp"
#include "cli/commands.hpp"
#include "cli/error.hpp"
#include "cli/progress.hpp"
#include "io/console.hpp"
#include "io/file_kind.hpp"
#include "io/output_file.hpp"
#include "io/output_folder.hpp"
#include "io/pipeline.hpp"

namespace dtypekit::cli {
namespace {

namespace fs = std::filesystem;
using checkpoint::Piece;
using checkpoint::Task;
using checkpoint::Worker;

// For the buffers of all threads together.
constexpr std::uint64_t kMemoryBytes = std::uint64_t{320} << 20;
// Writes to one file take turns, so more threads would only wait.
constexpr unsigned kMaxDefaultThreads = 16;
constexpr std::uint64_t kCopyBytes = std::uint64_t{1} << 19;

// Writes the files of a plan.
class Writer {
 public:
  Writer(const checkpoint::Plan& plan, int num_threads)
      : plan_(plan),
        num_threads_(num_threads != 0
                         ? num_threads
                         : std::clamp(std::thread::hardware_concurrency(), 1U, kMaxDefaultThreads)),
        progress_(plan.input_bytes),
        conversion_{plan, false, 0, {}} {
    for (const checkpoint::OutputShard& shard : plan.shards) {
      for (const Task& task : shard.tasks) {
        // Made later, these entries would split the buffers that the library frees after each call.
        conversion_.errors[&task] = {};
        if (task.HasTensorScale()) unscanned_[FusedName(task)].push_back(&task);
      }
    }
  }

  void WriteShard(const checkpoint::OutputShard& shard, io::OutputFile& output) {
    output.Reserve(shard.size_bytes);
    std::vector<const Task*> tasks;
    tasks.reserve(shard.tasks.size());
    for (const Task& task : shard.tasks) tasks.push_back(&task);
    ScanMagnitudes(tasks);
    const checkpoint::Sink sink = [&](std::uint64_t offset, const void* data, std::size_t size) {
      output.WriteAt(offset, data, size);
    };
    ForEachPiece<QuantizeReport>(
        tasks,
        [&](Worker& worker, const Piece& piece) {
          const Task& task = piece.task;
          const float magnitude = task.HasTensorScale() ? magnitudes_.at(FusedName(task)) : 0;
          return worker.Convert(piece, plan_.options, magnitude, sink);
        },
        [&](const Piece& piece, const QuantizeReport& error) {
          QuantizeReport& total = conversion_.errors.at(&piece.task);
          total += error;
          checkpoint::RefuseIfWipedOut(piece.task, plan_.options, total);
          progress_.Add(1.0 * piece.task.InputBytes() * piece.NumElements() /
                        piece.task.weight->NumElements());
        });
    // Until now no reader would take it for a safetensors file, even if it were left behind.
    output.WriteAt(0, shard.header.data(), shard.header.size());
  }

  void WriteOther(const checkpoint::OtherFile& file, const io::InputFile& source,
                  io::OutputFile& output) {
    if (file.text) output.Write(file.text->data(), file.text->size());
    checkpoint::Buffer buffer;
    for (std::uint64_t done = 0; !file.text && done < source.SizeBytes(); done += kCopyBytes) {
      const std::uint64_t size_bytes = std::min(kCopyBytes, source.SizeBytes() - done);
      std::byte* const bytes = buffer.Get(size_bytes);
      source.ReadAt(done, bytes, size_bytes);
      output.Write(bytes, size_bytes);
      progress_.Add(size_bytes);
    }
    source.CheckUnchanged();
  }

  Conversion Finish() {
    conversion_.seconds = progress_.Seconds();
    return std::move(conversion_);
  }

 private:
  static std::string FusedName(const Task& task) {
    return checkpoint::FusedName(task.weight->name);
  }

  // `work` runs on several threads, and `finish` gets its results in order.
  template <typename Result, typename Work, typename Finish>
  void ForEachPiece(const std::vector<const Task*>& tasks, const Work& work, const Finish& finish) {
    std::vector<std::uint64_t> starts = {0};
    std::uint64_t worker_bytes = 1;
    for (const Task* task : tasks) {
      starts.push_back(starts.back() + task->NumPieces());
      worker_bytes = std::max(worker_bytes, Worker::MemoryBytes(*task));
    }
    // A chunk's first_element is the number of its piece.
    const auto piece_of = [&](const Chunk& chunk) {
      const auto start = std::ranges::upper_bound(starts, chunk.first_element) - 1;
      return Piece(*tasks[start - starts.begin()], chunk.first_element - *start);
    };
    std::uint64_t next = 0;
    Pipeline pipeline;
    pipeline.output_bytes = sizeof(Result);
    pipeline.read = [&](Chunk& chunk) {
      chunk.first_element = next++;
      return chunk.first_element < starts.back();
    };
    pipeline.transform = [&](Chunk& chunk) {
      thread_local Worker worker;
      new (chunk.output) Result(work(worker, piece_of(chunk)));
    };
    pipeline.write = [&](const Chunk& chunk) {
      finish(piece_of(chunk), *reinterpret_cast<const Result*>(chunk.output));
    };
    const std::uint64_t most = std::min({kMemoryBytes / worker_bytes, starts.back(), num_threads_});
    Run(pipeline, static_cast<int>(std::max<std::uint64_t>(most, 1)));
  }

  // Just before their shard, so that its second reading comes from the page cache.
  void ScanMagnitudes(const std::vector<const Task*>& shard_tasks) {
    std::vector<const Task*> tasks;
    for (const Task* task : shard_tasks) {
      if (!task->HasTensorScale()) continue;
      const auto group = unscanned_.extract(FusedName(*task));
      if (group) tasks.insert(tasks.end(), group.mapped().begin(), group.mapped().end());
    }
    ForEachPiece<float>(
        tasks,
        [&](Worker& worker, const Piece& piece) {
          return worker.MaxMagnitude(piece, plan_.options);
        },
        [&](const Piece& piece, float magnitude) {
          float& largest = magnitudes_[FusedName(piece.task)];
          largest = std::max(largest, magnitude);
          progress_.Add(0);
        });
  }

  const checkpoint::Plan& plan_;
  const std::uint64_t num_threads_;
  Progress progress_;
  Conversion conversion_;
  // By fused name.
  std::map<std::string, std::vector<const Task*>> unscanned_;
  std::map<std::string, float> magnitudes_;
};

// A name such as out.gguf asks for a format that this command does not write.
void CheckOutputName(const std::string& out, const checkpoint::Model& model) {
  // The checks of what is there already say more.
  if (model.is_folder ? fs::exists(out) : fs::is_directory(out)) return;
  // Loaders take a .bin file of weights for PyTorch's own format.
  const std::string extension = out.ends_with(".bin") ? ".bin" : io::KnownExtension(out);
  const bool is_safetensors = extension == ".safetensors" || extension == ".sft";
  if (extension.empty() || (is_safetensors && !model.is_folder)) return;
  throw Error("{}: convert writes {}, not a {} file; choose another name", out,
              model.is_folder ? "a folder of safetensors files" : "safetensors", extension);
}

void CheckIsOutsideInput(const std::string& out, const checkpoint::Model& model,
                         const checkpoint::Plan& plan) {
  // Links may have put the input's subfolders anywhere.
  std::set<fs::path> inputs = {io::Resolved(model.path)};
  for (const checkpoint::OtherFile& file : plan.others) {
    if (file.source.is_folder) inputs.insert(io::Resolved(model.path / file.source.name));
  }
  for (fs::path place = io::Resolved(out); place.has_relative_path(); place = place.parent_path()) {
    if (inputs.contains(place)) {
      throw Error("{}: writing there would change the input; name another folder", out);
    }
  }
}

// Loaders read a folder's model.safetensors, or its shards, as the config there describes them.
void CheckFitsConfigBeside(const fs::path& out, const checkpoint::Plan& plan) {
  const fs::path config = out.parent_path() / checkpoint::kConfigName;
  const std::string name = out.filename();
  const bool is_loaded = name == "model.safetensors" ||
                         (name.starts_with("model-") && name.find("-of-") != std::string::npos);
  if (!is_loaded || !fs::is_regular_file(config)) return;
  const bool says_quantized =
      checkpoint::ParseConfig(checkpoint::ReadJsonText(io::InputFile(config)))
          .quantization.has_value();
  if (says_quantized != (checkpoint::FindPreset(plan.format) != nullptr)) {
    throw Error("{}: {} would label these weights as {}; convert the whole folder into a new one",
                out.string(), config.string(), says_quantized ? "quantized" : "not quantized");
  }
}

Conversion ConvertFolder(const ConvertArguments& arguments, const checkpoint::Model& model,
                         const checkpoint::Plan& plan) {
  CheckIsOutsideInput(arguments.out, model, plan);
  io::OutputFolder folder(arguments.out);
  if (arguments.dry_run) return {plan, true, 0, {}};
  folder.Open(model.path);
  for (const checkpoint::OtherFile& file : plan.others) {
    if (file.source.is_folder) folder.AddFolder(file.source.name, model.path / file.source.name);
  }
  Writer writer(plan, arguments.num_threads);
  for (const checkpoint::OutputShard& shard : plan.shards) {
    io::OutputFile output(folder.AddFile(shard.source->name), shard.source->file->Stat());
    output.SetName(fs::path(arguments.out) / shard.source->name);
    writer.WriteShard(shard, output);
    shard.source->file->CheckUnchanged();  // now, rather than after all the other shards
    output.Commit();
  }
  for (const checkpoint::OtherFile& file : plan.others) {
    if (file.source.is_folder) continue;
    const io::InputFile source(model.path / file.source.name);
    io::OutputFile output(folder.AddFile(file.source.name), source.Stat());
    output.SetName(fs::path(arguments.out) / file.source.name);
    writer.WriteOther(file, source, output);
    output.Commit();
  }
  model.CheckUnchanged();
  folder.Commit();
  return writer.Finish();
}

Conversion ConvertFile(const ConvertArguments& arguments, const checkpoint::Model& model,
                       const checkpoint::Plan& plan) {
  const checkpoint::OutputShard& shard = plan.shards.front();
  const struct stat& source = shard.source->file->Stat();
  if (io::IsSameFile(arguments.out, source)) {
    throw Error("{}: this is the input, which is never changed; name another file", arguments.out);
  }
  const fs::file_status status = fs::status(arguments.out);
  if (arguments.out == "-" || (fs::exists(status) && !fs::is_regular_file(status))) {
    throw Error("{}: not a regular file; one file converts to one file", arguments.out);
  }
  CheckFitsConfigBeside(arguments.out, plan);
  if (arguments.dry_run) return {plan, true, 0, {}};
  io::OutputFile output(arguments.out, source);
  if (output.IsStream()) throw Error("{}: name a file, not a stream", arguments.out);
  Writer writer(plan, arguments.num_threads);
  writer.WriteShard(shard, output);
  model.CheckUnchanged();
  output.Commit();
  return writer.Finish();
}

}  // namespace

int RunConvert(const ConvertArguments& arguments) {
  if (arguments.out.empty()) throw Error("OUT is empty");
  checkpoint::FindTarget(arguments.options.format);  // a misspelt one needs no files to be read
  const checkpoint::Model model = checkpoint::OpenModel(arguments.in);
  CheckOutputName(arguments.out, model);
  const checkpoint::Weights weights = checkpoint::FindWeights(model);
  const checkpoint::Plan plan = checkpoint::MakePlan(model, weights, arguments.options);
  for (const std::string& note : plan.notes) io::PrintError("Note: {}\n", note);
  try {
    const Conversion conversion = model.is_folder ? ConvertFolder(arguments, model, plan)
                                                  : ConvertFile(arguments, model, plan);
    io::Print("{}", arguments.json ? ConversionJson(conversion) : ConversionText(conversion));
  } catch (const checkpoint::OutOfRange& refusal) {
    if (arguments.json) io::Print("{}", OutOfRangeJson(refusal));
    io::PrintError("{}\nNothing was written.\n", refusal.message);
    return kExitFinding;
  }
  return kExitSuccess;
}

}  // namespace dtypekit::cli
