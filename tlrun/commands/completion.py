"""Complete verbs, settings and options in bash and zsh."""

import argparse
import os
from collections.abc import Sequence

from tlrun import commands
from tlrun.config import catalogue, papers

_SCRIPT = """\
if [ -n "$ZSH_VERSION" ]; then autoload -U +X compinit bashcompinit && compinit && bashcompinit; fi
complete -o default -o nospace -C 'tlrun completion --line' tlrun"""


def main(arguments: Sequence[str]) -> int:
    if arguments and arguments[0] == "--line":  # called by the shell, which adds words of its own
        line = os.environ.get("COMP_LINE", "")
        print(*_candidates(line[: int(os.environ.get("COMP_POINT", len(line)))].split(" ")[1:]), sep="\n", end="")
        return 0
    usage = 'Put this line in ~/.bashrc or ~/.zshrc: eval "$(tlrun completion)"'
    argparse.ArgumentParser("tlrun completion", description=__doc__, epilog=usage).parse_args(arguments)
    print(_SCRIPT)
    return 0


def _candidates(words: list[str]) -> list[str]:
    """With none, the shell offers files."""
    *before, word = words or [""]
    key, equals, values = word.partition("=")
    if equals:
        earlier, comma, last = values.rpartition(",")
        return [f"{earlier}{comma}{value}" for value in _values(key) if value.startswith(last)]
    if before and before[0] in commands.verbs() and before[0] not in ("check", "fetch", "slices"):
        return []
    names = [f"{name}=" for name in (*catalogue.GROUPS, "paper", *catalogue.settings())]
    return [name for name in [f"{verb} " for verb in commands.verbs() if not before] + names if name.startswith(word)]


def _values(key: str) -> list[str]:
    if key == "paper":
        return list(papers.available())
    if key in catalogue.GROUPS:
        return list(catalogue.options(key))
    return catalogue.allowed_values(key) if key in catalogue.settings() else []
