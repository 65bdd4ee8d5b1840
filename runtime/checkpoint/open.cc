#include <algorithm>
#include <cstring>
#include <map>

#include "checkpoint/job.hpp"
#include "checkpoint/model/reader.hpp"
#include "dtypekit/checkpoint.hpp"

namespace dtypekit {
namespace checkpoint {
namespace {

// Whether a format's name, or a dtype and a block, says all about its values.
bool IsUsual(const Coding& coding) {
  const Encoding& encoding = coding.encoding;
  const BlockFormatInfo* const format = encoding.format;
  if (coding.factor != 1) return false;
  if (const Tensor* const scale = coding.tensor_scale) {
    if (scale->NumElements() != 1 || format == nullptr || !format->has_tensor_scale) return false;
  }
  if (format == nullptr || encoding.Layout() != nullptr) return true;
  const auto size = static_cast<std::uint64_t>(format->block_size);
  return encoding.block.rows == 1 &&
         std::min(encoding.block.columns, coding.columns) == std::min(size, coding.columns);
}

// The whole stack of matrices as one tensor, if that can say all.
std::optional<QuantizedTensor> DescribeWhole(const Weight& weight) {
  const Coding* const coding = weight.coding.get();
  const int rank = static_cast<int>(weight.shape.size());
  if (coding == nullptr || !IsUsual(*coding) || rank < 1 || rank > kMaxRank ||
      weight.NumElements() == 0) {
    return std::nullopt;
  }
  const Encoding& encoding = coding->encoding;
  QuantizedTensor tensor = encoding.Describe(coding->rows, coding->columns);
  tensor.rank = rank;
  std::ranges::copy(weight.shape, tensor.sizes);
  const bool has_one_scale = encoding.format == nullptr && coding->parts[1]->NumElements() == 1;
  const std::int64_t rows = tensor.block[0];
  const std::int64_t columns = tensor.block[1];
  std::fill_n(tensor.block, kMaxRank, 0);
  if (!has_one_scale) {
    std::fill_n(tensor.block, rank, 1);
    if (rank > 1) tensor.block[rank - 2] = rows;
    const bool is_fixed = encoding.format != nullptr && encoding.Layout() == nullptr;
    tensor.block[rank - 1] = is_fixed ? encoding.format->block_size : columns;
  }
  if (coding->tensor_scale != nullptr) tensor.tensor_scale = ReadTensorScale(*coding, 0);
  return tensor;
}

}  // namespace
}  // namespace checkpoint

struct Checkpoint::State {
  State(const std::string& path, const Registry* registry)
      : table(registry), model(OpenModel(path, table)), weights(FindWeights(model, table)) {
    for (const checkpoint::Weight& weight : weights.all) {
      names.push_back(weight.name);
      if (by_name.emplace(weight.name, &weight).second) continue;
      throw Error("{}: two weights are named {}", weight.data->Place(), Quoted(weight.name));
    }
  }

  static const checkpoint::Weight& Find(const State* state, std::string_view name) {
    if (state == nullptr) throw Error("the checkpoint is not open");
    const auto found = state->by_name.find(name);
    if (found != state->by_name.end()) return *found->second;
    throw Error("{}: there is no weight {}", state->model.path.string(), Quoted(name));
  }

  const checkpoint::LayoutTable table;
  const checkpoint::Model model;
  const checkpoint::Weights weights;
  std::vector<std::string> names;
  std::map<std::string_view, const checkpoint::Weight*> by_name;
};

Status Checkpoint::Open(const std::string& path, Checkpoint* checkpoint,
                        const Registry* registry) noexcept {
  return checkpoint::Reported([&] {
    if (checkpoint == nullptr) throw Error("the checkpoint is null");
    checkpoint->state_ = std::make_shared<const State>(path, registry);
  });
}

const std::vector<std::string>& Checkpoint::Names() const noexcept {
  static const std::vector<std::string> kNone;
  return state_ != nullptr ? state_->names : kNone;
}

Status Checkpoint::Describe(std::string_view name, WeightInfo* info) const noexcept {
  return checkpoint::Reported([&] {
    const checkpoint::Weight& weight = State::Find(state_.get(), name);
    if (info == nullptr) throw Error("the info is null");
    *info = {weight.shape, weight.ValueDType(), weight.FormatName(),
             checkpoint::DescribeWhole(weight)};
    if (info->quantized) info->block_format = weight.coding->encoding.format;
    for (int slot = 0; info->quantized && slot < kMaxStoredTensors; ++slot) {
      if (const io::Tensor* part = weight.coding->parts[slot]) {
        info->buffer_bytes[slot] = part->SizeBytes();
      }
      if (weight.coding->constants[slot]) info->buffer_bytes[slot] = sizeof(float);
    }
  });
}

Status Checkpoint::Read(std::string_view name, void* dst, DType to) const noexcept {
  return checkpoint::Reported([&] {
    const checkpoint::Weight& weight = State::Find(state_.get(), name);
    const std::uint64_t count = weight.NumElements();
    const DType from = weight.ValueDType();
    Check(CastPlan::Validate(from, to, {}));
    if (dst == nullptr && count != 0) throw Error("the destination is null");
    if (!weight.IsQuantized() && from == to) {
      weight.data->Read(0, count, dst);
    } else {
      // Each piece must start on a whole byte.
      const std::uint64_t step = PieceElements(weight) * (io::WidthBits(to) % 8 != 0 ? 8 : 1);
      checkpoint::WeightReader reader;
      for (std::uint64_t first = 0; first < count; first += step) {
        const std::uint64_t some = std::min(step, count - first);
        Check(Cast(reader.Read(weight, first, some), from,
                   static_cast<std::byte*>(dst) + io::BytesOf(to, first), to, some));
      }
    }
    state_->model.CheckUnchanged();
  });
}

Status Checkpoint::ReadQuantized(std::string_view name,
                                 const QuantizedTensor& tensor) const noexcept {
  return checkpoint::Reported([&] {
    const checkpoint::Weight& weight = State::Find(state_.get(), name);
    if (!checkpoint::DescribeWhole(weight)) {
      throw Error("{} is no QuantizedTensor; read its values", weight.data->Place());
    }
    for (int slot = 0; slot < kMaxStoredTensors; ++slot) {
      const io::Tensor* const part = weight.coding->parts[slot];
      const std::optional<float>& constant = weight.coding->constants[slot];
      if (!constant && part == nullptr) continue;
      if (tensor.Buffer(slot) == nullptr) {
        throw Error("buffer {} of {} is null", slot, Quoted(name));
      }
      if (part != nullptr) part->Read(0, part->NumElements(), tensor.Buffer(slot));
      if (constant) std::memcpy(tensor.Buffer(slot), &*constant, sizeof(float));
    }
    state_->model.CheckUnchanged();
  });
}

}  // namespace dtypekit
