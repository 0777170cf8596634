"""A document as LaTeX with booktabs tables. Its figures are PDF files beside it."""

from collections.abc import Iterator, Mapping

import jinja2

from surveyml.render import pictures
from surveyml.render.arrangement import on_paper
from surveyml.render.blocks import Block, Caution, Chart, Code, Document, Row, Table, one_line
from surveyml.render.latex_text import Typesetter
from surveyml.render.layout import PAGE, printed, with_italics

_SIZES = {10: r"\small", 9: r"\footnotesize", 8: r"\scriptsize"}
_APPENDIX = r"""\clearpage{\Large\bfseries Appendix\par}
\setcounter{table}{0}\renewcommand{\thetable}{A\arabic{table}}
\setcounter{figure}{0}\renewcommand{\thefigure}{A\arabic{figure}}"""
_CONTINUED = r"\textbf{\tablename~\thetable{} (continued)}"


def tex(document: Document, stems: Mapping[int, str]) -> str:
    """A whole file. `stems` holds the file stem and label of each table and chart, by its `id`."""
    writer = _LatexWriter(stems)
    lines = [
        rf"{{\raggedright\Large\bfseries {writer.text(one_line(document.title))}\par}}\medskip",
        writer.prose(document.subtitle),
    ]
    paper, appendix = on_paper(document)
    for section in [*paper, *appendix]:
        if appendix and section is appendix[0]:
            lines.append(_APPENDIX)
        lines.append(rf"\section*{{\raggedright {writer.text(one_line(section.title))}}}")
        lines += ["\n".join(writer.block(block)) for block in section.blocks]
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        variable_start_string="((",
        variable_end_string="))",
        block_start_string="(%",
        block_end_string="%)",
        comment_start_string="(#!",
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    return templates.get_template("report.tex").render(body="\n\n".join(lines), scripts=writer.text.fonts())


class _LatexWriter:
    def __init__(self, stems: Mapping[int, str]) -> None:
        self.stems, self.text = stems, Typesetter()

    def prose(self, text: str) -> str:
        pieces = ((self.text(piece), italic) for piece, italic in with_italics(text))
        return "".join(rf"\textit{{{piece}}}" if italic else piece for piece, italic in pieces)

    def block(self, block: Block) -> Iterator[str]:
        if isinstance(block, Table):
            yield from self.table(block)
        elif isinstance(block, Chart):
            yield from self.figure(block)
        elif isinstance(block, Code):
            code = self.text(block.text).replace("'", r"\textquotesingle{}")
            yield rf"{{\small\ttfamily\raggedright {code}\par}}"
        else:
            yield (r"\textbf{Caution.} " if isinstance(block, Caution) else "") + self.prose(block.text)

    def note(self, text: str) -> str:
        return rf"{{\footnotesize\raggedright\textit{{Note.}} {self.prose(text)}\par}}" if text else "%"

    def caption(self, block: Table | Chart) -> str:
        label = f"{'tab' if isinstance(block, Table) else 'fig'}:{self.stems[id(block)]}"
        return rf"\caption[]{{{self.text(one_line(block.title))}}}\label{{{label}}}"

    def figure(self, chart: Chart) -> Iterator[str]:
        share = pictures.printed_size(chart, PAGE)[0] / PAGE[0]
        yield r"\begin{figure}[H]"
        yield self.caption(chart)
        yield rf"\includegraphics[width={share:.3f}\linewidth]{{figures/{self.stems[id(chart)]}.pdf}}\par"
        yield self.note(chart.note)
        yield r"\end{figure}"

    def table(self, table: Table) -> Iterator[str]:
        """A float for a short table, and a longtable for one that may cross pages."""
        layout, numeric = printed(table), table.numeric
        for index, shares in enumerate(layout.parts):
            columns = "".join(
                f"{'R' if numeric[c] else 'L'}{{{share - 0.0005:.3f}}}" for c, share in shares.items()
            )
            cells = (self.heading(table.columns[column], numeric[column]) for column in shares)
            head = r"\toprule " + " & ".join(cells) + r" \\ \midrule"
            rows = [self.row(table, row, shares) for row in table.rows]
            note = self.note(table.note if index == len(layout.parts) - 1 else "")
            if layout.kept_whole:
                yield r"\begin{table}[H]" + _SIZES[layout.size]
                yield _CONTINUED + r"\par\smallskip" if index else self.caption(table)
                yield from [rf"\begin{{tabular}}{{{columns}}}", head, *rows, r"\bottomrule"]
                yield from [r"\end{tabular}\par\smallskip", note, r"\end{table}"]
                continue
            continued = rf"\multicolumn{{{len(shares)}}}{{@{{}}l}}{{{_CONTINUED}}} \\"
            yield rf"\begingroup{_SIZES[layout.size]}" + (r"\addtocounter{table}{-1}" if index else "")
            yield rf"\begin{{longtable}}{{{columns}}}"
            yield continued if index else self.caption(table) + r" \\"
            yield from [rf"{head} \endfirsthead", rf"{continued} {head} \endhead", r"\bottomrule \endfoot"]
            yield from [*rows, r"\end{longtable}\endgroup\nopagebreak\vspace{-\parskip}", note]

    def heading(self, text: str, numeric: bool) -> str:
        return rf"\heading{{\ragged{'left' if numeric else 'right'}}}{{{self.prose(one_line(text))}}}"

    def row(self, table: Table, row: Row, shares: Mapping[int, float]) -> str:
        filled = table.filled(row)
        cells = [self.text(one_line(filled[column])) for column in shares]
        if row.spans:
            width = sum(shares.values()) - 0.01
            cells = [rf"\multicolumn{{{len(shares)}}}{{L{{{width:.3f}}}}}{{{cells[0]}}}"]
        elif row.style == "strong":
            cells = [rf"\textbf{{{cell}}}" for cell in cells]
        elif row.style == "indented":
            cells[0] = rf"\leftskip=1em {cells[0]}"
        return " & ".join(cells) + (r" \\*" if row.style == "heading" else r" \\")
