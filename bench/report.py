"""Markdown on stdout, progress on stderr."""

import sys


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def milliseconds(seconds: float) -> str:
    value = 1000 * seconds
    return f"{value:,.{3 if value < 1 else 2 if value < 10 else 1 if value < 100 else 0}f}"


def times(ratio: float) -> str:
    return f"{ratio:.2f}x"


def table(header: list[str], rows: list[list[str]], text_columns: int) -> str:
    """The columns after text_columns hold numbers, and are aligned right."""
    widths = [max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * (width - 1) + ("-" if i < text_columns else ":") for i, width in enumerate(widths)]

    def line(cells: list[str]) -> str:
        aligned = (cell.ljust(widths[i]) if i < text_columns else cell.rjust(widths[i]) for i, cell in enumerate(cells))
        return f"| {' | '.join(aligned)} |"

    return "\n".join(map(line, [header, rule, *rows]))


def section(title: str, note: str, header: list[str], rows: list[list[str]], text_columns: int = 2) -> None:
    if rows:
        print(f"## {title}\n\n{note}\n\n{table(header, rows, text_columns)}\n", flush=True)
