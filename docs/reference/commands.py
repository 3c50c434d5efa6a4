"""docs/commands.md, from the argument parsers.

Nothing here uses argparse's formatter, whose text depends on the terminal and on Python's version.
"""

from __future__ import annotations

import re
from argparse import SUPPRESS, Action, ArgumentParser, BooleanOptionalAction
from collections import Counter
from collections.abc import Iterator
from importlib import import_module
from typing import NamedTuple

from markup import cell, paragraphs, table

INTRODUCTION = """\
Every command and option, as `--help` gives them. [Conventions](conventions.md) explains `CIPHER`,
`SBOX` and the exit status. The topic pages describe the results and their JSON keys."""
# An option that this many commands define in the same words is explained only once.
SHARED = 5


class Command(NamedTuple):
    name: str
    summary: str
    description: str
    actions: list[Action]


def _commands(module: str, prefix: str = "") -> Iterator[Command]:
    for name, summary in import_module(module).COMMANDS.items():
        command = import_module(f"{module}.{name.replace('-', '_')}")
        if hasattr(command, "COMMANDS"):
            yield from _commands(command.__name__, f"{prefix}{name} ")
            continue
        parser = ArgumentParser(add_help=False)
        command.configure(parser)
        actions = [action for action in parser._actions if action.help != SUPPRESS]
        for action in actions:
            if isinstance(action, BooleanOptionalAction):  # to whose help Python 3.10 adds this
                action.help = (action.help or "").removesuffix(" (default: %(default)s)")
        yield Command(prefix + name, summary, command.__doc__ or "", actions)


def _value(action: Action) -> str:
    """What follows the option, or stands for the argument."""
    if action.nargs == 0:
        return ""
    if action.choices and not action.metavar:
        return "|".join(map(str, action.choices))
    name = str(action.metavar or action.dest.upper())
    if isinstance(action.nargs, int):
        return " ".join([name] * action.nargs)
    return name + "..." * (action.nargs in ("*", "+"))


def _spelling(action: Action) -> str:
    return f"{', '.join(action.option_strings)} {_value(action)}".strip()


def _usage(command: Command) -> str:
    words = ["cipherwright", command.name]
    for action in command.actions:
        if not action.option_strings:
            words.append(f"[{_value(action)}]" if action.nargs in ("?", "*") else _value(action))
    for action in command.actions:
        if action.option_strings and action.required:
            value = action.dest.upper() if action.choices else _value(action)
            words.append(f"{action.option_strings[0]} {value}")
    return " ".join([*words, "[options]"])


def _default(action: Action) -> str:
    return f"{action.default:g}" if isinstance(action.default, float) else str(action.default)


def _meaning(action: Action) -> str:
    text = (action.help or "") % vars(action)
    parts = [text]
    if action.choices and action.metavar:
        unnamed = any(str(choice) not in text for choice in action.choices)
        parts += [f"(one of {', '.join(map(str, action.choices))})"] * unnamed
    if action.nargs != 0 and action.default not in (None, "", [], ()) and "default" not in text:
        parts.append(f"(default: {_default(action)})")
    return " ".join(filter(None, parts))


def _own_default(action: Action) -> str:
    """That of the time limit, which means the same everywhere but differs by command."""
    found = re.search(r" \(default: .*\)$", _meaning(action))
    return found[0] if found and action.dest == "time_limit" else ""


def _identity(action: Action) -> tuple[str, str]:
    """The row of a shared option."""
    return _spelling(action), _meaning(action).removesuffix(_own_default(action))


def _mention(action: Action) -> str:
    return f"`{action.option_strings[-1]}`{_own_default(action)}"


def _section(command: Command, shared: list[tuple[str, str]]) -> Iterator[str]:
    yield f"## {command.name}"
    yield from paragraphs(command.description)
    yield f"```text\n{_usage(command)}\n```"
    own = [action for action in command.actions if _identity(action) not in shared]
    if own:
        rows = [(cell(_spelling(action), code=True), cell(_meaning(action))) for action in own]
        yield table(("Argument", "Meaning"), rows)
    if others := [a for a in command.actions if a not in own and a.option_strings]:
        yield f"[Shared](#shared-arguments): {', '.join(map(_mention, others))}."


def blocks() -> Iterator[str]:
    """The page, a paragraph or table at a time."""
    commands = list(_commands("cipherwright._cli"))
    uses = Counter(_identity(action) for command in commands for action in command.actions)
    shared = sorted(identity for identity, count in uses.items() if count >= SHARED)
    yield "# Commands"
    yield INTRODUCTION
    links = [(f"[`{c.name}`](#{c.name.replace(' ', '-')})", cell(c.summary)) for c in commands]
    yield table(("Command", "Purpose"), links)
    yield "## Shared arguments"
    yield "Every command takes `--help`, and `cipherwright --version` prints the release."
    yield table(("Argument", "Meaning"), [(cell(a, code=True), cell(b)) for a, b in shared])
    for command in commands:
        yield from _section(command, shared)
