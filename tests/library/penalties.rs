//! The penalties on a grid, against their definitions, their peers and the exact path.

use larsen::nalgebra::{DMatrix, DVector};
use larsen::{
    At, Axis, Criterion, CrossValidation, Dataset, ElasticNet, Encoding, Error, Folds, Frame,
    Model, Moments, Path, PathPlot, Penalty, Scale, Stop, Tuned,
};

use crate::common::{DESIGNS, Design, Problem, Random, assert_close, penalties};

pub const PENALTIES: [Penalty; 6] = [
    Penalty::Scad(3.7),
    Penalty::Mcp(3.0),
    Penalty::Lq(0.5),
    Penalty::GroupLasso,
    Penalty::OrthonormalGroupLasso,
    Penalty::SupNorm,
];

fn has_groups(penalty: Penalty) -> bool {
    PENALTIES[3..].contains(&penalty)
}

/// With groups of three neighbours.
pub fn net(penalty: Penalty, lambda2: f64, p: usize) -> ElasticNet {
    let net = ElasticNet::new(lambda2).penalty(penalty);
    if has_groups(penalty) { net.term_groups((0..p).map(|j| j / 3)) } else { net }
}

fn all_coefficients(path: &Path) -> Vec<f64> {
    path.models().flat_map(|model| model.coefficients().as_slice().to_vec()).collect()
}

/// The objective as the manual defines it, on standardised data with groups of three.
fn objective(
    problem: &Problem,
    penalty: Penalty,
    (lambda1, lambda2): (f64, f64),
    beta: &DVector<f64>,
) -> f64 {
    let t = lambda1 / 2.0;
    let each = |of: &dyn Fn(f64) -> f64| beta.iter().map(|b| of(b.abs())).sum::<f64>();
    let groups = |of: &dyn Fn(usize, usize) -> f64| {
        (0..beta.len()).step_by(3).map(|j| of(j, 3.min(beta.len() - j))).sum::<f64>()
    };
    let term = match penalty {
        Penalty::Scad(a) => each(&|b| match b {
            _ if b <= t => 2.0 * t * b,
            _ if b <= a * t => (2.0 * a * t * b - b * b - t * t) / (a - 1.0),
            _ => (a + 1.0) * t * t,
        }),
        Penalty::Mcp(g) => each(&|b| if b <= g * t { 2.0 * t * b - b * b / g } else { g * t * t }),
        Penalty::Lq(q) => each(&|b| lambda1 * b.powf(q)),
        Penalty::GroupLasso => groups(&|j, k| lambda1 * (k as f64).sqrt() * beta.rows(j, k).norm()),
        Penalty::SupNorm => groups(&|j, k| lambda1 * k as f64 * beta.rows(j, k).amax()),
        _ => groups(&|j, k| {
            let z = problem.x.columns(j, k);
            lambda1 * (z.rank(1e-7) as f64).sqrt() * (z * beta.rows(j, k)).norm()
        }),
    };
    (&problem.y - &problem.x * beta).norm_squared() + lambda2 * beta.norm_squared() + term
}

#[test]
fn no_small_move_and_no_move_along_an_axis_lowers_the_objective() {
    let mut random = Random::new(1);
    for (design, (n, p), lambda2) in
        [(Design::Factor, (30, 11), 0.0), (Design::Genotypes, (14, 25), 0.2)]
    {
        let problem = Problem::draw(design, n, p, 2).standardized();
        for penalty in PENALTIES {
            let (path, mut before) =
                (net(penalty, lambda2, p).fit(&problem.data()).unwrap(), DVector::zeros(p));
            for model in path.models() {
                let beta = model.coefficients();
                let at = |beta: &DVector<f64>| {
                    objective(&problem, penalty, (model.penalty(), lambda2), beta)
                };
                let floor = at(beta) - 1e-11 * problem.y.norm_squared();
                assert!(at(&before) >= floor, "{penalty:?}: the point before is better");
                for _ in 0..20 {
                    let (mut along_axis, j) = (beta.clone(), random.within(0..p));
                    along_axis[j] = random.pick(&[0.0, 1.0]) * beta[j]
                        + random.pick(&[0.0, 1e-3, 0.1, 1.0]) * random.normal();
                    let near = beta.map(|b| {
                        if b != 0.0 || has_groups(penalty) {
                            b + 1e-5 * random.normal()
                        } else {
                            0.0
                        }
                    });
                    assert!(
                        at(&along_axis).min(at(&near)) >= floor,
                        "{penalty:?} at step {}",
                        model.step()
                    );
                }
                before = beta.clone();
            }
        }
    }
}

