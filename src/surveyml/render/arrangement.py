"""The order of a report: what goes into a paper, and then an appendix of the folded chapters."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from surveyml.render.blocks import Block, Chapter, Chart, Document, Table

EXHIBITS = "Tables and figure for a paper"


def paper_first(text: Chapter, chapters: Sequence[Chapter]) -> list[Chapter]:
    """The paper's text, its tables and figure taken out of the chapters, and then the rest of those."""
    chosen = _for_paper(block for chapter in chapters for block in chapter.blocks)
    rest = [
        replace(chapter, blocks=left, folded=chapter.folded or len(left) < len(chapter.blocks))
        for chapter in chapters
        for left in [_without(chapter.blocks, chosen)]
    ]
    front = [replace(text, folded=False), Chapter(EXHIBITS, chosen, folded=False)]
    return [*front, *sorted(rest, key=lambda chapter: chapter.folded)]


def on_paper(document: Document) -> tuple[list[Chapter], list[Chapter]]:
    """The chapters of the paper and of its appendix, in print.

    On screen the answer has its table and chart beside it. In print they take their place in the paper.
    """
    sections = [chapter for chapter in document.sections if chapter.title != EXHIBITS]
    present = [
        block for chapter in document.sections if chapter.title == EXHIBITS for block in chapter.blocks
    ]
    offered = [block for block in document.lead if isinstance(block, Table | Chart) and block.for_paper]
    exhibits = _for_paper([*present, *offered])
    chapters = [
        Chapter(document.headline, _without(document.lead, offered), folded=False),
        *(chapter for chapter in sections if not chapter.folded),
        Chapter(EXHIBITS, exhibits, folded=False),
        Chapter("The answer in a figure", _without(offered, exhibits)),
        *(chapter for chapter in sections if chapter.folded),
    ]
    paper, appendix = ([c for c in chapters if c.blocks and c.folded == side] for side in (False, True))
    return paper, appendix


def _for_paper(blocks: Iterable[Block]) -> list[Block]:
    """Every table that is meant for the paper, and the first such chart."""
    marked = [block for block in blocks if isinstance(block, Table | Chart) and block.for_paper]
    return [*(b for b in marked if isinstance(b, Table)), *[b for b in marked if isinstance(b, Chart)][:1]]


def _without(blocks: Sequence[Block], taken: Sequence[Block]) -> list[Block]:
    return [block for block in blocks if not any(block is each for each in taken)]
