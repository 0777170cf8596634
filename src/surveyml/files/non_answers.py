"""Words that say that there is no answer."""

import re
from functools import lru_cache

from surveyml.files.spelling import folded

_SAY = r"(say|answer|respond|disclose|tell|state|specify|reply)"
_NON_ANSWER = re.compile(
    r"(i )?(do not|dont|did not|didnt|does not|doesnt) (know|remember|recall|understand)( the)?( question)?"
    r"|dk|dkna|dk na|na|nap|iap|n a|ref|refus(al|ed?)( to answer)?|declined?( to " + _SAY + r")?"
    rf"|(i )?(would |d |id )?(prefer(s|red)?|rather|choose|chose) not( to)? {_SAY}"
    r"( (this|the|that)( question)?)?"
    rf"|(i )?(do not|dont) (wish|want) to {_SAY}"
    r"|no (answer|response|reply|opinion|data|information)|non ?response|item non ?response|unanswered"
    r"|(system |user )?missing( data| values?)?|sysmis|unknown|(legitimate |valid )?skip(ped)?"
    r"|not (applicable|available|answered|ascertained|stated|reported|recorded|known|specified|in universe)"
    r"|not asked( in( the| this)? (country|survey|wave|round|year))?|inapplicable|(does not|doesnt) apply"
    r"|(cannot|cant|can not|could not|couldnt) (choose|say|tell|see|determine|remember)"
    r"|(have not|havent) heard( enough)?( to say)?"
    r"|weiss nicht|keine angabe|verweigert|ne sait pas|je ne sais pas|sans réponse|refus|no sabe|no contesta"
    r"|ns nc|não sabe|não respondeu|weet niet|non so|non risponde|vet ikke|vet ej"
)
_ASIDE = re.compile(r"[(\[](vol(unteered)?\.?|spontaneous|do not read( out)?|dnr)[)\]]", re.IGNORECASE)
_GARBLED_APOSTROPHE = re.compile(r"(?<=n)(?:[^\x00-\x7f]{1,3}|\?)(?=t\b)", re.IGNORECASE)
"""As in "Donâ€™t know", which a file keeps once any program has opened it in the wrong encoding."""


@lru_cache(maxsize=8192)
def is_non_answer(text: str) -> bool:
    """Whether all of a label says that there is no answer. "Refuse workers" does not."""
    if len(text) > 80:
        return False
    plain = folded(_GARBLED_APOSTROPHE.sub("'", _ASIDE.sub("", text))).replace("'", "").replace("n/a", "na")
    parts = [" ".join(re.findall(r"\w+", part)) for part in re.split(r"[/,;]| or | - ", plain)]
    found = [bool(_NON_ANSWER.fullmatch(part)) for part in parts if part not in ("", "not sure", "unsure")]
    explained = parts[0] in ("not applicable", "do not understand question")
    return explained or (bool(found) and all(found) and parts != ["refuse"])
