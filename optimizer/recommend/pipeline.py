"""The pipeline: extract, normalize, group, threshold, re-classify, select, render."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from optimizer.calls import Call
from optimizer.catalog import Grade
from optimizer.engine.project import Projects
from optimizer.engine.replay import CallIndex, Candidate
from optimizer.picks import Picks
from optimizer.recommend import Options
from optimizer.recommend.extract import extract
from optimizer.recommend.group import group
from optimizer.recommend.normalize import Use, normalize
from optimizer.recommend.reclassify import Vetter, reclassify
from optimizer.recommend.render import Recommendation, Selection, render
from optimizer.recommend.select import select
from optimizer.recommend.threshold import threshold
from optimizer.recommend.track_record import applied_so_far, backtest


def recommend(
    calls: Sequence[Call],
    projects: Projects,
    options: Options,
    picks: Picks,
    on_progress: Callable[[int, int], None],
) -> Recommendation:
    """The rules that `calls` earn, with every figure of the report.

    `go test ./a` lacks a rule (extract), and `Bash(go test *)` would match it (normalize). So it
    would `go test ./b` (group), often enough (threshold). With its fences the rule is safe
    (re-classify), and worth its lines (select). It gets a row and a place in a file (render).
    """
    vetter = Vetter(projects)
    analyzed = CallIndex(extract(calls, projects, options, on_progress))
    uses = normalize(analyzed.asking)
    groups = group(uses)
    frequent = threshold(groups, options.min_count)
    safe = reclassify(frequent, analyzed, options, vetter)
    rules = select(safe, analyzed, options)

    # The report also says what a higher trust would give, how well such rules do on sessions
    # that they were not drawn from, and what the rules applied before have done.
    wider = options._replace(trust=Grade.EDIT)
    edits, edit_rules = safe, rules
    if wider != options:
        edits = reclassify(frequent, analyzed, wider, vetter)
        edit_rules = select(edits, analyzed, wider)
    with_edits = {rule: edits[rule] for rule in edit_rules}
    tested = backtest(analyzed, uses, partial(rules_for, options=options, vetter=vetter))
    selection = Selection(
        frequent, safe, rules, with_edits, tested, applied_so_far(analyzed, projects)
    )
    return render(selection, analyzed, projects, options, picks)


def rules_for(
    uses: Sequence[Use], analyzed: CallIndex, options: Options, vetter: Vetter
) -> list[Candidate]:
    """The steps from group to select, for those who need only the rules."""
    frequent = threshold(group(uses), options.min_count)
    return select(reclassify(frequent, analyzed, options, vetter), analyzed, options)
