#include "cast/resolve.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "cast/float_state.hpp"
#include "cast/targets.hpp"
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
  if (!format.IsFloat()) return fmt::format("{}{}", sign, value.significand);
  return fmt::format("{}{}", sign,
                     std::ldexp(static_cast<double>(value.significand), value.exponent));
}

// Why the options are unusable whatever the dtypes, or null.
const char* OptionsProblem(const CastOptions& options) {
  if (Name(options.rounding) == nullptr) return "rounding is not a Rounding";
  if (Name(options.overflow) == nullptr) return "overflow is not an Overflow";
  if (Name(options.src_storage) == nullptr) return "src_storage is not a Storage";
  if (Name(options.dst_storage) == nullptr) return "dst_storage is not a Storage";
  if (options.num_threads < 0) return "num_threads is negative; 0 means all cores";
  return nullptr;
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
  if (const char* problem = OptionsProblem(options))
    return refuse(Status::kInvalidArgument, problem);
  const Format& target = dst->layout.part;
  if (from != to && (src->layout.part.IsOpaque() || target.IsOpaque())) {
    return refuse(Status::kUnsupportedCast, "an opaque dtype only copies to itself");
  }
  if (src->layout.IsComplex() && !dst->layout.IsComplex() && !target.IsBool() &&
      !options.discard_imaginary) {
    return refuse(Status::kUnsupportedCast,
                  "that would lose the imaginary part; set discard_imaginary to allow it");
  }
  if (!reference::IsValid(options.overflow, target)) {
    return refuse(Status::kUnsupportedCast,
                  fmt::format("overflow mode {} needs a target that {}", Name(options.overflow),
                              options.overflow == Overflow::kWrap ? "is an integer"
                                                                  : "has an infinity or a NaN"));
  }
  const auto storage = [](const Layout& layout, Storage asked) {
    return layout.WidthBits() < 8 ? asked : Storage::kPacked;
  };
  Request request{src->layout,
                  dst->layout,
                  reference::Resolve(options.rounding, target),
                  reference::Resolve(options.overflow, target),
                  storage(src->layout, options.src_storage),
                  storage(dst->layout, options.dst_storage),
                  nullptr};
  if (const Status status = ChooseCatalog(options.target, &request.catalog);
      status != Status::kSuccess) {
    return status;
  }
  *resolved = {&CachedProgram(request), src->name, dst->name};
  return Status::kSuccess;
}

Status CheckSize(const char* name, std::uint64_t num_elements, std::size_t bits) {
  // Counting in bits everywhere else is then safe too.
  if (num_elements <= std::numeric_limits<std::ptrdiff_t>::max() / bits) return Status::kSuccess;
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
