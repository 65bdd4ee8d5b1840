"""The libraries that define the weight formats, each behind the same two calls.

The benchmark times these, and the long tests compare with them. Tensors are PyTorch's, under the
names of `QuantizedArray.tensors`.
"""

import ctypes
import functools
import importlib.util
import os
import re
from collections.abc import Callable
from importlib.metadata import distribution
from typing import Any

import bitsandbytes.functional as bnb
import mlx.core as mx
import numpy as np
import onnx
import onnxruntime
import torch
from compressed_tensors.compressors.pack_quantized.base import PackedQuantizationCompressor
from compressed_tensors.quantization import QuantizationArgs, QuantizationScheme
from compressed_tensors.quantization.utils import calculate_qparams
from gptqmodel.nn_modules.qlinear.torch import TorchLinear
from gptqmodel.utils.model import convert_gptq_v1_to_v2_format_module
from huggingface_hub import hf_hub_download
from onnx.reference import ReferenceEvaluator
from safetensors import safe_open

import dtypekit

Tensors = dict[str, Any]
Call = Callable[[], Any]

GGML = ctypes.CDLL(os.environ["DTYPEKIT_GGML"])
# By ggml's spelling. Its last release lacks q2_0, which ONNX's reference decodes.
GGUF = {
    name: name.removeprefix("ggml_").replace("_k", "_K")
    for name in (
        *("q4_0", "q4_1", "q5_0", "q5_1", "q8_0", "q2_k", "q3_k", "q4_k", "q5_k", "q6_k"),
        *("iq4_nl", "iq4_xs", "tq1_0", "tq2_0", "ggml_mxfp4", "ggml_nvfp4", "q1_0", "q2_0"),
    )
}
BITSANDBYTES = ["nf4", "nf4_dq", "bnb_fp4", "bnb_fp4_dq"]
GPTQ = [f"gptq{bits}{version}" for bits in (2, 3, 4, 8) for version in ("", "_v2")]
COMPRESSED_TENSORS = [f"ct_int{bits}{zp}" for bits in range(1, 9) for zp in ("", "_zp")]
MLX = [f"mlx{bits}" for bits in (2, 3, 4, 5, 6, 8)]
NBITS = [f"nbits{bits}{zp}" for bits in (2, 4, 8) for zp in ("", "_zp")]
NBITS += ["nbits2_fzp", "nbits4_fzp"]
FORMATS = [*GGUF, *BITSANDBYTES, *GPTQ, "awq", *COMPRESSED_TENSORS, *MLX, *NBITS]


@functools.cache
def model_weights(num_rows: int = 64) -> Any:
    """Rows of 1,536 from a projection of each of SmolLM2's 30 layers, as float32."""
    path = hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", "model.safetensors")
    with safe_open(path, "pt") as model:
        names = [f"model.layers.{layer}.mlp.down_proj.weight" for layer in range(30)]
        return torch.cat([model.get_slice(name)[:num_rows] for name in names]).float()


def _bits(name: str) -> int:
    return int(re.findall(r"\d", name)[0])


def _pointer(tensor: Any) -> ctypes.c_void_p:
    return ctypes.c_void_p(tensor.data_ptr())


def onnx_decoder(name: str, t: Tensors, shape: tuple[int, ...]) -> Call:
    attributes = {"format": f"gguf:{GGUF[name].lower()}", "shape": shape, "output_dtype": 1}
    node = onnx.helper.make_node("DequantizePacked", ["x"], ["y"], **attributes)
    run = ReferenceEvaluator(node).run
    return lambda: torch.from_numpy(run(None, {"x": t["data"].numpy().ravel()})[0])


def _ggml_decoder(name: str, t: Tensors, shape: tuple[int, ...]) -> Call:
    if not hasattr(GGML, f"dequantize_row_{GGUF[name]}"):
        return onnx_decoder(name, t, shape)
    out = torch.empty(shape)
    decode = GGML[f"dequantize_row_{GGUF[name]}"]
    arguments = _pointer(t["data"]), _pointer(out), ctypes.c_int64(out.numel())
    return lambda: (decode(*arguments), out)[1]


