"""Nested models side by side: what each block of terms adds, in the sample and on held-out rows."""

from surveyml.sections.coefficients import COEFFICIENT_COLUMNS, TEST_COLUMNS

TABLES = {
    "blocks": f"block terms labels measure r2 r2_change {TEST_COLUMNS} held_out_r2 gain low high",
    "block_coefficients": f"block {COEFFICIENT_COLUMNS}",
}
