import re
from pathlib import Path

from hmmlit._engine.recursions.arithmetic import FLOOR, SAFE

PAGE = Path(__file__).parents[2] / "book" / "reference" / "speed.md"


def test_the_speed_page_states_the_bounds_that_the_engine_uses():
    section = PAGE.read_text("utf-8").split("(speed-exact)=")[1].split("\n## ")[1]
    stated = re.findall(r"(\w+)\s+\$2\^\{(-?\d+)\}\$", section)
    assert {(word, 2.0 ** int(power)) for word, power in stated} == {
        ("below", FLOOR),
        ("most", FLOOR),
        ("of", FLOOR),
        ("least", SAFE),
        ("exceeds", 1 / SAFE),
    }
