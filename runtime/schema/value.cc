#include "schema/value.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

namespace dtypekit::schema {
namespace {

bool Contains(std::initializer_list<std::string_view> names, std::string_view name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

std::string Describe(const Node& node) {
  switch (node.type) {
    case Node::Type::kNull: return "empty";
    case Node::Type::kScalar: return Message("'{}'", Printable(node.text));
    case Node::Type::kList: return "a list";
    default: return "a map";
  }
}

}  // namespace

Value::Value(const Document& document) : document_(&document), node_(document.root()) {}

Value Value::About(std::string_view subject) const {
  Value value = *this;
  value.subject_ = subject;
  return value;
}

Value Value::Child(const Node* node, std::string_view key, int line) const {
  Value child = *this;
  child.node_ = node;
  child.key_ = key;
  child.line_ = line;
  return child;
}

void Value::Report(const std::string& message) const {
  document_->problems().Add(location(),
                            subject_.empty() ? message : Printable(subject_) + ": " + message);
}

bool Value::Is(Node::Type type, std::string_view expected) const {
  if (node_ == nullptr) return false;
  if (node_->type == type) return true;
  Error("{} is {}; write {}", Printable(key_), Describe(*node_), expected);
  return false;
}

std::optional<std::string> Value::Text() const {
  if (!Is(Node::Type::kScalar, "text, in quotes if it has ': ', brackets or braces")) return {};
  return node_->text;
}

std::string Value::Prose(std::string_view fallback) const {
  const bool is_empty = node_ == nullptr || node_->type == Node::Type::kNull;
  return is_empty ? std::string(fallback) : Text().value_or("");
}

std::optional<bool> Value::Bool() const {
  if (!Is(Node::Type::kScalar, "true or false")) return {};
  if (Contains({"true", "True", "TRUE", "yes", "Yes", "YES"}, node_->text)) return true;
  if (Contains({"false", "False", "FALSE", "no", "No", "NO"}, node_->text)) return false;
  Error("{} is {}; write true or false", Printable(key_), Describe(*node_));
  return {};
}

std::optional<std::int32_t> Value::Integer(std::int32_t min, std::int32_t max) const {
  if (!Is(Node::Type::kScalar, "a whole number")) return {};
  std::string_view digits = node_->text;
  const bool negative = digits.starts_with('-');
  if (negative || digits.starts_with('+')) digits.remove_prefix(1);
  int base = 10;
  if (digits.size() > 1 && digits[0] == '0' && digits[1] != '.') {
    const char marker = static_cast<char>(digits[1] | 0x20);
    base = marker == 'x' ? 16 : marker == 'o' ? 8 : marker == 'b' ? 2 : 0;
    digits.remove_prefix(2);
  }
  if (base == 0) {
    Error("{} is {}, which YAML readers take as octal or as decimal; drop the leading zero",
          Printable(key_), Describe(*node_));
    return {};
  }
  std::uint32_t magnitude = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), magnitude, base);
  const std::int64_t number = negative ? -std::int64_t{magnitude} : std::int64_t{magnitude};
  if (error != std::errc() || end != digits.end() || number < min || number > max) {
    Error("{} is {}; write a whole number from {} to {}", Printable(key_), Describe(*node_), min,
          max);
    return {};
  }
  return static_cast<std::int32_t>(number);
}

std::optional<std::uint32_t> Value::Float32Bits() const {
  if (!Is(Node::Type::kScalar, "a number")) return {};
  if (Contains({"nan", "NaN", ".nan", ".NaN", ".NAN"}, node_->text)) return Codebook::kNan;
  std::string_view text = node_->text;
  if (text.starts_with('+')) text.remove_prefix(1);
  float number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || !std::isfinite(number)) {
    Error("{} has {}; write a decimal number that float32 can hold, or nan", Printable(key_),
          Describe(*node_));
    return {};
  }
  return std::bit_cast<std::uint32_t>(number);
}

std::optional<std::size_t> Value::Choice(std::span<const std::string_view> names) const {
  if (node_ == nullptr) return {};
  const auto found = std::find(names.begin(), names.end(), node_->text);
  if (found != names.end()) return found - names.begin();
  Error("{} is {}; {}", Printable(key_), Describe(*node_),
        Suggest(node_->text, names, "write " + Alternatives(names)));
  return {};
}

std::vector<Value> Value::Items() const {
  std::vector<Value> items;
  if (node_ == nullptr || node_->type == Node::Type::kNull) return items;
  if (node_->type == Node::Type::kScalar) return {*this};
  if (!Is(Node::Type::kList, "a list, with '- ' before each item")) return items;
  for (const Node* item : node_->children) items.push_back(Child(item, key_, item->line));
  return items;
}

Strings Value::Texts() const {
  Strings texts;
  for (const Value& item : Items()) texts.push_back(item.Text().value_or(""));
  return texts;
}

std::vector<Value> Value::Entries() const {
  std::vector<Value> entries;
  if (node_ == nullptr || node_->type == Node::Type::kNull) return entries;
  if (!Is(Node::Type::kMap, "a map of 'key: value' lines")) return entries;
  for (std::size_t i = 0; i < node_->children.size(); i += 2) {
    const Node& key = *node_->children[i];
    entries.push_back(Child(node_->children[i + 1], key.text, key.line));
  }
  return entries;
}

bool Value::Expect(std::initializer_list<std::string_view> required,
                   std::initializer_list<std::string_view> optional) const {
  if (!Is(Node::Type::kMap, "a map of 'key: value' lines")) return false;
  std::vector<std::string_view> known(required);
  known.insert(known.end(), optional);
  std::vector<std::string_view> missing;
  for (const std::string_view key : required) {
    if (!(*this)[key]) missing.push_back(key);
  }
  for (const Value& entry : Entries()) {
    const std::string_view key = entry.key();
    // Keys that start with x- are the user's own, as a home for anchors.
    if (Contains(required, key) || Contains(optional, key) || key.starts_with("x-")) continue;
    const std::string_view nearest = document_->problems().IsFull() ? "" : Nearest(key, known);
    std::erase(missing, nearest);
    if (nearest.empty()) {
      entry.Error("unknown key '{}'; use {}", Printable(key), Alternatives(known));
    } else {
      entry.Error("unknown key '{}'; did you mean '{}'?", Printable(key), nearest);
    }
  }
  for (const std::string_view key : missing) Require(key, "add it");
  return true;
}

void Value::Require(std::string_view key, std::string_view remedy) const {
  if (Is(Node::Type::kMap, "a map of 'key: value' lines") && !(*this)[key]) {
    Error("'{}' is missing; {}", key, remedy);
  }
}

Value Value::operator[](std::string_view key) const {
  for (std::size_t i = 0; IsMap() && i < node_->children.size(); i += 2) {
    const Node& name = *node_->children[i];
    if (name.text == key) return Child(node_->children[i + 1], name.text, name.line);
  }
  return Child(nullptr, key, line_);
}

}  // namespace dtypekit::schema
