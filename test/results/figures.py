"""The figures of two runs as NumPy, SciPy and scikit-learn give them. Reads the cases as JSON."""
import json
import sys

import numpy as np
from scipy import stats
from sklearn import metrics

sides = json.load(sys.stdin)
LABELS = sorted({case["expected"] for case in sides[0]})


def trials(cases, key):
    return [trial[key] for case in cases for trial in case["trials"] if trial.get(key) is not None]


def means(cases):
    return np.array([np.mean(trials([case], "quality")) for case in cases])


def percentile(cases, rank):
    """A case has one to three values, and each case is given six places among them all."""
    each = [trials([case], "quality") for case in cases]
    return np.percentile([value for own in each for value in own * (6 // len(own))], rank, method="inverted_cdf")


def classified(cases):
    pairs = [(c["expected"], t.get("label") or "", 1 / len(c["trials"])) for c in cases for t in c["trials"]]
    expected, given, weight = zip(*pairs)
    each = metrics.precision_recall_fscore_support(expected, given, labels=LABELS, sample_weight=weight, zero_division=0)
    found = {f"{kind}.{label}": each[k][i] for k, kind in enumerate(["precision", "recall", "f1"]) for i, label in enumerate(LABELS)}
    return {**found, "f1": np.mean(each[2]), "accuracy": metrics.accuracy_score(expected, given, sample_weight=weight)}


def resampled(statistic):
    def change(places):
        before, after = (statistic([side[place] for place in places]) for side in sides)
        return after - before

    options = dict(vectorized=False, n_resamples=500, method="percentile", random_state=1)
    return list(stats.bootstrap((np.arange(len(sides[0])),), change, **options).confidence_interval)


first = sides[0]
ranks = {"min": 0, "p50": 50, "p95": 95, "max": 100}
print(json.dumps({
    "values": {"quality": np.mean(means(first)), **{f"quality.{n}": percentile(first, r) for n, r in ranks.items()}, **classified(first)},
    "mean": list(stats.ttest_1samp(means(first), 0).confidence_interval()),
    "difference": list(stats.ttest_rel(means(sides[1]), means(first)).confidence_interval()),
    "wilson": list(stats.binomtest(2, 3).proportion_ci(method="wilson")),
    "resampled": {
        "quality.p50": resampled(lambda cases: percentile(cases, 50)),
        "f1": resampled(lambda cases: classified(cases)["f1"]),
        "precision.a": resampled(lambda cases: classified(cases)["precision.a"]),
    },
}))
