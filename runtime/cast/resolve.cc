#include "cast/resolve.hpp"

#include <fmt/format.h>

#include <cmath>

#include "cast/targets.hpp"
#include "dtypekit/kernels/float_state.hpp"
#include "dtypekit/kernels/refusals.hpp"
#include "dtypekit/registry.hpp"
#include "engine/gpu.hpp"

namespace dtypekit::internal {
namespace {

const DTypeInfo* Find(DType dtype, const Registry* registry) {
  return registry != nullptr ? registry->Find(dtype) : InfoOf(dtype);
}

std::string Describe(const Exact& value, const Format& format) {
  if (value.IsNan()) return "NaN";
  const char* sign = value.negative ? "-" : "";
  if (value.IsInfinity()) return fmt::format("{}inf", sign);
  if (format.IsIntegral()) return fmt::format("{}{}", sign, value.significand);
  return fmt::format("{}{}", sign,
                     std::ldexp(static_cast<double>(value.significand), value.exponent));
}

}  // namespace

const DTypeInfo* FindDType(DType dtype, const Registry* registry) {
  const DTypeInfo* info = Find(dtype, registry);
  if (info == nullptr)
    Fail(Status::kUnknownDtype, "no dtype has the id {}", static_cast<int>(dtype));
  return info;
}

Status Resolve(DType from, DType to, const CastOptions& options, Resolved* resolved) {
  const DTypeInfo* src = Find(from, options.registry);
  const DTypeInfo* dst = Find(to, options.registry);
  if (src == nullptr || dst == nullptr) {
    const auto name = [](const DTypeInfo* info, DType id) {
      return info != nullptr ? info->name
                             : fmt::format("the unknown dtype {}", static_cast<int>(id));
    };
    return Fail(Status::kUnknownDtype, "cannot cast {} to {}", name(src, from), name(dst, to));
  }
  const auto refuse = [&](Status status, std::string_view why) {
    return Fail(status, "cannot cast {} to {}: {}", src->name, dst->name, why);
  };
  if (options.num_threads < 0)
    return refuse(Status::kInvalidArgument, "num_threads is negative; 0 means all cores");
  if (const Refusal refusal = CheckPair(*src, *dst, options))
    return refuse(refusal.status, refusal.why);
  Request request = MakeRequest(src->layout, dst->layout, options.rounding, options.overflow,
                                options.src_storage, options.dst_storage);
  if (const Status status = ChooseCatalog(options.target, &request.catalog);
      status != Status::kSuccess) {
    return status;
  }
  *resolved = {&CachedProgram(request), src->name, dst->name};
  return Status::kSuccess;
}

Status CheckSize(const char* name, std::uint64_t num_elements, std::size_t bits) {
  if (FitsMemory(num_elements, bits)) return Status::kSuccess;
  return Fail(Status::kInvalidArgument, "{} elements of {} are more than memory can hold",
              num_elements, name);
}

Status CheckSides(const Resolved& cast, const Stream& stream, const void* src, const void* dst,
                  const CastReport* report) {
  Status status = CheckSide(stream, "the source", src);
  if (status == Status::kSuccess) status = CheckSide(stream, "the destination", dst);
  if (status == Status::kSuccess) status = CheckResult(stream, "the report", report);
  if (status == Status::kSuccess) return status;
  return Fail(status, "cannot cast {} to {}: {}", cast.from, cast.to, LastError());
}

Status FailOutOfRange(const Resolved& cast, const Exact& value, std::string_view where) {
  const DefaultFloatState float_state(true);
  return Fail(Status::kOutOfRange,
              "cannot cast {} to {}: the value {} at {} is out of range; another overflow mode, "
              "such as saturate, allows it",
              cast.from, cast.to, Describe(value, cast.program->request.from.part), where);
}

}  // namespace dtypekit::internal
