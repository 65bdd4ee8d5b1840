#include "schema/load.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <deque>
#include <filesystem>
#include <memory>
#include <system_error>

#include "schema/reader.hpp"

namespace dtypekit::schema {

namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxChain = 16;

// Stops just past the limit, which the document then reports.
std::error_code ReadBytes(const std::string& path, std::string& bytes) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"),
                                                             &std::fclose);
  if (file == nullptr) return {errno, std::generic_category()};
  char buffer[1 << 14];
  while (bytes.size() <= kMaxFileBytes && !std::feof(file.get())) {
    const std::size_t size = std::fread(buffer, 1, sizeof buffer, file.get());
    if (std::ferror(file.get())) return {errno, std::generic_category()};
    bytes.append(buffer, size);
  }
  return {};
}

// Adds the file that the last of `chain` extends. False after a mistake.
bool Extend(std::deque<Document>& chain, const Value& extends, bool from_file,
            std::string_view builtin, Model& model) {
  Problems& problems = chain.back().problems();
  const auto target = extends.Text();
  if (!target) return false;
  if (*target == "builtin") {
    chain.emplace_back(kBuiltinName, builtin, problems);
    return true;
  }
  const std::string path = (fs::path(chain.back().name()).parent_path() / *target).string();
  std::string bytes;
  std::error_code error;
  const auto is_same = [&](const std::string& file) { return fs::equivalent(file, path, error); };
  if (!from_file) {
    extends.Error("text can extend only 'builtin'; load the schema from a file");
  } else if (std::any_of(model.files.begin(), model.files.end(), is_same)) {
    std::string cycle;
    for (const std::string& file : model.files) cycle += file + " -> ";
    extends.Error("'extends' goes round in a cycle, {}{}; remove one of them", cycle, path);
  } else if (chain.size() == kMaxChain) {
    extends.Error("'extends' is past the limit of {} files; merge some", kMaxChain);
  } else if (error = ReadBytes(path, bytes); error) {
    constexpr std::string_view kKeyword[] = {"builtin"};
    extends.Error("cannot read '{}': {}; {}", Printable(*target), error.message(),
                  Suggest(*target, kKeyword, "write 'builtin' or a path from this file's folder"));
  } else {
    model.files.push_back(path);
    chain.emplace_back(path, bytes, problems);
    return true;
  }
  return false;
}

// `builtin` is the text that `extends: builtin` stands for.
LoadResult LoadOver(std::string_view builtin, std::string_view text, const std::string& name,
                    bool from_file) {
  LoadResult result;
  Model& model = result.model;
  Problems problems;
  std::deque<Document> chain;
  chain.emplace_back(name, text, problems);
  if (from_file) model.files.push_back(name);

  // Without its base, a file's every reference would look like a mistake.
  bool is_whole = true;
  while (is_whole && Value(chain.back())["extends"]) {
    is_whole = Extend(chain, Value(chain.back())["extends"], from_file, builtin, model);
  }
  if (is_whole && chain.back().root() != nullptr) {
    Reader reader(model, problems);
    for (auto document = chain.rbegin(); document != chain.rend(); ++document) {
      const Value root(*document);
      model.is_builtin = root["builtin"].Bool().value_or(false);
      model.extends_builtin |= model.is_builtin;
      reader.ReadFile(root, model.is_builtin);
    }
    reader.Finish();
    if (model.dtypes.empty() && problems.empty()) {
      problems.Add({name, 1}, "the schema has no dtypes; add 'extends: builtin' or 'dtypes:'");
    }
  }
  result.errors = problems.ToString();
  return result;
}

// A stored schema may define a name or a code that has been built in since. It keeps its meaning.
LoadResult Load(std::string_view text, const std::string& name, bool from_file) {
  LoadResult result = LoadOver(PartText("dtypes"), text, name, from_file);
  if (result.errors.empty() || !result.model.extends_builtin) return result;
  LoadResult as_released = LoadOver(PartText("released"), text, name, from_file);
  return as_released.errors.empty() ? std::move(as_released) : std::move(result);
}

}  // namespace

Reader::Reader(Model& model, Problems& problems) : model_(model), problems_(problems) {
  scope_.Reserve("the name 'undefined'");
  for (const char* name : {"DTYPE_UNDEFINED", "SCHEMA_HASH", "SCHEMA_TEXT", "dtype_at",
                           "dtype_describe", "dtype_description", "dtype_find"}) {
    scope_.Reserve(Message("the C name {}", name));
  }
  scope_.Reserve("the ecosystem k" + Camel(kOwnEcosystem));
  // Classes and files of the mirrors, and those of Java and Python that they use.
  for (const char* type :
       {"Dtype", "Ecosystem", "Schema", "Enum", "IntEnum", "Integer", "List", "Map", "Object",
        "Optional", "String", "Locale", "IllegalArgumentException", "TypeVar", "ValueError"}) {
    scope_.Reserve(Message("the C++ type {}", type));
  }
}

void Reader::ReadFile(const Value& root, bool is_builtin) {
  is_builtin_ = is_builtin;
  root.Expect({},
              {"extends", "builtin", "dtypes", "enums", "block_formats", "ecosystems", "kernels",
               "mirrors", "checks", "checkpoint_methods", "checkpoint_layouts", "architectures"});
  ReadDTypes(root["dtypes"]);
  ReadEnums(root["enums"]);
  ReadKernels(root["kernels"]);
  TakeBuiltinCodes(root["dtypes"]);
  ReadEcosystems(root["ecosystems"]);
  ReadBlockFormats(root["block_formats"]);
  if (root["dtypes"].IsMap()) {
    for (const Value& entry : root["dtypes"].Entries()) {
      const DTypeSpec* dtype = FindDType(entry.key());
      if (dtype != nullptr) ReadCodes(entry.About(entry.key())["codes"], *dtype);
    }
  }
  for (const Value& item : root["mirrors"].Items()) ReadMirror(item);
  for (const Value& item : root["checks"].Items()) ReadCheck(item);
  ReadCheckpointMethods(root["checkpoint_methods"]);
  ReadCheckpointLayouts(root["checkpoint_layouts"]);
  ReadArchitectures(root["architectures"], model_.architectures);
}

const Model& Reader::Builtin() {
  if (is_builtin_) return model_;
  if (!builtin_) builtin_ = LoadBuiltin().model;
  return *builtin_;
}

void Reader::Finish() {
  for (const EcosystemSpec& ecosystem : model_.ecosystems) CheckEntries(ecosystem);
  std::sort(model_.dtypes.begin(), model_.dtypes.end(),
            [](const DTypeSpec& a, const DTypeSpec& b) { return a.id < b.id; });
}

LoadResult LoadFile(const std::string& path) {
  std::string bytes;
  if (const std::error_code error = ReadBytes(path, bytes)) {
    return {{}, Message("{}: cannot read the schema: {}", path, error.message()), true};
  }
  return Load(bytes, path, true);
}

LoadResult LoadText(std::string_view text, const std::string& name) {
  return Load(text, name, false);
}

LoadResult LoadBuiltin() { return LoadText(PartText("dtypes"), kBuiltinName); }

LoadResult LoadPart(std::string_view text) {
  LoadResult result;
  Problems problems;
  const Document document(kBuiltinName, text, problems);
  if (document.root() != nullptr) Reader(result.model, problems).ReadFile(Value(document), true);
  result.errors = problems.ToString();
  return result;
}

}  // namespace dtypekit::schema
