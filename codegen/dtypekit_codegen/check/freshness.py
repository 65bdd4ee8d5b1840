"""Whether the files in a folder are what `dtypekit generate` would write now."""

from argparse import Namespace
from pathlib import Path

from .. import write
from ..errors import UsageError
from ..generate import for_folder, render_selected, renderer_from
from ..model import Model
from .findings import Finding

_PRISTINE = "no longer generated; run dtypekit generate --prune"
_UNPROVEN = "has the banner but is no output; delete it, or if it is yours, its first line"


def output_folder(model: Model, args: Namespace) -> Path | None:
    """`--out`, or else a `generated` folder of ours: beside a user's schema, or here."""
    if args.out:
        return Path(args.out)
    if args.ecosystem and all(mirror.ecosystem != args.ecosystem for mirror in model.mirrors):
        return None
    folder = Path("generated") if model.is_builtin else Path(args.schema).parent / "generated"
    if any(write.leftovers([], folder)):
        return folder
    if model.mirrors:
        raise UsageError(f"{model.mirrors[0].location}: say where the mirrors are, with --out DIR")
    return None


def stale_files(folder: Path, args: Namespace) -> tuple[list[Finding], int]:
    """The findings, and the number of files compared."""
    outputs = render_selected(renderer_from(for_folder(args, folder)), args.ecosystem, args.lang)
    findings = []
    for output in write.differing(outputs, folder):
        path = folder / output.path
        line, problem = 1, "the file is missing"
        if path.is_file():
            found = path.read_text(encoding="utf-8", errors="replace").splitlines()
            pairs = enumerate(zip(found, output.text.splitlines(), strict=False), start=1)
            line = next((n for n, (a, b) in pairs if a != b), max(len(found), 1))
            problem = "edited, out of date, or generated with other options"
        findings.append(Finding("stale", str(path), line, f"{problem}; run dtypekit generate"))
    if not (args.ecosystem or args.lang):  # or the rest of the output would count as left over
        findings += [
            Finding("stale", str(left.path), 1, _PRISTINE if left.is_pristine else _UNPROVEN)
            for left in write.leftovers(outputs, folder)
        ]
    return findings, len(outputs)
