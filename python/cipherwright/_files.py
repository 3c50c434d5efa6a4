"""Reading the text files that users give, and writing files so that nothing is lost."""

from __future__ import annotations

import codecs
import os
from collections.abc import Iterable, Mapping
from typing import BinaryIO

from cipherwright._errors import InputError

MAX_BYTES = 64 << 20


def decode(stream: BinaryIO, name: str) -> str:
    """Text as editors and spreadsheets save it, with plain line ends."""
    data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_BYTES >> 20} MiB")
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    # What counts is ASCII, so a comment in some old code page may as well lose its accents.
    text = data.decode("utf-16" if wide else "utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError(f"{name} is not text; save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: str) -> str:
    """The text of a file."""
    try:
        with open(path, "rb") as stream:
            return decode(stream, path)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def check_new(path: str, overwrite: bool) -> None:
    """Refuses a path that cannot be written, so that long work need not start."""
    if os.path.isdir(path):
        raise InputError(f"{path} is a folder")
    if os.path.lexists(path) and not overwrite:
        raise InputError(f"{path} exists; give --force (or overwrite=True) to replace it")
    if not os.path.isdir(os.path.dirname(path) or "."):
        raise InputError(f"cannot write {path}: there is no such folder")


def write_new(path: str | os.PathLike[str], content: str | bytes, overwrite: bool = False) -> None:
    """Writes a whole file or none of it."""
    path = os.fspath(path)
    check_new(path, overwrite)
    data = content.encode(errors="replace") if isinstance(content, str) else content
    # A link stays a link, and a device such as /dev/stdout is not replaced by a file.
    target = os.path.realpath(path)
    partial = os.path.join(os.path.dirname(target), f".cipherwright-{os.urandom(6).hex()}")
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            with open(path, "wb") as device:
                device.write(data)
            return
        with open(partial, "xb") as stream:
            stream.write(data)
        check_new(path, overwrite)
        os.replace(partial, target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    finally:
        if os.path.exists(partial):
            os.remove(partial)


def check_folder(folder: str | os.PathLike[str], names: Iterable[str], overwrite: bool) -> None:
    """Makes the folder if need be, and refuses if one of these files cannot be written there."""
    try:
        os.makedirs(folder, exist_ok=True)
    except FileExistsError:
        raise InputError(f"{os.fspath(folder)} is a file, not a folder") from None
    except OSError as error:
        raise InputError(f"cannot make {os.fspath(folder)}: {error.strerror}") from None
    for name in names:
        check_new(os.path.join(folder, name), overwrite)


def write_all(folder: str | os.PathLike[str], files: Mapping[str, str], overwrite: bool) -> None:
    """Writes the files into a folder. If one exists, writes none."""
    check_folder(folder, files, overwrite)
    for name, text in files.items():
        write_new(os.path.join(folder, name), text, overwrite)
