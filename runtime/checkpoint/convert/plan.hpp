// Decides what becomes of each tensor and where it goes, before any value is read.
#ifndef DTYPEKIT_CHECKPOINT_CONVERT_PLAN_HPP_
#define DTYPEKIT_CHECKPOINT_CONVERT_PLAN_HPP_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "checkpoint/convert/tasks.hpp"

namespace dtypekit::checkpoint {

struct OutputShard {
  const Shard* source = nullptr;
  std::vector<Task> tasks;
  std::string header;
  std::uint64_t size_bytes = 0;  // what nothing covers is zeros
};

// A file of the folder that is not a shard.
struct OtherFile {
  FolderEntry source;
  std::optional<std::string> text;  // if it is not copied as it is

  std::uint64_t OutputBytes() const { return text ? text->size() : source.size_bytes; }
};

// It points into the model, the table and the weights that it was made from.
struct Plan {
  std::string format;
  // Those that the output could have instead, as a list for people.
  std::string scaled_formats;
  std::vector<OutputShard> shards;
  // The config and the index come last.
  std::vector<OtherFile> others;
  std::uint64_t input_bytes = 0;
  std::uint64_t output_bytes = 0;
  // What the user might not expect, as sentences.
  std::vector<std::string> notes;
};

// Rearranges the experts among `weights`. Throws an Error if the options do not suit the model.
Plan PlanSafetensors(const Model& model, const LayoutTable& table, Weights& weights,
                     const ConvertOptions& options);

}  // namespace dtypekit::checkpoint

#endif  // DTYPEKIT_CHECKPOINT_CONVERT_PLAN_HPP_
