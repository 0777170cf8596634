"""The program that draws charts, which `pictures.py` runs as a process of its own.

It imports nothing of surveyml, so that it starts at once. A request is a line of JSON: the name of a
function of vl-convert, its text and its options. The answer is a line of Base64, empty if the call failed.
"""

import base64
import json
import signal
import sys
from contextlib import suppress

_FIRST_CHART = {"data": {"values": [{"x": 1}]}, "mark": "point", "encoding": {"x": {"field": "x"}}}


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A crash must not leave a core file behind.
    import vl_convert

    # The first chart takes most of a second, which is spent while the analysis is still running.
    vl_convert.vegalite_to_svg(_FIRST_CHART, allowed_base_urls=[])
    for line in sys.stdin.buffer:
        function, text, options = json.loads(line)
        drawn = b""
        with suppress(ValueError):
            drawn = getattr(vl_convert, function)(text, **options)
        sys.stdout.buffer.write(base64.b64encode(drawn.encode() if isinstance(drawn, str) else drawn) + b"\n")
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    serve()
