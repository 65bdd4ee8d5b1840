# The Python package, which in the build tree is python/dtypekit. Wheel.cmake packs it.

option(DTYPEKIT_BUILD_PYTHON "Build the Python package, if its tools are found" ${PROJECT_IS_TOP_LEVEL})
if(NOT DTYPEKIT_BUILD_PYTHON OR (CMAKE_CROSSCOMPILING AND NOT SKBUILD))
  return()
endif()

# nanobind uses the stable ABI from Python 3.12 on.
find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module NumPy
             OPTIONAL_COMPONENTS Development.SABIModule)
if(Python_FOUND)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_package(nanobind CONFIG QUIET)
endif()
if(NOT nanobind_FOUND)
  set(level STATUS)
  if(SKBUILD)
    set(level FATAL_ERROR)
  endif()
  message(${level} "dtypekit: the Python package needs CMake 3.26, Python 3.11 or later with its headers, NumPy and nanobind")
  return()
endif()

nanobind_add_module(dtypekit_python STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN dtypekit
                    native/arrays.cc native/cast.cc native/checkpoints.cc native/module.cc
                    native/operation.cc
                    native/plans.cc native/quantize.cc)
target_link_libraries(dtypekit_python PRIVATE dtypekit_internal dtypekit::static dlpack::dlpack)
target_include_directories(dtypekit_python SYSTEM PRIVATE ${Python_NumPy_INCLUDE_DIRS})
target_compile_definitions(dtypekit_python PRIVATE DTYPEKIT_VERSION="${PROJECT_VERSION}")
target_link_options(dtypekit_python PRIVATE LINKER:--gc-sections,--exclude-libs,ALL)

# JAX's transformations need a header of jaxlib, and none of its code.
execute_process(COMMAND ${Python_EXECUTABLE} -c "import jaxlib; print(jaxlib.__path__[0], end='')"
                OUTPUT_VARIABLE jaxlib ERROR_QUIET)
if(jaxlib)
  target_sources(dtypekit_python PRIVATE native/xla.cc)
  target_include_directories(dtypekit_python SYSTEM PRIVATE ${jaxlib}/include)
  target_compile_definitions(dtypekit_python PRIVATE DTYPEKIT_HAS_XLA)
else()
  message(STATUS "dtypekit: without jaxlib, the Python package will not work under jax.jit")
endif()

set(package ${PROJECT_BINARY_DIR}/python/dtypekit)
set_target_properties(dtypekit_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
if(TARGET dtypekit_cuda)
  add_dependencies(dtypekit_python dtypekit_cuda)
  set_target_properties(dtypekit_python PROPERTIES BUILD_RPATH $<TARGET_FILE_DIR:dtypekit_cuda>)
endif()
file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS dtypekit/*.py dtypekit/*.pyi dtypekit/py.typed
     ${PROJECT_SOURCE_DIR}/generated/python/dtypekit/*.py)
foreach(source IN LISTS sources)
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()

if(SKBUILD)
  include(Wheel.cmake)
endif()
