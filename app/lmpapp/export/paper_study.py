"""The runs of the paper's examples. Each retains its summary record and figures, but not its draws."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from lmpcore.cancellation import CancellationCheck, skip_cancellation_check
from lmpcore.paper import Case, Plan
from lmpcore.paper.summary import CaseSummaries, CaseSummary

from ..figures.paper import Panels, sampled_figures
from ..runtime.result_cache import RESULT_CACHE, SharedWork


class Run(NamedTuple):
    record: CaseSummary
    figures: dict[str, Panels]


@dataclass(frozen=True, eq=False)
class Study:
    """A plan, and the runs of its completed cases."""

    plan: Plan
    runs: dict[Case, Run] = field(default_factory=dict)

    @property
    def records(self) -> CaseSummaries:
        """The records of the completed cases, in the plan's order."""
        return {case: self.runs[case].record for case in self.plan.get_cases() if case in self.runs}

    def has_run(self, case: Case) -> bool:
        """Return whether `case` is complete, loading its run from the result cache if it is there."""
        if case not in self.runs and (run := RESULT_CACHE.get_result(self.get_cache_key(case))):
            self.runs[case] = run
        return case in self.runs

    def run_case(self, case: Case, check_cancelled: CancellationCheck = skip_cancellation_check) -> None:
        def compute_run(check_cancelled: CancellationCheck) -> list[Run]:
            result = self.plan.run(case, check_cancelled)
            return [Run(CaseSummary.from_comparison(result), sampled_figures(self.plan, case, result))]

        if not self.has_run(case):
            (self.runs[case],) = RESULT_CACHE.get_or_compute(
                SharedWork(self.get_cache_key(case), compute_run), check_cancelled
            )

    def get_convergence_warnings(self, cases: list[Case]) -> list[str]:
        """Return a warning, with the reason, for each of `cases` that has not converged."""
        return [
            f"Not converged: {self.plan.get_label(case)}, where {shortfall}. Do not rely on its numbers."
            for case in cases
            if (shortfall := self.runs[case].record.convergence_message)
        ]

    def get_cache_key(self, *cases: Case) -> Hashable:
        """Return the result cache's key for `cases`, or None if any of them uses a user's table."""
        is_public = self.plan.proteins.synthetic or all(case.time is None for case in cases)
        return ("paper", cases, self.plan.seed, self.plan.draws) if is_public else None
