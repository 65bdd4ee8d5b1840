"""Plants drift at random in a folder's mirrors and maps, and counts how much is reported.

The scan says where the mirrors and maps are. The edits are plain changes of text.
"""

import os
import random
import re
from collections import Counter, defaultdict
from functools import cache, partial
from pathlib import Path

from dtypekit_codegen.check.checker import Checker
from dtypekit_codegen.check.discover import Survey, source_files, survey
from dtypekit_codegen.check.git import former_texts
from dtypekit_codegen.check.history import regressions
from dtypekit_codegen.check.naming import Vocabulary, sentinel_kind
from dtypekit_codegen.check.pins import read_pins
from dtypekit_codegen.check.report import Report
from dtypekit_codegen.check.scan import check_tables, scan
from dtypekit_codegen.load import load_model
from sync.programs import commit

ENUM_KINDS = ("renumber", "swap", "remove")


def replace_last(row, old, new):
    """In the code of a row, not in its comment."""
    code = re.split(r"//|/\*|#(?!define)", row)[0]
    found = list(re.finditer(rf"\b{re.escape(old)}\b", code))
    return row[: found[-1].start()] + new + row[found[-1].end() :] if found else row


def plant_in_enum(rng, rows, enum, is_whole):
    codes = Counter(member.value for member in enum.members)
    members = [
        m
        for m in enum.members
        if not sentinel_kind(m.name) and isinstance(m.value, int) and codes[m.value] == 1
    ]
    if len(members) < 2:
        return None
    first, second = rng.sample(members, 2)
    a, b = first.line - 1, second.line - 1
    kind = rng.choice(ENUM_KINDS)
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
        return kind if is_whole else "remove from a subset"
    return kind


def plant_in_map(rng, rows, table, vocabulary):
    keys = vocabulary.meanings([arm.key.name for arm in table.arms])
    values = vocabulary.meanings([arm.value.name for arm in table.arms])

    def meaning(term, known):
        return known.get(term.name) or ({term.number} if term.number is not None else None)

    arms = [arm for arm in table.arms if meaning(arm.key, keys) and meaning(arm.value, values)]
    if len(arms) < 2:
        return None
    first, second = rng.sample(arms, 2)
    a, b = first.value_line - 1, second.value_line - 1
    kind = rng.choice(["remap", "swap arms", "remove arm"])
    if a == b or meaning(first.value, values) & meaning(second.value, values):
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


def checker_of(schema):
    """A function that gives the findings of the schema's checks on one file."""
    vocabulary, pins = Vocabulary(load_model(schema)), read_pins(schema)

    def findings(file):
        checks = [c for c in vocabulary.model.checks if c.file.resolve() == file.resolve()]
        Checker(vocabulary, report := Report(), pins, fixes=False).run(checks)
        return identities(report.findings)

    return findings


def identities(findings):
    return {(f.file, f.kind, f.name, f.actual) for f in findings if f.kind != "note"}


def trial(folder, count, schema, seed=0, surveyed=None):
    """How many edits of each kind were planted, and how many each way of looking caught.

    The ways are `scan` with the files alone and with their history, and `check` with the `schema`
    that `scan` wrote before. Their misses come last. The files are committed, and put back.
    """
    rng, vocabulary = random.Random(seed), Vocabulary(load_model())
    whole = surveyed or survey(vocabulary, source_files(Path(folder), []))
    before = scan(vocabulary, whole)
    check = checker_of(schema)
    check_once = cache(check)
    sites = [(f.original, True) for f in before.families if f.original]
    for family in before.families:
        for found, comparison in family.mirrors:
            last = max(entry.code for _, entry in comparison.pairs())
            lacking = [f.expected for f in comparison.findings() if f.kind == "missing"]
            sites.append((found, all(code > last for code in lacking)))
    sites = [(f.file, f.enum, partial(plant_in_enum, is_whole=w)) for f, w in sites]
    maps = [(t.file, t, partial(plant_in_map, vocabulary=vocabulary)) for t in before.maps]
    commit(folder, *{os.path.relpath(file, folder) for file, _, _ in sites + maps})
    planted, caught, missed = Counter(), defaultdict(Counter), defaultdict(list)
    while planted.total() < count:
        file, site, plant = rng.choice(rng.choice([group for group in (sites, maps) if group]))
        original = file.read_bytes()
        old = original.decode().split("\n")
        rows = list(old)
        if not (kind := plant(rng, rows, site)) or rows == old:
            continue
        known = check_once(file)
        try:
            file.write_bytes("\n".join(rows).encode())
            part = survey(vocabulary, [file])
            enums = [f for f in whole.enums if f.file != file] + part.enums
            enums.sort(key=lambda found: found.file)
            # For speed, only what the edit can affect is judged again.
            now = Survey(enums, part.tables)
            if site in before.maps:
                after, _ = check_tables(vocabulary, [found.enum for found in enums], part.tables)
            else:
                after = scan(vocabulary, now).findings
            is_scanned = bool(identities(after) - identities(before.findings))
            former = former_texts(Path(folder), [file], "HEAD")
            verdicts = {
                "files": is_scanned,
                "history": is_scanned or bool(regressions(vocabulary, now, former, after)),
                "check": bool(check(file) - known),
            }
        finally:
            file.write_bytes(original)
        planted[kind] += 1
        changes = [(a.strip(), b.strip()) for a, b in zip(old, rows, strict=True) if a != b]
        for way, is_caught in verdicts.items():
            caught[way][kind] += is_caught
            missed[way] += [] if is_caught else [(kind, f"{file}:{site.line}", changes)]
    return planted, caught, missed
