// Casts, plans and tensors for C.
#include <algorithm>
#include <cstddef>

#include "c/bridge.hpp"
#include "dtypekit/tensor.hpp"
#include "engine/gpu.hpp"

struct dtk_cast_plan {
  dtypekit::CastPlan plan;
};

namespace dtypekit::c {
namespace {

static_assert(DTK_MAX_RANK == kMaxRank && DTK_NO_INDEX == CastReport::kNoIndex);
static_assert(DTK_FRESH_SEED == kFreshSeed);
static_assert(DTK_STRIDE_BITS == static_cast<int>(StrideUnit::kBits));
static_assert(DTK_ROW_START_WHOLE_BYTE == static_cast<int>(RowStart::kWholeByte));

// A release that adds a field must go on accepting the first release's size, with that field 0.
static_assert(sizeof(dtk_cast_options) == offsetof(dtk_cast_options, target) + sizeof(char*));

constexpr CastOptions kDefaultOptions;

// Calls `work` with the C++ form of the options. Their values are checked there.
template <typename Work>
[[gnu::always_inline]] inline dtk_status WithOptions(const dtk_cast_options* options,
                                                     const Work& work) {
  if (options == nullptr) return ToC(work(kDefaultOptions));
  if (options->struct_size != sizeof *options || options->reserved != 0) {
    if (const dtk_status status = CheckOtherRelease(*options, "DTK_CAST_OPTIONS_INIT");
        status != DTK_SUCCESS)
      return status;
  }
  return ToC(work(
      CastOptions{.rounding = static_cast<Rounding>(options->rounding),
                  .overflow = static_cast<Overflow>(options->overflow),
                  .src_storage = static_cast<Storage>(options->src_storage),
                  .dst_storage = static_cast<Storage>(options->dst_storage),
                  .discard_imaginary = options->discard_imaginary != 0,
                  .seed = options->seed,
                  .first_index = options->first_index,
                  .num_threads = options->num_threads,
                  .parallel_for = StreamOf(options->stream).parallel_for,
                  .registry = options->registry != nullptr ? &options->registry->registry : nullptr,
                  .target = options->target,
                  .stream = StreamOf(options->stream).stream}));
}

template <typename Work>
[[gnu::always_inline]] inline Status WithReport(dtk_cast_report* report, const Work& work) {
  if (report == nullptr) return work(nullptr);
  static_assert(offsetof(dtk_cast_report, reserved) == sizeof(CastReport));
  if (internal::IsOnGpu(report)) return work(reinterpret_cast<CastReport*>(report));
  CastReport own;
  const Status status = work(&own);
  *report = {own.num_clipped, own.num_zeroed, own.num_unrepresentable, own.error_index, {}};
  return status;
}

// Between dtk_tensor and TensorView, either way.
template <typename From, typename To>
void CopyTensor(const From& from, To& to) {
  to.data = from.data;
  to.dtype = static_cast<decltype(to.dtype)>(from.dtype);
  to.storage = static_cast<decltype(to.storage)>(from.storage);
  to.unit = static_cast<decltype(to.unit)>(from.unit);
  to.rank = from.rank;
  to.offset = from.offset;
  to.values_before_padding = from.values_before_padding;
  std::ranges::copy(from.sizes, to.sizes);
  std::ranges::copy(from.strides, to.strides);
}

dtk_status ToView(const dtk_tensor& tensor, const char* name, TensorView& view) {
  if (tensor.unit != DTK_STRIDE_ELEMENTS && tensor.unit != DTK_STRIDE_BITS) {
    return Invalid("{}.unit is {}, which is not a dtk_stride_unit", name, tensor.unit);
  }
  if (std::ranges::any_of(tensor.reserved, [](std::uint64_t word) { return word != 0; })) {
    return Invalid("{}.reserved is not 0; start from dtk_tensor_init or from all zeros", name);
  }
  CopyTensor(tensor, view);
  return DTK_SUCCESS;
}

dtk_status FromView(Status status, const TensorView& view, dtk_tensor& tensor) {
  if (status == Status::kSuccess) {
    tensor = {};
    CopyTensor(view, tensor);
  }
  return ToC(status);
}

}  // namespace
}  // namespace dtypekit::c

using namespace dtypekit;
using namespace dtypekit::c;

dtk_status dtk_cast(const void* src, dtk_dtype from, void* dst, dtk_dtype to, uint64_t num_elements,
                    const dtk_cast_options* options) {
  return WithOptions(options, [&](const CastOptions& own) {
    return Cast(src, DType{from}, dst, DType{to}, num_elements, own);
  });
}

dtk_status dtk_cast_with_report(const void* src, dtk_dtype from, void* dst, dtk_dtype to,
                                uint64_t num_elements, const dtk_cast_options* options,
                                dtk_cast_report* report) {
  return WithOptions(options, [&](const CastOptions& own) {
    return WithReport(report, [&](CastReport* wanted) {
      return Cast(src, DType{from}, dst, DType{to}, num_elements, own, wanted);
    });
  });
}

