// dtypekit-schema [FILE]: prints the resolved model as JSON, for the generator. The keys are the
// fields of codegen/dtypekit_codegen/model.py.
#include <cstdio>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "common/terminal_text.hpp"
#include "dtypekit/value_limits.hpp"
#include "schema/block_format_json.hpp"
#include "schema/load.hpp"

namespace dtypekit::schema {

using nlohmann::json;

namespace {

template <typename Enum, std::size_t kSize>
std::string_view NameIn(const std::string_view (&names)[kSize], Enum value) {
  return names[static_cast<std::size_t>(value)];
}

json TextOrNull(const std::string& text) { return text.empty() ? json() : json(text); }

json FormatJson(const Format& format) {
  std::vector<std::uint32_t> value_bits;
  if (format.IsCodebook())
    value_bits.assign(format.codebook->values, format.codebook->values + format.codebook->size);
  return {{"encoding", NameIn(kEncodingNames, format.encoding)},
          {"width_bits", format.width_bits},
          {"is_signed", format.is_signed},
          {"exponent_bits", format.exponent_bits},
          {"mantissa_bits", format.mantissa_bits},
          {"bias", format.bias},
          {"nan", NameIn(kNanNames, format.nan)},
          {"has_infinity", format.has_infinity},
          {"has_zero", format.has_zero},
          {"fraction_bits", format.fraction_bits},
          {"value_bits", value_bits}};
}

json LimitsJson(const Format& format) {
  if (format.IsOpaque()) return {};
  const ValueLimits limits = LimitsOf(format);
  const auto exact = [&](double x) {
    return format.IsIntegral() ? json(static_cast<std::int64_t>(x)) : json(x);
  };
  return {{"lowest", exact(limits.lowest)},
          {"max", format.IsInt() ? json(format.MaxInteger()) : exact(limits.max)},
          {"min_normal", exact(limits.min_normal)},
          {"min_positive", exact(limits.min_positive)},
          {"epsilon", exact(limits.epsilon)}};
}

Strings LosslessRows(const std::vector<DTypeSpec>& dtypes) {
  Strings rows;
  for (const DTypeSpec& from : dtypes) {
    std::string& row = rows.emplace_back();
    for (const DTypeSpec& to : dtypes) {
      const bool holds = from.id == to.id || (from.layout.num_parts <= to.layout.num_parts &&
                                              IsLossless(from.layout.part, to.layout.part));
      row += holds ? '1' : '0';
    }
  }
  return rows;
}

}  // namespace

void to_json(json& out, const Location& location) {
  out = {{"file", location.file}, {"line", location.line}};
}

void to_json(json& out, const DTypeSpec& dtype) {
  out = {{"name", dtype.name},
         {"id", dtype.id},
         {"kind", dtype.kind},
         {"format", FormatJson(dtype.layout.part)},
         {"num_parts", dtype.layout.num_parts},
         {"part", TextOrNull(dtype.part)},
         {"limits", LimitsJson(dtype.layout.part)},
         {"cpp_type", dtype.cpp_type},
         {"is_native", dtype.is_native},
         {"is_builtin", dtype.is_builtin},
         {"has_own_id", dtype.has_own_id},
         {"like", TextOrNull(dtype.like)},
         {"aliases", dtype.aliases},
         {"doc", dtype.doc},
         {"location", dtype.location}};
}

void to_json(json& out, const MemberSpec& member) {
  out = {{"name", member.name},
         {"value", member.value},
         {"doc", member.doc},
         {"allows", member.allows},
         {"arithmetic", member.arithmetic},
         {"with_tensor_scale", member.with_tensor_scale}};
}

void to_json(json& out, const EnumSpec& spec) {
  out = {{"name", spec.name},       {"doc", spec.doc},
         {"bare", spec.bare},       {"is_builtin", spec.is_builtin},
         {"members", spec.members}, {"location", spec.location}};
}

void to_json(json& out, const KernelSpec& kernel) {
  out = {{"source", kernel.from},       {"target", kernel.to},
         {"rounding", kernel.rounding}, {"overflow", kernel.overflow},
         {"storage", kernel.storage},   {"is_builtin", kernel.is_builtin}};
}

void to_json(json& out, const EntrySpec& entry) {
  out = {{"name", entry.name},        {"code", entry.code ? json(*entry.code) : json()},
         {"dtypes", entry.dtypes},    {"role", NameIn(kRoleNames, entry.role)},
         {"note", entry.note},        {"is_unreleased", entry.is_unreleased},
         {"location", entry.location}};
}

void to_json(json& out, const EcosystemSpec& ecosystem) {
  out = {{"name", ecosystem.name},       {"doc", ecosystem.doc},
         {"source", ecosystem.source},   {"keyed_by", NameIn(kKeyedByNames, ecosystem.keyed_by)},
         {"entries", ecosystem.entries}, {"location", ecosystem.location}};
}

void to_json(json& out, const MirrorSpec& mirror) {
  out = {{"ecosystem", mirror.ecosystem},
         {"lang", mirror.lang},
         {"output", mirror.output},
         {"enum", TextOrNull(mirror.enum_name)},
         {"subset", mirror.subset ? json(*mirror.subset) : json()},
         {"names", mirror.names},
         {"options", mirror.options},
         {"location", mirror.location}};
}

void to_json(json& out, const CheckSpec& check) {
  out = {{"ecosystem", check.ecosystem},
         {"file", check.file},
         {"enum", check.enum_name},
         {"lang", TextOrNull(check.lang)},
         {"field", TextOrNull(check.field)},
         {"subset", check.subset},
         {"include_dirs", check.include_dirs},
         {"defines", check.defines},
         {"ignore", check.ignore},
         {"names", check.names},
         {"location", check.location}};
}

void to_json(json& out, const Model& model) {
  const std::filesystem::path file = model.files.empty() ? "dtypes.yaml" : model.files.front();
  out = {{"files", model.files},
         {"name", file.filename().string()},
         {"is_builtin", model.is_builtin},
         {"extends_builtin", model.extends_builtin},
         {"dtypes", model.dtypes},
         {"enums", model.enums},
         {"block_formats", model.block_formats},
         {"ecosystems", model.ecosystems},
         {"kernels", model.kernels},
         {"mirrors", model.mirrors},
         {"checks", model.checks},
         {"lossless", LosslessRows(model.dtypes)}};
}

}  // namespace dtypekit::schema

int main(int argc, char** argv) {
  namespace schema = dtypekit::schema;
  if (argc > 2) {
    std::fputs("usage: dtypekit-schema [FILE]\n", stderr);
    return 2;
  }
  const schema::LoadResult result = argc == 2 ? schema::LoadFile(argv[1]) : schema::LoadBuiltin();
  if (!result.errors.empty()) {
    std::fprintf(stderr, "%s\n", dtypekit::TerminalText(result.errors).c_str());
    return 2;
  }
  // Only a path can be invalid UTF-8.
  const std::string text =
      schema::json(result.model).dump(-1, ' ', false, schema::json::error_handler_t::replace);
  return std::puts(dtypekit::TerminalText(text).c_str()) < 0 || std::fflush(stdout) != 0 ? 2 : 0;
}
