"""The arguments of `dtypekit check`, `scan` and `import`."""

import json
import os
import re
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import asdict, replace
from pathlib import Path

from ..errors import UsageError
from ..generate import add_project_arguments
from ..load import load_model
from ..model import Check, Location
from ..readers import LANGUAGES, Enum, Request, read_enum
from ..write import replace_file
from .adopt import as_schema
from .checker import Checker, request_for
from .discover import source_files, survey
from .draft import as_ecosystem, as_yaml, draft_entries
from .findings import Finding, exit_status
from .freshness import output_folder, stale_files
from .git import GitError, former_texts
from .history import regressions
from .naming import Vocabulary
from .pins import pins_file, read_pins, write_pins
from .report import FORMATS, Checked, Report
from .scan import scan


def _pair(text: str) -> tuple[str, str]:
    name, equals, target = text.partition("=")
    if not (name and equals and target):
        raise ArgumentTypeError(f"{text} is not NAME=ENTRY")
    return name, target


def _place(text: str) -> tuple[Path, str]:
    # The last single colon, since a C++ name may hold double ones.
    found = re.fullmatch(r"(.*[^:]):([^:].*)", text)
    if not found:
        raise ArgumentTypeError(f"{text} is not FILE:ENUM")
    return Path(found[1]), found[2]


def _add_enum_arguments(parser: ArgumentParser, required: bool) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", type=Path, nargs=None if required else "?", help="a source file")
    add("--schema", metavar="F", type=Path, help="default: the built-in schema")
    add("--ecosystem", metavar="E", required=required, help="whose codes FILE holds")
    add("--enum", metavar="NAME", required=required, help="also Outer.Name, or 'PREFIX_*'")
    add(
        "--lang",
        metavar="L",
        action="append",
        default=[],
        help=f"one of {', '.join(LANGUAGES)}; default: by FILE's suffix",
    )
    add("--field", metavar="NAME", help="the constructor parameter with the code, or ordinal")
    add(
        "-I",
        metavar="DIR",
        dest="include_dirs",
        type=Path,
        action="append",
        default=[],
        help="look for includes here",
    )
    add(
        "-D",
        metavar="MACRO[=VALUE]",
        dest="defines",
        action="append",
        default=[],
        help="define a macro",
    )
    add(
        "-U",
        metavar="MACRO",
        dest="defines",
        action="append",
        type="!{}".format,
        help="declare that a macro is not defined",
    )


def _add_report_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--format", choices=FORMATS, default="text", help="how to report; default: text")
    add("--json", dest="format", action="store_const", const="json", help="--format json")


def add_check_arguments(parser: ArgumentParser) -> None:
    _add_enum_arguments(parser, required=False)
    _add_report_arguments(parser)
    add = parser.add_argument
    add("--against", metavar="FILE:ENUM", type=_place, help="an enum in place of --ecosystem")
    add("--fix", action="store_true", help="correct codes and add members, and show the diff")
    add("--pin", action="store_true", help="record today's members and arms beside the schema")
    add("--subset", action="store_true", help="the enum may leave entries out")
    add(
        "--name",
        metavar="NAME=ENTRY",
        dest="names",
        type=_pair,
        action="append",
        default=[],
        help="match a member to an entry or dtype",
    )
    add("--ignore", metavar="PATTERN", action="append", default=[], help="skip these members")
    add("--out", metavar="DIR", type=Path, help="verify the files that `generate` wrote here")
    add_project_arguments(parser)


def add_import_arguments(parser: ArgumentParser) -> None:
    _add_enum_arguments(parser, required=True)
    parser.add_argument("--json", action="store_true", help="report as JSON")


def add_scan_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", metavar="DIR", type=Path, nargs="+", help="a folder of source files, or one file")
    add("--schema", metavar="F", type=Path, help="default: the built-in schema")
    add("--exclude", metavar="PATTERN", action="append", default=[], help="skip these paths in DIR")
    add("--write-schema", metavar="F", type=Path, help="write a new schema that checks the mirrors")
    past = parser.add_mutually_exclusive_group().add_argument
    past("--since", metavar="REV", help="report what was lost since this commit; default: HEAD")
    past("--no-history", action="store_true", help="judge the files alone, without their past")
    add("-v", "--verbose", action="store_true", help="also list each mirror, and the notes")
    _add_report_arguments(parser)


def run_scan(args: Namespace) -> int:
    report = Report()
    try:
        _scan(args, report)
    except UsageError as error:
        report.findings.append(Finding("error", "", 0, str(error)))
    return report.show(args.format, is_brief=not args.verbose)


