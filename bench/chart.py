"""An SVG bar chart of CPU time. It brings its own background, since an image cannot know its page's colour."""

from html import escape

from report import milliseconds
from servers import REFPREP, TRAINING

WIDTH, MARGIN, BAR_LEFT, LONGEST_BAR, ROW = 720, 24, 204, 350, 24
STYLE = """
text { font: 14px system-ui, -apple-system, "Segoe UI", Helvetica, Arial, sans-serif; fill: #1f2328 }
.card { fill: #fff; stroke: #d1d9e0 } .strong { font-weight: 600 } .faint { fill: #59636e }
.ours { fill: #0969da } .theirs { fill: #9aa4af }
@media (prefers-color-scheme: dark) {
  text { fill: #f0f6fc } .card { fill: #0d1117; stroke: #3d444d } .faint { fill: #9198a1 }
  .ours { fill: #4493f8 } .theirs { fill: #656c76 }
}
"""
TITLE = "CPU time per request, on one core"


def text(x: float, y: float, content: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y}" class="{style}">{escape(content)}</text>'


def bar_chart(cpu_seconds: dict[str, dict[str, float]]) -> str:
    """The argument is by group, then by server."""
    y = 56
    shapes = [
        text(MARGIN, 36, TITLE, "strong"),
        text(MARGIN, y, "Shorter is better. Each group has its own scale.", "faint"),
    ]
    for group, servers in cpu_seconds.items():
        y += ROW + 14
        shapes.append(text(MARGIN, y, group[0].upper() + group[1:], "strong"))
        for name, seconds in sorted(servers.items(), key=lambda entry: entry[1]):
            y += ROW
            ours, length = name == REFPREP, LONGEST_BAR * seconds / max(servers.values())
            ratio = "" if ours else f" ({seconds / servers[REFPREP]:.1f}×)"
            shapes += [
                text(MARGIN, y, name, "strong" if ours else ""),
                text(BAR_LEFT - 68, y, "exact" if name in (REFPREP, TRAINING) else "inexact", "faint"),
                f'<rect x="{BAR_LEFT}" y="{y - 13}" width="{length:.1f}" height="16" rx="2" '
                f'class="{"ours" if ours else "theirs"}"/>',
                text(BAR_LEFT + length + 8, y, f"{milliseconds(seconds)} ms{ratio}", "strong" if ours else ""),
            ]
    height = y + MARGIN
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
            f'viewBox="0 0 {WIDTH} {height}" role="img">',
            f"<title>{TITLE}</title>\n<style>{STYLE}</style>",
            f'<rect x="0.5" y="0.5" width="{WIDTH - 1}" height="{height - 1}" rx="8" class="card"/>',
            *shapes,
            "</svg>\n",
        ]
    )
