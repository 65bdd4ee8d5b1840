# What ./dev builds and tests with, beside the system's C++20 compiler.
name: dtypekit
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Libraries
  - cli11 >=2.4
  - dlpack >=1.3
  - doctest >=2.4
  - fmt >=11
  - libhwy >=1.2
  - nlohmann_json >=3.11
  - taskflow 4.*
  - yaml-cpp 0.8.*
  # Tools. Keep the Python ones in step with the dependency groups of pyproject.toml.
  - cmake >=3.25
  - ninja
  - python 3.12.*
  - pip
  - jinja2 >=3.1
  - nanobind >=2.9
  - numpy >=2
  - pytest >=9
  - jsonschema
  - eigen >=3.4  # for the tests of eigen.hpp
  - pyyaml
  - flatbuffers >=24  # the tests compare with flatc
  # The parsers of `dtypekit check`
  - pip:
      - libclang>=18
      - grpcio-tools
      - jaxlib>=0.7  # for the header of XLA's foreign function interface
      - ml_dtypes>=0.7  # for the tests
      - mypy==1.20.*  # for the tests
      - tree-sitter>=0.25
      - tree-sitter-c-sharp
      - tree-sitter-go
      - tree-sitter-java
      - tree-sitter-kotlin>=1.1
      - tree-sitter-rust
      - tree-sitter-swift>=0.7
      - tree-sitter-typescript
