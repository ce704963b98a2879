"""A seeded search over designs, layouts, penalties and options: every result is optimal, or is refused with a cause.

The check is written from the manual's objectives, in numpy's extended precision, and shares no code with the library.
`LARSEN_SEEDS=0:100000` makes the search longer.
"""

import os
import pickle

import larsen
import numpy as np
import pytest
import scipy.sparse
from scipy.interpolate import BSpline

#: Relative to the norms of the column and the response. A fit that has measured more must have said so.
TOLERANCE = 1e-9
#: These designs have columns that agree to seven digits, which the manual counts as dependent.
NEARLY_DEPENDENT, THEIR_TOLERANCE = ("spectra", "splines", "timestamps", "sentinels"), 5e-7
CAUSES = ("too nearly dependent", "units differ too widely")


def genotypes(random, n, p):
    x = random.binomial(2, random.uniform(0.01, 0.5, p), (n, p))
    for j in range(1, p):
        x[:, j] = np.where(random.random(n) < random.choice([0, 0.8, 1]), x[:, j - 1], x[:, j])
    return x


def counts(random, n, p):
    return random.poisson(random.lognormal(-2.5, 1.5, p) * random.lognormal(0, 0.7, (n, 1)))


def spectra(random, n, p):
    peaks = np.exp(-(((np.linspace(0, 1, p) - random.random((12, 1))) / 0.1) ** 2))
    return random.random((n, 12)) @ peaks + 10.0 ** random.integers(-6, -1) * random.standard_normal((n, p))


def splines(random, n, p):
    places = random.random(n)
    if p < 4 or random.random() < 0.5:
        return np.maximum(places[:, None] - np.linspace(0, 1, p, endpoint=False), 0) ** random.integers(1, 4)
    return BSpline.design_matrix(places, np.r_[[0] * 3, np.linspace(0, 1, p - 2), [1] * 3], 3).toarray()


def timestamps(random, n, p):
    x, starts = random.standard_normal((n, p)), 1.7e9 + 3e7 * random.random(n)
    for j in random.choice(p, min(p, 4), replace=False):
        x[:, j] = np.round(starts + random.choice([60, 1e4, 1e7]) * random.random(n)) * random.choice([1, 1e3])
    return x


def sentinels(random, n, p):
    x = np.round(random.standard_normal((n, p)), 1)
    return np.where(random.random((n, random.choice([1, p]))) < 0.04, random.choice([-99, 9999, 1e8]), x)


def mixed_units(random, n, p):
    return (random.standard_normal((n, p)) + random.choice([0, 3]) * random.random((n, 1))) * 10 ** random.uniform(
        -3, 5, p
    )


DESIGNS = [genotypes, counts, spectra, splines, timestamps, sentinels, mixed_units]
#: The Gram matrix, the working set, the n × n form, its legs, and an early stop on tall data.
SHAPES = [((3, 80), (1, 30))] * 12 + [((3, 50), (30, 260))] * 10 + [((65, 130), (300, 900)), ((420, 520), (400, 420))]


def draw_data(random):
    design, (n, p) = random.choice(DESIGNS), (random.integers(*ends) for ends in SHAPES[random.integers(len(SHAPES))])
    x = design(random, n, p).astype(float)
    used = x[:, random.integers(p, size=5)]
    y = (used - used.mean(0)) / (used.std(0) + 1e-300) @ random.standard_normal(5)
    y = y + random.choice([0, 0.01, 1]) * random.standard_normal(n) + random.choice([0, 0, 1000])
    return design.__name__, x, np.round(y) if random.random() < 0.3 else y


