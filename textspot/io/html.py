"""A package's `report.html`, filled in and written. Every value is escaped."""

from importlib import resources
from pathlib import Path

import jinja2

from textspot.io.atomic import replacing


def write_report(package: str, path: Path, **values: object) -> Path:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    template = environment.from_string(resources.files(package).joinpath("report.html").read_text("utf-8"))
    with replacing(path) as stream:
        stream.write(template.render(**values).encode(errors="replace"))
    return path
