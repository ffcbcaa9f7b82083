"""Writes OUT/report: one page that stands alone, and a file for each table and figure."""

import base64
import datetime
from pathlib import Path

import jinja2

from tlrun.files import replacing, writing_to
from tlrun.report import canvas, cells
from tlrun.report.chapters import Chapter, Options, chapters
from tlrun.report.formats import Table, caveat_line

_PAGE = "index.html"
_WRITTEN = ".written"


def write(out: Path, options: Options) -> Path:
    with canvas.styled():
        content = chapters(out, options)
    files = {
        f"{chapter.prefix}{exhibit.name}.{suffix}": data
        for chapter in content
        for exhibits in chapter.sections.values()
        for exhibit in exhibits
        if not isinstance(exhibit, str)
        for suffix, data in exhibit.files().items()
    }
    folder = out / "report"
    with writing_to(folder):
        _replace(folder, files | {_PAGE: _render(content, files).encode()})
    return folder / _PAGE


def _render(content: list[Chapter], files: dict[str, bytes]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"base64": lambda data: base64.b64encode(data).decode(), "parts": cells.parts}
    environment.filters["caveat_line"] = caveat_line
    environment.tests["table"] = lambda exhibit: isinstance(exhibit, Table)
    return environment.get_template("page.html.jinja").render(chapters=content, files=files, day=datetime.date.today())


def _replace(folder: Path, files: dict[str, bytes]) -> None:
    """An earlier report's files go, lest a stale table be used. What the user put there stays."""
    earlier = (folder / _WRITTEN).read_text().splitlines() if (folder / _WRITTEN).exists() else []
    for name, data in (files | {_WRITTEN: "\n".join(files).encode()}).items():
        with replacing(folder / name) as partial:
            partial.write_bytes(data)
    for file in folder.iterdir():
        if file.name in earlier and file.name not in files:
            file.unlink(missing_ok=True)
