// Typed reading of a document. A mistake is reported, and reading goes on.
#ifndef DTYPEKIT_SCHEMA_VALUE_HPP_
#define DTYPEKIT_SCHEMA_VALUE_HPP_

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "schema/document.hpp"

namespace dtypekit::schema {

// A node with its place, or the absence of one. Reading an absent value gives nothing, silently.
class Value {
 public:
  static constexpr std::int32_t kMin = std::numeric_limits<std::int32_t>::min();
  static constexpr std::int32_t kMax = std::numeric_limits<std::int32_t>::max();

  explicit Value(const Document& document);

  explicit operator bool() const { return node_ != nullptr; }
  // The key that it stands under, or that its list stands under.
  std::string_view key() const { return key_; }
  Location location() const { return {document_->name(), line_}; }
  bool IsList() const { return node_ != nullptr && node_->type == Node::Type::kList; }
  bool IsMap() const { return node_ != nullptr && node_->type == Node::Type::kMap; }

  // The same value, with messages about it and its children starting with `subject`.
  Value About(std::string_view subject) const;
  // The same value, as if it stood under `key`, which must outlive it.
  Value Under(std::string_view key) const { return Child(node_, key, line_); }

  template <typename... Args>
  void Error(fmt::format_string<Args...> format, Args&&... args) const {
    Report(Message(format, std::forward<Args>(args)...));
  }

  std::optional<std::string> Text() const;
  // Text for people, which may be left empty.
  std::string Prose(std::string_view fallback = "") const;
  std::optional<bool> Bool() const;
  // Decimal, or after 0x, 0o or 0b.
  std::optional<std::int32_t> Integer(std::int32_t min = kMin, std::int32_t max = kMax) const;
  // The bits of the nearest float32. It takes `nan` and `.nan`, and no infinity.
  std::optional<std::uint32_t> Float32Bits() const;
  // The index of its text among `names`.
  std::optional<std::size_t> Choice(std::span<const std::string_view> names) const;

  // A list's items. One scalar counts as a list of one, and an empty value as an empty list.
  std::vector<Value> Items() const;
  Strings Texts() const;
  // A map's values, which know their keys. An empty value counts as an empty map.
  std::vector<Value> Entries() const;

  // Reports unknown keys, and missing ones that no unknown key is a misspelling of.
  // False if this is not a map.
  bool Expect(std::initializer_list<std::string_view> required,
              std::initializer_list<std::string_view> optional) const;
  // For a map whose other keys cannot be judged.
  void Require(std::string_view key, std::string_view remedy) const;
  Value operator[](std::string_view key) const;

 private:
  Value Child(const Node* node, std::string_view key, int line) const;
  bool Is(Node::Type type, std::string_view expected) const;
  void Report(const std::string& message) const;

  const Document* document_;
  const Node* node_;
  std::string_view subject_;
  std::string_view key_ = "the schema";
  int line_ = 1;
};

}  // namespace dtypekit::schema

#endif  // DTYPEKIT_SCHEMA_VALUE_HPP_