dtk_status dtk_round_through(const void* src, void* dst, dtk_dtype dtype, dtk_dtype grid,
                             uint64_t num_elements, const dtk_cast_options* options,
                             dtk_cast_report* report) {
  return WithOptions(options, [&](const CastOptions& own) {
    return WithReport(report, [&](CastReport* wanted) {
      return RoundThrough(src, dst, DType{dtype}, DType{grid}, num_elements, own, wanted);
    });
  });
}

dtk_status dtk_cast_validate(dtk_dtype from, dtk_dtype to, const dtk_cast_options* options) {
  return WithOptions(options, [&](const CastOptions& own) {
    return CastPlan::Validate(DType{from}, DType{to}, own);
  });
}

dtk_status dtk_cast_plan_create(dtk_dtype from, dtk_dtype to, const dtk_cast_options* options,
                                dtk_cast_plan** plan) {
  DTK_REQUIRE(plan);
  *plan = nullptr;
  dtk_cast_plan made;
  const dtk_status status = WithOptions(options, [&](const CastOptions& own) {
    return made.plan.Configure(DType{from}, DType{to}, own);
  });
  return status == DTK_SUCCESS ? Create(made, plan) : status;
}

void dtk_cast_plan_destroy(dtk_cast_plan* plan) { delete plan; }

dtk_status dtk_cast_plan_run(const dtk_cast_plan* plan, const void* src, void* dst,
                             uint64_t num_elements, dtk_cast_report* report) {
  DTK_REQUIRE(plan);
  return ToC(WithReport(
      report, [&](CastReport* wanted) { return plan->plan.Run(src, dst, num_elements, wanted); }));
}

dtk_status dtk_cast_plan_run_window(const dtk_cast_plan* plan, const void* src, void* dst,
                                    uint64_t begin, uint64_t end, dtk_cast_report* report) {
  DTK_REQUIRE(plan);
  return ToC(WithReport(report, [&](CastReport* wanted) {
    return plan->plan.RunWindow(src, dst, begin, end, wanted);
  }));
}

dtk_status dtk_cast_plan_run_with_seed(const dtk_cast_plan* plan, const void* src, void* dst,
                                       uint64_t num_elements, uint64_t seed,
                                       dtk_cast_report* report) {
  DTK_REQUIRE(plan);
  const dtk_cast_plan seeded{plan->plan.WithSeed(seed)};
  return dtk_cast_plan_run(&seeded, src, dst, num_elements, report);
}

dtk_status dtk_cast_plan_run_window_with_seed(const dtk_cast_plan* plan, const void* src, void* dst,
                                              uint64_t begin, uint64_t end, uint64_t seed,
                                              dtk_cast_report* report) {
  DTK_REQUIRE(plan);
  const dtk_cast_plan seeded{plan->plan.WithSeed(seed)};
  return dtk_cast_plan_run_window(&seeded, src, dst, begin, end, report);
}

uint64_t dtk_cast_plan_window_alignment(const dtk_cast_plan* plan) {
  return plan != nullptr ? plan->plan.WindowAlignment() : 0;
}

const char* dtk_cast_plan_kernel_name(const dtk_cast_plan* plan) {
  return plan != nullptr ? plan->plan.KernelName() : nullptr;
}

const char* dtk_cast_plan_target_name(const dtk_cast_plan* plan) {
  return plan != nullptr ? plan->plan.TargetName() : nullptr;
}

dtk_status dtk_tensor_init(const dtk_registry* registry, const void* data, dtk_dtype dtype,
                           int32_t rank, const int64_t* sizes, dtk_row_start row_start,
                           dtk_tensor* tensor) {
  DTK_REQUIRE(tensor);
  if (row_start != DTK_ROW_START_ANY_BIT && row_start != DTK_ROW_START_WHOLE_BYTE) {
    return Invalid("{} is not a dtk_row_start", row_start);
  }
  TensorView view;
  const Status status = MakeTensorView(data, DType{dtype}, rank, sizes, &view,
                                       static_cast<RowStart>(row_start), &RegistryOf(registry));
  return FromView(status, view, *tensor);
}

dtk_status dtk_tensor_from_dlpack(const void* dl_tensor, dtk_storage storage, dtk_tensor* tensor) {
  DTK_REQUIRE(dl_tensor);
  DTK_REQUIRE(tensor);
  TensorView view;
  const Status status = internal::ViewDLPack(dl_tensor, &view, static_cast<Storage>(storage));
  return FromView(status, view, *tensor);
}

dtk_status dtk_cast_tensor(const dtk_tensor* src, const dtk_tensor* dst,
                           const dtk_cast_options* options, dtk_cast_report* report) {
  DTK_REQUIRE(src);
  DTK_REQUIRE(dst);
  TensorView from;
  TensorView to;
  if (const dtk_status status = ToView(*src, "src", from); status != DTK_SUCCESS) return status;
  if (const dtk_status status = ToView(*dst, "dst", to); status != DTK_SUCCESS) return status;
  return WithOptions(options, [&](const CastOptions& own) {
    return WithReport(report, [&](CastReport* wanted) { return Cast(from, to, own, wanted); });
  });
}
