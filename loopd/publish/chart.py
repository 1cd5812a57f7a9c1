"""The trend chart and the sparklines. Neither holds any text from a run."""

from collections.abc import Iterator, Sequence

from loopd.learn.insights.trends import History, date_of
from loopd.learn.stats.shares import Share

WIDTH, HEIGHT = 720, 250
LEFT, RIGHT, TOP, BOTTOM = 76, 690, 40, 200
# Mid-tones, which stand out from white and from black: an image cannot see the page's theme.
INK, BLUE, ORANGE = "#747d88", "#2f81f7", "#d4690f"
BARS = "▁▂▃▄▅▆▇█"
MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()


def sparkline(shares: Sequence[Share]) -> str:
    """From 0% to 100%, with a dot where there is no run."""
    return "".join(BARS[round(s.rate * (len(BARS) - 1))] if s.runs else "·" for s in shares)


def draw_chart(history: History) -> str:
    """An SVG file, or nothing while there are not two points to join."""
    series = history.series()
    if sum(bool(period.totals.runs) for period in series) < 2:
        return ""
    xs = [round(LEFT + (RIGHT - LEFT) * n / (len(series) - 1)) for n in range(len(series))]
    unit = "day" if history.step == 1 else "week"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}" '
        f'viewBox="0 0 {WIDTH} {HEIGHT}" font-family="sans-serif" font-size="12" fill="{INK}">',
        f"<title>Runs that succeeded and runs that hit a known error, by {unit}</title>",
        _text(RIGHT + 20, 18, "By day" if unit == "day" else "By week, ending on the date", "end"),
        _text(44, BOTTOM + 40, "Runs", "end"),
    ]
    for level in (0, 0.25, 0.5, 0.75, 1):
        parts.append(f'<path d="M52 {_y(level)}H{RIGHT + 20}" stroke="{INK}" opacity=".3"/>')
        parts.append(_text(44, _y(level) + 4, f"{level:.0%}", "end"))
    for x, period in zip(xs, series, strict=True):
        day = date_of(period.days[-1])
        parts.append(_text(x, BOTTOM + 22, f"{day.day} {MONTHS[day.month - 1]}"))
        parts.append(_text(x, BOTTOM + 40, _short(period.totals.runs)))
    parts += _line("Succeeded", 52, BLUE, "none", xs, [period.successes for period in series])
    parts += _line("Hit a known error", 180, ORANGE, "6 4", xs, [p.repeats for p in series])
    return "\n".join([*parts, "</svg>\n"])


def _line(
    name: str, key_at: int, colour: str, dashes: str, xs: list[int], shares: list[Share]
) -> Iterator[str]:
    path, pen = f"M{key_at} 14h26", "M"
    yield f'<g fill="{colour}">'
    for x, share in zip(xs, shares, strict=True):
        if share.runs:
            path += f" {pen}{x} {_y(share.rate)}"
            yield f'<circle cx="{x}" cy="{_y(share.rate)}" r="3.5"/>'
        pen = "L" if share.runs else "M"
    stroke = f'stroke="{colour}" stroke-width="2" stroke-dasharray="{dashes}"'
    yield f'<path d="{path}" fill="none" {stroke}/>'
    yield f'<text x="{key_at + 32}" y="18" font-weight="bold">{name}</text></g>'


def _text(x: int, y: int, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{text}</text>'


def _y(rate: float) -> int:
    return round(BOTTOM - (BOTTOM - TOP) * rate)


def _short(number: int) -> str:
    return f"{number:,}" if number < 10_000 else f"{round(number / 1000):,}k"
