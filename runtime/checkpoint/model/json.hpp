// JSON documents that are written back with their keys in order and their numbers as they were.
// The library is slow to compile, so few files include this.
#ifndef DTYPEKIT_CHECKPOINT_MODEL_JSON_HPP_
#define DTYPEKIT_CHECKPOINT_MODEL_JSON_HPP_

#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "checkpoint/model/config.hpp"

namespace dtypekit::checkpoint {

using Json = nlohmann::ordered_json;

// Throws an Error unless it is an object within the limits. Numbers that are not integers, and
// Python's Infinity and NaN, are held as marked strings.
Json Parse(const JsonText& source);
// Indented, and with a newline at the end.
std::string Dump(const Json& json);
// Takes no time to look for the key, so an old one is repeated.
Json& Append(Json& object, std::string key);

// These give null, "" and 0 for what is absent or of another type.
const Json& Member(const Json& json, std::string_view key);
std::string Text(const Json& json);
std::uint64_t Count(const Json& json);
// A scalar as it was written, but a string without its quotes.
std::string Spelling(const Json& json);

}  // namespace dtypekit::checkpoint

#endif  // DTYPEKIT_CHECKPOINT_MODEL_JSON_HPP_
