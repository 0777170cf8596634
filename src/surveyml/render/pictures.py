"""A chart as SVG, PNG or PDF. Nothing is fetched while drawing.

Charts are drawn in other processes. The renderer's JavaScript engine reserves 64 GB of addresses and aborts
its process where `ulimit -v` forbids that, which must not cost the results.
"""

import atexit
import base64
import json
import os
import queue
import re
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from surveyml.render.blocks import Block, Chart, Document, Paragraph

PNG_SCALE = 3
"""Pixels per unit of the chart: about 300 to the inch in print."""
MAX_SECONDS = 120
"""For one chart, after which the renderer is taken to hang."""
PROCESSES = min(os.cpu_count() or 1, 2)
"""Each takes half a second to start, so more would not pay for a report's dozen charts."""

_PROGRAM = Path(__file__).with_name("drawing_process.py")
_NOT_DRAWN = (
    "The chart “{}” could not be drawn on this machine, as happens under a memory limit (ulimit -v). Its "
    "figures are saved. To draw it, load the results on another machine and save them again."
)


class NotDrawn(RuntimeError):
    """The renderer refused a chart, or has died."""


def warm_up() -> None:
    """Start the renderers without waiting for them, so that they are ready when the charts are."""
    _idle_renderers(os.getpid())


def svg(chart: Chart) -> str:
    return _converted("vegalite_to_svg", json.dumps(chart.spec), allowed_base_urls=()).decode()


def png(chart: Chart) -> bytes:
    return _converted("svg_to_png", svg(chart), scale=PNG_SCALE)


def pdf(chart: Chart) -> bytes:
    return _converted("svg_to_pdf", svg(chart))


def size(chart: Chart) -> tuple[float, float]:
    """Width and height on a screen, in pixels."""
    width, height = re.findall(r'viewBox="0 0 (\S+) (\S+)"', svg(chart))[0]
    return float(width), float(height)


def printed_size(chart: Chart, room: tuple[float, float]) -> tuple[float, float]:
    """Width and height in points, with labels of 9 points unless the chart must shrink to fit."""
    width, height = (0.75 * pixels for pixels in size(chart))
    shrink = min(1, room[0] / width, room[1] / height)
    return width * shrink, height * shrink


def drawable(document: Document, *forms: Callable[[Chart], object]) -> Document:
    """The document with a sentence in place of each chart that cannot be drawn as SVG and in `forms`."""
    blocks = iter(drawable_blocks(document.blocks, *forms))
    lead = [next(blocks) for _ in document.lead]
    sections = [replace(each, blocks=[next(blocks) for _ in each.blocks]) for each in document.sections]
    return replace(document, lead=lead, sections=sections)


def drawable_blocks(blocks: Sequence[Block], *forms: Callable[[Chart], object]) -> list[Block]:
    """The same for some blocks. Their charts are drawn side by side, and remembered."""

    def checked(block: Block) -> Block:
        if isinstance(block, Chart):
            try:
                for draw in (svg, *forms):
                    draw(block)
            except NotDrawn:
                return Paragraph(_NOT_DRAWN.format(block.title))
        return block

    with ThreadPoolExecutor(PROCESSES) as threads:
        return list(threads.map(checked, blocks))


@lru_cache(maxsize=256)
def _converted(function: str, text: str, **options: Any) -> bytes:
    idle = _idle_renderers(os.getpid())
    renderer = idle.get()
    try:
        return renderer.ask(json.dumps([function, text, options]))
    finally:
        idle.put(renderer)


@cache
def _idle_renderers(process_id: int) -> "queue.SimpleQueue[_Renderer]":
    """By process, so that a forked one does not share its parent's."""
    idle = queue.SimpleQueue[_Renderer]()
    for _ in range(PROCESSES):
        idle.put(_Renderer())
    return idle


class _Renderer:
    """A drawing process. If it dies it is started again, unless it has never answered."""

    def __init__(self) -> None:
        self.answered = False
        self.process: subprocess.Popen[bytes] | None = None
        self._start()
        atexit.register(self._stop)

    def ask(self, request: str) -> bytes:
        try:
            answer = self._exchange(request)
        except BaseException:  # After Ctrl-C, the next request would get this one's answer.
            self._stop()
            self._start()
            raise
        if not answer.endswith(b"\n"):
            self._stop()
            if self.answered:
                self._start()
            raise NotDrawn
        if not (drawn := base64.b64decode(answer)):
            raise NotDrawn
        return drawn

    def _exchange(self, request: str) -> bytes:
        if not ((process := self.process) and process.stdin and process.stdout):
            return b""
        watchdog = threading.Timer(MAX_SECONDS, process.kill)
        watchdog.start()
        try:
            process.stdin.write(request.encode() + b"\n")
            process.stdin.flush()
            answer = process.stdout.readline()
        except OSError:
            return b""
        finally:
            watchdog.cancel()
        self.answered = self.answered or bool(answer)
        return answer

    def _start(self) -> None:
        self.answered = False
        with suppress(OSError):
            # With -P the modules beside the program, such as html.py, do not hide Python's own.
            self.process = subprocess.Popen(
                [sys.executable, "-P", _PROGRAM],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )

    def _stop(self) -> None:
        process, self.process = self.process, None
        if process:
            process.kill()
            with suppress(OSError), process:
                pass
