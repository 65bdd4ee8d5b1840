// Quantizes a *slab* at a time: whole bands, about a run of them, which are still in the cache when
// their scales are known.
#include "dtypekit/quantize.hpp"

#include <cmath>
#include <mutex>
#include <numeric>

#include "cast/seed.hpp"
#include "engine/gpu.hpp"
#include "quantize/block_scales.hpp"
#include "quantize/encoder.hpp"
#include "quantize/layout/calls.hpp"
#include "quantize/ragged.hpp"
#include "quantize/scale_tiles.hpp"
#include "quantize/search/refiner.hpp"
#include "quantize/source.hpp"

namespace dtypekit {
namespace internal {
namespace {

constexpr std::uint64_t kNoIndex = CastReport::kNoIndex;

class Quantizer {
 public:
  Quantizer(const Source& source, const QuantizedTensor& tensor, const Scheme& scheme,
            const QuantizeOptions& options, const Importance& importance, Casts& casts,
            QuantizeReport* report)
      : source_(source),
        decoder_(tensor, scheme, casts),
        finder_(decoder_, casts),
        encoder_(decoder_, options, source.IsBfloat16(), casts),
        threads_(casts.options()),
        report_(report) {
    if (scheme.searches) refiner_ = std::make_unique<Refiner>(source, decoder_, importance, casts);
  }

  std::uint64_t WithGivenScales() const { return EncodeAll(0, decoder_.grid().NumElements()); }

  std::uint64_t WithNewScales() const {
    const std::size_t count = decoder_.grid().NumElements();
    const std::size_t band = decoder_.grid().BandLength();
    // Whole vectors if that fits in a run, and else whole bytes.
    const std::size_t unit = std::lcm(band, std::lcm(band, kMaxStep) <= kRun ? kMaxStep : 8);
    const std::size_t slab = std::max<std::size_t>(kRun / unit, 1) * unit;
    if (slab > 2 * Tasks::kMinLength && count / slab < kEnoughSlabs) {
      std::uint64_t failed = kNoIndex;
      for (std::size_t begin = 0; begin < count && failed == kNoIndex; begin += slab) {
        FindScalesOnThreads(begin, std::min(begin + slab, count));
        if (refiner_ != nullptr)
          refiner_->Refine(begin, std::min(begin + slab, count), *refiner_->MakeBatch(),
                           *Workspace::Make());
        failed = EncodeAll(begin, std::min(begin + slab, count));
      }
      return failed;
    }
    const std::optional<MxEncoding> mx = report_ == nullptr ? encoder_.AsMx() : std::nullopt;
    return Reporting(Tasks(0, count, slab), [&](std::size_t begin, std::size_t end,
                                                Workspace& workspace, QuantizeReport* report) {
      Extents extents;
      const std::unique_ptr<Batch> batch = refiner_ != nullptr ? refiner_->MakeBatch() : nullptr;
      std::uint64_t failed = kNoIndex;
      for (; begin < end && failed == kNoIndex; begin += slab) {
        if (mx) {
          begin += decoder_.kernels().shortcuts->quantize_mx(
              *mx, source_.Read(begin, end - begin, workspace).data, end - begin,
              decoder_.CodesAt(begin), AsBytes(decoder_.tensor().scales) + (begin / band));
          if (begin == end) break;
        }
        const std::size_t stop = std::min(begin + slab, end);
        finder_.Reset(begin, stop, extents);
        Scan(begin, stop, extents, workspace);
        finder_.Store(extents, workspace);
        if (refiner_ != nullptr) refiner_->Refine(begin, stop, *batch, workspace);
        failed = Encode(begin, stop, workspace, report);
      }
      return failed;
    });
  }

  // The tensor is the padded one of `rows`.
  void OnRaggedRows(const RaggedRows& rows) const {
    const std::size_t length = rows.RunLength();
    Tasks(0, decoder_.grid().NumElements(), length)
        .Run(threads_, [&](std::size_t /*task*/, std::size_t first, std::size_t end,
                           Workspace& workspace) {
          Extents extents;
          const auto quantize = [&](std::size_t begin, std::size_t count) {
            Values values = source_.Read(rows.Unpadded(begin), rows.Unpadded(count), workspace);
            rows.Pad(values.data, values.is_bfloat16 ? 2 : 4, count, workspace.staged);
            values.data = AsBytes(workspace.staged);
            finder_.Reset(begin, begin + count, extents);
            finder_.Scan(values, begin, count, extents, workspace);
            finder_.Store(extents, workspace);
            encoder_.Encode(values, begin, count, AsBytes(workspace.padded_codes), workspace,
                            nullptr);
            rows.StoreCodes(begin, count, workspace);
          };
          return ForEachRun(first, end, quantize, length);
        });
  }

