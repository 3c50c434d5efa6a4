"""Join three small S-boxes, and name the conditions of the PIPO paper that they fail."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from cipherwright._cli.common import Output, add_json
from cipherwright._cli.search.common import hexadecimal
from cipherwright._design.branch import STRUCTURES, construct

_QUESTIONS = ("bijective", "differential branch number above 2", "linear branch number above 2")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--structure", choices=STRUCTURES, required=True, help="how to join them")
    parser.add_argument(
        "boxes", metavar="SBOX", nargs=3, help="for misty and bridge: wide, narrow, wide"
    )
    add_json(parser)


def run(args: Namespace, output: Output) -> int:
    first, second, third = args.boxes
    found = construct(first, second, third, structure=args.structure)
    table, failed = found["table"], found["failed"]
    answers = [f"no, by {failure}" if failure else "yes" for failure in failed.values()]
    output.lines([hexadecimal(table), *map(": ".join, zip(_QUESTIONS, answers, strict=True))])
    output.document(found)
    return 0
