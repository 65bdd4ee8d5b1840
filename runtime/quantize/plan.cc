// DequantizePlan: everything that Dequantize sets up for each call, kept.
#include <cstring>
#include <utility>

#include "cast/seed.hpp"
#include "common/guarded.hpp"
#include "quantize/dequantizer.hpp"
#include "quantize/layout/calls.hpp"
#include "quantize/scale_tiles.hpp"

namespace dtypekit {

using namespace internal;

class DequantizePlan::State {
 public:
  State(const QuantizedTensor& src, const QuantizeOptions& options)
      : tensor_(src), options_(Seeded(options)) {
    workspace_->ForgetSource();
  }

  Status Prepare(DType to) {
    if (options_.stream.IsGpu())
      return Fail(Status::kUnimplemented, "a plan has not been built for CUDA; use Dequantize");
    QuantizedSizes sizes;
    Status status = SizesOf(tensor_, &sizes, options_.registry);
    if (status != Status::kSuccess) return status;
    num_values_ = sizes.num_elements;
    columns_ = tensor_.rank == 0 ? 1 : tensor_.sizes[tensor_.rank - 1];
    for (int axis = 0; axis + 1 < tensor_.rank; ++axis) rows_ *= tensor_.sizes[axis];
    const Program* encode = nullptr;
    status = HasLayout(tensor_) ? PrepareLayout(to, &encode) : PreparePlain(to, &encode);
    if (status != Status::kSuccess) return status;
    value_bytes_ = encode->DstElementBits() / 8;
    if (encode->DstElementBits() % 8 != 0)
      return Refuse("a plan writes dtypes of whole bytes; use Dequantize for others");
    head_.Reserve(kRun * value_bytes_);
    return Status::kSuccess;
  }

  Status Run(std::uint64_t first_row, std::uint64_t num_rows, std::uint8_t* dst) {
    if (first_row > rows_ || num_rows > rows_ - first_row) {
      return Refuse("{} rows from row {} on are not among the tensor's {}", num_rows, first_row,
                    rows_);
    }
    const std::size_t begin = first_row * columns_;
    const std::size_t count = num_rows * columns_;
    if (count == 0) return Status::kSuccess;
    if (const Status status = CheckOverlap({"dst", dst, count * value_bytes_});
        status != Status::kSuccess)
      return status;
    if (reader_) {
      reader_->Forget();
      layout_.Convert(*reader_, begin, count, dst, *workspace_);
    } else {
      if (tiled_) tiled_->Load(first_row, num_rows);
      RunPlain(begin, begin + count, dst);
    }
    return Status::kSuccess;
  }

 private:
  Status PrepareLayout(DType to, const Program** encode) {
    Status status = layout_.Check(tensor_, nullptr, to, options_);
    if (status == Status::kSuccess) status = layout_.Prepare(options_);
    if (status != Status::kSuccess) return status;
    *encode = &layout_.encode();
    std::ranges::copy(layout_.context().geometry.Buffers(tensor_), std::back_inserter(buffers_));
    if (num_values_ != 0) reader_.emplace(layout_.context(), *workspace_);
    return status;
  }

  Status PreparePlain(DType to, const Program** encode) {
    Status status = Status::kSuccess;
    if (HasScaleTiles(tensor_)) {
      status = tiled_.emplace().Measure(tensor_, options_.registry);
      buffers_.push_back({"scales", tensor_.scales, tiled_->sizes().scale_bytes});
      if (status == Status::kSuccess) status = tiled_->MakePlain({}, &tensor_);
    }
    Casts casts(options_);
    if (status == Status::kSuccess)
      status = PrepareToDequantize(tensor_, to, options_, casts, &scheme_, encode);
    if (status != Status::kSuccess) return status;
    std::ranges::copy(BuffersOf(tensor_, scheme_), std::back_inserter(buffers_));
    status = CheckBuffers(buffers_, {}, {});
    if (status != Status::kSuccess || num_values_ == 0) return status;
    plain_.emplace(tensor_, scheme_, **encode, options_, casts);
    if (casts.status() == Status::kSuccess) plain_->ChooseShortcut(true, casts);
    plain_->decoder().steps().Reserve(workspace_->steps);
    return casts.status();
  }

  Status CheckOverlap(const Buffer& dst) const {
    if (dst.data == nullptr) return Refuse("dst is null");
    for (const Buffer& buffer : buffers_) {
      if (Overlap(buffer, dst)) return Fail(Status::kOverlap, "{} and dst overlap", buffer.name);
    }
    return Status::kSuccess;
  }

  void RunPlain(std::size_t begin, std::size_t end, std::uint8_t* dst) {
    const auto convert = [&](std::size_t first, std::size_t count, std::uint8_t* to) {
      plain_->Convert(plain_->decoder().CodesAt(first), first, count, to, *workspace_);
    };
    workspace_->steps.kept_row.reset();
    if (const std::size_t skipped = begin % plain_->Alignment(); skipped != 0) {
      const std::size_t count = std::min(plain_->Alignment() - skipped, end - begin);
      convert(begin - skipped, skipped + count, head_.data());
      std::memcpy(dst, head_.data() + (skipped * value_bytes_), count * value_bytes_);
      begin += count;
      dst += count * value_bytes_;
    }
    ForEachRun(begin, end, [&](std::size_t first, std::size_t count) {
      convert(first, count, dst + ((first - begin) * value_bytes_));
    });
  }

  QuantizedTensor tensor_;
  QuantizeOptions options_;
  std::size_t num_values_ = 0;
  std::size_t rows_ = 1;
  std::size_t columns_ = 0;
  std::size_t value_bytes_ = 0;
  std::vector<Buffer> buffers_;
  std::unique_ptr<Workspace> workspace_ = std::make_unique_for_overwrite<Workspace>();

  LayoutDequantizer layout_;
  std::optional<LayoutReader> reader_;

  std::optional<TiledScales> tiled_;
  Scheme scheme_;
  std::optional<Dequantizer> plain_;
  Scratch<std::uint8_t> head_;  // for a window that starts where a run cannot
};

DequantizePlan& DequantizePlan::operator=(DequantizePlan&& other) noexcept {
  std::swap(state_, other.state_);
  return *this;
}

DequantizePlan::~DequantizePlan() { delete state_; }

Status DequantizePlan::Make(const QuantizedTensor& src, DType to, DequantizePlan* plan,
                            const QuantizeOptions& options) noexcept {
  if (plan == nullptr) return Refuse("the plan is null");
  return InDefaultFloatState([&] {
    return Guarded([&] {
      auto state = std::make_unique<State>(src, options);
      const Status status = state->Prepare(to);
      if (status == Status::kSuccess) delete std::exchange(plan->state_, state.release());
      return status;
    });
  });
}

Status DequantizePlan::Run(std::uint64_t first_row, std::uint64_t num_rows, void* dst) noexcept {
  if (state_ == nullptr) return Refuse("the plan is empty; fill it with DequantizePlan::Make");
  return InDefaultFloatState([&] { return state_->Run(first_row, num_rows, AsBytes(dst)); });
}

}  // namespace dtypekit