 private:
  // With fewer, threads share each slab.
  static constexpr std::size_t kEnoughSlabs = 64;

  // Adds up the tasks' reports in their order, so that the sums do not depend on the threads.
  template <class Body>
  std::uint64_t Reporting(const Tasks& tasks, const Body& body) const {
    std::vector<QuantizeReport> reports(report_ == nullptr ? 0 : tasks.size());
    const std::uint64_t failed = tasks.Run(
        threads_, [&](std::size_t task, std::size_t begin, std::size_t end, Workspace& workspace) {
          return body(begin, end, workspace, reports.empty() ? nullptr : &reports[task]);
        });
    for (const QuantizeReport& part : reports) *report_ += part;
    return failed;
  }

  void Scan(std::size_t begin, std::size_t end, Extents& extents, Workspace& workspace) const {
    ForEachRun(begin, end, [&](std::size_t first, std::size_t count) {
      finder_.Scan(source_.Read(first, count, workspace), first, count, extents, workspace);
    });
  }

  std::uint64_t Encode(std::size_t begin, std::size_t end, Workspace& workspace,
                       QuantizeReport* report) const {
    return ForEachRun(begin, end, [&](std::size_t first, std::size_t count) {
      return encoder_.Encode(source_.Read(first, count, workspace), first, count,
                             decoder_.CodesAt(first), workspace, report);
    });
  }

  std::uint64_t EncodeAll(std::size_t begin, std::size_t end) const {
    return Reporting(Tasks(begin, end, kRun), [&](auto&&... args) { return Encode(args...); });
  }

  void FindScalesOnThreads(std::size_t begin, std::size_t end) const {
    Extents total;
    finder_.Reset(begin, end, total);
    std::mutex mutex;
    // Each task has extents of its own, so it should read far more values than that.
    const Tasks tasks(begin, end, DivideUp(16 * total.highs.size(), kRun) * kRun);
    tasks.Run(threads_,
              [&](std::size_t /*task*/, std::size_t first, std::size_t last, Workspace& workspace) {
                Extents part;
                finder_.Reset(begin, end, part);
                Scan(first, last, part, workspace);
                const std::scoped_lock lock(mutex);
                total.Merge(part);
                return kNoIndex;
              });
    finder_.Store(total, *Workspace::Make());
  }

