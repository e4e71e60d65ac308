"""Save a table as CSV, Markdown and LaTeX. In each, names stay text."""

import re
from pathlib import Path

from optuna_swarm.harness._folder import spreadsheet_safe
from optuna_swarm.plots.page import Table

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "–": "--"}
    # A row that starts with [ or * would be read as part of the \\ before it.
    | {"[": "{[}", "*": "{*}", "÷": r"$\div$", "²": "$^2$", "τ": r"$\tau$", "\n": " ", "\r": " "}
)


def _markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", " ".join(text.split()))


def _latex_number(text: str) -> str:
    if text == "–":
        return "--"
    text = re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", text).replace("inf", r"\infty")
    return f"${text.replace(',', '{,}')}$"


def to_markdown(table: Table) -> str:
    lines = [
        [_markdown_text(str(name)) for name in table.frame.columns],
        ["--:" if numeric else "---" for numeric in table.numeric()],
        *(
            [("**{}**" if bold else "{}").format(_markdown_text(text)) for text, bold in row]
            for row in table.rows()
        ),
    ]
    grid = "".join(f"| {' | '.join(line)} |\n" for line in lines)
    return f"{_markdown_text(table.caption)}\n\n{grid}"


def to_latex(table: Table) -> str:
    """A ``tabular`` for the booktabs package."""
    numeric = table.numeric()

    def cell(text: str, bold: bool, number: bool) -> str:
        text = _latex_number(text) if number else text.translate(_LATEX)
        return rf"{{\bfseries\boldmath {text}}}" if bold else text

    header = " & ".join(str(name).translate(_LATEX) for name in table.frame.columns)
    body = [
        " & ".join(cell(*pair, number) for pair, number in zip(row, numeric, strict=True)) + r" \\"
        for row in table.rows()
    ]
    lines = [
        f"% {' '.join(table.caption.split())}",
        rf"\begin{{tabular}}{{{''.join('r' if number else 'l' for number in numeric)}}}",
        *(r"\toprule", header + r" \\", r"\midrule", *body, r"\bottomrule", r"\end{tabular}"),
    ]
    return "\n".join(lines) + "\n"


def export(table: Table, folder: Path, stem: str) -> None:
    """Write ``stem.csv`` with every digit, and ``stem.md`` and ``stem.tex`` as on the page."""
    folder.mkdir(parents=True, exist_ok=True)
    frame = table.frame.map(spreadsheet_safe).rename(columns=spreadsheet_safe)
    frame.to_csv(folder / f"{stem}.csv", index=False)
    (folder / f"{stem}.md").write_text(to_markdown(table), encoding="utf-8")
    (folder / f"{stem}.tex").write_text(to_latex(table), encoding="utf-8")
