"""The `generate` command."""

import argparse
import re
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path

from . import mirrors, write
from .backends import BACKENDS, kernels, standalone
from .errors import UsageError
from .load import load_model
from .model import Model
from .render import TEMPLATES, Output, Project, Renderer

LANGUAGES = list(dict.fromkeys(lang for lang, _ in BACKENDS))


def add_project_arguments(parser: argparse.ArgumentParser) -> None:
    """What decides the output besides the schema."""
    parser.add_argument(
        "--namespace", help="C++ namespace and header folder (default: the schema's file name)"
    )
    parser.add_argument("--prefix", help="prefix of C names (default: the namespace)")
    parser.add_argument("--java-package", help="Java package (default: the namespace)")
    parser.add_argument(
        "--standalone",
        action=argparse.BooleanOptionalAction,
        help="a whole dtype layer with casts, which needs only C++17 and Highway "
        "(default: if the output folder is one)",
    )
    parser.add_argument(
        "--templates",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help="a folder of templates that replace or add to the built-in ones",
    )


def add_generate_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--schema", type=Path, help="default: the built-in schema")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument(
        "--lang", action="append", default=[], help=f"{', '.join(LANGUAGES)} (default: all)"
    )
    parser.add_argument(
        "--ecosystem", help=f"write only its mirror; --lang: {', '.join(mirrors.LANGUAGES)}"
    )
    add_project_arguments(parser)
    parser.add_argument(
        "--prune", action="store_true", help="delete unedited files that are no longer output"
    )
    parser.add_argument(
        "--stamp", type=Path, metavar="FILE", help="for build systems: touched if anything changed"
    )
    parser.add_argument(
        "--inputs", type=Path, metavar="FILE", help="for build systems: lists the schema files read"
    )


def _check_words(option: str, words: list[str], langs: list[str], example: str) -> None:
    for word in words:
        is_keyword = any(word in mirrors.LANGUAGES[lang].reserved for lang in langs)
        if is_keyword or not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", word):
            why = "a keyword" if is_keyword else "not an identifier"
            raise UsageError(f"in the {option}, {word!r} is {why}; pass --{option} {example}")


def _project(model: Model, args: argparse.Namespace) -> Project:
    library = Project()
    stem = re.sub("[^a-z0-9]+", "_", Path(model.name).stem.lower()).strip("_")
    default = "dtypes" if stem == library.namespace else stem
    namespace = args.namespace or (library.namespace if model.is_builtin else default)
    _check_words("namespace", namespace.split("::"), ["cpp", "python"], "acme::ml")
    base = library
    if namespace != library.namespace:
        base = Project(namespace, namespace.replace("::", "_"), namespace.replace("::", "."))
    prefix = (args.prefix or base.prefix).rstrip("_").lower()
    _check_words("prefix", [prefix], [], "acme")
    package = args.java_package or base.java_package
    _check_words("java-package", package.split("."), ["java"], "com.acme.ml")
    if base is library and not model.is_builtin:
        raise UsageError(f"the namespace {namespace} is the library's; pass another --namespace")
    if base is not library and prefix == library.prefix:
        raise UsageError(f"the prefix {prefix} is the library's; pass another --prefix")
    if base is library and args.standalone:
        raise UsageError("--standalone needs a schema of your own; pass --schema FILE")
    return Project(namespace, prefix, package, bool(args.standalone))


def renderer_from(args: argparse.Namespace) -> Renderer:
    """Loads `args.schema`, for the options of `add_project_arguments`."""
    model = load_model(args.schema)
    for folder in args.templates:
        if not folder.is_dir():
            raise UsageError(f"--templates {folder}: there is no such folder")
    return Renderer(model, _project(model, args), args.templates)


def for_folder(args: argparse.Namespace, folder: Path) -> argparse.Namespace:
    """A standalone layer stays one, unless the options say otherwise."""
    if args.standalone is None and not args.ecosystem and standalone.is_in(folder):
        return argparse.Namespace(**vars(args) | {"standalone": True})
    return args


def _added_templates(renderer: Renderer) -> Iterator[Output]:
    """A user's `a/b.jinja` that replaces no built-in template becomes the file `a/b`."""
    names = {
        path.relative_to(folder).as_posix()
        for folder in renderer.template_dirs
        for path in folder.rglob("[!_.]*.jinja")
    }
    for name in sorted(names):
        if not (TEMPLATES / name).exists():
            yield renderer.render(name, name.removesuffix(".jinja"))


def render_all(renderer: Renderer, langs: Collection[str] = ()) -> list[Output]:
    """The output of the back ends for `langs`, or of all, and of the user's own templates."""
    for lang in langs:
        if lang not in LANGUAGES and all(lang != m.lang for m in renderer.model.mirrors):
            raise UsageError(f"unknown --lang {lang!r}; use {', '.join(LANGUAGES)}")
    if renderer.project.is_standalone and langs:
        # Its build needs these, whatever else is left out.
        langs = {*langs, "cpp", "c", "kernels"}
    elif "kernels" in langs and not kernels.wanted(renderer):
        raise UsageError(
            f"{renderer.model.name} lists no kernels of its own; add 'kernels: {{fused: "
            "[{from: [...], to: [...]}]}', or pass --standalone"
        )
    outputs = [o for lang, run in BACKENDS if not langs or lang in langs for o in run(renderer)]
    if renderer.project.is_standalone:
        outputs += standalone.generate(renderer, outputs)
    outputs += mirrors.listed_mirrors(renderer, langs)
    outputs += _added_templates(renderer)
    for path, count in Counter(output.path for output in outputs).items():
        if count > 1:
            raise UsageError(f"{path} would be generated twice; rename the template or output")
    return outputs


def render_selected(renderer: Renderer, ecosystem: str | None, langs: list[str]) -> list[Output]:
    """What `--ecosystem` and `--lang` ask for."""
    if ecosystem and renderer.project.is_standalone:
        raise UsageError("--ecosystem writes only one mirror; drop it, or --standalone")
    if ecosystem:
        return mirrors.requested_mirrors(renderer, ecosystem, langs)
    return render_all(renderer, langs)


def run_generate(args: argparse.Namespace) -> int:
    renderer = renderer_from(for_folder(args, args.out))
    outputs = render_selected(renderer, args.ecosystem, args.lang)
    changed = write.write(outputs, args.out)
    leftovers = list(write.leftovers(outputs, args.out)) if args.prune else []
    removed = [leftover for leftover in leftovers if leftover.is_pristine]
    for leftover in leftovers:
        if leftover.is_pristine:
            leftover.path.unlink()
            print(f"removed {leftover.path}")
        else:
            print(f"kept {leftover.path}: edited, or not known to have been generated there")
    write.update_record(outputs, args.out)
    if args.stamp and (changed or removed or not args.stamp.exists()):
        args.stamp.touch()
    if args.inputs:
        args.inputs.write_text("".join(f"{file.resolve()}\n" for file in renderer.model.files))
    summary = f"{args.out}: {len(changed)} written, {len(outputs) - len(changed)} unchanged"
    print(summary + (f", {len(removed)} removed" if removed else ""))
    return 0
