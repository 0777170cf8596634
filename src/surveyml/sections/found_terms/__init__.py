"""The curves and interactions that the search of `regression_plus` found."""

TABLES = {
    "term_search": "model rows candidates level most",
    "term_search_path": "model term gain",
    "added_terms": "term folds_chosen gain in_model kind folds_in_any_form variables labels",
}
