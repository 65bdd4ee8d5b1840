"""A standalone layer, and the whole library, under other compilers and systems.

Highway and yaml-cpp are built from source for each. DTYPEKIT_TEST_HIGHWAY and
DTYPEKIT_TEST_YAML_CPP name folders with their sources.
"""

import os
import re
import shutil
from pathlib import Path

import pytest

from standalone.layers import WARNINGS, build, make_layer, need, random_schema, run_tests
from support.manual import DOCS, blocks
from support.schemas import run, write

pytestmark = pytest.mark.long


def sources(library):
    if not (folder := os.environ.get(f"DTYPEKIT_TEST_{library}")):
        pytest.skip(f"needs DTYPEKIT_TEST_{library}; see docs/building.md")
    return folder


def cross(system, processor, triple, *emulator):
    return {
        "CMAKE_SYSTEM_NAME": system,
        "CMAKE_SYSTEM_PROCESSOR": processor,
        "CMAKE_C_COMPILER": f"{triple}-gcc",
        "CMAKE_CXX_COMPILER": f"{triple}-g++",
        "CMAKE_CROSSCOMPILING_EMULATOR": ";".join(emulator),
        "CMAKE_EXE_LINKER_FLAGS": "-static",
    }


def definitions(settings):
    return [f"-D{name}={value}" for name, value in settings.items()]


ARM = cross("Linux", "aarch64", "aarch64-linux-gnu", "qemu-aarch64", "-cpu", "max,sve256=on")
# The programs that each needs, its settings, its flags, and a target that it must reach.
TOOLCHAINS = {
    "clang14": (["clang++-14"], {"CMAKE_CXX_COMPILER": "clang++-14"}, "", "SSE2"),
    "libc++": (["clang++-19"], {"CMAKE_CXX_COMPILER": "clang++-19"}, "-stdlib=libc++", "SSE2"),
    "aarch64": (["aarch64-linux-gnu-g++", "qemu-aarch64"], ARM, "", "SVE NEON"),
    "mingw": (
        ["x86_64-w64-mingw32-g++", "wine"],
        cross("Windows", "AMD64", "x86_64-w64-mingw32", "wine"),
        "",
        "SSE2",
    ),
    "emscripten": (["emcc", "node"], {"CMAKE_EXE_LINKER_FLAGS": ""}, "-msimd128", "WASM"),
}

PARENT = """
cmake_minimum_required(VERSION 3.18)
project(parent C CXX)
foreach(part CONTRIB EXAMPLES INSTALL TESTS)
  set(HWY_ENABLE_${part} OFF CACHE BOOL "")
endforeach()
set(BUILD_TESTING OFF CACHE BOOL "")
add_subdirectory(${HIGHWAY} highway EXCLUDE_FROM_ALL SYSTEM)
target_compile_options(hwy PRIVATE -w)
enable_testing()
add_subdirectory(layer)
"""


@pytest.mark.parametrize("name", TOOLCHAINS)
def test_a_layer_passes_its_tests(tmp_path, name):
    programs, settings, flags, target = TOOLCHAINS[name]
    need(*programs)
    if name == "emscripten":
        root = Path(run("em-config", "EMSCRIPTEN_ROOT").strip())
        settings = {"CMAKE_TOOLCHAIN_FILE": root / "cmake/Modules/Platform/Emscripten.cmake"}
    make_layer(tmp_path, random_schema(0, 4))
    write(tmp_path / "CMakeLists.txt", PARENT)
    options = definitions(settings | {"HIGHWAY": sources("HIGHWAY"), "RT_DTYPES_BUILD_TESTS": "ON"})
    folder = build(tmp_path, tmp_path / "build", *options, flags=f"{WARNINGS} {flags}")
    assert target in run_tests(folder, WINEDEBUG="-all", WINEPREFIX=str(tmp_path / "wine"))


WHOLE_LIBRARY = """
cmake_minimum_required(VERSION 3.25)
project(parent C CXX)
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions> $<$<COMPILE_LANGUAGE:CXX>:-fno-rtti>)
add_subdirectory(${DTYPEKIT} dtypekit EXCLUDE_FROM_ALL)
file(GLOB programs *.c *.cc)
foreach(program IN LISTS programs)
  cmake_path(GET program STEM name)
  add_executable(${name} ${program})
  target_link_libraries(${name} PRIVATE dtypekit::static)
endforeach()
"""


def test_the_library_for_aarch64_static_and_without_exceptions(source_dir, tmp_path):
    need("aarch64-linux-gnu-g++", "qemu-aarch64")
    examples = {}
    for page, language, suffix in [("c.md", "c", "c"), ("quantization.md", "cpp", "cc")]:
        shown = rf"^```{language}\n([^`]*)```\n\n```text\n([^`]*)```"
        for i, (code, output) in enumerate(re.findall(shown, (DOCS / page).read_text(), re.M)):
            if "main(" in code:
                examples[write(tmp_path / f"{suffix}{i}.{suffix}", code).stem] = output
    write(tmp_path / "CMakeLists.txt", WHOLE_LIBRARY)
    settings = ARM | {"DTYPEKIT": source_dir}
    for library, variable in [("hwy", "HIGHWAY"), ("yaml-cpp", "YAML_CPP")]:
        settings[f"CMAKE_DISABLE_FIND_PACKAGE_{library}"] = "ON"
        settings[f"FETCHCONTENT_SOURCE_DIR_{library.upper()}"] = sources(variable)
    folder = build(tmp_path, tmp_path / "build", *definitions(settings), flags="")
    assert {name[0:2] for name in examples} >= {"c0", "cc"}
    for name, output in examples.items():
        assert "no dynamic section" in run("readelf", "--dynamic", folder / name)
        assert run("qemu-aarch64", folder / name) == output


@pytest.mark.parametrize(
    "get",
    [
        "find_package(dtypekit REQUIRED)",
        "add_subdirectory(${DTYPEKIT} dtypekit EXCLUDE_FROM_ALL)",
        "include(FetchContent)\nFetchContent_Declare(dtypekit SOURCE_DIR ${DTYPEKIT})\n"
        "FetchContent_MakeAvailable(dtypekit)",
    ],
    ids=["installed", "add_subdirectory", "FetchContent"],
)
def test_cmake_makes_the_layer(source_dir, prefix, tmp_path, get):
    ignore = shutil.ignore_patterns("generated")
    folder = shutil.copytree(source_dir / "examples/runtime", tmp_path / "runtime", ignore=ignore)
    lists = (folder / "CMakeLists.txt").read_text()
    call = blocks("standalone.md", "cmake")[1]
    write(folder / "CMakeLists.txt", lists.replace("add_subdirectory(generated)", f"{get}\n{call}"))
    options = definitions({"DTYPEKIT": source_dir, "dtypekit_ROOT": prefix})
    build(folder, folder / "build", *options, targets=["runtime"], flags="")
    assert run(folder / "build/runtime") == blocks("standalone.md", "text")[0]
    assert "dtypekit" not in run("readelf", "--dynamic", folder / "build/runtime")
