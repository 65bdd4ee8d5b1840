// What the files of the C interface share. Nothing here or in the C++ interface throws, and
// allocations use std::nothrow, so no exception can cross into C.
#ifndef DTYPEKIT_C_BRIDGE_HPP_
#define DTYPEKIT_C_BRIDGE_HPP_

#include <algorithm>
#include <new>

#include "common/fail.hpp"
#include "dtypekit/cast.hpp"
#include "dtypekit/dtypekit.h"
#include "dtypekit/quantize.hpp"
#include "dtypekit/registry.hpp"

struct dtk_registry {
  dtypekit::Registry registry;
};

struct dtk_engine {
  dtypekit::Engine engine;
};

struct dtk_stream {
  const dtk_engine* engine;
  dtypekit::ParallelFor parallel_for;
  dtypekit::Stream stream;
};

// Returns from a C function unless `pointer` is set.
#define DTK_REQUIRE(pointer) \
  if ((pointer) == nullptr) return ::dtypekit::c::Invalid("{}: " #pointer " is NULL", __func__)

namespace dtypekit::c {

// Both enums come from the schema, so their values agree.
inline dtk_status ToC(Status status) { return static_cast<dtk_status>(status); }

inline dtk_quantize_report ToC(const QuantizeReport& report) {
  return {report.num_values, report.num_clipped, report.num_zeroed, report.num_nonfinite,
          report.max_error,  report.RmsError(),  report.SnrDb(),    {}};
}

template <typename... Args>
dtk_status Invalid(fmt::format_string<const Args&...> format, const Args&... args) {
  return ToC(internal::Fail(Status::kInvalidArgument, format, args...));
}

inline const Registry& RegistryOf(const dtk_registry* registry) {
  return registry != nullptr ? registry->registry : Registry::Builtin();
}

inline constexpr dtk_stream kNoStream = {};

inline const dtk_stream& StreamOf(const dtk_stream* stream) {
  return stream != nullptr ? *stream : kNoStream;
}

// For options that are not simply this release's.
template <typename Options>
[[gnu::cold]] dtk_status CheckOtherRelease(const Options& options, const char* initializer) {
  constexpr std::uint32_t kMaxOptionsBytes = 1024;
  if (options.struct_size < sizeof options || options.struct_size > kMaxOptionsBytes) {
    return Invalid("options.struct_size is {}; start from {}", options.struct_size, initializer);
  }
  const auto* const bytes = reinterpret_cast<const unsigned char*>(&options);
  const auto is_set = [](unsigned char byte) { return byte != 0; };
  if (options.reserved != 0 ||
      std::any_of(bytes + sizeof options, bytes + options.struct_size, is_set)) {
    return ToC(internal::Fail(Status::kUnimplemented,
                              "the options set a field that this older library does not know"));
  }
  return DTK_SUCCESS;
}

// Gives the caller a copy of `value` on the heap.
template <typename Handle>
dtk_status Create(const Handle& value, Handle** handle) {
  *handle = new (std::nothrow) Handle(value);
  if (*handle != nullptr) return DTK_SUCCESS;
  return ToC(internal::Fail(Status::kOutOfMemory, "out of memory"));
}

}  // namespace dtypekit::c

#endif  // DTYPEKIT_C_BRIDGE_HPP_
