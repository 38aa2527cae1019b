"""The exported baselines, applied to the people of an external validation."""

from collections.abc import Sequence
from itertools import compress

from alzfuse.cohort.sources import in_order, is_scan, source_of
from alzfuse.core.cache import Cache
from alzfuse.deploy.contents import BASELINE, Split
from alzfuse.deploy.folder import ModelFolder
from alzfuse.deploy.outcomes import Vote, votes_by_visit
from alzfuse.deploy.votes import VisitInputs, fold_votes


def baseline_votes(
    folder: ModelFolder, fits: Sequence[Split], inputs: VisitInputs, cache: Cache
) -> dict[str, dict[str, Vote]]:
    """Each baseline's vote on each visit that it can answer for.

    A baseline with an input that nobody has is left out: on imputed values it is too easy to beat.
    """
    found = {}
    for name, baseline in folder.contents.baselines.items():
        columns = [each for each in baseline.columns if not is_scan(source_of(each))]
        if not (known := inputs.table.reindex(columns=columns).notna()).any().all():
            continue
        sources = list(map(source_of, columns))
        by_sources: dict[tuple[str, ...], list[str]] = {}
        for visit, row in known.iterrows():
            has = in_order([*inputs.scans.get(visit, ()), *compress(sources, row)])
            by_sources.setdefault(has, []).append(visit)
        votes: dict[str, Vote] = {}
        for has, visits in by_sources.items():
            if baseline.lacking(has) is not None:
                own = fold_votes(folder, [BASELINE + name], has, fits, inputs.take(visits), cache)
                votes |= zip(visits, votes_by_visit(own, BASELINE + name), strict=True)
        if votes:
            found[name] = votes
    return found