def _bnb_decoder(name: str, t: Tensors, shape: tuple[int, ...], block: int) -> Call:
    kind = "nf4" if name.startswith("nf4") else "fp4"
    nested = {}
    if name.endswith("_dq"):
        code = bnb.create_dynamic_map()
        inner = bnb.QuantState(t["nested_absmax"], code=code, blocksize=256, dtype=torch.float32)
        nested = {"state2": inner, "offset": t["nested_offset"][0]}
    state = bnb.QuantState(
        t["absmax"], shape, bnb.get_4bit_type(kind, "cpu"), block, kind, torch.float32, **nested
    )
    return lambda: bnb.dequantize_4bit(t["weight"].reshape(-1, 1), state)


def _gptq_decoder(name: str, t: Tensors, shape: tuple[int, ...], block: int) -> Call:
    layer = TorchLinear(_bits(name), block, False, True, shape[1], shape[0])
    for key, tensor in t.items():
        setattr(layer, key, tensor.clone())
    if not name.endswith("_v2"):
        convert_gptq_v1_to_v2_format_module(layer, _bits(name), torch.int32)
    # The base class has the plain PyTorch version.
    return lambda: super(TorchLinear, layer).dequantize_weight().T


def _awq_decoder(t: Tensors, block: int) -> Call:
    # The package no longer imports, but this file needs only PyTorch.
    path = str(distribution("autoawq").locate_file("awq/utils/packing_utils.py"))
    spec: Any = importlib.util.spec_from_file_location("packing_utils", path)
    awq = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(awq)
    return lambda: awq.dequantize_gemm(t["qweight"], t["qzeros"], t["scales"], 4, block).T


def _ct_scheme(name: str, block: int) -> Any:
    symmetric = not name.endswith("_zp")
    weights = QuantizationArgs(num_bits=_bits(name), group_size=block, symmetric=symmetric)
    return QuantizationScheme(targets=["Linear"], weights=weights)


def _to_mlx(tensor: Any) -> Any:
    if tensor.dtype == torch.bfloat16:
        return mx.array(tensor.float().numpy()).astype(mx.bfloat16)
    return mx.array(tensor.numpy())


def _evaluated(arrays: Any) -> Any:
    mx.eval(arrays)
    return arrays


def _nbits_decoder(name: str, t: Tensors, shape: tuple[int, ...], block: int) -> Call:
    """It has no decoder but its product, here with the identity."""
    node = onnx.helper.make_node(
        "MatMulNBits", ["A", *t], ["Y"], domain="com.microsoft", bits=_bits(name),
        N=shape[0], K=shape[1], block_size=block,
    )  # fmt: skip
    constants = [onnx.numpy_helper.from_array(array.numpy(), key) for key, array in t.items()]
    ends = [[onnx.helper.make_tensor_value_info(key, 1, None)] for key in "AY"]
    versions = [onnx.helper.make_opsetid("", 21), onnx.helper.make_opsetid("com.microsoft", 1)]
    graph = onnx.helper.make_graph([node], "product", *ends, constants)
    model = onnx.helper.make_model(graph, opset_imports=versions, ir_version=10)
    session = onnxruntime.InferenceSession(model.SerializeToString())
    identity = np.eye(shape[1], dtype=np.float32)
    return lambda: torch.from_numpy(session.run(None, {"A": identity})[0]).T


