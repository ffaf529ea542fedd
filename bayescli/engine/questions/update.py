"""What should I believe now? An account of each step, and of where they lead."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from bayescli.engine.beliefs.base import Belief, Listed
from bayescli.engine.marginal import OnPoints, Quantity
from bayescli.engine.numerics.column import Column, largest_terms
from bayescli.engine.numerics.probability import Number, Probability, ratio
from bayescli.engine.questions.course import Trace, one_by_one
from bayescli.engine.questions.excerpts import banded, excerpt, likelihoods, two_way
from bayescli.engine.questions.formulas import Reader, definitions_of
from bayescli.engine.questions.learn import Learned, Learner, placed
from bayescli.engine.questions.outlook import outlook, total_probability_in_terms, trees
from bayescli.engine.questions.queries import odds_of, weighed
from bayescli.engine.summary import Summary
from bayescli.errors import Inaccurate, Note, quoted
from bayescli.results.parts import Excerpt, ProbabilityTree, Summand
from bayescli.results.update import BayesRule, Drawing, Moment, Odds, Opening, Outlook, Step, Summaries, Updated
from bayescli.results.view import View
from bayescli.spec.formula import Term, names_in, substituted
from bayescli.spec.observations import Observations
from bayescli.spec.types import Row, Spec, terms_of

# On a grid finer than this, adding up its ranges at each step is slow, and for people the summary stands in.
_FINE_GRID = 200_000
_SHOWN_QUANTITIES = 4
_TALLIED = 12


class Account:
    """Only what is to be shown of each step is kept, not its belief."""

    def __init__(self, spec: Spec, learner: Learner, view: View, note: Note, several: bool = True) -> None:
        """`several` is whether there may be more than one step."""
        self.learner = learner
        self._spec = spec
        reader = Reader(spec, learner.prior, case=view.case) if view.queries or view.odds is not None else None
        self._queries = [reader.query(text) for text in view.queries] if reader else []
        self._claim = reader.claim(view.odds) if reader and view.odds is not None else None
        self._first_odds = self._last_odds = self._claim and odds_of(learner.prior, self._claim.term)
        # What would be believed now, had there been no results.
        self._baseline = learner.prior
        self._view = view
        self._note = note
        self.steps: list[Step] = []
        self.now = self._moment()
        described = spec.hypotheses[: view.most(len(spec.hypotheses))]
        self.opening = Opening(view, spec.title, spec.description, described, self._trees(), self.now)
        # A worksheet and slides must state the problem.
        stating = view.blank or view.audience.slides
        if stating or "model" in view.show:
            from bayescli.spec.statements import statements

            self.opening = self.opening._replace(model=statements(spec, with_rows=False))
        if stating or "likelihoods" in view.show:
            self.opening = self.opening._replace(likelihoods=likelihoods(self._at_the_case(learner.belief), view))
        self._trace = Trace(learner.prior, view.interval) if view.for_people and several else None

    def step(self, seen: Observations) -> Step:
        learned = self.learner.learn(seen)
        before, self.now = self.now, self._moment()
        name, table = str(seen), None
        if learned.table and learned.after.listed and self._is_tabled(learned.after.listed):
            columns = {key: getattr(learned.table, key) for key in ("prior", "likelihood", "numerator", "posterior")}
            table = self._in_few_rows(learned.after.listed, columns)
        added, odds = _added(before, self.now), self._next_odds(learned)
        step = Step(name, seen.total, seen.lone, before, self.now, learned.total, learned.total_is, table, added, odds)
        if self._view.for_people:
            rows = (
                self._spec.experiments.get(seen.lone.experiment or "")
                if seen.lone and not seen.lone.is_evidence
                else None
            )
            stated = bool(seen.lone and not self._spec.parameters and not learned.after.given)
            stated &= rows is None or all(isinstance(each, Row) and not each.urn for each in rows.likelihoods)
            step = step._replace(tally=_tally(seen), stated=stated)
        if self._view.explain:
            step = self._explained(step, learned)
        if self._trace:
            self._trace.add(learned.after, self.now.observations, name if seen.lone else f"{seen.total:,} data")
        self.steps.append(step)
        return step

    def result(self, parts: Sequence[Observations] = ()) -> Updated:
        """`parts` are all the observations in order, for the figure to follow; none if they have no order."""
        learner, view = self.learner, self._view
        belief = learner.belief
        misfit = learner.note_doubts(self._note)
        hypotheses = None
        if belief.listed and self._is_tabled(belief.listed):
            hypotheses = self._before_and_after(belief.listed)
        marginals = {quantity: belief.marginal(quantity.term) for quantity in belief.quantities()}
        shown = list(marginals)[:_SHOWN_QUANTITIES] if view.for_people and not one_by_one(belief) else []
        summaries = {quantity: marginal.summary(view.interval) for quantity, marginal in marginals.items()}
        formulas = {name: term for name, term in definitions_of(self._spec, belief).items() if names_in(term)}
        formulas |= {each.text: each.term for each in self._queries if not each.is_claim}
        summaries = self._with_formulas(belief, summaries, formulas)
        claims = (each for each in self._queries if each.is_claim)
        return Updated(
            self.opening,
            list(self.steps),
            self.now,
            learner.log_evidence,
            learner.total_is,
            hypotheses,
            summaries,
            self._given(belief),
            {each.text: weighed(self._baseline, belief, each.term, view.audience.tables) for each in claims},
            self._odds(self._first_odds, self._last_odds),
            self._trees() if self.steps else (),
            self._trace.course() if self._trace else None,
            {str(quantity): marginals[quantity].histogram() for quantity in shown},
            self._drawing(parts) if view.audience.figure else None,
            learner.censored,
            misfit,
            two_way(belief, view) if view.for_people else None,
        )

    def _moment(self) -> Moment:
        belief = self._at_the_case(self.learner.belief)
        outlooks = {name: self._outlook(belief, name) for name in belief.experiments}
        return Moment(self.learner.observations, outlooks, belief.hyperparameters())

    def _outlook(self, belief: Belief, experiment: str) -> Outlook:
        try:
            return outlook(belief, experiment, self._view, self._note)
        except Inaccurate:
            # A prior may be too vague to integrate, though its posterior is not.
            if self.learner.observations:
                raise
            return Outlook(belief.experiments[experiment], None, absent="the prior is too vague to integrate")

    def _trees(self) -> list[ProbabilityTree]:
        belief = self._at_the_case(self.learner.belief)
        return trees(belief, list(belief.experiments), self._view)

    def _at_the_case(self, belief: Belief) -> Belief:
        return belief.at(self._view.case) if self._view.case else belief

    def _is_tabled(self, listed: Listed) -> bool:
        fine = bool(listed.hypotheses.axes) and listed.hypotheses.size > _FINE_GRID
        return not (fine and self._view.for_people and self._view.top is None)

    def _before_and_after(self, listed: Listed) -> Excerpt:
        assert self.learner.prior.listed
        return self._in_few_rows(
            listed, {"prior": self.learner.prior.listed.probabilities, "posterior": listed.probabilities}
        )

    def _in_few_rows(self, listed: Listed, columns: Mapping[str, Column]) -> Excerpt:
        view, size = self._view, listed.hypotheses.size
        if not view.for_people or view.top is not None:
            return excerpt(listed, columns, view.most(size))
        if size > view.rows and listed.hypotheses.axes:
            return banded(listed, columns, view.rows)
        return excerpt(listed, columns, size if size <= view.rows else view.rows - (view.rows < 30))

    def _with_formulas(
        self, belief: Belief, summaries: dict[Quantity, Summary], formulas: Mapping[str, Term]
    ) -> dict[Quantity, Summary]:
        for name, term in formulas.items():
            term = substituted(term, self._view.case)
            if name not in map(str, summaries) and names_in(term).isdisjoint(self._spec.columns.predictors):
                marginal = belief.marginal(term) if names_in(term) else OnPoints.certain(term)
                with placed(quoted(name)):
                    summaries[Quantity(name)] = marginal.summary(self._view.interval)
        return summaries

    def _given(self, belief: Belief) -> dict[str, Summaries]:
        """A hypothesis that is ruled out has no posterior."""
        found = {}
        for i, hypothesis in enumerate(self._spec.hypotheses if belief.given else ()):
            if belief.listed and belief.listed.probabilities[i]:
                own = belief.given[hypothesis.name]
                summaries = {each: own.marginal(each.term).summary(self._view.interval) for each in own.quantities()}
                summaries = self._with_formulas(own, summaries, hypothesis.definitions)
                if summaries:
                    found[hypothesis.name] = Summaries(summaries, own.hyperparameters())
        return found

    def _explained(self, step: Step, learned: Learned) -> Step:
        from bayescli.engine.questions.worked import form_of, worked_steps

        belief, spec = learned.after, self._spec
        forms = {name: form_of(belief, rows) for name, rows in learned.seen.by_experiment().items()}
        closed_forms = worked_steps(learned, forms)
        integrated: set[str] = set()
        for experiment, outcome in learned.seen.collapsed() if not belief.listed else ():
            terms = (
                spec.evidence[str(outcome)].terms
                if experiment is None
                else terms_of(spec.experiments[experiment].likelihoods[0])
            )
            integrated |= (
                set()
                if forms[experiment]
                else names_in(*terms).difference(spec.columns.predictors, belief.hyperparameters())
            )
        return step._replace(
            rule=_bayes_rule(learned),
            closed_forms=closed_forms,
            integrated=sorted(integrated),
            averaged={own.name: [each.name for each in own.parameters] for own in spec.hypotheses if own.parameters},
        )

    def _drawing(self, parts: Sequence[Observations]) -> Drawing:
        from bayescli.engine.questions.drawing import drawing

        return drawing(self._spec, self.learner, self._view, parts, self._queries)

    def _next_odds(self, learned: Learned) -> Odds | None:
        before, self._last_odds = self._last_odds, self._claim and odds_of(self.learner.belief, self._claim.term)
        if self._spec.change and (self._claim or self._queries):
            self._baseline = self._baseline.drifted(learned.seen)
        if self._spec.change and self._claim:
            self._first_odds = odds_of(self._baseline, self._claim.term)
            before = odds_of(learned.before.drifted(learned.seen), self._claim.term)
        return self._odds(before, self._last_odds)

    def _odds(self, before: Probability | None, after: Probability | None) -> Odds | None:
        if self._claim is None or before is None or after is None:
            return None
        return Odds(self._claim.text, before, ratio(after, before), after)


def _tally(seen: Observations) -> dict[str, int]:
    counts = seen.collapsed()
    return {counts.label(row): times for row, times in enumerate(counts.weights)} if len(counts) <= _TALLIED else {}


def _added(before: Moment, after: Moment) -> dict[str, dict[str, Number]]:
    added = {}
    for name, new in after.hyperparameters.items():
        old = before.hyperparameters.get(name)
        if new != old:
            added[name] = (
                {key: new.values[key] - old.values[key] for key in old.values} if old and old.change_by_adding else {}
            )
    return added


def _bayes_rule(learned: Learned) -> BayesRule | None:
    listed, table = learned.before.ahead.listed, learned.table
    if listed is None or table is None or table.posterior is None:
        return None
    posteriors = [
        (Summand(listed.hypotheses.label(i), table.likelihood[i], table.prior[i]), table.posterior[i])
        for i in largest_terms(table.posterior)
    ]
    return BayesRule(total_probability_in_terms(listed, table.likelihood, str(learned.seen)), posteriors)
