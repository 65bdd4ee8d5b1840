"""schema/dtypes.schema.json and the validator agree."""

import copy
import json
import re

import jsonschema
import pytest
import yaml

from dtypekit_codegen.errors import UsageError
from dtypekit_codegen.load import load_model
from support.schemas import FLOAT7, write

# Each has a few lines, so that it can be judged quickly. Together they use every key.
SAMPLES = [
    f"dtypes: {{f: {{id: 1000, {FLOAT7}, signed: true, zero: true, bits: 32, cpp_type: F}}}}",
    "dtypes: {i: {id: 1000, kind: int, bits: 3, signed: false, aliases: [j], doc: Text}}",
    "dtypes: {o: {id: 1000, kind: opaque, bits: 8}, q: {id: 1001, kind: quantized, bits: 8}}",
    "{extends: builtin, builtin: false, dtypes: {c: {id: 1000, kind: complex, part: half}}}",
    "dtypes: {b: {id: 1000, kind: bool, codes: {e: {name: B, code: 1, role: primary, note: N}}}}",
    "enums: {e: {doc: D, bare: true, members: {m: {value: 0, doc: D, allows: []}}}}",
    "ecosystems: {e: {doc: D, source: S, keyed_by: code,"
    " entries: {T: {code: 1, dtype: t, role: primary, note: N}}}}",
    "{extends: builtin, block_formats: {b: {id: 1000, element: int8, scale: half, block_size: 4,"
    " fraction_bits: 1, tensor_scale: true, doc: D}}}",
    "kernels: {fused: [{from: [t], to: t, rounding: up, overflow: [error], storage: padded}]}",
    "dtypes: {l: {id: 1, like: half}, x: {id: 2, kind: int, bits: 12, fraction_bits: 4}}",
    "dtypes: {c: {id: 1, kind: codebook, bits: 2, values: [-1, 0.5, nan]}}",
    "mirrors: [{ecosystem: dtypekit, lang: c, output: a.h, enum: E, subset: [t], names: {t: U},"
    " options: {a: b}}]",
    "checks: [{ecosystem: dtypekit, file: a.h, enum: E, subset: true, lang: c, field: f,"
    " include_dirs: [i], defines: [D], ignore: [I], names: {U: t}}]",
]
# Nearly every change to these breaks a sum of bits or a reference. They only show the keys.
LAYOUTS = [
    "block_formats: {b: {id: 1000, block_size: 8, record: {q: 8}, scale: {},"
    " element: {planes: [{in: q, bits: 8, steps: [{count: 8, stride_bits: 8}]}]}}}",
    "block_formats: {b: {id: 1000, block_size: 8, record: {q: 8}, scale: {},"
    " element: {trits: [{in: q, per_byte: 1}]}}}",
    "block_formats: {b: {id: 1000, block_size: 8, tensors: {q: {dtype: t}}}}",
    "block_formats: {b: {id: 1000, scale_tiles: {rows: 1, columns: 1, interleave: 1}}}",
    "checkpoint_methods: {m: {doc: D}}",
    "checkpoint_layouts: {c: {format: f, tensors: {data: {name: N}}}}",
    "architectures: {a: {experts: {modules: m, loaded: split}}}",
]
VALUES = [None, True, -5000, 0, 9, 2**31, 1.5, "8", "010", "word", "Two words", ["t"], [[]], {}]

# What JSON Schema cannot say: sums, references between entries, keywords and files.
BEYOND_JSON_SCHEMA = re.compile(
    "but bits is|but a float has|is below 1000|unknown dtype|unknown ecosystem|has no entry"
    "|cannot read|is a keyword|has no dtypes|'code' is missing|has role|inside the output folder"
    "|not a native type|is taken by|is not a float|cannot be an element|cannot be the scale"
    "|no built-in dtype|float32 can hold|(rounding|overflow|storage) is '"
    "|has a layout"
)


@pytest.fixture(scope="module")
def json_schema(source_dir):
    schema = json.loads((source_dir / "schema/dtypes.schema.json").read_text())
    jsonschema.Draft7Validator.check_schema(schema)
    return jsonschema.Draft7Validator(schema)


def mutations(node):
    """Every way to drop, rename, add or replace one thing."""
    if isinstance(node, dict):
        yield node | {"bogus key": 1}
        yield node | {"x-own": 1}
        for key, child in node.items():
            rest = {k: v for k, v in node.items() if k != key}
            yield rest
            yield rest | {"Bad-Name": child}
            yield from (node | {key: other} for other in [*VALUES, *mutations(child)])
    elif isinstance(node, list) and node:
        yield from ([other] for other in [*VALUES, *mutations(node[0])])


def objections(path, document):
    try:
        load_model(write(path, json.dumps(document)))
    except UsageError as error:
        return str(error).splitlines()
    return []


@pytest.mark.parametrize("sample", SAMPLES)
def test_both_judge_each_mutation_alike(json_schema, tmp_path, sample):
    original = yaml.safe_load(sample)
    base = {"dtypes": {"t": {"id": 2000, "kind": "bool"}}}
    assert objections(tmp_path / "s.yaml", base | original) == []
    disagreements = []
    for mutant in [original, *mutations(copy.deepcopy(original))]:
        document = base | mutant
        lines = objections(tmp_path / "s.yaml", document)
        if json_schema.is_valid(document):
            disagreements += [(mutant, m) for m in lines if not BEYOND_JSON_SCHEMA.search(m)]
        elif not lines:
            disagreements.append((mutant, "only the JSON Schema refuses it"))
    assert disagreements == []


def test_both_know_the_same_keys(json_schema, tmp_path):
    """The validator lists its keys when it meets an unknown one."""
    listed = set()
    for sample in SAMPLES + LAYOUTS:
        for mutant in mutations(yaml.safe_load(sample)):
            if "bogus key" in json.dumps(mutant):
                text = "\n".join(objections(tmp_path / "s.yaml", mutant))
                for keys in re.findall("unknown key 'bogus key'; use (.*)", text):
                    listed.update(re.split(", | or ", keys))
    declared = set()
    json.loads(
        json.dumps(json_schema.schema),
        object_hook=lambda node: declared.update(node.get("properties", ())) or node,
    )
    assert listed == declared


def test_it_accepts_the_projects_own_schemas(json_schema, source_dir):
    paths = [*source_dir.glob("schema/*.yaml"), *source_dir.glob("examples/**/*.yaml")]
    assert len(paths) >= 2
    # The rest of these files has keys that no user's schema can have.
    sections = {"gguf.yaml": [], "architectures.yaml": ["architectures"]}
    for path in paths:
        document = yaml.safe_load(path.read_text())
        json_schema.validate({key: document[key] for key in sections.get(path.name, document)})
