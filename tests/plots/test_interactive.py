import base64
import io
import json
from html.parser import HTMLParser

import matplotlib.pyplot as plt
import pytest
from PIL import Image

from hmmlit.plots import slider


def draw(colour):
    figure, ax = plt.subplots(figsize=(1, 1))
    ax.set(facecolor=colour, xticks=[], yticks=[])
    return figure


def elements(shown):
    found = {}
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.update({tag: dict(attributes)})
    parser.feed(shown._repr_html_())
    return found


def centre(source):
    image = Image.open(io.BytesIO(base64.b64decode(source.split(",")[1]))).convert("RGB")
    return image.getpixel((image.width // 2, image.height // 2))


def test_each_position_has_its_own_frame_and_the_start_is_a_plain_image():
    page = elements(slider(draw, ["red", "lime", "blue"], label="C", alt=str.upper, start=-2))
    texts, alts, sources = zip(*json.loads(page["div"]["data-frames"]))
    assert texts == ("red", "lime", "blue") and alts == ("RED", "LIME", "BLUE")
    assert [centre(sources[0]), sources[1], centre(sources[2])] == [(255, 0, 0), None, (0, 0, 255)]
    assert centre(page["img"]["src"]) == (0, 255, 0) and page["img"]["alt"] == "LIME"
    assert (page["input"]["max"], page["input"]["value"]) == ("2", "1")


def test_a_figure_may_be_reused():
    figure = draw("white")

    def update(colour):
        figure.axes[0].set_facecolor(colour)
        return figure

    reused, fresh = (slider(f, ["red", "blue"], label="C", alt="A") for f in (update, draw))
    assert reused.images == fresh.images


def test_markup_is_repeatable_and_self_contained_and_no_figure_stays_open():
    first, second = (slider(draw, ["red", "blue"], label="C", alt="A") for _ in range(2))
    assert first._repr_html_() == second._repr_html_()
    assert "://" not in first._repr_html_()
    assert not plt.get_fignums()


def test_text_stays_text():
    odd = "<b>'a' & \"b\" {c}</b>"
    page = elements(slider(draw, ["red"], label=odd, alt=odd, text=lambda value: odd))
    assert "b" not in page
    assert page["img"]["alt"] == page["input"]["aria-label"] == odd
    assert json.loads(page["div"]["data-frames"]) == [[odd, odd, None]]


@pytest.mark.parametrize(
    ("values", "start", "message"),
    [([], 0, "1 to 100 values"), (["red"] * 101, 0, "not 101"), (["red"], 1, "start=1")],
)
def test_bad_requests_are_refused(values, start, message):
    with pytest.raises(ValueError, match=message):
        slider(draw, values, label="C", alt="A", start=start)


def test_draw_must_return_a_figure():
    with pytest.raises(TypeError, match="not Axes"):
        slider(lambda colour: draw(colour).axes[0], ["red"], label="C", alt="A")
