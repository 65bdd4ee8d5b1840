// Reports as JSON. The library is slow to compile, so only json.cc sees it.
#ifndef DTYPEKIT_CLI_JSON_HPP_
#define DTYPEKIT_CLI_JSON_HPP_

#include <cstdint>
#include <span>
#include <string>

#include "cli/array_file.hpp"
#include "cli/codes.hpp"
#include "cli/refusal.hpp"
#include "dtypekit/cast.hpp"
#include "dtypekit/registry.hpp"
#include "schema/diff.hpp"

namespace dtypekit::cli {

// Each ends in a newline.
std::string DTypeJson(const DTypeInfo& dtype, const Registry& registry);
std::string DTypesJson(const Registry& registry);
std::string CodesJson(std::span<const Code> codes);
std::string FatesJson(std::span<const Fate> fates);
std::string CastJson(const ArrayFile& from, const ArrayFile& to, const CastReport& report);
std::string RefusalJson(const Refusal& refusal);
std::string DiffJson(std::span<const schema::Change> changes, bool breaking);

}  // namespace dtypekit::cli

#endif  // DTYPEKIT_CLI_JSON_HPP_