def decoder(name: str, t: Tensors, shape: tuple[int, ...], block: int) -> Call:
    """The call gives the library's own array, of float32 or of the scales' dtype."""
    if name in GGUF:
        return _ggml_decoder(name, t, shape)
    if name in BITSANDBYTES:
        return _bnb_decoder(name, t, shape, block)
    if name in GPTQ:
        return _gptq_decoder(name, t, shape, block)
    if name in COMPRESSED_TENSORS:
        state, scheme = t | {"weight_shape": torch.tensor(shape)}, _ct_scheme(name, block)
        return lambda: PackedQuantizationCompressor.decompress(state, scheme)["weight"]
    if name in MLX:
        arrays = [_to_mlx(t[key]) for key in ("weight", "scales", "biases")]
        return lambda: _evaluated(mx.dequantize(*arrays, group_size=block, bits=_bits(name)))
    return _awq_decoder(t, block) if name == "awq" else _nbits_decoder(name, t, shape, block)


def as_tensor(array: Any) -> Any:
    if not isinstance(array, mx.array):
        return array
    if array.dtype == mx.bfloat16:
        return torch.from_numpy(np.array(array.astype(mx.float32))).bfloat16()
    return torch.from_numpy(np.array(array))


def _ggml_encoder(name: str, x: Any, importance: Any) -> Call | None:
    if not hasattr(GGML, f"quantize_{GGUF[name]}"):
        return None
    data = torch.empty_like(dtypekit.quantize(x, name).data)
    weights = None if importance is None else _pointer(importance)
    arguments = _pointer(x), _pointer(data), *map(ctypes.c_int64, x.shape), weights
    return lambda: (GGML[f"quantize_{GGUF[name]}"](*arguments), {"data": data})[1]


def _bnb_encode(name: str, x: Any, block: int) -> Tensors:
    kind, is_nested = "nf4" if name.startswith("nf4") else "fp4", name.endswith("_dq")
    data, state = bnb.quantize_4bit(
        x, blocksize=block, quant_type=kind, compress_statistics=is_nested
    )
    tensors = {"weight": data, "absmax": state.absmax}
    if is_nested:
        tensors |= {"nested_absmax": state.state2.absmax, "nested_offset": state.offset.reshape(1)}
    return tensors


def _ct_encode(name: str, x: Any, block: int) -> Tensors:
    scheme, groups = _ct_scheme(name, block), x.half().reshape(len(x), -1, block)
    scale, zero_point = calculate_qparams(groups.amin(-1), groups.amax(-1), scheme.weights)
    state = {"weight": x.half(), "weight_scale": scale, "weight_zero_point": zero_point}
    tensors: Tensors = PackedQuantizationCompressor.compress(state, scheme)
    return {key: tensor.contiguous() for key, tensor in tensors.items() if key != "weight_shape"}


def _nbits_encode(name: str, x: Any, block: int) -> Tensors:
    tensors = dtypekit.quantize(x, name, block=block).tensors
    zero_points = tensors.get("zero_points", torch.zeros_like(tensors["B"]))
    arrays = [t.numpy() for t in (tensors["B"], x.T.contiguous(), tensors["scales"], zero_points)]
    encode = getattr(onnxruntime.capi._pybind_state, f"quantize_matmul_{_bits(name)}bits")
    encode(*arrays, block, *x.shape, not name.endswith("_zp"))
    return tensors


def encoder(name: str, x: Any, block: int, importance: Any = None) -> Call | None:
    """For float32 values, if the library has one that needs no calibration. It gives tensors."""
    if name in GGUF:
        return _ggml_encoder(name, x, importance)
    if name in MLX:
        values, keys = _to_mlx(x.half()), ("weight", "scales", "biases")
        encode = functools.partial(mx.quantize, values, group_size=block, bits=_bits(name))
        return lambda: dict(zip(keys, map(as_tensor, _evaluated(encode())), strict=True))
    for names, function in (
        (BITSANDBYTES, _bnb_encode),
        (COMPRESSED_TENSORS, _ct_encode),
        ([name for name in NBITS if not name.endswith("_fzp")], _nbits_encode),
    ):
        if name in names:
            return functools.partial(function, name, x, block)
    return None
