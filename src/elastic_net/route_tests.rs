//! Every route gives the same path. Users have no switch, so these tests force the private ones.

#[path = "../../tests/common/mod.rs"]
mod common;

use common::{DESIGNS, Design, Problem, Random, assert_close, assert_sound, naive, penalties};

use super::{ElasticNet, Route};
use crate::control::UNWATCHED;
use crate::design::{Dataset, Rows};
use crate::lars::{Method, Sizes};
use crate::path::{At, Path};
use crate::problem::Sign;

const USUAL: Sizes = Sizes::USUAL;
const ROUTES: [(&str, Route, Sizes); 8] = [
    ("Gram matrix", Route::Gram, USUAL),
    ("working set", Route::Columns, Sizes { row_space: false, ..USUAL }),
    ("n × n form", Route::Columns, USUAL),
    ("three legs", Route::Columns, Sizes { legs: Some(3), ..USUAL }),
    ("starved sets", Route::Columns, Sizes { block_knots: 20, candidates: 3, ..USUAL }),
    ("single knots", Route::Columns, Sizes { block_knots: 1, candidates: 8, ..USUAL }),
    ("backlog", Route::Gram, Sizes { backlog_from: 0, ..USUAL }),
    ("unrotated", Route::Columns, Sizes { plain: Some(true), legs: Some(2), ..USUAL }),
];

