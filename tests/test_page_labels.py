from dataclasses import replace

from PIL import Image, ImageDraw

from textspot import Spotter
from textspot.datasets.labels import Dataset, Label, Sample
from textspot.flows.plans import net_reader
from textspot.flows.plans.request import Request
from textspot.io import files
from textspot.models import Model
from textspot.page_labels import with_boxes


def page(folder, shown, written):
    image = Image.new("RGB", (620, 160), "white")
    ImageDraw.Draw(image).text((30, 30), shown, "black", font_size=30, spacing=20)
    image.save(folder / "page.png")
    return Sample("page.png", files.at(folder / "page.png"), (Label((), written),))


def test_a_misread_word_gets_the_pages_spelling_and_one_that_the_text_lacks_is_ignored(tmp_path):
    sample = page(
        tmp_path,
        "The harbour office opens at seven\nDraft copy ends here",
        "The harbovr office opens at seven,\ncopy ends here",
    )
    labels = with_boxes(Spotter(correct=False), sample).labels
    assert (
        " ".join("#" if label.ignore else label.text for label in labels)
        == "The harbovr office opens at seven, # copy ends here"
    )
    assert 70 < labels[1].polygon[0][0] < 100


def test_pages_train_the_reader_only_if_there_is_a_model_to_find_their_words(tmp_path):
    pages = Dataset("pages", "pages", (page(tmp_path, "Open daily\nfrom nine", "Open daily\nfrom nine"),))
    request = Request((pages,), ())
    assert not list(net_reader.cut(request, [pages], "abc"))
    ((_, step),) = net_reader.cut(replace(request, start=Model.load()), [pages], "Opendailyfrom")
    assert (
        sum(len(each) for name, each in step.function(**step.arguments).items() if name.startswith("texts"))
        >= 2
    )
