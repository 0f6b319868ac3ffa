"""The lab: the comparison with its controls, in a notebook."""
