"""Draws a simulation as SVG: drop rates on the left, and the wait for one item on the right."""

from xml.etree import ElementTree

from haversack_loot.odds import Odds
from haversack_tools.commands.loot.waits import Waits
from haversack_tools.text.figures import percent

WIDTH, HEIGHT = 920, 400
TOP, BOTTOM = 84, 350
BARS_LEFT, BARS_WIDTH = 170, 220
CURVE_LEFT, CURVE_WIDTH = 540, 350
MOST_BARS = 14
TALLEST_ROW = 34
LABEL_CHARACTERS = 22

INK, FAINT, EXACT, SEEN = "#24292f", "#d8dee4", "#9ec5e8", "#c2410c"


class _Canvas:
    def __init__(self) -> None:
        self._root = ElementTree.Element("svg", xmlns="http://www.w3.org/2000/svg", role="img")
        self._root.attrib |= {
            "viewBox": f"0 0 {WIDTH} {HEIGHT}",
            "font-family": "sans-serif",
            "font-size": "12",
        }
        self.shape("rect", width=WIDTH, height=HEIGHT, fill="white")

    def shape(self, tag: str, **attributes: float | str) -> ElementTree.Element:
        spelt = {
            name.replace("_", "-"): value if isinstance(value, str) else f"{round(value, 1):g}"
            for name, value in attributes.items()
        }
        return ElementTree.SubElement(self._root, tag, spelt)

    def text(self, x: float, y: float, words: str, anchor: str = "start", **style: float | str) -> None:
        # XML has no way to write some characters at all.
        writable = "".join(character if character.isprintable() else "\ufffd" for character in words)
        self.shape("text", x=x, y=y, text_anchor=anchor, fill=INK, **style).text = writable

    def finish(self) -> str:
        ElementTree.indent(self._root)
        return ElementTree.tostring(self._root, encoding="unicode") + "\n"


def draw_chart(title: str, exact: Odds, seen: Odds, waits: Waits) -> str:
    canvas = _Canvas()
    canvas.text(20, 28, title, font_size=16, font_weight="bold")
    _draw_rates(canvas, exact, seen)
    _draw_waits(canvas, waits)
    return canvas.finish()


def _draw_rates(canvas: _Canvas, exact: Odds, seen: Odds) -> None:
    items = list(exact.items)[:MOST_BARS]
    cut = f", the likeliest {MOST_BARS} of {len(exact.items):,}" if len(exact.items) > MOST_BARS else ""
    canvas.text(20, 62, f"Chance of at least one{cut}", font_weight="bold")
    highest = max((odds.of(item).chance for item in items for odds in (exact, seen)), default=0) or 1
    row = min(TALLEST_ROW, (BOTTOM - TOP) / max(1, len(items)))
    for index, item in enumerate(items):
        middle = TOP + row * (index + 0.5)
        bar, dot = (BARS_WIDTH * odds.of(item).chance / highest for odds in (exact, seen))
        canvas.text(BARS_LEFT - 8, middle + 4, _shortened(item), "end")
        canvas.shape("rect", x=BARS_LEFT, y=middle - row * 0.35, width=bar, height=row * 0.7, fill=EXACT)
        canvas.shape("circle", cx=BARS_LEFT + dot, cy=middle, r=3.5, fill=SEEN)
        canvas.text(BARS_LEFT + max(bar, dot) + 8, middle + 4, percent(exact.of(item).chance))
    canvas.shape("rect", x=BARS_LEFT, y=BOTTOM + 24, width=16, height=12, fill=EXACT)
    canvas.text(BARS_LEFT + 22, BOTTOM + 34, "estimated" if exact.estimated_from else "computed")
    canvas.shape("circle", cx=BARS_LEFT + 110, cy=BOTTOM + 30, r=3.5, fill=SEEN)
    canvas.text(BARS_LEFT + 120, BOTTOM + 34, "rolled")


def _draw_waits(canvas: _Canvas, waits: Waits) -> None:
    item = waits.item
    if not waits.counts:
        canvas.text(CURVE_LEFT, 62, f"{_shortened(item) or 'An item'} never dropped", font_weight="bold")
        return
    canvas.text(CURVE_LEFT - 40, 62, f"Share of players who have {_shortened(item)}", font_weight="bold")
    longest = waits.draws_each or max(waits.counts)

    def x_of(tries: float) -> float:
        return CURVE_LEFT + CURVE_WIDTH * tries / longest

    def y_of(share: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * share

    for share in (0, 0.25, 0.5, 0.75, 1):
        canvas.shape("path", d=f"M{CURVE_LEFT} {y_of(share):g}h{CURVE_WIDTH}", stroke=FAINT)
        canvas.text(CURVE_LEFT - 6, y_of(share) + 4, percent(share), "end")
    for tries in sorted({round(longest * sixth / 6) for sixth in range(7)}):
        canvas.text(x_of(tries), BOTTOM + 16, f"{tries:,}", "middle")
    canvas.text(x_of(longest / 2), BOTTOM + 34, "after this many draws", "middle")
    steps = "".join(f"H{x_of(tries):.1f}V{y_of(share):.1f}" for tries, share in waits.shares())
    curve = f"M{CURVE_LEFT} {BOTTOM}{steps}H{x_of(longest):.1f}"
    canvas.shape("path", d=curve, fill="none", stroke=SEEN, stroke_width=2)


def _shortened(label: str) -> str:
    return label if len(label) <= LABEL_CHARACTERS else label[: LABEL_CHARACTERS - 1] + "…"
