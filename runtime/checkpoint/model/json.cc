#include "checkpoint/model/json.hpp"

#include <algorithm>
#include <vector>

namespace dtypekit::checkpoint {
namespace {

constexpr std::size_t kMaxValues = 2'000'000;
constexpr std::size_t kMaxDepth = 64;

// What starts a marked string, in memory and as JSON.
constexpr std::string_view kMark("\0number ", 8);
constexpr std::string_view kEscapedMark = R"("\u0000number )";

// Python writes these words, which JSON lacks, and Mamba's configs have them.
constexpr std::string_view kNonFinite[] = {"-Infinity", "Infinity", "NaN"};

std::string MarkNonFinite(std::string_view text) {
  std::string marked;
  bool in_string = false;
  while (!text.empty()) {
    const auto* const word = std::ranges::find_if(
        kNonFinite, [&](auto each) { return !in_string && text.starts_with(each); });
    const bool found = word != std::end(kNonFinite);
    const std::string_view token = found ? *word : text.substr(0, text[0] == '\\' ? 2 : 1);
    if (found) marked += kEscapedMark;
    marked += token;
    if (found) marked += '"';
    if (token == "\"") in_string = !in_string;
    text.remove_prefix(token.size());
  }
  return marked;
}

// The library's own parser respells numbers, and searches an ordered object for each new key.
class Builder final : public Json::json_sax_t {
 public:
  Builder(const std::string& path, Json& root) : path_(path), root_(root) {}

  bool null() override { return Add(nullptr); }
  bool boolean(bool value) override { return Add(value); }
  bool number_integer(number_integer_t value) override { return Add(value); }
  bool number_unsigned(number_unsigned_t value) override { return Add(value); }
  bool number_float(number_float_t, const string_t& text) override {
    return Add(std::string(kMark) + text);
  }
  bool string(string_t& text) override { return Add(std::move(text)); }
  bool binary(binary_t&) override { return false; }
  bool key(string_t& text) override {
    key_ = std::move(text);
    return true;
  }
  bool start_object(std::size_t) override { return Add(Json::object()); }
  bool start_array(std::size_t) override { return Add(Json::array()); }
  bool end_object() override { return end_array(); }
  bool end_array() override {
    open_.pop_back();
    return true;
  }
  bool parse_error(std::size_t, const std::string&, const Json::exception& error) override {
    const std::string_view what = error.what();
    throw Error("{}: not valid JSON: {:.200}", path_, what.substr(what.find(' ') + 1));
  }

 private:
  bool Add(Json value) {
    Json& place = open_.empty()               ? root_
                  : open_.back()->is_object() ? Append(*open_.back(), std::move(key_))
                                              : open_.back()->emplace_back();
    place = std::move(value);
    if (place.is_structured()) open_.push_back(&place);
    // The library copies and prints by recursion, and needs many times the text's size.
    if (open_.size() > kMaxDepth || ++num_values_ > kMaxValues) {
      throw Error("{}: nested more than {} deep, or has more than {} values", path_, kMaxDepth,
                  kMaxValues);
    }
    return true;
  }

  const std::string& path_;
  Json& root_;
  std::vector<Json*> open_;
  std::string key_;
  std::size_t num_values_ = 0;
};

}  // namespace

Json Parse(const JsonText& source) {
  std::string marked;
  const std::string& text = ContainsOneOf(source.text, {kNonFinite[1], kNonFinite[2]})
                                ? marked = MarkNonFinite(source.text)
                                : source.text;
  Json json;
  Builder builder(source.path, json);
  Json::sax_parse(text, static_cast<Json::json_sax_t*>(&builder));
  if (!json.is_object()) throw Error("{}: expected a JSON object", source.path);
  return json;
}

std::string Dump(const Json& json) {
  const std::string marked = json.dump(2);
  std::string text;
  text.reserve(marked.size() + 1);
  std::string_view rest = marked;
  for (std::size_t mark = 0; (mark = rest.find(kEscapedMark)) != std::string_view::npos;) {
    text += rest.substr(0, mark);
    rest.remove_prefix(mark + kEscapedMark.size());
    const std::size_t end = rest.find_first_not_of("+-.0123456789eEInfityNa");
    const bool is_number = end > 0 && rest[end] == '"';
    text += is_number ? rest.substr(0, end) : kEscapedMark;
    rest.remove_prefix(is_number ? end + 1 : 0);
  }
  return text.append(rest) += '\n';
}

Json& Append(Json& object, std::string key) {
  return object.get_ref<Json::object_t&>().emplace_back(std::move(key), nullptr).second;
}

const Json& Member(const Json& json, std::string_view key) {
  static const Json kNull;
  const Json* found = &kNull;
  if (!json.is_object()) return *found;
  // Of two with one key, Python takes the last.
  for (const auto& [name, value] : json.get_ref<const Json::object_t&>()) {
    if (name == key) found = &value;
  }
  return *found;
}

std::string Text(const Json& json) { return json.is_string() ? json.get<std::string>() : ""; }

std::uint64_t Count(const Json& json) {
  return json.is_number_unsigned() ? json.get<std::uint64_t>() : 0;
}

std::string Spelling(const Json& json) {
  const std::string text = json.is_string() ? Text(json) : json.dump();
  return text.starts_with(kMark) ? text.substr(kMark.size()) : text;
}

}  // namespace dtypekit::checkpoint
