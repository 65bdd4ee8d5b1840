// Makes views of row-major arrays and of DLPack tensors.
#include <dlpack/dlpack.h>

#include <algorithm>

#include "cast/resolve.hpp"
#include "dtypekit/foreign_codes.hpp"
#include "dtypekit/tensor.hpp"

namespace dtypekit {
namespace {

using internal::Fail;

Status FailTooLarge() {
  return Fail(Status::kInvalidArgument, "the tensor has more elements than memory can hold");
}

}  // namespace

Status MakeTensorView(const void* data, DType dtype, int rank, const std::int64_t* sizes,
                      TensorView* view, RowStart row_start, const Registry* registry) noexcept {
  const DTypeInfo* info = internal::FindDType(dtype, registry);
  if (info == nullptr) return Status::kUnknownDtype;
  if (rank < 0 || rank > kMaxRank) {
    return Fail(Status::kInvalidArgument, "a tensor has 0 to {} dimensions, not {}", kMaxRank,
                rank);
  }
  if (view == nullptr || (sizes == nullptr && rank != 0)) {
    return Fail(Status::kInvalidArgument, "{} is null", view == nullptr ? "view" : "sizes");
  }
  const int bits = info->layout.WidthBits();
  const bool pads_rows =
      row_start == RowStart::kWholeByte && rank > 1 && sizes[rank - 1] % 8 * bits % 8 != 0;
  TensorView made;
  made.data = const_cast<void*>(data);
  made.dtype = dtype;
  made.rank = rank;
  made.unit = pads_rows ? StrideUnit::kBits : StrideUnit::kElements;
  const bool is_empty = std::count(sizes, sizes + rank, 0) != 0;
  std::int64_t stride = pads_rows ? bits : 1;
  for (int i = rank - 1; i >= 0; --i) {
    if (sizes[i] < 0)
      return Fail(Status::kInvalidArgument, "dimension {} has the size {}", i, sizes[i]);
    made.sizes[i] = sizes[i];
    made.strides[i] = stride;
    std::int64_t total_bits = 0;
    if (!is_empty && (__builtin_mul_overflow(stride, sizes[i], &stride) ||
                      __builtin_mul_overflow(stride, 2 * bits, &total_bits))) {
      return FailTooLarge();
    }
    if (pads_rows && i == rank - 1) stride = (stride + 7) / 8 * 8;
  }
  made.values_before_padding = pads_rows ? sizes[rank - 1] : stride;
  *view = made;
  return Status::kSuccess;
}

Status internal::ViewDLPack(const void* dl_tensor, TensorView* view, Storage storage) noexcept {
  const DLTensor& tensor = *static_cast<const DLTensor*>(dl_tensor);
  const DLDeviceType device = tensor.device.device_type;
  if (device != kDLCPU && device != kDLCUDAHost && device != kDLROCMHost && device != kDLCUDA &&
      device != kDLCUDAManaged) {
    return Fail(Status::kInvalidArgument,
                "the DLPack tensor is on device type {}, not in CPU or CUDA memory",
                static_cast<int>(device));
  }
  // With an engine for the GPU, a call on the CPU refuses its memory and does not crash on it.
  Engine engine;
  if (device == kDLCUDA &&
      Engine::Create(EngineKind::kGpu, tensor.device.device_id, &engine) != Status::kSuccess) {
    return Fail(Status::kInvalidArgument, "the DLPack tensor is on a GPU, but {}", LastError());
  }
  const DLDataType type = tensor.dtype;
  const std::optional<DType> dtype = FromForeignCode(type.code, ecosystems::kDlpack, type.bits);
  if (!dtype || type.lanes == 0) {
    return Fail(Status::kUnknownDtype, "no dtype has the DLPack code {}, {} bits and {} lanes",
                type.code, type.bits, type.lanes);
  }
  TensorView made;
  const auto* data = static_cast<const char*>(tensor.data);
  const Status status =
      MakeTensorView(data == nullptr ? nullptr : data + tensor.byte_offset, *dtype, tensor.ndim,
                     tensor.shape, view == nullptr ? nullptr : &made);
  if (status != Status::kSuccess) return status;
  made.storage = storage;
  if (tensor.strides != nullptr &&
      !std::equal(made.strides, made.strides + made.rank, tensor.strides)) {
    std::copy_n(tensor.strides, made.rank, made.strides);
    made.values_before_padding = 0;
  }
  if (type.lanes > 1) {
    made.values_before_padding = 0;
    const int last = made.rank - 1;
    const bool lengthens = made.rank > 0 && (made.strides[last] == 1 || made.sizes[last] == 1);
    for (int i = 0; i < made.rank; ++i) {
      std::int64_t& scaled = lengthens && i == last ? made.sizes[i] : made.strides[i];
      if (__builtin_mul_overflow(scaled, type.lanes, &scaled)) return FailTooLarge();
    }
    if (!lengthens && made.rank == kMaxRank) {
      return Fail(Status::kInvalidArgument,
                  "with its lanes the DLPack tensor has over {} dimensions", kMaxRank);
    }
    if (!lengthens) made.sizes[made.rank++] = type.lanes;
    made.strides[made.rank - 1] = 1;
  }
  *view = made;
  return Status::kSuccess;
}

}  // namespace dtypekit
