// The contents of schema/gguf.yaml, whose comments explain each field.
#ifndef DTYPEKIT_SCHEMA_GGUF_RULES_HPP_
#define DTYPEKIT_SCHEMA_GGUF_RULES_HPP_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "schema/model.hpp"

namespace dtypekit::schema {

// Entries refer to each other by name, and every such name exists. An empty one stands for none.
struct GgufRules {
  template <typename T>
  using ByName = std::map<std::string, T, std::less<>>;

  struct Type {
    std::uint32_t file_type = 0;
    std::string fallback;
    bool searches = false;
    Strings aliases;
    std::string needs;
  };
  struct ModelTest {
    Strings architectures;  // any, if empty
    ByName<std::uint32_t> keys;
  };
  struct Stay {
    std::string model;
    Strings tensors;
  };
  struct Role {
    Strings tensors;
    Strings otherwise;
    bool counts_layers = false;
  };
  struct Rule {
    std::string role;
    std::string model;
    std::uint32_t first = 0;
    std::uint32_t first_part = 0;
    bool spread = false;
    std::string type;
  };
  struct Mix {
    std::uint32_t file_type = 0;
    std::string type;
    std::vector<Rule> rules;  // starting with those of every mix
  };

  std::uint32_t quantization_version = 0;
  ByName<Type> types;
  ByName<std::vector<ModelTest>> models;
  Strings weights;
  std::uint32_t kernel_rows_under = 0;
  std::vector<Stay> stay;
  ByName<Role> roles;
  ByName<Mix> mixes;
  ByName<std::string> not_offered;

  std::string errors;  // a line for each mistake; the rest is meaningful only without any
};

// Read on first use, from the text that CMake compiles in.
const GgufRules& BuiltinGgufRules();

}  // namespace dtypekit::schema

#endif  // DTYPEKIT_SCHEMA_GGUF_RULES_HPP_
