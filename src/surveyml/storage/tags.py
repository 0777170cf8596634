"""The classes that a results folder may hold, by the tag that they are saved under.

Tags and field names are the file format. To move or rename a class, change only the right-hand side.
"""

SAVED_CLASSES = {
    "Basis": "sample.basis:Basis",
    "Bins": "solvers.trees.binning:Bins",
    "Blend": "validation.stack:Blend",
    "Coding": "sample.basis:Coding",
    "Column": "sample.sample:Column",
    "Ensemble": "solvers.trees.ensemble:Ensemble",
    "Formula": "sample.steps:Formula",
    "GapMachine": "validation.missing.svm_filling:GapMachine",
    "GapsFlagged": "sections.propensity.estimates:GapsFlagged",
    "GapsKept": "sections.propensity.estimates:GapsKept",
    "Heading": "sample.basis:Heading",
    "Kernel": "solvers.svm.kernels:Kernel",
    "KernelSum": "models.svm_kernel:KernelSum",
    "LeftOut": "storage.saved_models:LeftOut",
    "Level": "codebook.survey:Level",
    "Linear": "models.linear:Linear",
    "Machines": "solvers.svm.engine:Machines",
    "MedianFilling": "validation.missing.filling:MedianImputer",
    "Model": "models.base:Model",
    "Network": "models.descent:Network",
    "OtherModel": "storage.saved_models:OtherModel",
    "Part": "language.terms:Part",
    "Pipeline": "validation.pipeline:Pipeline",
    "Polynomial": "models.polynomial:Polynomial",
    "Recalibrated": "sections.propensity.estimates:Recalibrated",
    "Scale": "sample.steps:Scale",
    "Schema": "sample.sample:Schema",
    "Sigmoids": "models.svm_kernel:Sigmoids",
    "SvmFilling": "validation.missing.svm_filling:SvmImputer",
    "Term": "language.terms:Term",
    "Trees": "models.tree_form:Trees",
    "Unsaved": "models.unsaved:Unsaved",
    "Variable": "codebook.survey:Variable",
}

HOLDING_ROWS = {
    # Support vectors are whole rows of predictors.
    "KernelSum": "model",
    "SvmFilling": "filling",
    # Split points lie midway between neighbouring values, a forest's leaf may be one row's outcome, and
    # boosting's leaves together are more equations than there are outcomes.
    "Trees": "model",
    # A unit that fires for one row alone learns that row.
    "Network": "model",
}
"""The classes from which respondents' values could be read, and which part of a pipeline each is.

They are saved only with `save_rows`.
"""

HOLDING_ROWS_IF_RARE = HOLDING_ROWS | {"Linear": "model"}
"""The same for a model with a rare category, whose coefficient gives those few rows' outcomes away.

Every other class holds only figures that describe many rows.
"""