/// Runs every seed, so that a failure shows how common it is.
/// `LARSEN_ROUNDS=100 cargo test routes` searches much longer.
fn for_seeds(count: u64, test: impl Fn(u64) + std::panic::RefUnwindSafe) {
    let rounds = std::env::var("LARSEN_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    let failed: Vec<u64> = (0..count * rounds)
        .filter(|&seed| std::panic::catch_unwind(|| test(seed)).is_err())
        .collect();
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
}

fn fit(net: &ElasticNet, data: &Dataset<'_>, route: Route, sizes: Sizes) -> Path {
    let net = ElasticNet { sizes, ..net.clone() };
    net.fit_rows(&Rows::all(data), Some(route), UNWATCHED).unwrap()
}

/// Fits on every route, checks each path, and returns them.
fn sound_paths(net: &ElasticNet, data: &Dataset<'_>, what: &str) -> Vec<Path> {
    let sound = |&(name, route, sizes): &(&str, Route, Sizes)| {
        let path = fit(net, data, route, sizes);
        assert_sound(&path, data, 1e-10, format!("{what}, {name}"));
        naive(&path)
    };
    ROUTES.iter().map(sound).collect()
}

/// Compares what is unique even where the lasso's coefficients are not: the fit and the norm.
fn assert_same_fits(paths: &[Path], data: &Dataset<'_>, tolerance: f64, what: &str) {
    let knots = penalties(&paths[0]);
    for &penalty in knots.iter().step_by(knots.len() / 12 + 1).chain(knots.last()) {
        let first = paths[0].at(At::Penalty(penalty)).unwrap();
        for (path, (name, ..)) in paths.iter().zip(ROUTES).skip(1) {
            let (model, what) =
                (path.at(At::Penalty(penalty)).unwrap(), format!("{what}, {name}, at {penalty}"));
            let last_norm = paths[0].l1_norm(paths[0].steps());
            assert_close(
                &[model.l1_norm(), last_norm],
                &[first.l1_norm(), last_norm],
                tolerance,
                &what,
            );
            let with_y = |model: &crate::Model| {
                [model.predict(data.x()).unwrap().as_slice(), data.y()].concat()
            };
            assert_close(&with_y(&model), &with_y(&first), tolerance, &what);
        }
    }
}

#[test]
fn routes_give_the_same_knots_events_and_statistics() {
    // Sizes on either side of p = n, the vector width, the held terms and a block.
    let sizes = [
        (9, 8),
        (9, 9),
        (8, 9),
        (40, 31),
        (40, 33),
        (70, 65),
        (12, 63),
        (20, 129),
        (33, 200),
        (66, 150),
        (130, 260),
    ];
    for (seed, (n, p)) in (0..).zip(sizes) {
        for (design, lambda2) in [
            (Design::Chain, 0.0),
            (Design::Factor, 0.01),
            (Design::Chain, 1.0),
            (Design::Factor, 1e3),
        ] {
            let (problem, what) = (
                Problem::draw(design, n, p, seed),
                format!("{design:?} {n} × {p}, seed {seed}, λ₂ = {lambda2}"),
            );
            let paths = sound_paths(&ElasticNet::new(lambda2), &problem.data(), &what);
            for (path, (name, ..)) in paths.iter().zip(ROUTES).skip(1) {
                let what = format!("{what}, {name}");
                assert!(path.trace.events == paths[0].trace.events, "{what}: the events differ");
                let lists: [fn(crate::Knot) -> f64; 4] =
                    [|k| k.penalty, |k| k.l1_norm, |k| k.df, |k| k.rss];
                for list in lists {
                    let of = |path: &Path| path.knots().map(list).collect::<Vec<_>>();
                    assert_close(&of(path), &of(&paths[0]), 1e-8, &what);
                }
                for (got, want) in path.models().zip(paths[0].models()) {
                    assert_close(
                        got.coefficients().as_slice(),
                        want.coefficients().as_slice(),
                        1e-7,
                        &what,
                    );
                }
            }
            let legs = paths[3].trace.residuals.as_ref().map_or(0, |later| later.legs.len());
            assert!(legs == 3 || lambda2 < 1.0 || p < 5 * n, "{what}: {legs} legs");
            let uses_rows = |path: &Path| path.trace.residuals.is_some();
            assert!(
                !uses_rows(&paths[1]) && (uses_rows(&paths[2]) || lambda2 == 0.0 || p < 2 * n),
                "{what}"
            );
        }
    }
}

#[test]
fn routes_agree_from_tiny_to_huge_lambda2() {
    for_seeds(2, |seed| {
        for (design, lambda2) in
            DESIGNS.into_iter().flat_map(|d| [0.0, 1e-8, 1e-5, 1e-2, 10.0, 1e6].map(|l| (d, l)))
        {
            let mut random = Random::new(seed);
            let problem = Problem::draw(design, random.within(8..30), random.within(30..120), seed);
            let what = format!("{design:?}, seed {seed}, λ₂ = {lambda2}");
            let paths = sound_paths(&ElasticNet::new(lambda2), &problem.data(), &what);
            assert_same_fits(&paths, &problem.data(), 1e-5, &what);
        }
    });
}

#[test]
fn routes_agree_on_small_designs_full_of_ties() {
    for_seeds(300, |seed| {
        let mut random = Random::new(seed);
        let (n, p) = (random.within(3..13), random.within(2..50));
        let x = crate::nalgebra::DMatrix::from_fn(n, p, |_, _| random.within(0..2) as f64);
        let problem = Problem {
            x,
            y: crate::nalgebra::DVector::from_fn(n, |_, _| random.within(0..4) as f64),
        };
        let lambda2 = random.pick(&[0.0, 0.0, 1e-8, 1e-3, 0.5, 1e6]);
        let net =
            ElasticNet::new(lambda2).intercept(random.chance(0.8)).normalize(random.chance(0.7));
        let (data, what) = (problem.data(), format!("seed {seed}, λ₂ = {lambda2}"));

        let paths = sound_paths(&net, &data, &what);
        assert_same_fits(&paths, &data, 1e-5, &what);
        if lambda2 == 0.5 {
            assert!(
                paths.iter().all(|path| path.trace.events == paths[0].trace.events),
                "{what}: the events differ"
            );
        }
    });
}

#[test]
fn routes_are_optimal_under_any_mix_of_options() {
    for_seeds(150, |seed| {
        let mut random = Random::new(seed);
        let (n, p) = (random.within(6..40), random.within(1..90));
        let mut problem = Problem::draw(random.pick(&DESIGNS[..3]), n, p, seed);
        if random.chance(0.2) {
            problem = problem.rows(&(0..n).map(|_| random.within(0..n)).collect::<Vec<_>>());
            problem.y[0] += 1.0;
        }
        let mut data = problem.data();
        if random.chance(0.4) {
            let weights: Vec<f64> = (0..n)
                .map(|i| if i < 4 { 1.0 } else { random.pick(&[0.0, 0.3, 1.0, 5.0]) })
                .collect();
            data = data.with_weights(&weights).unwrap();
        }
        let lambda2 = random.pick(&[0.0, 0.0, 1e-6, 0.1, 30.0]);
        let mut net =
            ElasticNet::new(lambda2).intercept(random.chance(0.8)).normalize(random.chance(0.8));
        let mut factors = vec![1.0; p];
        if random.chance(0.5) {
            factors
                .iter_mut()
                .for_each(|w| *w = random.pick(&[1.0, 1.0, 1.0, 0.1, 7.0, f64::INFINITY]));
            (0..random.within(0..3)).for_each(|_| factors[random.within(0..p)] = 0.0);
            net = net.penalty_factors(factors.clone());
        }
        let sign = |&w: &f64| {
            if w == 0.0 {
                Sign::Any
            } else {
                random.pick(&[Sign::Any, Sign::NonNegative, Sign::NonPositive])
            }
        };
        let signs: Vec<Sign> = factors.iter().map(sign).collect();
        net = match random.within(0..8) {
            0 => net.positive(true),
            1 => net.signs(signs),
            2 if lambda2 == 0.0 => net.method(Method::Lar),
            3 => net.adaptive(random.pick(&[0.5, 1.0, 2.0])),
            4 if lambda2 == 0.0 => net.garrote(),
            _ => net,
        };
        net = match random.within(0..6) {
            0 => net.max_steps(random.within(0..50)),
            1 => net.max_variables(random.within(0..50)),
            2 => net.min_penalty(random.uniform()),
            3 if net.settings.method == Method::Lasso => net.max_fraction(random.uniform()),
            _ => net,
        };
        sound_paths(&net, &data, &format!("seed {seed}, {n} × {p}, λ₂ = {lambda2}"));
    });
}

#[test]
fn routes_stop_early_on_a_prefix_of_the_whole_path() {
    let problem = Problem::draw(Design::Chain, 20, 150, 7);
    let (data, whole) = (problem.data(), ElasticNet::new(0.1).fit(&problem.data()).unwrap());
    for (steps, (name, route, sizes)) in
        [0, 1, 31, 32, 33, 100].into_iter().flat_map(|k| ROUTES.map(|r| (k, r)))
    {
        let stopped = fit(&ElasticNet::new(0.1).max_steps(steps), &data, route, sizes);
        assert_close(&penalties(&stopped), &penalties(&whole)[..=steps], 1e-11, name);
        let stopped = fit(&ElasticNet::new(0.1).max_variables(steps), &data, route, sizes);
        assert_eq!(
            stopped.steps() as f64,
            whole.at(At::Variables(steps)).unwrap().step(),
            "{name}"
        );
    }
}

#[test]
fn routes_stop_at_a_fraction_of_the_whole_path() {
    let problem = Problem::draw(Design::Chain, 20, 150, 7);
    for net in [ElasticNet::new(0.1), ElasticNet::new(0.0), ElasticNet::new(1.0).positive(true)] {
        let (data, whole) = (problem.data(), net.fit(&problem.data()).unwrap());
        let at_knot = whole.fraction(9);
        for (s, (name, route, sizes)) in [0.0, 0.01, at_knot, 0.3, 0.6, 0.9999, 1.0]
            .into_iter()
            .flat_map(|s| ROUTES.map(|r| (s, r)))
        {
            let (stopped, what) =
                (fit(&net.clone().max_fraction(s), &data, route, sizes), format!("{name}, {s}"));
            assert_sound(&stopped, &data, 1e-11, &what);
            assert_eq!(
                (stopped.last_fraction(), stopped.at(At::Fraction(s + 1e-9)).is_err()),
                (s, true)
            );
            for at in [At::Fraction(s / 2.0), At::Fraction(s)] {
                let [got, want] = [&stopped, &whole].map(|path| path.at(at).unwrap());
                assert_close(
                    got.coefficients().as_slice(),
                    want.coefficients().as_slice(),
                    1e-9,
                    &what,
                );
            }
        }
    }
}

#[test]
fn a_leg_that_cannot_start_is_followed_from_the_one_before() {
    let (problem, net) = (Problem::draw(Design::Chain, 20, 400, 1), ElasticNet::new(0.1));
    let whole = net.fit(&problem.data()).unwrap();
    let legs_joined = |newton_steps| {
        let path = fit(
            &net,
            &problem.data(),
            Route::Columns,
            Sizes { legs: Some(6), newton_steps, ..USUAL },
        );
        assert!(path.trace.events == whole.trace.events);
        assert_sound(&path, &problem.data(), 1e-12, newton_steps);
        path.trace.residuals.as_ref().map_or(0, |later| later.legs.len())
    };
    let joined = [0, 2, 3, 12].map(legs_joined);
    assert!(
        joined[0] == 1 && joined[1..3].iter().any(|legs| (2..6).contains(legs)) && joined[3] == 6,
        "{joined:?}"
    );
}

#[test]
fn routes_are_optimal_on_unnormalised_columns_in_mixed_units() {
    for_seeds(40, |seed| {
        let mut random = Random::new(seed);
        let mut problem = Problem::draw(
            random.pick(&DESIGNS[..3]),
            random.within(6..25),
            random.within(20..90),
            seed,
        );
        problem
            .x
            .column_iter_mut()
            .for_each(|mut column| column *= random.pick(&[1e-4, 0.01, 1.0, 1.0, 50.0, 1e4]));
        let lambda2 = random.pick(&[0.0, 1e-8, 1e-4, 0.1, 100.0]);
        let net = ElasticNet::new(lambda2).normalize(false);
        sound_paths(&net, &problem.data(), &format!("seed {seed}, λ₂ = {lambda2}"));
    });
}

#[test]
fn a_path_whose_safeguards_ran_out_is_repaired() {
    for (design, n, p) in [(Design::Genotypes, 30, 20), (Design::Chain, 20, 60)] {
        let (problem, net) = (Problem::draw(design, n, p, 3), ElasticNet::new(0.0));
        for route in [Route::Gram, Route::Columns] {
            // With no pivot allowed, the first attempt ends at once with the empty model.
            let path = fit(&net, &problem.data(), route, Sizes { safeguards: 0, ..USUAL });
            let want = penalties(&net.fit(&problem.data()).unwrap());
            assert_close(&penalties(&path), &want, 1e-10, format!("{route:?}"));
        }
    }
}
