# The public targets, and the functions with which each folder adds to them.

# The enums, scalars and declarations. Nothing to link.
add_library(dtypekit_headers INTERFACE)
add_library(dtypekit::headers ALIAS dtypekit_headers)
set(DTYPEKIT_INCLUDE_ROOTS runtime/include generated/cpp generated/c)
foreach(root IN LISTS DTYPEKIT_INCLUDE_ROOTS)
  target_include_directories(dtypekit_headers
                             INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${root}>)
endforeach()
target_compile_features(dtypekit_headers INTERFACE cxx_std_17)
# Device code may then call all that is constexpr, such as TryConvert.
target_compile_options(dtypekit_headers INTERFACE
                       $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:--expt-relaxed-constexpr>)

# A private copy of fmt, in a namespace of its own so that it cannot clash with the user's.
add_library(dtypekit_fmt STATIC ${PROJECT_SOURCE_DIR}/cmake/fmt.cc)
target_include_directories(dtypekit_fmt SYSTEM PUBLIC
                           $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(dtypekit_fmt PUBLIC "FMT_END_NAMESPACE=}}"
                           "FMT_BEGIN_NAMESPACE=namespace fmt { inline namespace for_dtypekit {")
target_compile_features(dtypekit_fmt PUBLIC cxx_std_20)
target_compile_options(dtypekit_fmt PRIVATE -Os -ffunction-sections)

# How all of our own code is compiled. It sees nothing generated.
add_library(dtypekit_internal INTERFACE)
target_include_directories(dtypekit_internal INTERFACE ${PROJECT_SOURCE_DIR}/runtime
                                                       ${PROJECT_SOURCE_DIR}/runtime/include)
target_compile_features(dtypekit_internal INTERFACE cxx_std_20)
target_link_libraries(dtypekit_internal INTERFACE dtypekit_fmt)
# The kernels are vectorized by hand, so -O3 only costs build time and size. A parent project
# that names no build type still gets fast ones.
target_compile_options(dtypekit_internal INTERFACE
  -Wall -Wextra $<$<BOOL:${DTYPEKIT_WERROR}>:-Werror> $<$<OR:$<CONFIG:Release>,$<CONFIG:>>:-O2>
  -ffunction-sections -fdata-sections)

# Both libraries are linked from the same objects.
add_library(dtypekit_shared SHARED $<TARGET_OBJECTS:dtypekit_fmt>)
add_library(dtypekit_static STATIC $<TARGET_OBJECTS:dtypekit_fmt>)
add_library(dtypekit::shared ALIAS dtypekit_shared)
add_library(dtypekit::static ALIAS dtypekit_static)
if(DTYPEKIT_STATIC)
  add_library(dtypekit::dtypekit ALIAS dtypekit_static)
else()
  add_library(dtypekit::dtypekit ALIAS dtypekit_shared)
endif()
foreach(library dtypekit_shared dtypekit_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME dtypekit LINKER_LANGUAGE CXX)
  target_link_libraries(${library} PUBLIC dtypekit_headers
                                   PRIVATE $<BUILD_INTERFACE:Threads::Threads>)
endforeach()
set_target_properties(dtypekit_shared PROPERTIES VERSION ${PROJECT_VERSION}
                                                 SOVERSION ${PROJECT_VERSION_MAJOR}
                                                 BUILD_RPATH $ORIGIN) # for libdtypekit_cuda
if(CMAKE_EXECUTABLE_FORMAT STREQUAL ELF)
  set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  set_target_properties(dtypekit_shared PROPERTIES LINK_DEPENDS ${exports})
  # With -Bsymbolic-functions the C interface reaches the C++ one without the PLT. The pool's
  # threads outlive dlclose, so the library must stay loaded.
  target_link_options(dtypekit_shared PRIVATE
                      LINKER:--version-script=${exports},--gc-sections,-Bsymbolic-functions,-z,nodelete)
endif()

# All that is installed, without the tests.
add_custom_target(dtypekit_product)
add_dependencies(dtypekit_product dtypekit_shared dtypekit_static)

# dtypekit_add_component(<name> SOURCES <file>... [LIBRARIES <third party>...] [BOOTSTRAP])
# Makes the object library dtypekit_<name> and joins it to libdtypekit. The generator itself is
# built from BOOTSTRAP components, which therefore cannot include generated headers.
function(dtypekit_add_component name)
  cmake_parse_arguments(PARSE_ARGV 1 arg BOOTSTRAP "" "SOURCES;LIBRARIES")
  set(target dtypekit_${name})
  add_library(${target} OBJECT ${arg_SOURCES})
  target_link_libraries(${target} PUBLIC dtypekit_internal ${arg_LIBRARIES})
  if(NOT arg_BOOTSTRAP)
    target_link_libraries(${target} PUBLIC dtypekit_headers)
  endif()
  foreach(library dtypekit_shared dtypekit_static)
    target_sources(${library} PRIVATE $<TARGET_OBJECTS:${target}>)
    foreach(dependency IN LISTS arg_LIBRARIES)
      target_link_libraries(${library} PRIVATE $<BUILD_INTERFACE:${dependency}>)
    endforeach()
  endforeach()
endfunction()

# Installs the Python package of the generator into <folder>. In the source tree, the headers that
# it copies into a standalone layer are behind a link.
function(dtypekit_install_generator folder)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/codegen/dtypekit_codegen DESTINATION ${folder}
          PATTERN __pycache__ EXCLUDE REGEX "/dtypekit_codegen/include$" EXCLUDE)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/runtime/include DESTINATION ${folder}/dtypekit_codegen)
endfunction()

# dtypekit_add_test(<name> SOURCES <file>... [LIBRARIES <target>...])
# Makes the doctest program <name>_test. Link dtypekit::static, or only the components it needs.
# Cases in the suite "long" become a second test, labelled long. Each must hold some.
function(dtypekit_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  set(target ${name}_test)
  add_executable(${target} ${arg_SOURCES})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(${target} PRIVATE DTYPEKIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${target} PRIVATE dtypekit_test_main dtypekit_internal dtypekit_headers
                                          ${arg_LIBRARIES})
  add_test(NAME ${name} COMMAND ${target} --test-suite-exclude=long)
  add_test(NAME ${name}_long COMMAND ${target} --test-suite=long)
  set_tests_properties(${name}_long PROPERTIES LABELS long TIMEOUT 14400)
  # doctest passes when no case matches.
  set_tests_properties(${name} ${name}_long PROPERTIES FAIL_REGULAR_EXPRESSION "test cases: +0 ")
endfunction()
