// `dtypekit info` for block formats.
#ifndef DTYPEKIT_CLI_FORMAT_INFO_HPP_
#define DTYPEKIT_CLI_FORMAT_INFO_HPP_

#include <string>

#include "dtypekit/registry.hpp"

namespace dtypekit::cli {

// Describes the format of that name, or lists all for "formats". False if the name is none of
// those. Throws an Error for a format that is known to be unsupported.
bool PrintBlockFormats(const std::string& name, const Registry& registry, bool json);

}  // namespace dtypekit::cli

#endif  // DTYPEKIT_CLI_FORMAT_INFO_HPP_
