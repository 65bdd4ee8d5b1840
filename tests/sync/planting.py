"""Plants drift at random in a folder's mirrors and maps, and counts how much a scan reports.

The scan says where the mirrors and maps are. The edits are plain changes of text.
"""

import random
import re
from collections import Counter
from pathlib import Path

from dtypekit_codegen.check.discover import Survey, source_files, survey
from dtypekit_codegen.check.naming import Vocabulary, sentinel_kind
from dtypekit_codegen.check.scan import scan
from dtypekit_codegen.load import load_model


def replace_last(row, old, new):
    """In the code of a row, not in its comment."""
    code = re.split(r"//|/\*|#(?!define)", row)[0]
    found = list(re.finditer(rf"\b{re.escape(old)}\b", code))
    return row[: found[-1].start()] + new + row[found[-1].end() :] if found else row


def plant_in_enum(rng, rows, enum):
    members = [m for m in enum.members if not sentinel_kind(m.name) and isinstance(m.value, int)]
    first, second = rng.sample(members, 2)
    a, b = first.line - 1, second.line - 1
    kind = rng.choice(["renumber", "swap", "remove"])
    is_alone = sum(m.line == first.line for m in enum.members) == 1
    if first.file != enum.file or first.value == second.value:
        return None
    if kind == "renumber":
        new = str(rng.choice([n for n in range(len(members) + 4) if n != first.value]))
        head, name, tail = rows[a].partition(first.name)
        if re.match(rf"\s*[=( ]\s*{first.value}\b", tail):
            rows[a] = head + name + tail.replace(str(first.value), new, 1)
        elif tail.startswith(",") and "(" not in head:
            rows[a] = f"{head}{name} = {new}{tail}"
    elif kind == "swap" and a != b:
        rows[a] = re.sub(rf"\b{first.name}\b", second.name, rows[a], count=1)
        rows[b] = re.sub(rf"\b{second.name}\b", first.name, rows[b], count=1)
    elif kind == "remove" and is_alone and not re.search(r"[{}]|=\s*$", rows[a]):
        rows[a] = "\\" * rows[a].endswith("\\")
    return kind


def plant_in_map(rng, rows, table):
    first, second = rng.sample(table.arms, 2)
    kind = rng.choice(["remap", "swap arms", "remove arm"])

    def row_of(arm):
        near = range(arm.line - 1, min(arm.line + 2, len(rows)))
        return next((n for n in near if replace_last(rows[n], arm.value.name, "") != rows[n]), None)

    a, b = row_of(first), row_of(second)
    if None in (a, b) or a == b or first.value.name == second.value.name:
        return None
    if kind == "remove arm":
        if sum(arm.line == first.line for arm in table.arms) > 1:
            return None
        rows[first.line - 1 : a + 1] = [""] * (a + 2 - first.line)
        return kind
    rows[a] = replace_last(rows[a], first.value.name, second.value.name)
    if kind == "swap arms":
        rows[b] = replace_last(rows[b], second.value.name, first.value.name)
    return kind


def trial(folder, count, seed=0, surveyed=None):
    """The numbers planted and caught, by kind, and the misses. The files are put back."""
    rng, vocabulary = random.Random(seed), Vocabulary(load_model())
    whole = surveyed or survey(vocabulary, source_files(Path(folder), []))
    before = scan(vocabulary, whole)
    known = {(f.file, f.kind, f.name, f.actual) for f in before.findings}
    mirrors = [found for family in before.families for found, _ in family.mirrors]
    mirrors += [family.original for family in before.families if family.original]
    sites = [(found.file, plant_in_enum, found.enum) for found in mirrors]
    maps = [(table.file, plant_in_map, table) for table in before.maps]
    planted, caught, missed = Counter(), Counter(), []
    while planted.total() < count:
        file, plant, site = rng.choice(rng.choice([group for group in (sites, maps) if group]))
        original = file.read_bytes()
        old = original.decode().split("\n")
        rows = list(old)
        if not (kind := plant(rng, rows, site)) or rows == old:
            continue
        try:
            file.write_bytes("\n".join(rows).encode())
            part = survey(vocabulary, [file])
        finally:
            file.write_bytes(original)
        enums = [f for f in whole.enums if f.file != file] + part.enums
        tables = [t for t in whole.tables if t.file != file] + part.tables
        enums.sort(key=lambda found: found.file)
        after = scan(vocabulary, Survey(0, enums, tables, part.skipped)).findings
        planted[kind] += 1
        if any(f.kind != "note" and (f.file, f.kind, f.name, f.actual) not in known for f in after):
            caught[kind] += 1
        else:
            changes = [(a.strip(), b.strip()) for a, b in zip(old, rows, strict=True) if a != b]
            missed.append((kind, f"{file}:{site.line}", changes))
    return planted, caught, missed