  const Source& source_;
  Decoder decoder_;
  ScaleFinder finder_;
  Encoder encoder_;
  std::unique_ptr<Refiner> refiner_;  // for ScaleRule::kMinError
  const CastOptions& threads_;
  QuantizeReport* report_;
};

// Blocks without elements have the scale and zero point of a block of zeros.
Status QuantizeEmpty(const QuantizedTensor& dst, const Scheme& scheme,
                     const QuantizeOptions& options) {
  const std::size_t count = scheme.sizes.num_scales;
  if (count == 0 || scheme.rule == ScaleRule::kGiven) return Status::kSuccess;
  const std::vector<float> zeros(count);
  std::vector<std::uint32_t> elements(count);
  QuantizedTensor stand_in = dst;
  stand_in.data = elements.data();
  stand_in.rank = 1;
  stand_in.sizes[0] = static_cast<std::int64_t>(count);
  stand_in.block[0] = 1;
  QuantizeOptions unweighted = options;
  unweighted.importance = nullptr;
  unweighted.num_importances = 0;
  return Quantize(zeros.data(), DType::kFloat32, &stand_in, unweighted);
}

Status FailOnLostNan(const Scheme& scheme, std::uint64_t index) {
  if (index == kNoIndex) return Status::kSuccess;
  return Fail(Status::kOutOfRange,
              "cannot quantize to {}, which has no NaN: the value at index {} over its scale is "
              "NaN; the overflow mode saturate allows it",
              scheme.element->name, index);
}

Status QuantizeOnGpu(const Source& source, QuantizedTensor& dst, const Scheme& scheme,
                     const QuantizeOptions& options, Casts& casts, QuantizeReport* report) {
  // Checks the modes.
  casts.Get(DType::kFloat32, dst.dtype, dst.storage, scheme.rounding, scheme.overflow);
  if (casts.status() != Status::kSuccess) return casts.status();
  const QuantizeJob job{.src = source.ForGpu(),
                        .dst = {dst, scheme},
                        .options = &options,
                        .tensor_scale = &dst.tensor_scale,
                        .forbids_lost_nan = ForbidsNan(scheme, options),
                        .report = report};
  return FailOnLostNan(scheme, Gpu().Quantize(options.stream, job));
}

Status QuantizeFrom(const Source& source, std::span<const Buffer> read, QuantizedTensor& dst,
                    Scheme& scheme, const QuantizeOptions& unseeded, Casts& casts,
                    QuantizeReport* report) {
  if (casts.status() != Status::kSuccess) return casts.status();
  const QuantizeOptions options = Seeded(unseeded);
  if (const Status status = CheckBuffers(read, BuffersOf(dst, scheme), options.stream);
      status != Status::kSuccess)
    return status;
  if (IsOnGpu(report)) return Fail(Status::kInvalidArgument, "the report must lie in host memory");
  const std::size_t count = scheme.sizes.num_elements;
  const bool is_given = scheme.rule == ScaleRule::kGiven;
  if (options.tensor_scale != 0 && (is_given || !scheme.has_tensor_scale)) {
    return Fail(Status::kInvalidArgument, "the option tensor_scale is set, but {}",
                is_given ? "given scales bring their own" : "this format has none");
  }
  if (options.tensor_scale != 0) {
    if (dst.gpu_tensor_scale != nullptr && dst.gpu_tensor_scale_is_set)
      return Fail(Status::kInvalidArgument,
                  "the option tensor_scale is set, and so is gpu_tensor_scale");
    if (const Status status = CheckTensorScale(options.tensor_scale); status != Status::kSuccess)
      return status;
  }
  if (scheme.searches && options.stream.IsGpu()) {
    return Fail(Status::kUnimplemented,
                "the scale rule min_error has not been built for CUDA; use arrays on the CPU");
  }
  Importance importance;
  const std::size_t row_length = dst.rank == 0 ? 1 : dst.sizes[dst.rank - 1];
  if (const Status status = Importance::Of(options, count, row_length, &importance);
      status != Status::kSuccess)
    return status;
  if (report != nullptr) *report = {};
  if (options.stream.IsGpu()) return QuantizeOnGpu(source, dst, scheme, options, casts, report);

  if (scheme.has_tensor_scale && !is_given) {
    float tensor_scale = options.tensor_scale;
    if (tensor_scale == 0) {
      const Program* any = casts.Get(DType::kFloat32, DType::kFloat32);
      if (any == nullptr) return casts.status();
      tensor_scale =
          TensorScale(scheme.tensor_rule,
                      source.MaxMagnitude(KernelsFor(*any->request.catalog), casts.options()));
    }
    SetTensorScale(scheme.tensor_rule, dst.tensor_scale = tensor_scale, scheme.params);
  }
  if (count == 0) return QuantizeEmpty(dst, scheme, options);

  // Padding would shift the noise, count in the report, and meet a given scale of 0.
  const bool may_pad = !is_given && !scheme.searches && report == nullptr &&
                       scheme.rounding != Rounding::kStochastic;
  const std::optional<RaggedRows> rows =
      may_pad ? RaggedRows::Of(dst, scheme, casts) : std::nullopt;
  const Quantizer quantizer(source, rows ? rows->padded() : dst, scheme, options, importance, casts,
                            report);
  if (casts.status() != Status::kSuccess) return casts.status();
  if (rows) {
    quantizer.OnRaggedRows(*rows);
    return Status::kSuccess;
  }
  return FailOnLostNan(scheme, is_given ? quantizer.WithGivenScales() : quantizer.WithNewScales());
}

// Into a tensor of any kind. `from` is the dtype that recipes take the values to have.
Status QuantizeAny(const Source& source, DType from, std::span<const Buffer> read,
                   QuantizedTensor& dst, const QuantizeOptions& options, Casts& casts,
                   QuantizeReport* report) {
  if (const Status status = CheckOnCpu(dst, options); status != Status::kSuccess) return status;
  if (HasLayout(dst)) return QuantizeLayout(source, read, dst, options, casts, report);
  if (!HasScaleTiles(dst)) {
    Scheme scheme;
    const Status status = MakeScheme(dst, from, options, &scheme);
    if (status != Status::kSuccess) return status;
    return QuantizeFrom(source, read, dst, scheme, options, casts, report);
  }
  TiledScales tiled;
  QuantizedTensor plain;
  Status status = tiled.Measure(dst, options.registry);
  if (status == Status::kSuccess) status = tiled.MakePlain(read, &plain);
  if (status != Status::kSuccess) return status;
  const bool is_given = options.scale_rule == ScaleRule::kGiven;
  if (is_given) tiled.Load();
  status = QuantizeAny(source, from, read, plain, options, casts, report);
  if (status == Status::kSuccess && !is_given) tiled.Store();
  dst.tensor_scale = plain.tensor_scale;
  return status;
}

template <class Body>
Status Call(const void* result, const Body& body) noexcept {
  if (result == nullptr) return Fail(Status::kInvalidArgument, "the destination is null");
  return InDefaultFloatState([&] { return Guarded(body); });
}

}  // namespace
}  // namespace internal

using internal::Buffer;
using internal::Casts;
using internal::Scheme;
using internal::Source;

Status Quantize(const void* src, DType from, QuantizedTensor* dst, const QuantizeOptions& options,
                QuantizeReport* report) noexcept {
  return internal::Call(dst, [&] {
    QuantizedSizes sizes;
    if (const Status status = SizesOf(*dst, &sizes, options.registry); status != Status::kSuccess)
      return status;
    Casts casts(options);
    const Source source(src, from, sizes.num_elements, casts);
    if (casts.status() != Status::kSuccess) return casts.status();
    const Buffer read[] = {
        {"src", src, internal::BytesFor(sizes.num_elements, source.decode()->src_bits)}};
    return internal::QuantizeAny(source, from, read, *dst, options, casts, report);
  });
}

Status Requantize(const QuantizedTensor& src, QuantizedTensor* dst, const QuantizeOptions& options,
                  QuantizeReport* report) noexcept {
  return internal::Call(dst, [&] {
    QuantizedSizes from;
    QuantizedSizes to;
    Status status = internal::CheckOnCpu(src, options);
    if (status == Status::kSuccess) status = SizesOf(src, &from, options.registry);
    if (status == Status::kSuccess) status = SizesOf(*dst, &to, options.registry);
    if (status != Status::kSuccess) return status;
    if (from.num_elements != to.num_elements) {
      return internal::Refuse("the source has {} elements and the destination {}",
                              from.num_elements, to.num_elements);
    }
    if (src.format != nullptr || from.num_elements == 0) {
      internal::Scratch<float> values;
      values.Reserve(from.num_elements);
      status = Dequantize(src, values.data(), DType::kFloat32,
                          {.num_threads = options.num_threads,
                           .parallel_for = options.parallel_for,
                           .registry = options.registry,
                           .target = options.target,
                           .stream = options.stream});
      if (status != Status::kSuccess) return status;
      return Quantize(values.data(), DType::kFloat32, dst, options, report);
    }
    Scheme scheme;
    status = MakeScheme(src, DType::kFloat32,
                        {.scale_rule = ScaleRule::kGiven, .registry = options.registry}, &scheme);
    if (status != Status::kSuccess) return status;
    Casts casts(options);
    const internal::Decoder decoder(src, scheme, casts);
    return internal::QuantizeAny(Source(decoder), DType::kFloat32, BuffersOf(src, scheme), *dst,
                                 options, casts, report);
  });
}

Status MaxMagnitude(const void* src, DType from, std::uint64_t num_elements, float* max_magnitude,
                    const QuantizeOptions& options) noexcept {
  return internal::Call(max_magnitude, [&] {
    Casts casts(options);
    const Source source(src, from, num_elements, casts);
    Status status = casts.status();
    if (status == Status::kSuccess)
      status = internal::CheckSize("the source's dtype", num_elements, source.decode()->src_bits);
    if (status != Status::kSuccess) return status;
    if (src == nullptr && num_elements != 0)
      return internal::Fail(Status::kInvalidArgument, "src is null");
    if (num_elements != 0) status = internal::CheckSide(options.stream, "src", src);
    if (status == Status::kSuccess)
      status = internal::CheckResult(options.stream, "max_magnitude", max_magnitude);
    if (status != Status::kSuccess) return status;
    if (options.stream.IsGpu()) {
      internal::Gpu().MaxMagnitude(options.stream, source.ForGpu(), num_elements, max_magnitude);
      return status;
    }
    *max_magnitude =
        source.MaxMagnitude(KernelsFor(*source.decode()->request.catalog), casts.options());
    return status;
  });
}

Status TensorScaleFor(float max_magnitude, DType from, const QuantizedTensor& dst,
                      float* tensor_scale, const QuantizeOptions& options) noexcept {
  return internal::Call(tensor_scale, [&] {
    if (!dst.has_tensor_scale) return internal::Refuse("this format has no tensor scale");
    Scheme scheme;
    if (const Status status = MakeScheme(dst, from, options, &scheme); status != Status::kSuccess)
      return status;
    if (!std::isfinite(max_magnitude) || max_magnitude < 0) {
      return internal::Fail(Status::kInvalidArgument,
                            "the largest magnitude is {}; it must be finite and not negative",
                            max_magnitude);
    }
    *tensor_scale = TensorScale(scheme.tensor_rule, max_magnitude);
    return Status::kSuccess;
  });
}

}  // namespace dtypekit
