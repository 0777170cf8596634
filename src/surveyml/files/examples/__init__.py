"""Example surveys, written out as files so that they take the same path as a user's own."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Example:
    stem: str
    about: str
    frame: Callable[[], pd.DataFrame]
    labels: Mapping[str, str]
    value_labels: Mapping[str, Mapping[int, str]]
    options: Mapping[str, Any]

    def write(self, folder: Path) -> Path:
        """Write the data as CSV and, with its labels, as the SPSS file whose path is returned."""
        import pyreadstat

        frame, path = self.frame(), folder / f"{self.stem}.sav"
        frame.to_csv(path.with_suffix(".csv"), index=False)
        pyreadstat.write_sav(
            frame,
            path,
            column_labels=dict(self.labels),
            variable_value_labels={name: dict(labels) for name, labels in self.value_labels.items()},
        )
        return path


def _anes96() -> pd.DataFrame:
    with (resources.files(__name__) / "anes96.csv").open("rb") as file:
        return pd.read_csv(file)


def _screening(rows: int = 1500) -> pd.DataFrame:
    """Intention peaks at middling worry, and perceived benefit counts only where barriers are low."""
    random = np.random.default_rng(2027)
    beliefs = 0.5 * random.normal(size=(rows, 1)) * [1, 1, 1, -1, 1] + 0.85 * random.normal(size=(rows, 5))
    risk, worry, benefits, barriers, efficacy = beliefs.T
    age, advised = random.integers(45, 76, rows), random.random(rows) < 0.35
    signal = (
        0.5 * risk + 0.6 * benefits - 0.5 * barriers + 0.4 * efficacy + 0.8 * advised + 0.015 * (age - 60)
    )
    signal += -0.45 * worry**2 - 0.5 * benefits * barriers
    names = ["risk", "worry", "benefits", "barriers", "efficacy"]
    return pd.DataFrame(
        {
            "intention": np.clip(np.round(5.5 + signal + 1.2 * random.normal(size=rows)), 0, 10),
            **dict(zip(names, np.clip(np.round(4 * (4 + 1.1 * beliefs.T)) / 4, 1, 7), strict=True)),
            "advised": advised.astype(int),
            "age": age,
            "region": random.integers(1, 5, rows),
        }
    )


_LEFT_RIGHT = {1: "Extremely liberal", 4: "Moderate", 7: "Extremely conservative"}

EXAMPLES = {
    "anes96": Example(
        "anes96",
        "944 voters from the 1996 American National Election Study (public domain; the extract in "
        "statsmodels).",
        _anes96,
        {
            "vote": "Expected vote",
            "PID": "Party identification (Democrat to Republican)",
            "selfLR": "Own position",
            "ClinLR": "Clinton's position",
            "DoleLR": "Dole's position",
            "age": "Age",
            "educ": "Education (7 levels)",
            "income": "Household income (24 bands)",
            "TVnews": "Days a week watching TV news",
            "popul": "Population of place (thousands)",
        },
        {
            "vote": {0: "Clinton", 1: "Dole"},
            "PID": {0: "Strong Democrat", 3: "Independent", 6: "Strong Republican"},
            **dict.fromkeys(("selfLR", "ClinLR", "DoleLR"), _LEFT_RIGHT),
        },
        {"outcome": "vote", "predictors": ["age", "educ", "income", "selfLR", "ClinLR", "DoleLR"]},
    ),
    "screening": Example(
        "screening_simulated",
        "SIMULATED data, not real people: 1,500 answers on health beliefs and the intention to be "
        "screened, with a planted curve in worry and a planted interaction of benefits and barriers.",
        _screening,
        {
            "intention": "Intention to be screened (simulated)",
            "risk": "Perceived risk",
            "worry": "Worry about the result",
            "benefits": "Perceived benefits",
            "barriers": "Perceived barriers",
            "efficacy": "Self-efficacy",
            "advised": "Advised by a doctor",
            "age": "Age",
            "region": "Region",
        },
        {"advised": {0: "No", 1: "Yes"}, "region": {1: "North", 2: "East", 3: "South", 4: "West"}},
        {"outcome": "intention"},
    ),
}
