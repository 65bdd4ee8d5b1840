"""The kernels' tests under sanitizers, and on processors that this machine only emulates."""

import itertools
import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.long

PROGRAMS = ["cast_test", "quantize_test"]


def need(*programs):
    if missing := [program for program in programs if not shutil.which(program)]:
        pytest.skip(f"needs {', '.join(missing)}; see docs/building.md")


def build(source_dir, folder, *options):
    configure = ["cmake", "-S", source_dir, "-B", folder, "-G", "Ninja", "-DDTYPEKIT_CAST_ONLY=ON"]
    subprocess.run([*configure, *options], check=True)
    subprocess.run(["cmake", "--build", folder, "--target", *PROGRAMS], check=True)
    return [folder / "bin" / program for program in PROGRAMS]


def run(*command, **variables):
    environment = os.environ | {"DTYPEKIT_TEST_QUICK": "1"} | variables
    result = subprocess.run(
        [*command, "-tse=long"], env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout[-4000:] + result.stderr[-4000:]
    assert not re.search(r"test cases: +0 ", result.stdout)
    return result.stdout


@pytest.mark.parametrize(
    ("sanitizers", "cases"), [("address,undefined", "*"), ("thread", "threads*")]
)
def test_sanitizers(source_dir, build_dir, sanitizers, cases):
    # Instrumented kernels are slow to compile, so take few targets and no scope checks.
    flags = f"-fsanitize={sanitizers} -fno-sanitize-recover=all"
    programs = build(
        source_dir,
        build_dir / f"sanitize-{sanitizers.split(',')[0]}",
        "-DCMAKE_BUILD_TYPE=Sanitize",
        f"-DCMAKE_CXX_FLAGS=-O1 -g1 {flags} -fno-sanitize-address-use-after-scope",
        "-DDTYPEKIT_SIMD_TARGETS=HWY_SSE2|HWY_NEON"
        + "|HWY_AVX2|HWY_AVX3_DL" * (sanitizers != "thread"),
    )
    # GCC 12's sanitizers fail at random under the address randomization of recent kernels.
    # A quick run takes the best two targets, so on x86-64 a second one starts lower.
    caps = [{}] + [{"DTYPEKIT_TARGET": "AVX2"}] * (platform.machine() == "x86_64")
    for program, cap in itertools.product(programs, caps):
        run("setarch", platform.machine(), "-R", program, f"-tc={cases}", **cap)


@pytest.fixture(scope="module")
def arm_programs(source_dir, build_dir):
    need("aarch64-linux-gnu-g++", "qemu-aarch64", "micromamba")
    libraries = build_dir / "arm-libraries"
    if not libraries.exists():
        create = ["micromamba", "create", "-qy", "-p", libraries, "--platform", "linux-aarch64"]
        subprocess.run([*create, "-c", "conda-forge", "libhwy>=1.2"], check=True)
    return build(
        source_dir,
        build_dir / "arm",
        "-DCMAKE_SYSTEM_NAME=Linux",
        "-DCMAKE_SYSTEM_PROCESSOR=aarch64",
        "-DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc",
        "-DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++",
        # Its Highway needs a newer libgcc than the cross compiler has.
        "-DCMAKE_EXE_LINKER_FLAGS=-Wl,--allow-shlib-undefined,--disable-new-dtags",
        f"-Dhwy_DIR={libraries}/lib/cmake/hwy",
    )


@pytest.mark.parametrize(
    ("cpu", "target"),
    [
        ("cortex-a72", "NEON"),
        *((f"max,sve-default-vector-length={n}", "SVE") for n in (16, 32, 256)),
    ],
)
def test_arm(arm_programs, cpu, target):
    emulator = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-cpu", cpu]
    outputs = [run(*emulator, program) for program in arm_programs]
    assert f"targets: {target} " in outputs[0]


BOCHS_CONFIG = """
megs: 1024
cpu: model=tigerlake, ips=100000000
ata0-master: type=disk, path=disk.img, cylinders=130, heads=16, spt=63
boot: disk
com1: enabled=1, mode=file, dev=serial.txt
display_library: term
sound: driver=dummy
log: bochs.log
"""
INIT = """#!/busybox sh
DTYPEKIT_TEST_QUICK=1 /cast_test -tse=long -d -tce='threads*,stochastic*,the caller*' &&
  /quantize_test -tse=long -d -tce='threads*'
echo "exit status $?"
/busybox sleep 1
/busybox poweroff -f
"""


def test_avx512(source_dir, build_dir, tmp_path):
    """qemu has no AVX-512, so boot Linux in Bochs. DTYPEKIT_TEST_KERNEL names a vmlinuz."""
    if "avx512_vbmi2" in Path("/proc/cpuinfo").read_text():
        pytest.skip("the other tests run AVX3 and AVX3_DL natively")
    need("bochs", "busybox", "cpio", "mcopy", "syslinux", "script")
    banner = subprocess.run("bochs --help 2>&1", shell=True, capture_output=True, text=True).stdout
    if "Emulator 2." in banner:
        pytest.skip("needs Bochs 3.0: 2.7 gets vcvtps2ph and gf2p8affineqb wrong")
    if not (kernel := os.environ.get("DTYPEKIT_TEST_KERNEL")):
        pytest.skip("needs DTYPEKIT_TEST_KERNEL; see docs/building.md")
    programs = [build_dir / "bin" / program for program in PROGRAMS]
    root, disc = tmp_path / "root", tmp_path / "disc"
    linked = subprocess.check_output(["ldd", programs[0]], text=True)
    for file in [
        *(word for word in linked.split() if word[0] == "/"),
        source_dir / "tests/cast/vectors.tsv",
    ]:
        copy = root / os.path.normpath(file)[1:]
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, copy)
    for program in [*programs, shutil.which("busybox")]:
        shutil.copy(program, root)
    (root / "init").write_text(INIT)
    (root / "init").chmod(0o755)

    disc.mkdir()
    shutil.copy(kernel, disc / "linux")
    # Without the features that only slow the boot or that Bochs describes wrongly.
    options = (
        "console=ttyS0 quiet cryptomgr.notests mitigations=off clearcpuid=xsaves,xsavec,fsrm,pku"
    )
    (disc / "syslinux.cfg").write_text(f"default linux initrd=initrd {options}\n")
    (tmp_path / "bochsrc").write_text(BOCHS_CONFIG)
    steps = """
        find root -name '*.so*' -exec strip --strip-debug {} +
        (cd root && find . | cpio --quiet -o -H newc) > disc/initrd
        mformat -C -i disk.img -t 130 -h 16 -s 63 :: && mcopy -i disk.img disc/* ::
        syslinux disk.img
        # Bochs stalls unless someone reads the terminal on which it draws.
        (sleep 10; cat "$(grep -ao '/dev/pts/[0-9]*' screen.txt)") > /dev/null 2>&1 &
        TERM=xterm script -fqc 'bochs -q -f bochsrc' /dev/null > screen.txt || true
    """
    subprocess.run(
        steps, shell=True, cwd=tmp_path, check=True, timeout=7200, stdin=subprocess.DEVNULL
    )
    output = (tmp_path / "serial.txt").read_text(errors="replace")
    assert "targets: AVX3_DL AVX3 " in output
    assert "exit status 0" in output, output[-4000:]
