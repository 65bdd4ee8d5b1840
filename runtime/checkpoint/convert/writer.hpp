// Writes the files of a plan.
#ifndef DTYPEKIT_CHECKPOINT_CONVERT_WRITER_HPP_
#define DTYPEKIT_CHECKPOINT_CONVERT_WRITER_HPP_

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "checkpoint/convert/plan.hpp"
#include "io/output_file.hpp"

namespace dtypekit::checkpoint {

class Writer {
 public:
  // `report` has an entry for each task, in order, which gets its error.
  Writer(const Plan& plan, const ConvertOptions& options, ConvertReport& report);

  // In the plan's order.
  void WriteShard(const OutputShard& shard, io::OutputFile& output);
  void WriteOther(const OtherFile& file, const io::InputFile& source, io::OutputFile& output);
  // Before the output takes its place, since the caller may still cancel.
  void Finish();

 private:
  void ScanMagnitudes(const OutputShard& shard);

  const Plan& plan_;
  const ConvertOptions& options_;
  ConvertReport& report_;
  Job job_;
  std::size_t num_tasks_done_ = 0;
  // By fused name.
  std::map<std::string_view, std::vector<const Task*>> unscanned_;
  std::map<std::string_view, float> magnitudes_;
};

}  // namespace dtypekit::checkpoint

#endif  // DTYPEKIT_CHECKPOINT_CONVERT_WRITER_HPP_
