#include "cli/json.hpp"

#include "checkpoint/report_json.hpp"
#include "dtypekit/value_limits.hpp"

namespace dtypekit::cli {
namespace {

using arrays::Code, arrays::EventName, arrays::Fate;
using checkpoint::Json;

std::string Dump(const Json& json) { return checkpoint::ReportText(json) + '\n'; }

Json Limits(const Format& format) {
  if (format.IsOpaque()) return nullptr;
  const ValueLimits limits = LimitsOf(format);
  if (!format.IsFloat()) {
    return {{"lowest", static_cast<std::int64_t>(limits.lowest)},
            {"max", format.IsBool() ? 1 : format.MaxInteger()}};
  }
  return {{"lowest", limits.lowest},
          {"max", limits.max},
          {"min_normal", limits.min_normal},
          {"min_positive", limits.min_positive},
          {"epsilon", limits.epsilon}};
}

Json Describe(const DTypeInfo& dtype, const Registry& registry) {
  const Format& format = dtype.layout.part;
  Json json = {{"name", dtype.name},         {"id", static_cast<int>(dtype.dtype)},
               {"kind", Name(dtype.kind)},   {"bits", dtype.layout.WidthBits()},
               {"aliases", Json::array()},   {"doc", dtype.doc},
               {"cpp_type", dtype.cpp_type}, {"signed", format.is_signed}};
  for (const char* alias : dtype.aliases) json["aliases"].push_back(alias);
  if (format.IsFloat()) {
    json["exponent_bits"] = format.exponent_bits;
    json["mantissa_bits"] = format.mantissa_bits;
    json["bias"] = format.bias;
    json["nan"] = schema::kNanNames[static_cast<int>(format.nan)];
    json["infinity"] = format.has_infinity;
    json["zero"] = format.has_zero;
  }
  json["limits"] = Limits(format);
  Json& codes = json["codes"] = Json::object();
  for (const EcosystemInfo& ecosystem : registry.ecosystems()) {
    if (const ForeignEntry* entry = ecosystem.Find(dtype.dtype)) {
      codes[ecosystem.name] = {
          {"name", entry->name},
          {"code", ecosystem.keyed_by == KeyedBy::kName ? Json() : Json(entry->code)}};
    }
  }
  return json;
}

// The value is text, since JSON has no infinity and its readers round long integers.
Json Describe(const Code& code) {
  return {{"code", code.bits}, {"bits", code.picture}, {"value", code.value_text}};
}

Json Bound(const arrays::TensorSummary& summary, long double bound) {
  if (summary.range.IsEmpty()) return nullptr;
  if (!summary.is_integer) return static_cast<double>(bound);
  return bound < 0 ? Json(static_cast<std::int64_t>(bound))
                   : Json(static_cast<std::uint64_t>(bound));
}

}  // namespace

std::string DTypeJson(const DTypeInfo& dtype, const Registry& registry) {
  return Dump(Describe(dtype, registry));
}

std::string DTypesJson(const Registry& registry) {
  Json list = Json::array();
  for (const DTypeInfo& dtype : registry.dtypes()) list.push_back(Describe(dtype, registry));
  return Dump(list);
}

std::string CodesJson(std::span<const Code> codes) {
  Json list = Json::array();
  for (const Code& code : codes) list.push_back(Describe(code));
  return Dump(list);
}

std::string FatesJson(std::span<const Fate> fates) {
  Json list = Json::array();
  for (const Fate& fate : fates) {
    list.push_back(
        {{"number", fate.text},
         {"result", Describe(fate.result)},
         {"error", static_cast<double>(fate.result.value - fate.number)},
         {"event", fate.event == reference::Event::kNone ? Json() : Json(EventName(fate.event))},
         {"below", fate.below ? Describe(*fate.below) : Json()},
         {"above", fate.above ? Describe(*fate.above) : Json()}});
  }
  return Dump(list);
}

std::string CastJson(const arrays::FileCastReport& report) {
  if (const auto& refused = report.refused) {
    return Dump(
        {{"refused",
          {{"index", refused->index}, {"value", refused->value}, {"message", refused->message}}}});
  }
  return Dump({{"from", report.from.dtype->name},
               {"to", report.to.dtype->name},
               {"shape", report.to.shape},
               {"num_elements", report.to.num_elements.value()},
               {"num_clipped", report.events.num_clipped},
               {"num_zeroed", report.events.num_zeroed},
               {"num_unrepresentable", report.events.num_unrepresentable}});
}

std::string DiffJson(std::span<const schema::Change> changes, bool breaking) {
  Json list = Json::array();
  for (const schema::Change& change : changes) {
    list.push_back({{"breaking", change.breaking},
                    {"kind", change.kind},
                    {"subject", change.subject},
                    {"message", change.message},
                    {"file", change.location.file},
                    {"line", change.location.line}});
  }
  return Dump({{"breaking", breaking}, {"changes", list}});
}

std::string ContentsJson(const arrays::Contents& contents) {
  Json json = {
      {"quantization", contents.quantization.empty() ? Json() : Json(contents.quantization)}};
  checkpoint::TensorList tensors(json);
  for (const arrays::TensorSummary& summary : contents.tensors) {
    tensors.Add({{"name", summary.name},
                 {"dtype", summary.type},
                 {"shape", summary.shape},
                 {"size_bytes", summary.size_bytes},
                 {"min", Bound(summary, summary.range.min)},
                 {"max", Bound(summary, summary.range.max)},
                 {"num_nans", summary.range.num_nans},
                 {"num_infinities", summary.range.num_infinities}});
  }
  return tensors.Finish();
}

}  // namespace dtypekit::cli
