"""A form of options: turning the text in its fields into a study's options, and back."""

from collections.abc import Collection, Mapping
from typing import Any

from htmltools import Tag, TagChild, tags
from shiny import Session, reactive

from surveyml.app.fields import CHALLENGERS, naming_fields
from surveyml.app.widgets import on
from surveyml.errors import InputError
from surveyml.models import DEFAULT_CHALLENGERS
from surveyml.option_readers import as_text, commas, with_commas
from surveyml.study import DEFAULTS, OPTIONS, Study, as_words

Words = str | bool | tuple[str, ...]


def form_layout(name: str, *fields: TagChild) -> Tag:
    """A form's fields in one element, which the page's script sends to the server as one input."""
    return tags.div(*fields, id=name, class_="options", aria_live="off")


class OptionForm:
    def __init__(self, session: Session, name: str, options: Collection[str]) -> None:
        self._session, self._name, self._options = session, name, options
        self.words = reactive.Value[dict[str, Words]]({})
        on(session, name, self._take)

    def applied_to(self, study: Study) -> Study:
        for name, words in self.words().items():
            if name == "models":
                usual = words == DEFAULT_CHALLENGERS
                study = study if usual else study.plus({name: words or "regression"})
            elif isinstance(words, tuple) and OPTIONS[name].repeated:
                study = study.plus({name: map(commas(as_text), words)})
            elif words:
                study = study.plus({name: words})
        return study

    def write(self, options: Mapping[str, Any]) -> None:
        """Set the fields of these options, where the form has them."""
        self.write_words(
            {name: self._spelt(name, options[name]) for name in self._options if name in options}
        )

    def add(self, options: Mapping[str, Any]) -> None:
        """As `write`, but a list keeps what it holds."""
        spelt = {name: self._spelt(name, options[name]) for name in self._options if name in options}
        for name, words in spelt.items():
            if isinstance(words, tuple):
                spelt[name] = tuple(dict.fromkeys([*self.listed(name), *words]))
        self.write_words(spelt)

    def write_words(self, words: Mapping[str, Words]) -> None:
        self._take(words)
        self._send(words=words)

    def listed(self, name: str) -> tuple[str, ...]:
        words = self.words().get(name)
        return words if isinstance(words, tuple) else ()

    def show_error(self, error: InputError | None, option: str | None = None) -> bool:
        """Show an error beside its field, if the form has it, in place of the last one. True if it has."""
        option = option or (error.option if error else None)
        own = error is not None and option in self._options
        self._send(problem={"field": option, "text": naming_fields(error)} if own else {})
        return own

    def _take(self, words: Mapping[str, Words]) -> None:
        if (merged := {**self.words(), **words}) != self.words():
            self.words.set(merged)

    def _send(self, **message: Any) -> None:
        self._session.send_input_message(self._name, message)

    def _spelt(self, name: str, value: Any) -> Words:
        if name == "models":
            wanted = value or DEFAULT_CHALLENGERS
            return tuple(model for model in CHALLENGERS if model in wanted or "all" in wanted)
        if value is None or isinstance(value, bool):
            return "" if value is None else value
        if OPTIONS[name].repeated:
            return tuple(map(with_commas, value))
        words = as_words(name, value)
        return tuple(words) if isinstance(DEFAULTS[name], tuple | dict) else words[0]
