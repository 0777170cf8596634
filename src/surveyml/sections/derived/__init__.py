"""Derived variables: how each was made, and its old against its new values."""

TABLES = {
    "derived": "variable expression of mean sd summed min_answered rescaled",
    "derived_values": "variable source old old_low old_high new new_low new_high rows",
    "scale_items": "scale item label reversed item_rest alpha_without alpha pivot rows",
    "variables": "variable label role kind missing missing_codes values left_out",
}
