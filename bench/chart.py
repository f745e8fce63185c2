"""Draws ratios as bars, in SVG. It has no background, and its colours suit light and dark pages."""

import math
from collections.abc import Iterator, Mapping, Sequence
from html import escape

from results import Result, grouped

GREY, FASTER, SLOWER = "#777f88", "#2f81f7", "#db6d28"
WIDTH, ROW = 760, 17
LEFT, RIGHT = 380, 745  # of the bars' area
CAVEAT = "The gains on wide 3x3 layers are Winograd's, an algorithm that oneDNN lacks on x86."


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    """`y` is the middle of the line."""
    return f'<text x="{x:.0f}" y="{y + 4:.0f}"{attributes}>{escape(words)}</text>'


class Scale:
    """Logarithmic, so that twice as slow and twice as fast get bars of one length."""

    def __init__(self, values: Sequence[float]) -> None:
        self.low = min(-1, math.floor(math.log2(min(values))))
        self.high = max(1, math.log2(max(values)))

    def __call__(self, ratio: float) -> float:
        return LEFT + (RIGHT - LEFT) * (math.log2(ratio) - self.low) / (self.high - self.low)

    def grid(self, top: float, bottom: float) -> Iterator[str]:
        for power in range(self.low, math.floor(self.high) + 1):
            x = self(2**power)
            yield text(x, top - ROW / 2, f"{2**power:g}×", ' text-anchor="middle"')
            line, opacity = f"M{x:.1f} {top:.0f}V{bottom:.0f}", 0.25 if power else 1
            yield f'<path d="{line}" stroke="{GREY}" opacity="{opacity}"/>'


def bar(result: Result, y: float, scale: Scale) -> Iterator[str]:
    start, end = sorted((scale(1), scale(result.ratio)))
    colour = FASTER if result.ratio >= 1 else SLOWER
    yield text(LEFT - 56, y, result.workload, ' text-anchor="end"')
    yield f'<path d="M{start:.1f} {y:.0f}H{end:.1f}" stroke="{colour}" stroke-width="10"/>'
    yield text(LEFT - 12, y, f"{result.ratio:.2f}", ' text-anchor="end" font-weight="bold"')


def draw(sections: Mapping[str, Sequence[Result]]) -> str:
    """Shows one thread, on the first target that was raced."""
    alone = [(title, r) for title, results in sections.items() for r in results if r.threads == 1]
    target = alone[0][1].target
    shown = [(title, result) for title, result in alone if result.target == target]
    scale = Scale([result.ratio for _, result in shown])
    top = y = 4 * ROW
    body: list[str] = []
    for title, pairs in grouped(shown, lambda pair: pair[0]).items():
        y += ROW
        body.append(text(0, y, title, ' font-weight="bold"'))
        for _, result in pairs:
            y += ROW
            body += bar(result, y, scale)
        y += ROW // 2
    caption = f"The peer's time over nncc's, on one thread with {target}."
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {y + ROW}" width="{WIDTH}" '
        f'role="img" font-family="sans-serif" font-size="12" fill="{GREY}">'
    )
    head = [opening, f"<title>{escape(caption)}</title>", text(0, ROW / 2, caption)]
    head.append(text(0, 3 * ROW / 2, CAVEAT))
    return "\n".join([*head, *scale.grid(top, y), *body, "</svg>"])