def draw_options(random, n, p):
    def chance(share):
        return random.random() < share

    options = {
        "lambda2": random.choice([0, 0, 1e-6, 0.01, 1, 100]),
        "intercept": chance(0.85),
        "normalize": chance(0.75),
    }
    groups = np.arange(p)
    if chance(0.4) and p < 300:
        kinds = [("scad", 3.7), ("mcp", 3), ("mcp", 1.2), ("lq", 0.5), ("group_lasso", True), ("sup_norm", True)]
        name, value = kinds[random.integers(len(kinds))]
        options[name] = value
        if value is True:
            options["term_groups"] = groups = groups // random.integers(1, 6)
    elif chance(0.2):
        options["signs"] = random.integers(-1, 2, p)
    elif chance(0.1):
        options |= {"method": "lar", "lambda2": 0}
    if chance(0.25):
        shares = [0, 0.2, 0.6, 0.1, 0.1] if "signs" in options or chance(0.5) else [0.03, 0.2, 0.57, 0.1, 0.1]
        options["penalty_factors"] = random.choice([0, 0.1, 1, 30, np.inf], p, p=shares)[groups]
    if chance(0.1) and not {"scad", "mcp", "lq", "sup_norm"} & set(options):
        options["adaptive"] = random.choice([0.5, 1, 2])
    if chance(0.25):
        weights = random.choice([0, 0.01, 1, 1, 5], n)
        options[random.choice(["weights", "counts"])] = np.r_[1, 2, 1, weights[3:]]
    if chance(0.7 if n > 400 else 0.2):
        options["max_variables"] = random.integers(1, 40)
    return options


def breach(x, y, options, factors, penalties, coefficients, intercepts):
    """The worst failure of the optimality conditions, at some naive estimates."""
    weights = np.asarray(options.get("weights", options.get("counts", np.ones(len(y)))), np.longdouble)
    both = np.column_stack([x, y]).astype(np.longdouble)[weights > 0]
    weights = weights[weights > 0]
    origin = both[0] * options["intercept"]
    offset = weights @ (both - origin) / weights.sum() * options["intercept"]
    both, means = (both - origin - offset) * np.sqrt(weights)[:, None], origin + offset
    norms = np.sqrt((both**2).sum(0))
    if norms[-1] == 0:
        return np.abs(coefficients).max()
    scales = np.where((norms[:-1] > 0) & options["normalize"], norms[:-1], 1)
    z, beta, lengths = (
        both[:, :-1] / scales,
        coefficients * scales[:, None],
        np.where(norms[:-1] > 0, norms[:-1] / scales, 1),
    )
    assert not beta[np.isinf(factors) | (norms[:-1] == 0)].any()
    parts = np.abs(means[-1]) + np.abs(means[:-1]) @ np.abs(coefficients) + norms[-1]
    assert (np.abs(means[-1] - means[:-1] @ coefficients - intercepts) <= 1e-12 * parts).all()
    slopes = z.T @ (both[:, -1:] - z @ beta) - options["lambda2"] * (factors > 0)[:, None] * beta
    kept = np.isfinite(factors)
    bounds = factors[kept, None] * penalties / 2
    if "term_groups" in options:
        return (
            group_breach(options, options["term_groups"][kept], beta[kept], slopes[kept], bounds, lengths[kept])
            / norms[-1]
        )
    signs = options.get("signs", np.zeros(len(factors)))[kept, None]
    return (term_breaches(options, signs, beta[kept], slopes[kept], bounds) / lengths[kept, None]).max(
        initial=0
    ) / norms[-1]


def term_breaches(options, signs, beta, slopes, bounds):
    assert (signs * beta >= 0).all()
    size, outside = np.abs(beta), np.where(signs == 0, np.abs(slopes), signs * slopes) - bounds
    if a := options.get("scad"):
        bounds = np.clip((a * bounds - size) / (a - 1), 0, bounds)
    elif gamma := options.get("mcp"):
        bounds = np.maximum(bounds - size / gamma, 0)
    elif q := options.get("lq"):
        bounds, outside = bounds * q * np.where(size > 0, size, 1) ** (q - 1), 0 * outside
    direction = np.sign(slopes if options.get("method") == "lar" else beta)
    return np.where(beta == 0, outside, np.abs(slopes - bounds * direction))


def group_breach(options, groups, beta, slopes, bounds, lengths):
    """The slope lies in the dual norm's ball, and its product with the coefficients is their penalty."""
    worst, (norm, dual, power) = 0, (np.inf, 1, 1) if "sup_norm" in options else (2, 2, 0.5)
    for own in (groups == group for group in np.unique(groups)):
        bound, size = bounds[own][0] * own.sum() ** power, np.linalg.norm(beta[own], norm, axis=0)
        aligned = (slopes[own] * beta[own]).sum(0) / np.where(size > 0, size, 1)
        failures = np.maximum(np.linalg.norm(slopes[own], dual, axis=0) - bound, (bound - aligned) * (size > 0))
        worst = max(worst, failures.max() / lengths[own].sum())
    return worst


