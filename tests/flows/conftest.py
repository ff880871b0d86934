import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

WORDS = ["GARDEN", "MARKET", "STATION"]


@pytest.fixture
def reporting_to(cluster):
    """An environment in which a command uses the session's Prefect server, and so starts sooner."""
    return cluster.server.environment


@pytest.fixture
def prefect_api(cluster):
    import httpx

    server = cluster.server
    with httpx.Client(base_url=server.api_url, auth=tuple(server.password.split(":")), timeout=60) as client:
        yield lambda path, **query: client.post(path, json=query).raise_for_status().json()


@pytest.fixture(scope="session")
def signs(tmp_path_factory):
    """A folder with a plain picture of each of `WORDS`."""
    from matplotlib import font_manager

    folder = tmp_path_factory.mktemp("signs")
    font = ImageFont.truetype(font_manager.findfont("DejaVu Sans"), 48)
    for word in WORDS:
        sign = Image.fromarray(np.full((140, 340, 3), 235, np.uint8))
        ImageDraw.Draw(sign).text((40, 40), word, (20, 20, 30), font)
        sign.save(folder / f"{word}.png")
    return folder
