"""The part of a comparison's report that explains its models."""

from surveyml.render.blocks import Block, Chapter, Paragraph
from surveyml.sections.effects.report import effects_methods, effects_section
from surveyml.sections.importance.report import importance_methods, importance_section, importance_sentence
from surveyml.sections.interactions.report import interactions_section
from surveyml.sections.learning_curve.report import learning_methods, learning_section
from surveyml.sections.measurement_error.report import measurement_error_methods, measurement_error_section
from surveyml.sections.result import Result
from surveyml.sections.svm_planes.report import planes_section


def explain_lead(result: Result) -> list[Block]:
    """At most one sentence."""
    return [Paragraph(text)] if (text := importance_sentence(result)) else []


def explain_sections(result: Result) -> list[Chapter]:
    sections = [
        importance_section(result),
        effects_section(result),
        interactions_section(result),
        planes_section(result),
        learning_section(result),
        measurement_error_section(result),
    ]
    return [section for section in sections if section.blocks]


def explain_methods(result: Result) -> list[str]:
    """Sentences for the methods paragraph."""
    return [
        *importance_methods(result),
        *effects_methods(result),
        *learning_methods(result),
        *measurement_error_methods(result),
    ]
