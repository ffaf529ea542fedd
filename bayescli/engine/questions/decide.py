"""What should I do, and which experiment is worth running first?"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from bayescli.engine.beliefs.base import Belief
from bayescli.engine.questions.decision import DecisionProblem
from bayescli.engine.questions.plans import best_plan, plan_of_one
from bayescli.engine.questions.thresholds import thresholds
from bayescli.engine.questions.worth import worth
from bayescli.results.decide import Decided, Sample, Worth
from bayescli.results.view import View
from bayescli.spec.observations import Observations
from bayescli.spec.types import RegressionSpec, Spec


class Asked(NamedTuple):
    depth: int = 1
    # The sizes of the samples to value, and the experiments that they are of.
    sizes: Sequence[int] = ()
    sampled: Sequence[str] = ()


def advice(
    spec: Spec | RegressionSpec, belief: Belief, seen: Observations, case: Observations | None, view: View, asked: Asked
) -> Decided:
    problem = DecisionProblem(spec.decision, belief, case) if spec.decision else None
    acting = problem.acting(belief) if problem else None
    experiments: list[Worth] = []
    if isinstance(spec, Spec):
        were_run = seen.by_experiment()
        for name in spec.experiments:
            own = worth(belief, name, problem)
            experiments.append(own._replace(was_run=name in were_run, repeatable=name in spec.repeatable))
    ranked = sorted(experiments, key=lambda each: (each.spent, -(each.net or 0), -round(each.bits, 12)))
    gaining = [each for each in ranked if not each.spent and (each.net or 0) > 0]
    recommended = [each for each in gaining if each.net == gaining[0].net]
    name = str(seen) if len(seen) else ""
    found = Decided(view, spec.title, spec.description, seen.total, name, acting, experiments, ranked, recommended)
    if not (problem and acting):
        return found
    fresh = [each.experiment for each in experiments if not each.spent]
    repeatable = [each.experiment for each in experiments if each.repeatable]
    plan = plan_of_one(acting.choice, recommended[0] if recommended else None, problem.stakes.sign)
    if asked.depth > 1 and fresh:
        plan = best_plan(belief, problem, fresh, repeatable, asked.depth)
        found = found._replace(recommended=[each for each in ranked if plan.then and each.name == plan.first])
    samples = []
    for size in asked.sizes:
        from bayescli.engine.questions.samples import sample_value

        cost = sum((problem.decision.costs.get(each, Fraction(0)) for each in asked.sampled), Fraction(0))
        samples.append(Sample(size, sample_value(belief, problem, asked.sampled, size), size * cost))
    switches = None if view.audience.choice_only else thresholds(belief, problem, fresh, repeatable, asked.depth)
    return found._replace(plan=plan, depth=asked.depth, thresholds=switches, samples=samples)
