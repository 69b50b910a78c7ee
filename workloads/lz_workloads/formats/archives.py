"""The files within a file, however it is compressed or bundled. Nothing is written anywhere."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from typing import IO, TYPE_CHECKING, Any

from lz_api import UserError

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

HEAD_BYTES = 2**16
MOST_LAYERS = 6  # a zip of a .tar.gz of gzipped chunks has four
MOST_GROWTH, ALWAYS_ALLOWED = 500, 16 * 2**20  # chunks, which pack best, grow about 60 times
LARGEST_INNER_ZIP = 256 * 2**20  # it has to be held in memory

COMPRESSIONS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
ZIP, TAR, TAR_MAGIC_AT = b"PK\x03\x04", b"ustar", 257
# The last two are for a zip with a password, and for one that is packed in an unusual way.
_FAULTS = (
    *(EOFError, OSError, ValueError, zlib.error, lzma.LZMAError),
    *(tarfile.TarError, zipfile.BadZipFile, RuntimeError, NotImplementedError),
)


class Damaged(Exception):
    pass


Entry = tuple[str, io.BufferedReader | Damaged]


def files_in(name: str, stream: IO[bytes], on_read: Callable[[int], None]) -> Iterator[Entry]:
    """Each is good until the next. It can be peeked into, and reading it can raise `Damaged`."""
    return _Unpacker(name, on_read).entries(name, stream, 0)


class _Counted(io.RawIOBase):
    def __init__(self, stream: IO[bytes], count: Callable[[int], None]) -> None:
        self._stream, self._count = stream, count

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._stream.seek(offset, whence)

    def tell(self) -> int:
        return self._stream.tell()

    def readinto(self, buffer: "WriteableBuffer") -> int:
        target = memoryview(buffer)
        try:
            content = self._stream.read(len(target))
        except _FAULTS as fault:
            raise Damaged(str(fault)) from None
        target[: len(content)] = content
        self._count(len(content))
        return len(content)


class _Unpacker:
    def __init__(self, name: str, on_read: Callable[[int], None]) -> None:
        self._name, self._on_read = name, on_read
        self._bytes_by_layer = [0] * (MOST_LAYERS + 1)

    def entries(self, name: str, source: IO[bytes], layer: int) -> Iterator[Entry]:
        if layer > MOST_LAYERS:
            raise UserError(f"{self._name} is packed in more than {MOST_LAYERS} layers")
        counted: Any = _Counted(source, lambda count: self._count(layer, count))
        stream = io.BufferedReader(counted, HEAD_BYTES)
        try:
            head = stream.peek(HEAD_BYTES)
            opener = next((f for magic, f in COMPRESSIONS.items() if head.startswith(magic)), None)
            if head.startswith(TAR, TAR_MAGIC_AT):
                yield from self._in_a_tar(name, stream, layer + 1)
            elif opener:
                yield from self.entries(name, opener(stream), layer + 1)
            elif head.startswith(ZIP):
                yield from self._in_a_zip(name, stream, layer + 1)
            else:
                yield name, stream
        except (Damaged, *_FAULTS) as fault:
            yield name, Damaged(str(fault))

    def _in_a_tar(self, name: str, stream: IO[bytes], layer: int) -> Iterator[Entry]:
        with tarfile.open(fileobj=stream, mode="r|") as archive:
            while member := archive.next():
                archive.members.clear()  # type: ignore[attr-defined]  # or memory would grow
                if member.isfile() and (content := archive.extractfile(member)):
                    yield from self.entries(f"{name}/{member.name}", content, layer)

    def _in_a_zip(self, name: str, stream: IO[bytes], layer: int) -> Iterator[Entry]:
        if layer > 1:
            stream, is_too_large = io.BytesIO(stream.read(LARGEST_INNER_ZIP)), stream.read(1)
            if is_too_large:
                raise UserError(f"{name} is a zip of over 256 MiB within another file: unpack that")
        with zipfile.ZipFile(stream) as archive:
            for member in (each for each in archive.infolist() if not each.is_dir()):
                inner = f"{name}/{member.filename}"
                try:
                    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                        raise NotImplementedError  # zipfile would unpack it all at once
                    with archive.open(member) as content:
                        yield from self.entries(inner, content, layer)
                except (Damaged, *_FAULTS) as fault:
                    yield inner, Damaged(str(fault))

    def _count(self, layer: int, count: int) -> None:
        self._bytes_by_layer[layer] += count
        if not layer:
            self._on_read(count)
        elif self._bytes_by_layer[layer] > ALWAYS_ALLOWED + MOST_GROWTH * self._bytes_by_layer[0]:
            raise UserError(f"{self._name} unpacks to more than {MOST_GROWTH} times its size")
