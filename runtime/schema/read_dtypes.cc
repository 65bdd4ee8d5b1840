#include <algorithm>

#include "schema/reader.hpp"

namespace dtypekit::schema {
namespace {

constexpr std::string_view kKinds[] = {"bool",      "int",    "float",   "complex",
                                       "quantized", "opaque", "codebook"};

void ExpectKeys(const Value& entry, std::string_view kind) {
  if (entry["like"]) {
    entry.Expect({"id", "like"}, {"cpp_type", "aliases", "codes", "doc"});
  } else if (kind == "float") {
    entry.Expect({"id", "kind", "exponent_bits", "mantissa_bits", "bias", "nan", "infinity"},
                 {"signed", "zero", "bits", "cpp_type", "aliases", "codes", "doc"});
  } else if (kind == "int") {
    entry.Expect({"id", "kind", "bits"},
                 {"signed", "fraction_bits", "cpp_type", "aliases", "codes", "doc"});
  } else if (kind == "codebook") {
    entry.Expect({"id", "kind", "bits", "values"}, {"cpp_type", "aliases", "codes", "doc"});
  } else if (kind == "quantized") {
    entry.Expect({"id", "kind", "bits"}, {"signed", "cpp_type", "aliases", "codes", "doc"});
  } else if (kind == "opaque") {
    entry.Expect({"id", "kind", "bits"}, {"cpp_type", "aliases", "codes", "doc"});
  } else if (kind == "complex") {
    entry.Expect({"id", "kind", "part"}, {"cpp_type", "aliases", "codes", "doc"});
  } else if (kind == "bool") {
    entry.Expect({"id", "kind"}, {"cpp_type", "aliases", "codes", "doc"});
  } else {
    entry.Expect({"id", "kind"}, {"bits", "signed", "exponent_bits", "mantissa_bits", "bias", "nan",
                                  "infinity", "zero", "part", "fraction_bits", "values", "like",
                                  "cpp_type", "aliases", "codes", "doc"});
  }
}

template <typename Float>
bool IsNativeFloat(const Format& format) {
  constexpr int kDigits = std::numeric_limits<Float>::digits;
  return format == IeeeFormat((8 * sizeof(Float)) - kDigits, kDigits - 1);
}

// The type of C++ itself that has this very layout, or else "".
std::string NativeType(const DTypeSpec& dtype) {
  const Format& format = dtype.layout.part;
  if (dtype.kind == "bool") return "bool";
  if (dtype.kind == "int" && format.width_bits % 8 == 0) {
    return Message("std::{}int{}_t", format.is_signed ? "" : "u", format.width_bits);
  }
  const bool is_float = IsNativeFloat<float>(format);
  if (!is_float && !IsNativeFloat<double>(format)) return "";
  const std::string real = is_float ? "float" : "double";
  return dtype.layout.IsComplex() ? "std::complex<" + real + ">" : real;
}

bool NamesExistingType(std::string_view type) {
  if (type.starts_with("uint")) type.remove_prefix(1);
  for (const char* name : {"float", "double", "int8_t", "int16_t", "int32_t", "int64_t"}) {
    if (type == name) return true;
  }
  return type.find(':') != std::string_view::npos;
}

std::string Describe(const DTypeSpec& dtype) {
  const Format& format = dtype.layout.part;
  const char* sign = format.is_signed ? "A signed" : "An unsigned";
  if (dtype.kind == "complex") return Message("Two {} values, the real part first.", dtype.part);
  if (dtype.kind == "opaque") return Message("{} uninterpreted bits.", format.width_bits);
  if (dtype.kind == "bool") return "False or true, in one byte.";
  if (dtype.kind == "codebook")
    return Message("One of the listed values, by a code of {} bits.", format.width_bits);
  if (dtype.kind == "fixed") {
    return Message("{} {}-bit number in units of 2^-{}.", sign, format.width_bits,
                   format.fraction_bits);
  }
  if (dtype.kind == "float") {
    return Message("{} float with {} exponent and {} mantissa bits.", sign, format.exponent_bits,
                   format.mantissa_bits);
  }
  return Message("{} {}-bit {}integer.", sign, format.width_bits,
                 dtype.kind == "quantized" ? "quantized " : "");
}

}  // namespace

void Reader::ReadDTypes(const Value& section) {
  std::vector<std::pair<Value, std::size_t>> added;
  for (const Value& unnamed : section.Entries()) {
    const Value entry = unnamed.About(unnamed.key());
    const DTypeSpec* inherited = FindDType(entry.key());
    if (inherited != nullptr && inherited->name == entry.key() && !entry["id"] && !entry["kind"] &&
        !entry["like"]) {
      if (entry.Expect({}, {"aliases", "codes"}) && entry.Entries().empty()) {
        entry.Error("it adds nothing to the inherited dtype; give it aliases or codes");
      }
      ReadAliases(entry["aliases"], inherited - model_.dtypes.data());
    } else if (model_.dtypes.size() == kMaxDTypes) {
      entry.Error("the schema is past the limit of {} dtypes; remove some", kMaxDTypes);
      break;
    } else {
      added.emplace_back(entry, model_.dtypes.size());
      ReadDType(entry);
    }
  }
  // A complex dtype may come before its part.
  for (const auto& [entry, index] : added) {
    DTypeSpec& dtype = model_.dtypes[index];
    if (dtype.kind == "complex") ResolveComplex(entry, dtype);
    ReadCppType(entry, dtype);
    dtype.doc = entry["doc"].Prose(Describe(dtype));
  }
}

// A dtype with mistakes is still added, so that references to it are no further mistakes.
void Reader::ReadDType(const Value& entry) {
  const std::size_t index = model_.dtypes.size();
  DTypeSpec& dtype = model_.dtypes.emplace_back();
  dtype.name = entry.key();
  dtype.location = entry.location();
  dtype.is_builtin = is_builtin_;
  dtype_index_.emplace(dtype.name, index);

  if (entry["like"]) {
    ReadLike(entry["like"], dtype);
  } else if (const auto kind = entry["kind"].Choice(kKinds)) {
    dtype.kind = kKinds[*kind];
  }
  ExpectKeys(entry, dtype.kind);
  if (!entry["like"] && !dtype.kind.empty() && dtype.kind != "complex") ReadFormat(entry, dtype);
  // `bool` is the one keyword that is fit to be a name, since it names that very type.
  const bool is_native_bool =
      dtype.name == "bool" && (entry["cpp_type"] || entry["like"]) && dtype.kind == "bool";
  const auto claim = [&](const std::string& what) {
    return scope_.Claim(entry, what, dtype.name, "choose another name");
  };
  if (CheckName(entry, dtype.name) && (is_native_bool || CheckNotKeyword(entry, dtype.name)) &&
      claim("the name '" + dtype.name + "'") &&
      claim("the constant DType::k" + Camel(dtype.name)) &&
      claim("the C name DTYPE_" + Shout(dtype.name)) &&
      claim("the C++ type " + Camel(dtype.name) + "Imm") && !entry["cpp_type"]) {
    dtype.cpp_type = dtype.name;
  }
  ReadId(entry["id"], dtype);
  ReadAliases(entry["aliases"], index);
}

void Reader::ReadLike(const Value& name, DTypeSpec& dtype) {
  const auto text = name.Text();
  if (!text) return;
  std::vector<std::string_view> names;
  for (const DTypeSpec& builtin : Builtin().dtypes) {
    if (builtin.name == *text || std::ranges::count(builtin.aliases, *text) != 0) {
      dtype.like = builtin.name;
      dtype.kind = builtin.kind;
      dtype.layout = builtin.layout;
      dtype.codebook = builtin.codebook;
      dtype.part = builtin.part;
      return;
    }
    names.emplace_back(builtin.name);
  }
  name.Error("'{}' is no built-in dtype; {}", Printable(*text),
             Suggest(*text, names, "`dtypekit info` lists them"));
}

void Reader::ReadId(const Value& value, DTypeSpec& dtype) {
  const auto id = value.Integer(is_builtin_ ? 1 : 0);
  if (!id) return;
  dtype.id = *id;
  dtype.has_own_id = !is_builtin_ && *id < kFirstUserId;
  if (dtype.has_own_id && model_.extends_builtin) {
    value.Error(
        "id {} is below {}, where the built-in dtypes are; use {} or more, or drop 'extends' and "
        "take built-in layouts with 'like'",
        *id, kFirstUserId, kFirstUserId);
  } else {
    scope_.Claim(value, Message("id {}", *id), dtype.name, "use an id that no dtype has ever had");
  }
}

void Reader::ReadAliases(const Value& list, std::size_t index) {
  DTypeSpec& dtype = model_.dtypes[index];
  for (const Value& item : list.Items()) {
    if (dtype.aliases.size() == kMaxAliases) {
      item.Error("it is past the limit of {} aliases; remove some", kMaxAliases);
      break;
    }
    const auto alias = item.Text();
    if (alias && CheckName(item, *alias) &&
        scope_.Claim(item, "the name '" + *alias + "'", dtype.name, "choose another alias")) {
      dtype.aliases.push_back(*alias);
      dtype_index_.emplace(*alias, index);
    }
  }
}

void Reader::ResolveComplex(const Value& entry, DTypeSpec& dtype) {
  if (!dtype.like.empty()) {
    const auto own =
        std::ranges::find(model_.dtypes, Layout{dtype.layout.part}, &DTypeSpec::layout);
    if (own != model_.dtypes.end()) {
      dtype.part = own->name;
    } else {
      entry["like"].Error("no dtype can be its part; add one with 'like: {}'", dtype.part);
    }
    return;
  }
  const DTypeSpec* part = ResolveDType(entry["part"]);
  if (part == nullptr) return;
  const int width = part->layout.part.width_bits;
  if (part->kind != "float" || (width > 0 && width < 16)) {
    entry["part"].Error("{} cannot be a part; use a float of 16, 32 or 64 bits",
                        Printable(part->name));
    return;
  }
  dtype.part = part->name;
  dtype.layout = {part->layout.part, 2};
}

void Reader::ReadCppType(const Value& entry, DTypeSpec& dtype) {
  const Value where = entry["cpp_type"];
  if (where) dtype.cpp_type = where.Text().value_or("");
  if ((dtype.cpp_type.empty() && !where) || dtype.layout.part.width_bits == 0) return;
  const std::string& type = dtype.cpp_type;
  const std::string native = NativeType(dtype);
  // A C++ type stands for one dtype, so only the first that is like a native one gets it.
  dtype.is_native =
      !native.empty() && (where ? type == native || "std::" + type == native
                                : !dtype.like.empty() && !scope_.IsTaken("the C++ type " + native));
  if (dtype.is_native) {
    dtype.cpp_type = native;
  } else if (where && NamesExistingType(type)) {
    where.Error(
        "cpp_type '{}' is not a native type with this layout; write {}a name for the "
        "generated class, or leave it out",
        Printable(type), native.empty() ? "" : native + " or ");
    return;
  } else if (!CheckIdentifier(where, type) || !CheckClassName(where, type)) {
    return;
  }
  scope_.Claim(where ? where : entry, "the C++ type " + type, dtype.name,
               "give it another cpp_type");
}

const DTypeSpec* Reader::FindDType(std::string_view name) const {
  const auto found = dtype_index_.find(std::string(name));
  return found == dtype_index_.end() ? nullptr : &model_.dtypes[found->second];
}

const DTypeSpec* Reader::ResolveDType(const Value& name) const {
  const auto text = name.Text();
  if (!text) return nullptr;
  if (const DTypeSpec* dtype = FindDType(*text)) return dtype;
  std::vector<std::string_view> names;
  for (std::size_t i = 0; i < model_.dtypes.size() && !problems_.IsFull(); ++i) {
    names.emplace_back(model_.dtypes[i].name);
  }
  name.Error("unknown dtype '{}'; {}", Printable(*text),
             Suggest(*text, names,
                     model_.extends_builtin ? "define it under 'dtypes'"
                                            : "define it, or add 'extends: builtin'"));
  return nullptr;
}

}  // namespace dtypekit::schema
