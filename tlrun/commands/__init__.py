"""One module for each verb, with `main(arguments) -> exit status`. Its docstring is its line in the help."""

from pathlib import Path

_HERE = Path(__file__).parent


def verbs() -> list[str]:
    """`train` is what runs when no verb is given."""
    return sorted({file.stem for file in _HERE.glob("[!_]*.py")} - {"train"})


def purpose(verb: str) -> str:
    """Read from the file, because importing it could take seconds."""
    return (_HERE / f"{verb}.py").read_text().partition("\n")[0].strip('"')
