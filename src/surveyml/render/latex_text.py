"""Plain text as LaTeX that prints it, whatever its signs and its script."""

import itertools
import re
import unicodedata

from surveyml.render.blocks import printable

_SIGNS = {sign: "\\" + sign for sign in "&%$#{}"} | {
    "_": r"\_\allowbreak{}",
    "/": r"/\allowbreak{}",
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\textquotedbl{}",
    # After a line's end, [ and * would be read as its options.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "\t": " ",
    "\n": r"\leavevmode\newline{}",
    "\xa0": "~",
    "\u202f": r"\,",
    "\u2009": r"\,",
    "−": r"\ensuremath{-}",
}
_MATHS = dict(
    zip(
        "≤≥≠≈∞√→←↑↓✓αβγδεζηθκλμνξπρστφχψωΓΔΘΛΣΦΩ",
        "leq geq neq approx infty surd rightarrow leftarrow uparrow downarrow surd alpha beta gamma delta "  # noqa: SIM905
        "varepsilon zeta eta theta kappa lambda mu nu xi pi rho sigma tau phi chi psi omega "
        "Gamma Delta Theta Lambda Sigma Phi Omega".split(),
        strict=True,
    )
)
_RAISED = "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"
_LOWERED = "₀₁₂₃₄₅₆₇₈₉"
_IN_EVERY_FONT = re.compile(r"(?![ĦħĸĿŀŉŦŧſ])[\x00-\u017fȘșȚț–—‘’‚“”„†‡•…‰€\u202f\u2009−]")
_LONG_WORD = re.compile(r"[^\s\d,.]{24,}|\S{40,}")

_WIDE_RANGING = ["Noto Serif", "DejaVu Serif", "Times New Roman", "DejaVu Sans"]
_LAST_RESORTS = ["Arial Unicode MS", "Nirmala UI", "Segoe UI Symbol"]
_EAST_ASIAN = [
    "Noto Serif CJK SC",
    "Noto Sans CJK SC",
    "Songti SC",
    "SimSun",
    "Malgun Gothic",
    "AppleMyungjo",
]
_SHAPED = ("Arabic", "Hebrew", "Devanagari", "Bengali", "Tamil", "Telugu", "Gujarati", "Thai", "Khmer")
_OTHER_SCRIPTS = ("Latin", "Greek", "Cyrillic", "Armenian", "Georgian", "Ethiopic", "Hangul")


class Typesetter:
    """Escapes text, and keeps a sample letter of each script that will need another font."""

    def __init__(self) -> None:
        self.samples: dict[str, str] = {}

    def __call__(self, text: object) -> str:
        text = unicodedata.normalize("NFC", printable(text))
        text = _LONG_WORD.sub(lambda word: "\0".join(word[0]) if word[0].isascii() else word[0], text)
        runs = itertools.groupby(zip(text, _scripts(text), strict=True), key=lambda pair: pair[1])
        return "".join(self._run("".join(letter for letter, _ in run), script) for script, run in runs)

    def fonts(self) -> list[dict[str, object]]:
        """For each script met, the fonts to try and a letter that the right one has."""
        return [
            {
                "name": script,
                "sample": ord(sample),
                "candidates": _candidates(script),
                "options": f"Script={script}" if script in _SHAPED else "",
                "right_to_left": unicodedata.bidirectional(sample) in ("R", "AL"),
            }
            for script, sample in self.samples.items()
        ]

    def _run(self, text: str, script: str) -> str:
        if not script:
            return _latin(text)
        self.samples.setdefault(script, text[0])
        if script == "CJK":
            text = r"\hspace{0pt}".join(text)
        return rf"\in{script}{{{text}}}"


def _latin(text: str) -> str:
    text = "".join(
        rf"\ensuremath{{\{_MATHS[sign]}}}" if sign in _MATHS else _SIGNS.get(sign, sign) for sign in text
    )
    for small, command in ((_RAISED, "textsuperscript"), (_LOWERED, "textsubscript")):
        text = re.sub(f"[{small}]+", rf"\\{command}{{\g<0>}}", text)
        text = text.translate({ord(sign): unicodedata.normalize("NFKC", sign) for sign in small})
    text = re.sub(r"([-',])(?=\1)", r"\1\\kern0pt{}", text)  # -- would become a dash
    return text.replace("−", _SIGNS["−"]).replace("\0", r"\allowbreak{}")


def _scripts(text: str) -> list[str]:
    """Each letter's script; empty where the main font has it. A lone Greek letter is a symbol."""
    scripts = [_script(letter) for letter in text]
    for at, letter in enumerate(text):
        before, after = (scripts[at - 1] if at else ""), "".join(scripts[at + 1 : at + 2])
        if letter in _MATHS and "Greek" not in (before, after):
            scripts[at] = ""
        elif before and ((letter == " " and before == after) or unicodedata.category(letter) in ("Mn", "Cf")):
            scripts[at] = before
    return scripts


def _script(letter: str) -> str:
    if _IN_EVERY_FONT.match(letter) or letter in _RAISED + _LOWERED:
        return ""
    word = unicodedata.name(letter, "Symbol").split()[0].title()
    if word in _SHAPED + _OTHER_SCRIPTS:
        return word
    if unicodedata.east_asian_width(letter) in "WFH" and unicodedata.category(letter) != "So":
        return "CJK"
    return word if word.isalpha() and unicodedata.category(letter)[0] in "LM" else "Symbol"


def _candidates(script: str) -> list[str]:
    if script in ("CJK", "Hangul"):
        return _EAST_ASIAN + _LAST_RESORTS
    if script == "Symbol":
        return ["DejaVu Sans", "Noto Sans Symbols", *_LAST_RESORTS]
    own = [] if script in ("Latin", "Greek", "Cyrillic") else [f"Noto Serif {script}", f"Noto Sans {script}"]
    return own + _WIDE_RANGING + _LAST_RESORTS