/// `LARSEN_ROUNDS` makes the search longer.
#[test]
fn every_point_is_optimal_whatever_the_design_and_options() {
    let rounds: u64 = std::env::var("LARSEN_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    let mut faults = Vec::new();
    for seed in 0..120 * rounds {
        let mut random = Random::new(seed);
        let (n, p) = (random.within(3..70), random.within(5..90));
        let problem = match random.within(0..6) {
            4 => Problem::bumps(n, p, 0.1, 0.1, seed),
            5 => Problem::mixed_units(n, p, 6.0, seed),
            design => Problem::draw(DESIGNS[design], n, p, seed),
        };
        let penalty = match PENALTIES[seed as usize % 6] {
            Penalty::Scad(_) => Penalty::Scad(random.pick(&[2.01, 3.7, 50.0])),
            Penalty::Mcp(_) => Penalty::Mcp(random.pick(&[1.01, 3.0, 50.0])),
            Penalty::Lq(_) => Penalty::Lq(random.pick(&[0.05, 0.5, 0.99])),
            grouped => grouped,
        };
        let count = if has_groups(penalty) { 1 + p / random.pick(&[1, 3, 20]) } else { p };
        let groups: Vec<usize> =
            (0..p).map(|j| if has_groups(penalty) { random.within(0..count) } else { j }).collect();
        let mut net = ElasticNet::new(random.pick(&[0.0, 0.0, 1e-6, 0.1, 10.0]))
            .penalty(penalty)
            .intercept(random.chance(0.8))
            .normalize(random.chance(0.7) || penalty == Penalty::OrthonormalGroupLasso);
        if random.chance(0.3) {
            let factors: Vec<f64> = (0..count)
                .map(|g| {
                    if g == 1 && count > 8 {
                        0.0
                    } else {
                        random.pick(&[0.3, 1.0, 5.0, f64::INFINITY])
                    }
                })
                .collect();
            net = net.penalty_factors(groups.iter().map(|&g| factors[g]));
        }
        if has_groups(penalty) {
            net = net.term_groups(&groups);
        }
        let weights: Vec<f64> = (0..n).map(|_| 0.1 + random.uniform()).collect();
        let data = if random.chance(0.3) {
            problem.data().with_weights(&weights).unwrap()
        } else {
            problem.data()
        };
        let path = net.fit(&data).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        let error = path.optimality_error(&data).unwrap();
        if error > 1e-9 || path.stop() != Stop::Complete {
            faults.push(format!("seed {seed}, {n} × {p}, {penalty:?}: {error:.0e}, {path:?}"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_answers_are_adelies_and_skglms() {
    let recorded: serde_json::Value =
        serde_json::from_str(include_str!("../fixtures/penalties.json")).unwrap();
    for case in recorded["paths"].as_array().unwrap() {
        let problem = crate::recorded::problem(case);
        let (penalty, grid, want): (Penalty, Vec<f64>, Vec<Vec<f64>>) =
            serde_json::from_value(serde_json::json!([
                case["penalty"],
                case["penalties"],
                case["coefficients"]
            ]))
            .unwrap();
        let path =
            net(penalty, 0.0, problem.x.ncols()).penalties(grid).fit(&problem.data()).unwrap();
        assert_close(&all_coefficients(&path), &want.concat(), 1e-7, format!("{penalty:?}"));
    }
}

#[test]
fn what_reduces_to_the_elastic_net_gives_the_exact_path() {
    for (n, p, lambda2) in [(60, 20, 0.0), (20, 300, 0.0), (20, 300, 0.5)] {
        let problem = Problem::draw(Design::Chain, n, p, 3);
        let exact = crate::common::naive(&ElasticNet::new(lambda2).fit(&problem.data()).unwrap());
        for penalty in [
            Penalty::Scad(1e15),
            Penalty::Mcp(1e15),
            Penalty::GroupLasso,
            Penalty::OrthonormalGroupLasso,
            Penalty::SupNorm,
        ] {
            let path = ElasticNet::new(lambda2).penalty(penalty).fit(&problem.data()).unwrap();
            let grid = penalties(&path);
            let first = penalties(&exact)[0];
            assert_close(
                &[grid[0], grid[99]],
                &[first, first * if n > p { 1e-3 } else { 1e-2 }],
                1e-13,
                "the grid's ends",
            );
            let want =
                exact.coefficients_at(&Vec::from_iter(grid.into_iter().map(At::Penalty))).unwrap();
            assert_close(&all_coefficients(&path), want.as_slice(), 1e-6, format!("{penalty:?}"));
            assert!(path.jumps().is_empty());
        }
    }
}

#[test]
fn counts_repeated_rows_moments_and_a_saved_file_agree() {
    let problem = Problem::draw(Design::Chain, 50, 12, 4);
    let counts: Vec<f64> = (0..50).map(|i| (i % 3) as f64).collect();
    let repeated =
        problem.rows(&Vec::from_iter((0..50).flat_map(|i| std::iter::repeat_n(i, i % 3))));
    for penalty in PENALTIES {
        let net = net(penalty, 0.1, 12).adaptive(1.0);
        let path = net.fit(&problem.data().with_counts(&counts).unwrap()).unwrap();
        let from_moments = net.fit_moments(&Moments::new(&repeated.data()).unwrap()).unwrap();
        assert_close(
            &all_coefficients(&path),
            &all_coefficients(&from_moments),
            1e-7,
            format!("{penalty:?}"),
        );
        let loaded: Path = serde_json::from_str(&serde_json::to_string(&path).unwrap()).unwrap();
        assert!(loaded.models().eq(path.models()) && loaded.knots().eq(path.knots()));
        assert_eq!(
            PathPlot::new(&loaded).to_svg().unwrap(),
            PathPlot::new(&path).to_svg().unwrap()
        );
    }
}

#[test]
fn an_adaptive_factor_goes_by_the_groups_norm() {
    let problem = Problem::draw(Design::Chain, 40, 6, 5);
    let first = ElasticNet::new(0.0)
        .fit(&problem.data())
        .unwrap()
        .at(At::Fraction(1.0))
        .unwrap()
        .coefficients_in(Scale::UnitNorm);
    let path = net(Penalty::GroupLasso, 0.0, 6).adaptive(2.0).fit(&problem.data()).unwrap();
    let want: Vec<f64> = (0..6).map(|j| first.rows(j / 3 * 3, 3).norm_squared().recip()).collect();
    assert_close(&path.penalty_factors(), &want, 1e-10, "factors");
}

#[test]
fn knots_describe_their_own_models_and_positions_are_points() {
    let problem = Problem::draw(Design::Factor, 25, 40, 6);
    for penalty in PENALTIES {
        let grid = [0.5, 8.0, 2.0, 8.0];
        let path = net(penalty, 0.0, 40).penalties(grid).fit(&problem.data()).unwrap();
        assert_eq!(penalties(&path), [8.0, 2.0, 0.5]);
        let mut inside = std::collections::BTreeSet::new();
        for (knot, model) in path.knots().zip(path.models()) {
            inside.extend(knot.entered);
            inside.retain(|j| !knot.left.contains(j));
            assert!(model.selected().eq(inside.iter().copied()) && knot.variables == inside.len());
            let rss = (model.predict(&problem.x).unwrap() - &problem.y).norm_squared();
            assert_close(
                &[knot.rss, knot.l1_norm],
                &[rss, model.coefficients_in(Scale::UnitNorm).lp_norm(1)],
                1e-9,
                "sums",
            );
        }
        let found = [
            At::Penalty(100.0),
            At::Penalty(4.0),
            At::Penalty(0.0),
            At::Step(0.6),
            At::Step(f64::INFINITY),
        ];
        assert_eq!(found.map(|at| path.at(at).unwrap().penalty()), [8.0, 2.0, 0.5, 2.0, 0.5]);

        let whole = net(penalty, 0.0, 40).fit(&problem.data()).unwrap();
        let short = net(penalty, 0.0, 40).max_variables(6).fit(&problem.data()).unwrap();
        let last = whole.at(At::Variables(6)).unwrap();
        assert_eq!((short.stop(), short.steps() as f64), (Stop::MaxVariables, last.step()));
        assert!(short.at(At::Penalty(0.0)).is_err());
    }
}

#[test]
fn orthonormal_groups_do_not_depend_on_the_reference_level() {
    let mut random = Random::new(7);
    let sites: Vec<usize> = (0..60).map(|_| random.within(0..4)).collect();
    let dose: Vec<f64> = (0..60).map(|_| random.normal()).collect();
    let y: Vec<f64> = (0..60).map(|i| sites[i] as f64 + dose[i] + random.normal()).collect();
    let frame = Frame::new(60)
        .levels("site", sites.iter().map(|site| Some(site.to_string())))
        .unwrap()
        .numbers("dose", &dose)
        .unwrap();
    let fitted = |penalty, reference| {
        let x = frame.encode(&Encoding::new().reference("site", reference)).unwrap();
        let net = ElasticNet::new(0.0).penalty(penalty).penalties([4.0]);
        net.fit(&Dataset::from_encoded(&x, &y).unwrap())
            .unwrap()
            .at(At::Step(0.0))
            .unwrap()
            .predict_frame(&frame)
            .unwrap()
    };
    let gap = |penalty| (fitted(penalty, "0") - fitted(penalty, "2")).amax();
    assert!(gap(Penalty::OrthonormalGroupLasso) < 1e-8 && gap(Penalty::GroupLasso) > 1e-2);
}

#[test]
fn cross_validation_refits_each_fold_at_the_rescaled_grid() {
    for ((n, p), penalty) in
        [(40, 9), (20, 30)].into_iter().flat_map(|shape| PENALTIES.map(|penalty| (shape, penalty)))
    {
        let problem = Problem::draw(Design::Chain, n, p, 8);
        let folds = Folds::from_ids((0..n).map(|row| row % 4));
        let tuned = CrossValidation::new([0.7, 2.0])
            .estimator(net(penalty, 0.0, p))
            .folds(folds)
            .run(&problem.data())
            .unwrap();
        assert_eq!((tuned.axis(), tuned.model().penalty()), (Axis::Penalty, tuned.best().s));
        for curve in tuned.curves() {
            let net = net(penalty, curve.lambda2, p);
            assert_close(
                &curve.s,
                &penalties(&net.fit(&problem.data()).unwrap()),
                1e-12,
                "the grid",
            );
            let (held, kept): (Vec<usize>, Vec<usize>) = (0..n).partition(|row| row % 4 == 1);
            let scale = 0.75_f64.powf(if penalty == Penalty::Lq(0.5) { 0.75 } else { 0.5 });
            let path = net
                .penalties(curve.s.iter().map(|s| s * scale))
                .fit(&problem.rows(&kept).data())
                .unwrap();
            let held = problem.rows(&held);
            let error = |model: Model| {
                (model.predict(&held.x).unwrap() - &held.y).norm_squared() / held.y.len() as f64
            };
            assert_close(
                &curve.fold_errors[1],
                &Vec::from_iter(path.models().map(error)),
                1e-7,
                format!("{penalty:?}"),
            );
        }
        let loaded: Tuned = serde_json::from_str(&serde_json::to_string(&tuned).unwrap()).unwrap();
        assert_eq!((loaded.model(), loaded.path().penalty_kind()), (tuned.model(), penalty));
    }
}

#[test]
fn a_jump_is_known_and_drawn_upright() {
    let upright = |path: &Path| {
        let svg = PathPlot::new(path).to_svg().unwrap();
        let lines = svg.lines().filter(|line| line.contains("stroke-width=\"18\""));
        let points = lines.flat_map(|line| {
            line.split("points=\"").nth(1).unwrap().split('"').next().unwrap().split_whitespace()
        });
        let points: Vec<(&str, &str)> =
            points.map(|point| point.split_once(',').unwrap()).collect();
        points.windows(2).filter(|pair| pair[0].0 == pair[1].0 && pair[0].1 != pair[1].1).count()
    };
    let one = Problem::from_columns(&[&[1.0, 2.0, 3.0, 5.0]], &[1.0, 3.0, 2.0, 6.0]);
    let [lq, mcp] = [Penalty::Lq(0.5), Penalty::Mcp(3.0)]
        .map(|penalty| net(penalty, 0.0, 1).fit(&one.data()).unwrap());
    assert_eq!((lq.jumps(), upright(&lq), mcp.jumps(), upright(&mcp)), (&[1][..], 1, &[][..], 0));

    // Two near copies whose difference matters: once the second enters, both run off to least squares.
    let pair = Problem::from_columns(
        &[&[1.0, 2.0, 3.0, 4.0, 5.0], &[1.0, 2.2, 3.0, 3.8, 5.1]],
        &[1.0, 1.0, 3.1, 5.0, 4.4],
    );
    let path = net(Penalty::Mcp(3.0), 0.0, 2).fit(&pair.data()).unwrap();
    let entry = path.knots().find(|knot| knot.variables == 2).unwrap().step;
    assert_eq!(path.jumps(), [entry]);
}

#[test]
fn what_does_not_apply_is_refused_by_name() {
    let data = larsen::diabetes();
    let (scad, grouped) = (
        ElasticNet::new(0.0).penalty(Penalty::Scad(3.7)),
        ElasticNet::new(0.0).penalty(Penalty::GroupLasso),
    );
    for (net, words) in [
        (scad.clone().positive(true), "`positive` does not apply to SCAD"),
        (scad.clone().garrote(), "`garrote`"),
        (scad.clone().max_fraction(0.5), "`max_fraction`"),
        (scad.clone().term_groups([0; 10]), "`term_groups`"),
        (ElasticNet::new(0.0).penalties([1.0]), "`penalties`"),
        (scad.clone().penalties([1.0, 0.0]), "a penalty of the grid is 0"),
        (scad.clone().penalties([]), "the number of penalties"),
        (scad.clone().penalties([1.0]).max_variables(1), "the first penalty"),
        (scad.clone().penalty(Penalty::Scad(2.0)), "above 2"),
        (scad.clone().penalty(Penalty::Mcp(f64::NAN)), "above 1"),
        (scad.clone().penalty(Penalty::Lq(1.0)), "between 0 and 1"),
        (grouped.clone().term_groups([0; 9]), "expected 10 groups"),
        (grouped.clone().term_group("bim", "a"), "did you mean \"bmi\""),
        (
            grouped.clone().term_group("bmi", "a").term_group("bmi", "b"),
            "\"bmi\" is given a group twice",
        ),
        (
            grouped.clone().term_groups([0; 10]).penalty_factor("sex", 2.0),
            "the same penalty factor",
        ),
    ] {
        let message = net.fit(&data).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
    let tuned = CrossValidation::default().estimator(scad).by(Axis::Step).run(&data);
    assert!(matches!(tuned, Err(Error::NotApplicable { setting: "by", .. })));
}

#[test]
fn a_constant_response_gives_the_empty_model_and_a_large_job_keeps_to_its_memory() {
    let x = DMatrix::from_fn(12, 4, |i, j| ((i * i + j) % 5) as f64);
    let data = Dataset::new(&x, &[2.0; 12]).unwrap();
    let wide = Problem::draw(Design::Chain, 40, 6000, 9);
    for penalty in PENALTIES {
        let tuned = CrossValidation::default().estimator(net(penalty, 0.0, 4)).run(&data).unwrap();
        assert_eq!((tuned.model().intercept(), tuned.model().selected().count()), (2.0, 0));
        assert!(PathPlot::new(tuned.path()).to_svg().is_ok());
        let refused = net(penalty, 100.0, 6000).memory_limit(4 << 20).fit(&wide.data());
        assert!(matches!(refused, Err(Error::Memory { .. })), "{penalty:?}");
    }
}

#[test]
fn a_grid_ends_where_its_columns_are_too_nearly_dependent() {
    let problem = Problem::bumps(200, 60, 0.2, 0.3, 1);
    let path = net(Penalty::Mcp(3.0), 0.0, 60)
        .penalties((0..40).map(|k| 0.5_f64.powi(k)))
        .fit(&problem.data())
        .unwrap();
    assert_eq!(path.stop(), Stop::NearlySingular);
    assert!(path.optimality_error(&problem.data()).unwrap() < 2e-9);
    assert!(path.at(At::Penalty(0.0)).unwrap_err().to_string().contains("raise lambda2"));
}

#[test]
fn a_tall_grid_without_a_noise_variance_still_has_gcv() {
    let problem = Problem::draw(Design::Chain, 450, 400, 1);
    let net = ElasticNet::new(0.0).penalty(Penalty::Mcp(3.0)).max_variables(50);
    let first = penalties(&net.fit(&problem.data()).unwrap())[0];
    let path = net.penalties([0.9 * first, 0.8 * first]).fit(&problem.data()).unwrap();
    assert_eq!((path.stop(), path.noise_variance()), (Stop::Complete, None));
    assert_eq!(path.best_by(Criterion::Gcv).unwrap(), At::Step(1.0));
    assert!(matches!(path.best_by(Criterion::Bic), Err(Error::NoNoiseVariance)));
}

#[test]
fn a_grid_can_be_read_at_its_least_penalty_and_its_model_knows_its_kind() {
    let net = ElasticNet::new(0.0).penalty(Penalty::Scad(3.7)).min_penalty(200.0);
    let path = net.fit(&larsen::diabetes()).unwrap();
    let model = path.at(At::Penalty(200.0)).unwrap();
    assert!(model.step() == path.steps() as f64 && path.at(At::Penalty(150.0)).is_err());
    let model: Model = serde_json::from_value(serde_json::to_value(model).unwrap()).unwrap();
    let loaded: Path =
        serde_json::from_value(serde_json::to_value(model.to_path()).unwrap()).unwrap();
    assert_eq!(loaded.penalty_kind(), Penalty::Scad(3.7));
}

#[test]
fn a_column_that_the_unpenalised_ones_reproduce_stays_out() {
    for (n, p) in [(20, 60), (60, 8)] {
        let mut problem = Problem::draw(Design::Chain, n, p, 1);
        problem.x.set_column(2, &(problem.x.column(0) * 0.3 + problem.x.column(1) * 1.7));
        for penalty in [Penalty::Mcp(3.0), Penalty::Scad(3.7), Penalty::Lq(0.5)] {
            let net = ElasticNet::new(0.0).penalty(penalty).penalties([1.0, 1e-3, 1e-14]);
            let net = net.penalty_factor("x1", 0.0).penalty_factor("x2", 0.0);
            let path = net.fit(&problem.data()).unwrap();
            assert!(path.models().all(|model| model.coefficients()[2] == 0.0), "{n} {penalty:?}");
        }
    }
}
