// Reports as JSON. The library is slow to compile, so only json.cc sees it.
#ifndef DTYPEKIT_CLI_JSON_HPP_
#define DTYPEKIT_CLI_JSON_HPP_

#include <cstdint>
#include <span>
#include <string>

#include "arrays/codes.hpp"
#include "arrays/contents.hpp"
#include "arrays/file_cast.hpp"
#include "dtypekit/registry.hpp"
#include "schema/diff.hpp"

namespace dtypekit::cli {

// Each ends in a newline.
std::string DTypeJson(const DTypeInfo& dtype, const Registry& registry);
std::string DTypesJson(const Registry& registry);
std::string CodesJson(std::span<const arrays::Code> codes);
std::string FatesJson(std::span<const arrays::Fate> fates);
std::string CastJson(const arrays::FileCastReport& report);
std::string ContentsJson(const arrays::Contents& contents);
std::string DiffJson(std::span<const schema::Change> changes, bool breaking);

}  // namespace dtypekit::cli

#endif  // DTYPEKIT_CLI_JSON_HPP_
