"""The checks of the search itself: does anything predict, how does it fare, and is the choice stable?"""

from surveyml.sections import performance

HELD_OUT_TABLES = {"scores": performance.TABLES["scores"], "gains": "model against gain low high"}
STABILITY_TABLES = {"terms": "term label kept chosen inclusion_weight bootstrap_share p"}

FIRMLY_IN = 0.9
FIRMLY_OUT = 0.6
"""A choice is stable if each of its terms is chosen in at least the first share of the bootstrap samples, and
no other term in more than the second. A term on the very edge of being chosen is chosen in about half."""