def _scan(args: Namespace, report: Report) -> None:
    target: Path | None = args.write_schema
    if target and (os.path.lexists(taken := target) or os.path.lexists(taken := pins_file(target))):
        raise UsageError(f"{taken}: exists already; move it away, or choose another name")
    vocabulary = Vocabulary(load_model(args.schema))
    by_path = {path: source_files(path, args.exclude) for path in args.paths}
    # A file that two paths lead to would be its own mirror.
    files = list({f.resolve(): f for own in by_path.values() for f in own}.values())
    former = {} if args.no_history else _former_texts(by_path, args.since, report)
    former = {file: former[file] for file in files if file in former}
    surveyed = survey(vocabulary, files)
    result = scan(vocabulary, surveyed)
    # A folder may hold anything, but a file that was named must be read.
    named = [f for f in surveyed.skipped if Path(f.file) in args.paths]
    report.findings += [replace(f, kind="error") if f in named else f for f in result.findings]
    report.findings += regressions(vocabulary, surveyed, former, result.findings)
    for family in result.families:
        for found, comparison in family.mirrors:
            places = {(str(member.file), member.line) for member in found.enum.members}
            places.add((str(found.enum.file), found.enum.line))
            ok = all(f.kind == "note" or (f.file, f.line) not in places for f in report.findings)
            report.checked.append(Checked.of(found.file, comparison, ok))
    report.totals = {
        "files": len(files),
        "enums": len(surveyed.enums),
        "mirrors": len(report.checked),
        "maps": len(result.maps),
        "unreadable": len(surveyed.skipped),
    }
    if target:
        if not (result.families or result.maps):
            raise UsageError(f"found no mirror and no map, so {target} was not written")
        base = os.path.relpath(args.schema, target.parent) if args.schema else "builtin"
        try:
            replace_file(target, as_schema(vocabulary, result, base, target.parent).encode())
        except UnicodeEncodeError as error:
            name = error.object[: error.end].rpartition('"')[2]
            raise UsageError(f"{target}: cannot hold a name that is not UTF-8: {name}...") from None
        mirrors = [(found.file, found.enum) for family in result.families for found in family.enums]
        write_pins(target, mirrors, result.maps, result.findings)


def _former_texts(
    by_path: dict[Path, list[Path]], since: str | None, report: Report
) -> dict[Path, str]:
    revision = "HEAD" if since is None else since
    texts: dict[Path, str] = {}
    for path, files in by_path.items():
        try:
            texts |= former_texts(path if path.is_dir() else path.parent, files, revision)
        except GitError as error:
            if since is not None:
                raise UsageError(f"{path}: --since {since}: {error}") from None
            report.findings.append(Finding("note", str(path), 1, f"no history: {error}"))
    return texts


def run_check(args: Namespace) -> int:
    report = Report()
    try:
        _run_checks(args, report)
    except UsageError as error:
        report.findings.append(Finding("error", "", 0, str(error)))
    return report.show(args.format)


def _run_checks(args: Namespace, report: Report) -> None:
    single = _single_check(args)
    model = load_model(args.schema)
    vocabulary = Vocabulary(model)
    if args.pin and (single or args.ecosystem or not args.schema):
        raise UsageError(
            "--pin records all that a --schema lists, so it takes no FILE or ecosystem"
        )
    pins = read_pins(args.schema) if args.schema and not (single or args.pin) else {}
    checker = Checker(vocabulary, report, pins, fixes=args.fix)
    if single:
        original = None
        if args.against:
            file, name = args.against
            request = Request(file, name, None, single.include_dirs, single.defines)
            original = _original(read_enum(request), report)
            checker.enums.append(original)
        checker.check_enum(single, as_ecosystem(vocabulary, original) if original else None)
        checker.check_maps([single])
        return
    checks = [check for check in model.checks if args.ecosystem in (None, check.ecosystem)]
    if folder := output_folder(model, args):
        stale, count = stale_files(folder, args)
        report.findings += stale
        report.checked.append(Checked(str(folder), "generated files", count, not stale))
    elif not checks:
        raise UsageError(
            "nothing to check: name a FILE with --ecosystem and --enum, "
            "a folder of generated files with --out, or a --schema that lists checks"
        )
    checker.run(checks)
    if args.pin and exit_status(report.findings) != 2:
        write_pins(args.schema, checker.mirrors, checker.maps, report.findings)


def _original(enum: Enum, report: Report) -> Enum:
    for member in enum.members:
        if member.value is None:
            message = f"{member.name}: {member.problem}"
            report.findings.append(
                Finding("unevaluated", str(member.file), member.line, message, member.name)
            )
    return enum


def _single_check(args: Namespace) -> Check | None:
    if args.file is None:
        own = (args.enum, args.subset, args.include_dirs, args.defines, args.field, args.names)
        if any(own) or args.ignore or args.against:
            raise UsageError("name the FILE that holds the enum")
        return None
    if bool(args.ecosystem) == bool(args.against) or not args.enum:
        raise UsageError("checking a FILE needs --ecosystem and --enum, or --against and --enum")
    if args.out:
        raise UsageError("check either a FILE or the folder of --out, not both")
    return Check(
        ecosystem=args.ecosystem or "",
        file=args.file,
        enum=args.enum,
        subset=args.subset,
        lang=args.lang[-1] if args.lang else None,
        field=args.field,
        include_dirs=tuple(args.include_dirs),
        defines=tuple(args.defines),
        names=tuple(args.names),
        ignore=tuple(args.ignore),
        location=Location(str(args.file), 1),
    )


def run_import(args: Namespace) -> int:
    """Prints the draft. The status is 1 if a member had to be left out."""
    enum = read_enum(request_for(args, args.lang[-1] if args.lang else None))
    drafts = draft_entries(load_model(args.schema), args.ecosystem, enum)
    if args.json:
        entries = [asdict(draft) for draft in drafts]
        print(json.dumps({"ecosystem": args.ecosystem, "entries": entries}, indent=2))
    else:
        print(as_yaml(str(args.schema or "builtin"), args.ecosystem, enum, drafts))
        for draft in drafts:
            if draft.code is None or (draft.is_new and draft.role == "reserved"):
                print(f"{draft.file}:{draft.line}: {draft.name}: {draft.remark}", file=sys.stderr)
    return int(not all(draft.is_usable for draft in drafts))
