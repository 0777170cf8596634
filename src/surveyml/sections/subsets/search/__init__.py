"""From a study to a finished search: its candidates, data, requirements and limits."""
