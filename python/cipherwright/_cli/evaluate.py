"""Print the design report: a summary, then S-boxes, diffusion, trails, attacks, margin and cost."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace

from cipherwright._cli.common import CIPHER_HELP, Output, add_budget, add_json
from cipherwright._errors import InputError
from cipherwright._files import check_folder, check_new
from cipherwright._report import text
from cipherwright._report.evaluate import SECONDS_EACH, build, plan


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("cipher", metavar="CIPHER", help=CIPHER_HELP)
    add(
        "--against",
        nargs="+",
        action="extend",
        metavar="CIPHER",
        help="put these beside it; they share the time",
    )
    add("--html", metavar="FILE", help="also write the report as one page, with pictures")
    add("--export", metavar="DIR", help="also write its tables as LaTeX and its pictures as SVG")
    add("--force", action="store_true", help="replace files that exist")
    add("--no-cache", action="store_true", help="neither read nor keep proved results")
    add_budget(parser, f"{SECONDS_EACH} for each design")
    add_json(parser)


def _check_files(args: Namespace) -> None:
    """Before the long work, not after it."""
    if "" in (args.html, args.export):
        raise InputError("the name of a file or folder cannot be empty")
    if args.export and os.path.lexists(args.export):
        # Every export has this one.
        check_folder(args.export, ["structure.tex"], args.force)
    if args.html:
        if args.html.lower().endswith(".py"):
            raise InputError(f"--html needs the name of the page to write, not {args.html}")
        check_new(args.html, args.force)


def run(args: Namespace, output: Output) -> int:
    specs, budget = plan(args.cipher, args.against or (), args.time_limit, args.threads, args.seed)
    _check_files(args)
    draw = bool(args.html or args.export)
    report = build(specs, budget, cache=not args.no_cache, stream=True, draw=draw)
    output.document(report._data)
    if output.is_terminal():
        print(file=sys.stderr)
    output.show(report._parts())
    if output.is_terminal():
        # By now the summary has left the screen.
        output.show([text.line(""), *report._lead()])
    if args.html:
        report.save(args.html, overwrite=args.force)
        print(f"Wrote {text.printable(args.html)}", file=sys.stderr)
    if args.export:
        report.export(args.export, overwrite=args.force)
        print(f"Wrote the tables and pictures to {text.printable(args.export)}", file=sys.stderr)
    return 130 if budget.interrupted else 0
