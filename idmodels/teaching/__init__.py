"""The lab, exercise checks and homework problems."""

from idmodels.teaching.exercises import CheckResult, check
from idmodels.teaching.listing import source
from idmodels.teaching.problems import Homework, homework

__all__ = ["CheckResult", "Homework", "check", "homework", "source"]
