"""The models that release 0.1.0 ships and trains still read."""

import pytest

from tests.flows.harness import TEXTSPOT, run
from tests.manual import sign
from textspot import Spotter
from textspot.models import Model


@pytest.mark.parametrize(
    ("detector", "reader"),
    [
        ("net", "net"),
        ("phase", "bof"),
        ("phase-masks", "bof"),
        ("swt", "net"),
        ("colour", "net"),
        ("sparse", "net"),
    ],
)
def test_every_part_of_its_shipped_model_reads(release, detector, reader):
    spotter = Spotter(detector, reader, release / "textspot/model", correct=False)
    assert spotter.read(sign("MARKET 25")[0]).text == "MARKET 25"


def test_a_model_that_it_trains_reads(release, tmp_path, cluster):
    characters = {char: sign(char)[0].crop((30, 45, 80, 110)) for char in "012"}
    for number, image in enumerate(characters.values(), 1):
        (tmp_path / f"characters/Sample{number:03}").mkdir(parents=True)
        image.save(tmp_path / f"characters/Sample{number:03}/1.png")
    command = "train characters --detector none --reader bof --scenes 0 --quick --out model --store store"
    environment = {"PYTHONPATH": str(release), **cluster.server.environment}
    check = f"import textspot.flows as f; assert f.__file__.startswith({str(release)!r})"
    run(TEXTSPOT[0], "-c", check, env=environment, cwd=tmp_path)
    run(*TEXTSPOT, *command.split(), "--workers", 1, env=environment, cwd=tmp_path)

    spotter = Spotter(model=tmp_path / "model")
    assert [spotter.read(image, cropped=True).text for image in characters.values()] == list(characters)
    assert Model.load(tmp_path / "model").training["bof"]["datasets"][0]["samples"] == 3
