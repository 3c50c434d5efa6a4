"""What the commands on files and pipes share."""

from __future__ import annotations

import getpass
import sys
import warnings
from argparse import ArgumentParser, Namespace
from typing import Any

from cipherwright._cli.common import Output, add_json, add_output, add_threads
from cipherwright._errors import InputError
from cipherwright._files import read_text
from cipherwright._modes.files import keep
from cipherwright._modes.streams import Place


def source(name: str) -> Place:
    if name == "-" and sys.stdin is None:
        raise InputError("standard input is closed")
    return sys.stdin.buffer if name == "-" else name


def target(args: Namespace, output: Output, *, readable: bool = False) -> Place:
    """The file that `-o` names, or standard output. Only `readable` bytes go to a terminal."""
    if args.output not in (None, "-"):
        return str(args.output)
    if args.json:
        raise InputError("--json needs standard output to itself; give -o FILE")
    stream = output.binary()
    if stream.isatty() and not readable:
        raise InputError("the output is binary; give -o FILE, or a pipe")
    return stream


def configure(parser: ArgumentParser, cipher_help: str) -> None:
    parser.add_argument(
        "input",
        metavar="IN",
        nargs="?",
        default="-",
        help="the file to read (default: standard input)",
    )
    add_output(parser, "write there (default: standard output)")
    secret = parser.add_mutually_exclusive_group()
    secret.add_argument("--key-file", metavar="FILE", help="from `cipherwright keygen`")
    secret.add_argument("--passphrase", action="store_true", help="ask for one on the terminal")
    secret.add_argument("--passphrase-file", metavar="FILE", help="take it from the first line")
    parser.add_argument("--cipher", metavar="NAME", help=cipher_help)
    add_threads(parser)
    add_json(parser)


def _ask(prompt: str) -> str:
    with warnings.catch_warnings():
        # With no terminal, getpass would echo, and read from what may be the data.
        warnings.simplefilter("error", getpass.GetPassWarning)
        try:
            return getpass.getpass(prompt)
        except (getpass.GetPassWarning, EOFError, UnicodeError):
            raise InputError(
                "no passphrase could be read from a terminal; give --passphrase-file"
            ) from None


def options(args: Namespace, place: Place, *, confirm: bool) -> dict[str, Any]:
    """The arguments that `encrypt_file` and `decrypt_file` share."""

    def asked() -> str:
        typed = _ask("Passphrase: ")
        if confirm and typed and _ask("Again: ") != typed:
            raise InputError("the passphrases differ")
        return typed

    secret: dict[str, Any] = {"passphrase": asked}
    if args.key_file is not None:
        secret = {"key": args.key_file}
    elif args.passphrase_file is not None:
        secret = {"passphrase": read_text(args.passphrase_file).partition("\n")[0]}
        # Bytes that are not UTF-8 all read as this one character, and would weaken it.
        if "\ufffd" in secret["passphrase"]:
            raise InputError(f"{args.passphrase_file} is not text; save it as UTF-8")
        keep(args.passphrase_file, place)
    cipher = {} if args.cipher is None else {"cipher": args.cipher}
    return {**secret, **cipher, "overwrite": args.force, "threads": args.threads}
