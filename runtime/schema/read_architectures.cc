// The section `architectures`, of a user's schema or of schema/architectures.yaml.
#include <algorithm>
#include <map>
#include <stdexcept>

#include "schema/architecture_spec.hpp"
#include "schema/load.hpp"
#include "schema/value.hpp"

namespace dtypekit::schema {

namespace {

constexpr std::size_t kMaxArchitectures = 256;  // in a user's schema
constexpr std::size_t kMaxNames = 1024;         // in one list, with the braces written out
constexpr std::size_t kMaxLineBytes = 2048;
constexpr std::string_view kSectionLine = "\narchitectures:\n";

// Adds each of the choices in "a,b>c" to each name.
std::vector<NameSpec> Extend(const std::vector<NameSpec>& names, std::string_view choices) {
  std::vector<NameSpec> longer;
  for (std::size_t begin = 0; begin <= choices.size();) {
    const std::size_t end = std::min(choices.find(',', begin), choices.size());
    const std::string_view choice = choices.substr(begin, end - begin);
    const std::size_t arrow = choice.find('>');
    for (NameSpec name : names) {
      name.stored += choice.substr(0, arrow);
      name.loaded += arrow == std::string_view::npos ? choice : choice.substr(arrow + 1);
      longer.push_back(std::move(name));
    }
    begin = end + 1;
  }
  return longer;
}

// The names that a line such as "layers.#.{fc1,dense>fc2}" stands for. None after a mistake.
std::vector<NameSpec> Expand(const Value& item, std::size_t max_names) {
  const std::string line = item.Text().value_or("");
  std::vector<NameSpec> names(1);
  for (std::string_view rest = line; !rest.empty();) {
    const bool is_braced = rest.front() == '{';
    const std::size_t end = rest.find(is_braced ? '}' : '{');
    const std::string_view text = rest.substr(0, end).substr(is_braced ? 1 : 0);
    if ((is_braced && end == std::string_view::npos) ||
        text.find_first_of(is_braced ? "{" : "},>") != std::string_view::npos) {
      item.Error("'{}' is not a name; write choices as {{a,b}} and a rename as {{stored>loaded}}",
                 Printable(line));
      return {};
    }
    if (line.size() > kMaxLineBytes ||
        names.size() * (std::ranges::count(text, ',') + 1) > max_names) {
      item.Error("past the limit of {} bytes in a line and {} names in a list; use # for numbers",
                 kMaxLineBytes, kMaxNames);
      return {};
    }
    names = Extend(names, text);
    rest.remove_prefix(text.size() + (is_braced ? 2 : 0));
  }
  for (const NameSpec& name : names) {
    if (std::ranges::count(name.stored, '#') == std::ranges::count(name.loaded, '#')) continue;
    item.Error("a rename in '{}' adds or drops a #; keep one for each number", Printable(line));
    return {};
  }
  return names;
}

// Leaves what `like` gave if the key is absent.
void ReadNames(const Value& list, std::vector<NameSpec>& names) {
  if (list) names.clear();
  for (const Value& item : list.Items()) {
    std::ranges::move(Expand(item, kMaxNames - names.size()), std::back_inserter(names));
  }
}

ExpertsSpec ReadExperts(const Value& value) {
  constexpr std::string_view kLoadings[] = {"stacked", "merged", "split"};
  ExpertsSpec experts;
  if (value.Entries().empty() || !value.Expect({"modules", "loaded"}, {"stacks", "transposed"})) {
    return experts;
  }
  ReadNames(value["modules"], experts.modules);
  experts.loading =
      static_cast<ExpertsSpec::Loading>(value["loaded"].Choice(kLoadings).value_or(0));
  experts.is_transposed = value["transposed"].Bool().value_or(false);
  for (const Value& stack : value["stacks"].Entries()) {
    experts.stacks.push_back({std::string(stack.key()), stack.Texts()});
    if (experts.stacks.back().matrices.empty()) stack.Error("a stack needs a matrix; name one");
  }
  return experts;
}

// What stands before the entries.
struct Header {
  LoaderSpec loader;
  std::map<std::string, std::string> causes;
};

// The tests read every entry, so only a broken build has mistakes here.
void Require(const Problems& problems) {
  if (!problems.empty()) throw std::logic_error(problems.ToString());
}

const Header& BuiltinHeader() {
  static const Header kHeader = [] {
    const std::string_view text = PartText("architectures");
    Problems problems;
    const Document document(kBuiltinName, text.substr(0, text.find(kSectionLine)), problems);
    const Value root(document);
    Header header{{root["presets"].Texts(), root["vllm"]["plain"].Texts(), {}}, {}};
    for (const Value& group : root["vllm"]["fused"].Items()) {
      header.loader.fused.push_back(group.Texts());
    }
    for (const Value& cause : root["causes"].Entries()) {
      header.causes.emplace(cause.key(), cause.Prose());
    }
    Require(problems);
    return header;
  }();
  return kHeader;
}

ArchitectureSpec ReadBase(const Value& like, const std::vector<ArchitectureSpec>& earlier) {
  const std::optional<std::string> name = like.Text();
  if (!name) return {};
  const auto found = std::ranges::find(earlier, *name, &ArchitectureSpec::name);
  if (found != earlier.end()) return *found;
  if (auto builtin = FindBuiltinArchitecture(*name)) return *std::move(builtin);
  like.Error("there is no architecture '{}'; name a built-in model type or an earlier entry",
             Printable(*name));
  return {};
}

ArchitectureSpec ReadArchitecture(const Value& entry,
                                  const std::vector<ArchitectureSpec>& earlier) {
  entry.Expect({}, {"like", "prefix", "parts", "linear", "plain", "tied", "float32", "not_float16",
                    "experts", "fails"});
  ArchitectureSpec spec = ReadBase(entry["like"], earlier);
  spec.name = entry.key();
  spec.is_builtin = false;
  spec.prefix = entry["prefix"].Prose(spec.prefix);
  if (entry["parts"]) spec.parts = entry["parts"].Texts();
  ReadNames(entry["linear"], spec.linear);
  ReadNames(entry["plain"], spec.plain);
  ReadNames(entry["tied"], spec.tied);
  ReadNames(entry["float32"], spec.float32);
  ReadNames(entry["not_float16"], spec.not_float16);
  if (entry["experts"]) spec.experts = ReadExperts(entry["experts"]);
  if (entry["fails"]) spec.failures.clear();
  for (const Value& failure : entry["fails"].Entries()) {
    const auto& causes = BuiltinHeader().causes;
    const std::string key(failure.key());
    spec.failures.push_back({causes.contains(key) ? causes.at(key) : key, failure.Texts()});
  }
  return spec;
}

// From the line "  NAME:" up to the next that is indented as little. Empty if there is none.
std::string_view CutEntry(std::string_view model_type) {
  if (model_type.empty() || model_type.find_first_of(" \n") != std::string_view::npos) return {};
  const std::string_view text = PartText("architectures");
  const std::size_t begin = text.find(fmt::format("\n  {}:", model_type), text.find(kSectionLine));
  if (begin == std::string_view::npos) return {};
  std::size_t end = text.find('\n', begin + 1);
  while (text.substr(end + 1).starts_with("   ")) end = text.find('\n', end + 1);
  return text.substr(begin, end - begin);
}

}  // namespace

const LoaderSpec& BuiltinLoaderSpec() { return BuiltinHeader().loader; }

std::optional<ArchitectureSpec> FindBuiltinArchitecture(std::string_view model_type) {
  const std::string_view text = CutEntry(model_type);
  if (text.empty()) return std::nullopt;
  Problems problems;
  const Document document(kBuiltinName, text, problems);
  const Value entry = Value(document)[model_type];
  if (!entry) return std::nullopt;
  ArchitectureSpec spec = ReadArchitecture(entry, {});
  Require(problems);
  spec.is_builtin = true;
  return spec;
}

void ReadArchitectures(const Value& section, std::vector<ArchitectureSpec>& architectures) {
  for (const Value& entry : section.Entries()) {
    if (architectures.size() == kMaxArchitectures) {
      entry.Error("past the limit of {} architectures; remove some", kMaxArchitectures);
      return;
    }
    ArchitectureSpec spec = ReadArchitecture(entry.About(entry.key()), architectures);
    std::erase_if(architectures, [&](const auto& other) { return other.name == spec.name; });
    architectures.push_back(std::move(spec));
  }
}

}  // namespace dtypekit::schema
