"""Protocol Buffers, through protoc and its descriptors."""

import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from google.protobuf.descriptor_pb2 import DescriptorProto, EnumDescriptorProto, FileDescriptorSet
from grpc_tools import protoc

from .constants import Constants, Ref
from .enums import Declarations, ReadError, Request, Scope
from .outline import outline


def parse(request: Request, source: str) -> Declarations:
    reduced = outline(request.file, source)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "input.proto").write_text(reduced.source, encoding="utf-8")
        # In a process of its own, since it writes its errors to the file descriptor.
        command = [sys.executable, "-m", protoc.__name__, "-I.", "-oout", "input.proto"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode:
            raise ReadError(done.stderr.strip().replace("input.proto", str(request.file)))
        file = FileDescriptorSet.FromString(Path(folder, "out").read_bytes()).file[0]
    package = tuple(file.package.split(".")) if file.package else ()
    constants = Constants(request, width_bits=32)
    for scope, enum in _enums(file.enum_type, file.message_type, ()):
        constants.open(package + scope, reduced.lines[scope])
        first: dict[int, Ref] = {}  # protoc lets a number repeat only under `allow_alias`
        for value in enum.value:
            line, expr = reduced.lines[*scope, value.name], first.get(value.number, value.number)
            constants.define(package + scope, value.name, line, expr, variant=True)
            first.setdefault(value.number, Ref((value.name,)))
    return constants


def _enums(
    enums: Iterable[EnumDescriptorProto], messages: Iterable[DescriptorProto], scope: Scope
) -> Iterator[tuple[Scope, EnumDescriptorProto]]:
    yield from (((*scope, enum.name), enum) for enum in enums)
    for message in messages:
        yield from _enums(message.enum_type, message.nested_type, (*scope, message.name))
