"""How the effect of one variable depends on another."""

TABLES = {
    "interaction_curves": "model variable x level by by_x by_level class prediction",
}
