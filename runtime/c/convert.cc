#include "dtypekit/convert.h"

#include <cstring>
#include <utility>

#include "c/bridge.hpp"
#include "common/guarded.hpp"
#include "dtypekit/convert.hpp"

namespace dtypekit::c {
namespace {

std::vector<std::string> Patterns(const char* const* list) {
  std::vector<std::string> patterns;
  while (list != nullptr && *list != nullptr) patterns.emplace_back(*list++);
  return patterns;
}

ConvertOptions OptionsOf(const dtk_convert_options& given, const char* to) {
  ConvertOptions options;
  options.to = to;
  options.include = Patterns(given.include);
  options.exclude = Patterns(given.exclude);
  options.scale_rule = static_cast<ScaleRule>(given.scale_rule);
  options.rounding = static_cast<Rounding>(given.rounding);
  options.overflow = static_cast<Overflow>(given.overflow);
  options.seed = given.seed;
  options.allow_unverified = given.allow_unverified != 0;
  options.dry_run = given.dry_run != 0;
  options.num_threads = given.num_threads;
  options.registry = &RegistryOf(given.registry);
  if (given.progress != nullptr) {
    options.progress = [&given](std::uint64_t done_bytes, std::uint64_t total_bytes) {
      return given.progress(given.context, done_bytes, total_bytes) != 0;
    };
  }
  return options;
}

}  // namespace
}  // namespace dtypekit::c

using namespace dtypekit;
using namespace dtypekit::c;

dtk_status dtk_convert(const char* source, const char* destination, const char* to,
                       const dtk_convert_options* options, dtk_convert_report* report) {
  if (report != nullptr) *report = {};
  DTK_REQUIRE(source);
  DTK_REQUIRE(destination);
  DTK_REQUIRE(to);
  static constexpr dtk_convert_options kDefaults = DTK_CONVERT_OPTIONS_INIT;
  const dtk_convert_options& given = options != nullptr ? *options : kDefaults;
  if (const dtk_status status = CheckOtherRelease(given, "DTK_CONVERT_OPTIONS_INIT")) return status;
  return ToC(internal::Guarded([&] {
    ConvertReport own;
    const Status status = Convert(source, destination, OptionsOf(given, to), &own);
    if (report == nullptr || (status != Status::kSuccess && !own.refused)) return status;
    const std::string json = own.Json();
    *report = {own.input_bytes,  own.output_bytes,          own.seconds,
               ToC(own.Total()), new char[json.size() + 1], {}};
    std::memcpy(report->json, json.c_str(), json.size() + 1);
    return status;
  }));
}

void dtk_convert_report_destroy(dtk_convert_report* report) {
  if (report != nullptr) delete[] std::exchange(report->json, nullptr);
}
