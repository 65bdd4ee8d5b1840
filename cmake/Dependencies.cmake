# Each library is the parent project's, else an installed one, else conda-forge's if there is a
# program to install it with, else a pinned release from GitHub.

include(FetchContent)

# conda-forge's libraries are shared, and only dtypekit's own install rules bring them along.
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CROSSCOMPILING)
  find_program(DTYPEKIT_CONDA NAMES micromamba mamba conda
               DOC "Installs the libraries that are missing. With OFF they come from GitHub")
endif()
set(DTYPEKIT_CONDA_PREFIX ${PROJECT_BINARY_DIR}/_deps/conda)

# Installs all the libraries of environment.yml, which takes hardly longer than one.
function(dtypekit_install_from_conda)
  if(EXISTS ${DTYPEKIT_CONDA_PREFIX}/.ready)
    return()
  endif()
  file(READ ${PROJECT_SOURCE_DIR}/environment.yml text)
  string(REGEX MATCH "# Libraries.*# Tools" text "${text}")
  string(REGEX MATCHALL "  - [^\r\n]+" libraries "${text}")
  list(TRANSFORM libraries REPLACE "^  - " "")
  message(NOTICE "dtypekit: installing libraries from conda-forge into ${DTYPEKIT_CONDA_PREFIX}")
  file(REMOVE_RECURSE ${DTYPEKIT_CONDA_PREFIX})
  execute_process(COMMAND ${DTYPEKIT_CONDA} create --quiet --yes --prefix ${DTYPEKIT_CONDA_PREFIX}
                          --no-deps --override-channels --channel conda-forge ${libraries}
                  RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "dtypekit: ${DTYPEKIT_CONDA} could not install the libraries. To fetch them "
                        "from GitHub instead, pass -DDTYPEKIT_CONDA=OFF, or for pip "
                        "-Ccmake.define.DTYPEKIT_CONDA=OFF")
  endif()
  file(TOUCH ${DTYPEKIT_CONDA_PREFIX}/.ready)
endfunction()

# dtypekit_require(<target> <package> [MINIMUM <version>] RELEASE <GitHub repository> <tag>
#                  {HEADERS <folder> | OPTIONS <NAME>=<value>...})
# Of a fetched library with HEADERS nothing is configured, so it cannot disturb the build. The
# others are built as static libraries with their OPTIONS.
function(dtypekit_require target package)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "MINIMUM;HEADERS" "RELEASE;OPTIONS")
  if(NOT TARGET ${target} AND NOT TARGET ${package})
    find_package(${package} ${arg_MINIMUM} CONFIG QUIET GLOBAL)
  endif()

  if(NOT TARGET ${target} AND NOT TARGET ${package} AND DTYPEKIT_CONDA)
    dtypekit_install_from_conda()
    find_package(${package} ${arg_MINIMUM} CONFIG REQUIRED GLOBAL
                 PATHS ${DTYPEKIT_CONDA_PREFIX} NO_DEFAULT_PATH)
  endif()

  if(NOT TARGET ${target} AND NOT TARGET ${package})
    list(JOIN arg_RELEASE /archive/refs/tags/ archive)
    message(NOTICE "dtypekit: found no ${package} ${arg_MINIMUM}, so fetching it")
    # With a SOURCE_SUBDIR that does not exist, FetchContent only downloads.
    FetchContent_Declare(${package} URL https://github.com/${archive}.tar.gz SOURCE_SUBDIR none)
    FetchContent_MakeAvailable(${package})
    FetchContent_GetProperties(${package} SOURCE_DIR source BINARY_DIR binary)
    if(arg_HEADERS)
      add_library(${target} INTERFACE IMPORTED GLOBAL)
      target_include_directories(${target} INTERFACE ${source}/${arg_HEADERS})
    else()
      foreach(setting IN LISTS arg_OPTIONS ITEMS BUILD_SHARED_LIBS=OFF BUILD_TESTING=OFF)
        string(REPLACE "=" ";" setting ${setting})
        set(${setting})
      endforeach()
      set(CMAKE_POLICY_DEFAULT_CMP0077 NEW) # option() honours the variables above
      set(CMAKE_POLICY_DEFAULT_CMP0126 NEW) # and so does set(CACHE)
      set(CMAKE_POLICY_VERSION_MINIMUM 3.5) # CMake 4 refuses yaml-cpp 0.8.0 without it
      string(APPEND CMAKE_CXX_FLAGS " -include cstdint") # yaml-cpp 0.8.0 forgets it; GCC 15 minds
      add_subdirectory(${source} ${binary} EXCLUDE_FROM_ALL SYSTEM)
    endif()
  endif()

  # Built from source, Highway lacks the name that its installed package has.
  if(NOT TARGET ${target})
    add_library(${target} ALIAS ${package})
  endif()
endfunction()

find_package(Threads REQUIRED)

dtypekit_require(fmt::fmt-header-only fmt MINIMUM 11 RELEASE fmtlib/fmt 12.2.0 HEADERS include)
if(NOT DTYPEKIT_BOOTSTRAP)
  dtypekit_require(hwy::hwy hwy MINIMUM 1.2 RELEASE google/highway 1.4.0
    OPTIONS HWY_ENABLE_CONTRIB=OFF HWY_ENABLE_EXAMPLES=OFF HWY_ENABLE_INSTALL=OFF HWY_ENABLE_TESTS=OFF)
  dtypekit_require(Taskflow::Taskflow Taskflow MINIMUM 4 RELEASE taskflow/taskflow v4.0.0 HEADERS .)
  # DLPack's package reports version 0.6 whatever its release, so no minimum can be asked for.
  dtypekit_require(dlpack::dlpack dlpack RELEASE dmlc/dlpack v1.3 HEADERS include)
endif()

if(NOT DTYPEKIT_CAST_ONLY)
  dtypekit_require(yaml-cpp::yaml-cpp yaml-cpp MINIMUM 0.8 RELEASE jbeder/yaml-cpp 0.8.0
    OPTIONS YAML_CPP_BUILD_CONTRIB=OFF YAML_CPP_BUILD_TOOLS=OFF YAML_CPP_INSTALL=OFF)
  dtypekit_require(nlohmann_json::nlohmann_json nlohmann_json MINIMUM 3.11
                   RELEASE nlohmann/json v3.12.0 HEADERS include)
  if(DTYPEKIT_BUILD_CLI)
    dtypekit_require(CLI11::CLI11 CLI11 MINIMUM 2.4 RELEASE CLIUtils/CLI11 v2.7.2 HEADERS include)
  endif()
endif()

if(DTYPEKIT_BUILD_TESTS)
  dtypekit_require(doctest::doctest doctest MINIMUM 2.4 RELEASE doctest/doctest v2.5.2 HEADERS .)
endif()