def fit(random, x, y, options):
    """By any layout, or through moments, cross-validation or a pickle."""
    data = random.choice([np.asfortranarray, np.ascontiguousarray, scipy.sparse.csc_array])(x)
    way = random.choice(["plain"] * 6 + ["moments", "tuned", "saved"])
    if way == "moments" and x.shape[1] < len(x):
        weights = {name: options[name] for name in ("weights", "counts") if name in options}
        return larsen.path(larsen.moments(data, y, **weights), **{k: v for k, v in options.items() if k not in weights})
    if way == "tuned" and len(x) > 20:
        tuned = larsen.cv(data, y, folds=4, nested=random.random() < 0.3, **options)
        assert np.isfinite([tuned.best.error, tuned.best.standard_error]).all()
        return tuned.path
    path = larsen.path(data, y, threads=random.choice([1, 2, 3]), **options)
    return pickle.loads(pickle.dumps(path)) if way == "saved" else path


def outcome(seed, most=np.inf):
    random = np.random.default_rng(seed)
    design, x, y = draw_data(random)
    options = draw_options(random, *x.shape)
    case = f"seed {seed}, {design} {x.shape}, { {name: own for name, own in options.items() if np.ndim(own) == 0} }"
    try:
        path = fit(random, x, y, options)
    except ValueError as error:
        return "refused" if any(cause in str(error) for cause in CAUSES) else f"{case}: {error}"
    steps = np.r_[0, path.steps, np.round(2 * path.steps * random.random(10)) / 2]
    models = [path.at(step=step, naive=True) for step in steps]
    found = [np.array([getattr(model, name) for model in models]).T for name in ("penalty", "coef", "intercept")]
    worst = breach(x, y, options, path.penalty_factors, *found)
    is_whole = (
        path.stop != "complete" or "term_groups" in options or {"scad", "mcp", "lq"} & set(options) or found[0][1] == 0
    )
    allowed = max(THEIR_TOLERANCE if design in NEARLY_DEPENDENT else TOLERANCE, 10 * path.measured_error)
    return (
        "optimal"
        if worst <= min(allowed, most) and is_whole
        else f"{case}: off by {worst:.0e}, measured {path.measured_error:.0e}"
    )


def test_every_result_is_optimal_or_refused():
    first, end = map(int, os.environ.get("LARSEN_SEEDS", "0:600").split(":"))
    outcomes = [outcome(seed) for seed in range(first, end)]
    assert [own for own in outcomes if own not in ("optimal", "refused")] == []
    assert outcomes.count("refused") <= 0.01 * len(outcomes)


@pytest.mark.parametrize(
    "seed", [24030, 49814, 71419, 72357], ids=["twins", "tied splines", "no free row", "likewise in groups"]
)
def test_a_hard_case_is_exact(seed):
    assert outcome(seed, 1e-12) == "optimal"


def test_nearly_dependent_unpenalised_columns_cost_no_digits_at_the_start():
    random = np.random.default_rng(60069)
    _, x, y = draw_data(random)
    options = draw_options(random, *x.shape)
    model = larsen.path(x, y, **options).at(step=2)
    found = np.array([model.penalty]), model.coef[:, None], model.intercept
    assert breach(x, y, options, options["penalty_factors"], *found) < 1e-11


def test_the_check_sees_a_small_error(diabetes):
    options, model = (
        {"lambda2": 0.1, "intercept": True, "normalize": True},
        larsen.path(*diabetes, lambda2=0.1).at(step=4, naive=True),
    )
    at = [np.array([model.penalty * scale]) for scale in (1, 1 + 1e-6)]
    right, wrong = (breach(*diabetes, options, np.ones(10), own, model.coef[:, None], model.intercept) for own in at)
    assert right < 1e-14 and wrong > TOLERANCE
