"""`textspot models`."""

from json import dumps
from typing import Annotated

from typer import Argument

from textspot.cli import options
from textspot.errors import UsageError
from textspot.languages import LANGUAGES
from textspot.parts import DETECTORS, READERS


def models(
    names: Annotated[
        list[str] | None,
        Argument(metavar="[NAME...]", help="Models to fetch: by their own names, a part's or a language's."),
    ] = None,
    json: options.Json = False,
) -> None:
    """List the pretrained models and where each is, or fetch and check those that you name."""
    from textspot.pretrained import hub

    uses = _uses()
    chosen = _chosen(" ".join(names).replace(",", " ").split(), uses) if names else list(uses)
    if names:
        from textspot.pretrained import ppocr

        for model in chosen:
            ppocr.load(hub.fetch(model))
    folders = {model: str(folder) for model in chosen if (folder := hub.find(model))}
    if json:
        print(dumps({model: {**uses[model], "folder": folders.get(model)} for model in chosen}))
        return
    asked = [" ".join(f"--{key} {'|'.join(own)}" for key, own in uses[model].items()) for model in chosen]
    name_width, asked_width = max(map(len, chosen)), max(map(len, asked))
    for model, given in zip(chosen, asked, strict=True):
        print(f"{model:{name_width}}  {given:{asked_width}}  {folders.get(model, 'not fetched')}")


def _uses() -> dict[str, dict[str, list[str]]]:
    """For each model, the options that ask for it and their values."""
    rows = [
        *((part.pretrained, "detector", name) for name, part in DETECTORS.items()),
        *((part.pretrained, "reader", name) for name, part in READERS.items()),
        *((script.model, "lang", code) for code, script in LANGUAGES.items()),
    ]
    uses: dict[str, dict[str, list[str]]] = {}
    for model, option, value in rows:
        if model:
            uses.setdefault(model, {}).setdefault(option, []).append(value)
    return uses


def _chosen(names: list[str], uses: dict[str, dict[str, list[str]]]) -> list[str]:
    called = {model: {model}.union(*own.values()) for model, own in uses.items()}
    if unknown := set(names).difference(*called.values()):
        raise UsageError(f"no pretrained model goes by {min(unknown)!r}; `textspot models` lists them")
    return [model for model in uses if not called[model].isdisjoint(names)]
