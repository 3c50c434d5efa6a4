"""Key files and passphrases."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Callable

from cipherwright._checks import Buffer, small_bytes
from cipherwright._errors import InputError
from cipherwright._files import read_text
from cipherwright._modes.streams import Place, path_of, writing

KEY_BYTES = 32
_PREFIX = "cipherwright-key-"

Passphrase = str | Callable[[], str]


def keygen(target: Place, /, *, overwrite: bool = False) -> bytes:
    """Writes a new random key to a file that only its owner can read, and returns the key."""
    key = os.urandom(KEY_BYTES)
    with writing(target, overwrite, private=True) as write:
        write(f"{_PREFIX}1:{key.hex()}\n".encode())
    return key


def read_key(key: Place | Buffer) -> bytes:
    """The key in the file with this path, or these bytes themselves."""
    if (path := path_of(key)) is None:
        if len(data := small_bytes(key, "key")) != KEY_BYTES:
            raise InputError(f"the key must be a key file or {KEY_BYTES} bytes, not {len(data)}")
        return data
    # No message quotes the file, which may hold a secret.
    problem = f"{path} is not a key file; make one with `cipherwright keygen`"
    if os.path.isfile(path) and os.path.getsize(path) > 1 << 16:
        raise InputError(problem)
    try:
        text = read_text(path)
    except InputError as error:
        raise (error if str(error).startswith("cannot read") else InputError(problem)) from None
    line = " ".join(re.sub("#.*", "", text).split())
    if (other := re.match(rf"{_PREFIX}(\d{{1,9}}):", line, re.I)) and other[1] != "1":
        raise InputError(f"{path} is a key file of version {other[1]}; this cipherwright reads 1")
    if not (found := re.fullmatch(rf"(?:{_PREFIX}1: ?)?([0-9a-f]{{64}})", line, re.I)):
        raise InputError(problem)
    return bytes.fromhex(found[1])


def passphrase_bytes(passphrase: Passphrase) -> bytes:
    """The same bytes however a keyboard composes its accents."""
    text = passphrase() if callable(passphrase) else passphrase
    if not isinstance(text, str):
        raise InputError(f"the passphrase must be a string, not {type(text).__name__}")
    if not text:
        raise InputError("the passphrase is empty")
    try:
        return unicodedata.normalize("NFC", text).encode()
    except UnicodeEncodeError:
        raise InputError("the passphrase is not valid Unicode") from None
