"""The addresses that the page calls: to press something, to upload, and to download."""

import json
import re
import secrets
from collections import deque
from pathlib import Path, PureWindowsPath
from typing import Any

from htmltools import Tag
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from surveyml.app.desk import Desk
from surveyml.app.downloads import write_download
from surveyml.app.page import page
from surveyml.app.widgets import ACTIONS

_STATIC = Path(__file__).parent / "static"
_PATIENCE_SECONDS = 0.25
"""How long the answer to a press waits for a job that it started. Most are done by then."""


def make_app(desk: Desk) -> Starlette:
    pressed, prepared = deque[str](maxlen=100), dict[str, Path]()

    def answer(asked: dict[str, Any]) -> dict[str, Any]:
        """Do what was pressed, if anything, and give the page if it has changed."""
        with desk.lock:
            screen, earlier = asked["screen"], list(desk.project.jobs.values())
            # After a dropped connection the page sends its press again.
            if (press := asked.get("press")) and asked["id"] not in pressed:
                pressed.append(asked["id"])
                desk.notice = None
                with desk.changing():
                    screen = ACTIONS[press[0]](desk.project, *press[1:]) or screen
            if asked["version"] == desk.version and not _is_busy(desk):
                return {}
            drawn = _drawn(desk, screen, set(asked["held"]))
            started = [job for job in desk.project.jobs.values() if job not in earlier]
        if not (press and started):
            return drawn
        started[0].wait(_PATIENCE_SECONDS)
        with desk.lock:
            return _drawn(desk, screen, set(asked["held"]))

    def prepare(what: list[str]) -> dict[str, str]:
        try:
            file = write_download(desk.project, *what)
        except Exception:
            with desk.changing():  # which makes a notice of it
                raise
            return {}
        prepared[key := secrets.token_hex(8)] = file
        return {"address": f"file/{key}", "name": file.name}

    async def view(request: Request) -> Response:
        answered = await run_in_threadpool(answer, await request.json())
        return Response(json.dumps(answered), media_type="application/json")

    async def upload(request: Request) -> Response:
        """One file of an upload, under its own name, which reports and commands show."""
        path = PureWindowsPath(request.query_params["name"])
        parts = [part.replace(":", "_") for part in path.parts if part not in ("..", path.anchor)]
        file = desk.scratch.joinpath(str(request.path_params["batch"]), *parts)
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("wb") as target:
            async for chunk in request.stream():
                target.write(chunk)
        return JSONResponse({})

    async def download(request: Request) -> Response:
        return JSONResponse(await run_in_threadpool(prepare, await request.json()))

    async def file(request: Request) -> Response:
        found = prepared.get(request.path_params["key"])
        return FileResponse(found, filename=found.name) if found else Response(status_code=404)

    return Starlette(
        routes=[
            Route("/view", view, methods=["POST"]),
            Route("/upload/{batch:uuid}", upload, methods=["POST"]),
            Route("/download", download, methods=["POST"]),
            Route("/file/{key}", file),
            Mount("/", StaticFiles(directory=_STATIC, html=True)),
        ]
    )


def _drawn(desk: Desk, screen: str, held: set[str]) -> dict[str, Any]:
    html = _without(page(desk.project, screen), held).get_html_string()
    # An upload is known to its user by its name, not by where it was put.
    html = re.sub(re.escape(str(desk.scratch)) + r"[/\\][\w-]+[/\\]", "", html)
    return {"html": html, "screen": screen, "version": desk.version, "busy": _is_busy(desk)}


def _is_busy(desk: Desk) -> bool:
    return any(job.running for job in desk.project.jobs.values())


def _without(tag: Tag, held: set[str]) -> Tag:
    """The page with an empty stand-in for each large part that the browser already has."""
    if (key := tag.attrs.get("data-key")) in held:
        return Tag("div", data_key=key, data_stand_in=True)
    pruned = Tag(tag.name, tag.attrs, _add_ws=False)
    pruned.extend(_without(each, held) if isinstance(each, Tag) else each for each in tag.children)
    return pruned
