"""One object for each kind of outcome. `schema.family` and `family_of(result)` lead here."""

from surveyml.outcomes.binary import Binary
from surveyml.outcomes.counts import NegativeBinomial, Poisson
from surveyml.outcomes.family import Family
from surveyml.outcomes.nominal import Nominal
from surveyml.outcomes.numeric import Numeric
from surveyml.outcomes.ordered import Ordered

FAMILIES: dict[str, Family] = {
    family.name: family
    for family in (Numeric(), Binary(), Nominal(), Ordered(), Poisson(), NegativeBinomial())
}
