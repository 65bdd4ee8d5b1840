"""`dtypekit cast` reads and writes what NumPy does. NumPy is the reference."""

import io
import json

import numpy as np
import pytest

E2M1 = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6], np.float32)


def normal(*shape):
    return np.random.default_rng(7).standard_normal(shape, np.float32)


def bfloat16_bits(values):
    bits = values.view(np.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype(np.uint16)


def saved(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version=version)
    return file.getvalue()


def with_header(text, data):
    return b"\x93NUMPY\x01\x00" + len(text).to_bytes(2, "little") + text.encode() + data


@pytest.fixture
def cast(cli, tmp_path):
    """Returns the output's bytes or, for another status, the message."""

    def run(content, *args, source="in.npy", target="out.npy", status=0):
        (tmp_path / source).write_bytes(content)
        result = cli("cast", *args, source, target, cwd=tmp_path, status=status)
        assert (tmp_path / target).exists() == (status == 0)
        return result.stderr if status else (tmp_path / target).read_bytes()

    return run


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("dtype", ["<f4", ">f4", ">f8", ">f2"])
def test_every_version_order_and_byte_order(cast, version, order, dtype):
    array = normal(7, 5, 3).astype(dtype, order=order)
    assert cast(saved(array, version), "--to", "float16") == saved(array.astype("<f2"))


@pytest.mark.parametrize("code", [*"?bBhHiIqQefdFD", ">i2", ">u8", ">c8", ">c16"])
def test_every_numpy_dtype(cast, code):
    array = np.arange(11).astype(code)
    wide = array.astype(np.complex128)
    assert cast(saved(array), "--to", "complex128") == saved(wide)
    back = cast(saved(wide), "--to", array.dtype.name, "--discard-imaginary")
    assert back == saved(array.astype(array.dtype.name))


@pytest.mark.parametrize("shape", [(), (0,), (3, 0, 2), (1,), (1,) * 40, (700, 1001)])
def test_shapes(cast, shape):
    array = normal(*shape)
    assert cast(saved(array), "--to", "float64") == saved(array.astype(np.float64))


@pytest.mark.parametrize(
    ("shape", "dtype"),
    [((3, 4), "<f4"), ((1031, 1, 13, 97), ">f4"), ((2, 700_001), "<f8"), ((611, 503), ">c16")],
)
def test_fortran_order_reaches_a_raw_file_in_c_order(cast, shape, dtype):
    array = normal(*shape).astype(dtype, order="F")
    raw = cast(saved(array), "--to", "complex64", target="out.bin")
    assert raw == array.astype(np.complex64).tobytes(order="C")


def test_stochastic_rounding_depends_on_seed_and_index_only(cast):
    array = normal(600, 500)
    args = ["--to", "float16", "--rounding", "stochastic", "--seed"]
    first = cast(saved(array), *args, 5, "--threads", 1)
    assert cast(saved(np.asfortranarray(array)), *args, 5, "--threads", 3) == first
    assert cast(saved(array), *args, 6) != first


def test_without_a_seed_it_is_0(cast):
    args = [saved(normal(600, 500)), "--to", "float16", "--rounding", "stochastic"]
    assert cast(*args) == cast(*args) == cast(*args, "--seed", 0)


def test_dtypes_that_numpy_lacks_are_void_items(cast):
    array = normal(4, 6)
    bits = bfloat16_bits(array)
    written = cast(saved(array), "--to", "bf16")
    assert b"'<V2'" in written
    np.testing.assert_array_equal(np.load(io.BytesIO(written)).view(np.uint16), bits)
    expected = saved((bits.astype(np.uint32) << 16).view(np.float32))
    for content in [written, saved(bits), saved(bits.view(np.int16)), saved(bits.astype(">u2"))]:
        assert cast(content, "--from", "bfloat16", "--to", "float32") == expected


def test_e5m2_as_ml_dtypes_saves_it(cast):
    content = with_header("{'descr': '<f1', 'fortran_order': False, 'shape': (2,)}", b"\x3c\xc0")
    assert cast(content, "--from", "e5m2", "--to", "float32") == saved(np.float32([1, -2]))


def test_narrow_values_are_padded_in_npy_and_packed_in_raw_files(cast):
    codes = np.random.default_rng(1).integers(16, size=(301, 802), dtype=np.uint8)
    packed = codes[:, ::2] | codes[:, 1::2] << 4
    values = saved(E2M1[codes])
    narrow = ["--to", "float4_e2m1fn"]
    assert cast(values, *narrow).endswith(codes.tobytes())
    assert cast(values, *narrow, target="out.bin") == packed.tobytes()
    assert cast(values, *narrow, "--out-storage", "packed") == saved(packed)

    widen = ["--from", "float4_e2m1fn", "--to", "float32"]
    assert cast(saved(codes.view("V1")), *widen) == values
    assert cast(saved(codes), *widen, "--in-storage", "padded") == values
    assert cast(saved(packed), *widen, "--in-storage", "packed") == values
    assert cast(packed.tobytes(), *widen, source="in.bin") == saved(E2M1[codes].ravel())
    assert cast(b"\x21\x03", *widen, "--count", "03", source="in.bin") == saved(E2M1[1:4])


@pytest.mark.parametrize(
    "header",
    [
        "{'descr': '<f4', 'fortran_order': False, 'shape': (2L, 1L), }\n",
        '{"shape":(2,1),"fortran_order":False,"descr":"=f4"}',
        " { 'descr' : 'f4' ,\r\n\t'fortran_order' : True , 'shape' : ( 2 , 1 , ) }  \r\n",
    ],
)
def test_headers_from_other_writers(cast, header):
    array = np.float32([[1], [2]])
    assert cast(with_header(header, array.tobytes()), "--to", "int8") == saved(np.int8(array))


def test_npy_is_known_by_its_content(cast):
    content = saved(np.float32([1, 2]))
    assert cast(content, "--from", "f32", "--to", "int8", source="in.bin", target="out") == b"\1\2"


def shaped(shape):
    return with_header(f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}", b"")


GOOD = saved(normal(3, 4))
BAD_INPUTS = [
    (b"", [], "is not a .npy file"),
    (b"\xef\xbb\xbf" + GOOD, [], "is not a .npy file"),
    (GOOD[:50], [], "cut short"),
    (GOOD[:-1], [], "promises 48 bytes of values, but 47 follow"),
    (GOOD + GOOD, [], "several arrays"),
    (GOOD.replace(b"\x01\x00", b"\x04\x00", 1), [], "version 4.0"),
    (b"\x93NUMPY\x02\x00\xff\xff\xff\xff", [], "the limit is 1 MiB"),
    (GOOD.replace(b"shape", b"sizes"), [], 'unknown or repeated key "sizes"'),
    (with_header("{'descr': '<f4'}", b""), [], "no key 'fortran_order'"),
    (shaped("(-1,)"), [], "expected a size"),
    (shaped((2**32, 2**32)), [], "more than 2^55"),
    (shaped((1,) * 65), [], "more than 64 dimensions"),
    (saved(np.zeros(2, "f4,i4")), [], "structured array"),
    (saved(np.array(["a"])), [], '"<U1"'),
    (saved(np.array([None])), [], '"|O"'),
    (GOOD.replace(b"'<f4', ", b"'<f16',"), [], "long double"),
    (saved(np.zeros(2, "V2")), [], "name it with --from"),
    (saved(np.zeros(2, "V2")), ["--from", "e4m3fn"], "is not float8_e4m3fn"),
    (saved(np.zeros(2, "f2")), ["--from", "bfloat16"], "is not bfloat16"),
    (saved(np.zeros(2, "i4")), ["--from", "float32"], "is not float32"),
    (saved(np.zeros(2, "u1")), ["--from", "int4"], "--in-storage"),
    (saved(np.zeros(2, "c8")), [], "--discard-imaginary"),
    (GOOD, ["--count", 5], "holds 12 values, not 5"),
]


@pytest.mark.parametrize(("content", "args", "cause"), BAD_INPUTS, ids=[b[2] for b in BAD_INPUTS])
def test_bad_npy_input_names_the_file_and_cause(cast, content, args, cause):
    message = cast(content, "--to", "float16", *args, status=2)
    assert message.startswith("in.npy: ")
    assert cause in message


@pytest.mark.parametrize(
    ("source", "args", "cause"),
    [
        ("in.bin", "--to f16", "--from"),
        ("in.bin", "--from f32 --to f16", "6 bytes are not a whole number of float32"),
        ("in.bin", "--from f16 --to f32 --count 4", "fewer than --count 4"),
        ("in.bin", "--from f16 --to f32 --count -1", "not a decimal number"),
        ("in.bin", "--from f16 --to bfloat61", "bfloat16"),
        ("in.bin", "--from f16 --to bits8", "bits8"),
        ("in.bin", "--from f16 --to f32 --overflow wrap", "wrap"),
        ("in.bin", "--from f16 --to f32 --rounding nearest", "nearest_even"),
        ("in.safetensors", "--from f16 --to f32", "--in-format raw"),
    ],
)
def test_bad_raw_input_or_usage(cast, source, args, cause):
    assert cause in cast(bytes(6), *args.split(), source=source, status=2)


@pytest.mark.parametrize(
    ("value", "to", "text"),
    [
        (np.float32(465.1), "e4m3fn", "is 465.1, which is out of range for float8_e4m3fn (-448 to"),
        (np.float32(np.inf), "e4m3fn", "is inf,"),
        (np.float32(np.nan), "int8", "is NaN, which int8 cannot hold"),
        (np.int64(2**62 + 1), "int32", f"is {2**62 + 1},"),
        (np.complex64(1 + 1e6j), "complex32", "is (1, 1000000),"),
    ],
)
@pytest.mark.parametrize("order", ["C", "F"])
def test_a_value_out_of_range_is_named_with_its_place_and_remedy(cast, value, to, text, order):
    array = np.zeros((400, 500), value.dtype, order)
    array[301, 402] = array[399, 499] = value
    message = cast(saved(array), "--to", to, status=1)
    assert f"in.npy: the value at [301, 402] {text}" in message
    assert "--overflow saturate" in message


def test_json_reports(cli, tmp_path):
    np.save(tmp_path / "in.npy", np.tile(np.float32([1, 300, -300, 0.25, np.nan]), (100_000, 1)))
    args = ["cast", "--json", "--to", "int8", tmp_path / "in.npy", tmp_path / "out.npy"]
    refused = json.loads(cli(*args, status=1).stdout)["refused"]
    assert (refused["index"], refused["value"]) == ([0, 1], "300")
    assert json.loads(cli(*args, "--overflow", "saturate").stdout) == {
        "from": "float32",
        "to": "int8",
        "shape": [100_000, 5],
        "num_elements": 500_000,
        "num_clipped": 200_000,
        "num_zeroed": 100_000,
        "num_unrepresentable": 100_000,
    }
    assert (np.load(tmp_path / "out.npy") == [1, 127, -128, 0, 0]).all()
