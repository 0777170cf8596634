"""The files that a document becomes."""

from collections.abc import Collection, Iterator

from surveyml.render import file_stems, html, pictures
from surveyml.render.blocks import Chart, Document, Table


def report_files(document: Document, formats: Collection[str] = ()) -> Iterator[tuple[str, bytes]]:
    """The name and content of each. The web page is always among them, and any format adds the figures."""
    yield "report.html", html.page(document).encode()
    if formats:
        document = pictures.drawable(document, pictures.png, *([pictures.pdf] if "tex" in formats else []))
    charts = [block for block in document.blocks if isinstance(block, Chart)]
    keyed: list[Chart | Table] = [*charts, *(block for block in document.blocks if isinstance(block, Table))]
    stems = dict(zip(map(id, keyed), file_stems(block.key for block in keyed), strict=True))
    for chart in charts if formats else ():
        yield f"figures/{stems[id(chart)]}.svg", pictures.svg(chart).encode()
        yield f"figures/{stems[id(chart)]}.png", pictures.png(chart)
        if "tex" in formats:
            yield f"figures/{stems[id(chart)]}.pdf", pictures.pdf(chart)
    if "docx" in formats:
        from surveyml.render.word import docx_bytes

        yield "report.docx", docx_bytes(document)
    if "tex" in formats:
        from surveyml.render.latex import tex

        yield "report.tex", tex(document, stems).encode()
    if "xlsx" in formats:
        from surveyml.render.excel import xlsx_bytes

        yield "report.xlsx", xlsx_bytes(document)
