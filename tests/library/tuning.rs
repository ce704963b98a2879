//! Cross-validation against its definition.

use std::ops::ControlFlow;

use larsen::{
    At, Axis, CrossValidation, ElasticNet, Error, Estimate, Folds, Grid, Method, Rule, Stage, Tuned,
};

use crate::common::{Design, Problem, assert_close};

/// Each fold's weighted error at each position, by fitting its training rows on their own.
fn by_hand(
    problem: &Problem,
    weights: &[f64],
    net: &ElasticNet,
    splits: &[(Vec<usize>, Vec<usize>)],
    at: impl Fn(f64) -> Vec<At>,
) -> Vec<Vec<f64>> {
    let of = |rows: &[usize]| rows.iter().map(|&i| weights[i]).collect::<Vec<_>>();
    let errors = |(train, test): &(Vec<usize>, Vec<usize>)| {
        let (training, held_out) = (problem.rows(train), problem.rows(test));
        let path = net.fit(&training.data().with_weights(&of(train)).unwrap()).unwrap();
        let error = |at: At| {
            let residuals = path.at(at).unwrap().predict(&held_out.x).unwrap() - &held_out.y;
            residuals.iter().zip(of(test)).map(|(r, w)| w * r * r).sum::<f64>()
                / of(test).iter().sum::<f64>()
        };
        at(of(train).iter().sum::<f64>() / weights.iter().sum::<f64>())
            .into_iter()
            .map(error)
            .collect()
    };
    splits.iter().map(errors).collect()
}

fn striped(n: usize, folds: usize) -> Vec<(Vec<usize>, Vec<usize>)> {
    (0..folds).map(|fold| (0..n).partition(|row| row % folds != fold)).collect()
}

#[track_caller]
fn assert_fold_errors(tuned: &Tuned, expected: &[Vec<f64>], what: &str) {
    assert_eq!(tuned.fold_count(), expected.len());
    for (got, want) in tuned.curves()[0].fold_errors.iter().zip(expected) {
        got.iter().zip(want).for_each(|(got, want)| assert_close(&[*got], &[*want], 1e-7, what));
    }
}

#[test]
fn each_fold_is_fitted_on_its_training_rows_alone() {
    // Folds taller than wide, folds wider than tall, and wide data.
    for (design, n, p) in [
        (Design::Factor, 60, 6),
        (Design::Chain, 40, 15),
        (Design::Chain, 16, 70),
        (Design::Genotypes, 16, 70),
    ] {
        let problem = Problem::draw(design, n, p, 1);
        let weights: Vec<f64> = (0..n).map(|i| [1.0, 0.0, 2.5, 1.0, 0.5][i % 5]).collect();
        let net = ElasticNet::new(0.3);
        let variants = [
            net.clone(),
            net.clone().intercept(false).positive(true),
            net.clone().penalty_factor("x2", 0.0),
            net.clone().adaptive(1.0),
            net.max_steps(4),
        ];
        for (index, net) in variants.iter().enumerate() {
            let cv = CrossValidation::new([0.3])
                .estimator(net.clone())
                .folds(Folds::from_ids((0..n).map(|row| row % 4)));
            let (data, what) = (
                problem.data().with_weights(&weights).unwrap(),
                format!("{n} × {p}, variant {index}"),
            );
            let tuned = cv.clone().by(Axis::Fraction).run(&data).unwrap();
            let own = net.clone().estimate(tuned.best().estimate);
            let positions = |_| tuned.curves()[0].s.iter().copied().map(At::Fraction).collect();
            assert_fold_errors(
                &tuned,
                &by_hand(&problem, &weights, &own, &striped(n, 4), positions),
                &what,
            );

            // By default each fold is evaluated at the norm that s means on all the rows.
            let tuned = cv.run(&data).unwrap();
            let own = net.clone().estimate(tuned.best().estimate);
            let last = own.fit(&data).unwrap().at(At::Fraction(1.0)).unwrap().l1_norm();
            let power = if index == 3 { 0.0 } else { 0.5 };
            let positions = |share: f64| {
                let norm = |s: &f64| At::Norm(s * last * share.powf(power) * (1.0 - 1e-12));
                tuned.curves()[0].s.iter().map(norm).collect()
            };
            assert_fold_errors(
                &tuned,
                &by_hand(&problem, &weights, &own, &striped(n, 4), positions),
                &what,
            );
            assert_eq!(tuned.path().estimate(), tuned.best().estimate);
        }
    }
}

#[test]
fn norms_and_penalties_are_scaled_to_each_fold() {
    let problem = Problem::draw(Design::Chain, 30, 8, 2);
    for (axis, normalize, power) in [
        (Axis::Step, true, 0.0),
        (Axis::Norm, true, 0.5),
        (Axis::Penalty, true, 0.5),
        (Axis::Norm, false, 0.0),
        (Axis::Penalty, false, 1.0),
    ] {
        let net = ElasticNet::new(0.1).normalize(normalize);
        let cv = CrossValidation::new([0.1])
            .estimator(net.clone())
            .folds(Folds::from_ids((0..30).map(|row| row % 3)));
        let tuned = cv.by(axis).run(&problem.data()).unwrap();
        let positions = |share: f64| {
            tuned.curves()[0].s.iter().map(|s| axis.at(s * share.powf(power))).collect()
        };
        assert_fold_errors(
            &tuned,
            &by_hand(
                &problem,
                &[1.0; 30],
                &net.estimate(tuned.best().estimate),
                &striped(30, 3),
                positions,
            ),
            &format!("{axis:?}"),
        );
        assert_eq!(tuned.path().choice(), Some(axis.at(tuned.best().s)));
    }
}

#[test]
fn leave_one_out_and_forward_chaining_split_as_they_say() {
    let mut problem = Problem::draw(Design::Chain, 14, 3, 3);
    problem.x[(13, 1)] = 1e10;
    problem.x.column_mut(2).fill(0.1);
    problem.x[(5, 2)] = 1.0;
    let chained: Vec<_> = [5, 8, 11]
        .into_iter()
        .map(|start| ((0..start).collect(), (start..start + 3).collect()))
        .collect();
    for (folds, splits) in
        [(Folds::leave_one_out(), striped(14, 14)), (Folds::forward_chaining(3), chained)]
    {
        let tuned = CrossValidation::new([0.1])
            .folds(folds)
            .grid(Grid::Points(3))
            .run(&problem.data())
            .unwrap();
        let positions = |_| [0.0, 0.5, 1.0].map(At::Fraction).to_vec();
        assert_fold_errors(
            &tuned,
            &by_hand(&problem, &[1.0; 14], &ElasticNet::new(0.1), &splits, positions),
            "errors",
        );
        assert_eq!(tuned.constant_columns(), [2]);
    }
}

fn with_signal(mut problem: Problem) -> Problem {
    problem.y += problem.x.column(0) * 6.0;
    problem
}

#[test]
fn the_exact_choices_beat_a_fine_grid_and_lie_next_to_its() {
    for (axis, n, p) in [
        (Axis::Fraction, 50, 20),
        (Axis::Fraction, 25, 120),
        (Axis::RefitFraction, 25, 120),
        (Axis::Penalty, 50, 20),
        (Axis::Step, 50, 20),
    ] {
        let (problem, cv) = (
            with_signal(Problem::draw(Design::Chain, n, p, 4)),
            CrossValidation::new([0.0, 0.5])
                .estimator(ElasticNet::new(0.0).estimate(Estimate::Corrected))
                .by(axis)
                .folds(Folds::random(5, 1)),
        );
        let (exact, grid) = (
            cv.run(&problem.data()).unwrap(),
            cv.grid(Grid::Points(20_001)).run(&problem.data()).unwrap(),
        );
        let (best, spacing) = (
            exact.best(),
            1.01 * (grid.curves().iter().map(|c| (c.s[1] - c.s[0]).abs())).fold(0.0, f64::max),
        );
        assert!(
            best.error <= grid.best().error * (1.0 + 1e-12)
                && best.error > grid.best().error * 0.999,
            "{axis:?}"
        );
        assert!(
            (best.s - grid.best().s).abs() <= spacing
                && (exact.one_se().s - grid.one_se().s).abs() <= 3.0 * spacing,
            "{axis:?}"
        );
        assert_close(
            &[exact.one_se().error],
            &[best.error + best.standard_error],
            1e-10,
            "the one-SE limit",
        );
        let curve = exact.curves().iter().find(|curve| curve.lambda2 == best.lambda2).unwrap();
        assert!(
            curve.s.contains(&best.s)
                && curve.s.iter().filter(|s| (*s / best.s - 1.0).abs() < 0.25).count() >= 10
        );
    }
}

#[test]
fn the_rule_sets_the_model_and_ties_go_to_the_smaller_s_and_lambda2() {
    let tuned =
        CrossValidation::default().rule(Rule::OneStandardError).run(&larsen::diabetes()).unwrap();
    let refit = ElasticNet::new(tuned.best().lambda2)
        .estimate(tuned.best().estimate)
        .fit(&larsen::diabetes())
        .unwrap()
        .at(At::Fraction(tuned.one_se().s))
        .unwrap();
    assert_close(
        tuned.model().coefficients().as_slice(),
        refit.coefficients().as_slice(),
        1e-10,
        "the refit",
    );

    // With one predictor, every λ₂ has the same corrected path.
    let single = Problem::from_columns(&[&[1., 2., 3.]], &[2., 4.1, 5.9]);
    assert_eq!(CrossValidation::default().run(&single.data()).unwrap().best().lambda2, 0.0);

    let mut flat = Problem::draw(Design::Chain, 12, 3, 1);
    flat.y.fill(2.0);
    let best = CrossValidation::new([1.0, 0.1, 10.0]).run(&flat.data()).unwrap().best();
    assert_eq!((best.lambda2, best.s, best.error), (0.1, 0.0, 0.0));
}

#[test]
fn an_early_stop_bounds_the_search_and_a_minimum_there_is_reported() {
    let cv =
        CrossValidation::default().estimator(ElasticNet::new(0.0).method(Method::Lar).max_steps(2));
    let tuned = cv.run(&larsen::diabetes()).unwrap();
    assert_eq!(
        (tuned.axis(), tuned.curves().len(), tuned.best().s, tuned.best().at_edge),
        (Axis::Step, 1, 2.0, true)
    );
    assert_eq!(
        cv.grid(Grid::Values(vec![5.0, 1.0, 0.5])).run(&larsen::diabetes()).unwrap().curves()[0].s,
        [0.5, 1.0]
    );
    let short_grid = CrossValidation::default()
        .estimator(ElasticNet::new(0.0).max_steps(6))
        .by(Axis::Step)
        .grid(Grid::Values(vec![1.0, 2.0]));
    assert!(!short_grid.run(&larsen::diabetes()).unwrap().best().at_edge);
    assert!(!CrossValidation::default().run(&larsen::diabetes()).unwrap().best().at_edge);
}

/// The rows of each fold, read off the empty model's errors, which are distinct for each subset.
fn members(folds: Folds, n: usize) -> Vec<Vec<usize>> {
    let problem = Problem {
        x: larsen::nalgebra::DMatrix::from_element(n, 1, 0.0),
        y: (0..n).map(|i| f64::from(1 << i).sqrt()).collect::<Vec<_>>().into(),
    };
    let cv =
        CrossValidation::new([0.0]).estimator(ElasticNet::new(0.0).intercept(false)).folds(folds);
    let tuned = cv.run(&problem.data()).unwrap();
    let rows = |errors: &Vec<f64>| {
        let fits = |set: &u32| {
            (f64::from(*set) / f64::from(set.count_ones()) - errors[0]).abs() < 1e-9
                && set.count_ones() as usize * tuned.fold_count() == n
        };
        let set = (1..1 << n).find(fits).unwrap();
        (0..n).filter(|row| set >> row & 1 == 1).collect()
    };
    tuned.curves()[0].fold_errors.iter().map(rows).collect()
}

#[test]
fn seeded_folds_are_the_same_everywhere_and_groups_stay_whole() {
    assert_eq!(members(Folds::random(3, 42), 9), [[3, 5, 7], [0, 1, 8], [2, 4, 6]]);
    assert_ne!(members(Folds::random(3, 43), 9), members(Folds::random(3, 42), 9));
    for fold in members(Folds::grouped((0..12).map(|row| row % 6), 3, 1), 12) {
        assert!(fold.iter().all(|row| fold.contains(&((row + 6) % 12))));
    }
}

#[test]
fn impossible_folds_are_explained() {
    let problem = Problem::draw(Design::Chain, 6, 2, 1);
    let cases = [
        (Folds::random(7, 1), "7 folds need at least 7 rows"),
        (Folds::random(1, 1), "at least 2 folds"),
        (Folds::from_ids([0; 6]), "one fold"),
        (Folds::from_ids([0, 0, 0, 0, 0, 1]), "only one"),
        (Folds::from_ids([0, 1]), "expected 6"),
        (Folds::grouped([0, 0, 0, 1, 1, 1], 3, 1), "3 groups"),
        (Folds::forward_chaining(5), "fewer folds"),
    ];
    for (folds, words) in cases {
        let message =
            CrossValidation::default().folds(folds).run(&problem.data()).unwrap_err().to_string();
        assert!(message.contains(words), "{message:?} lacks {words:?}");
    }
    assert_eq!(CrossValidation::default().run(&problem.data()).unwrap().fold_count(), 6);
    assert!(CrossValidation::new([]).run(&problem.data()).is_err());
    assert!(
        CrossValidation::default().grid(Grid::Points(usize::MAX)).run(&problem.data()).is_err()
    );
}

#[test]
fn the_thread_count_changes_only_the_rounding() {
    for (n, p) in [(900, 40), (30, 300)] {
        let problem = Problem::draw(Design::Factor, n, p, 5);
        let [one, many] = [1, 7].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| {
                CrossValidation::new([0.0, 0.1])
                    .folds(Folds::random(3, 1))
                    .run(&problem.data())
                    .unwrap()
            })
        });
        assert_close(
            &[many.best().s, many.best().error],
            &[one.best().s, one.best().error],
            1e-9,
            "the choice",
        );
    }
}

#[test]
fn a_run_reports_its_fits_and_can_be_cancelled() {
    let result = CrossValidation::default().run_with_progress(&larsen::diabetes(), |progress| {
        assert_eq!((progress.stage, progress.total), (Stage::Fits, 61));
        if progress.done < 20 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    assert!(matches!(result, Err(Error::Cancelled)));
}

#[test]
fn choosing_the_folds_empty_model_by_penalty_gives_the_empty_refit() {
    let mut problem = Problem::draw(Design::Chain, 60, 5, 1);
    (0..60).for_each(|i| {
        problem.y[i] = if i < 50 { 0.01 * (i % 3) as f64 } else { 3.0 * problem.x[(i, 0)] }
    });
    let cv = CrossValidation::new([0.0])
        .folds(Folds::forward_chaining(5))
        .by(Axis::Penalty)
        .rule(Rule::OneStandardError);
    assert_eq!(cv.run(&problem.data()).unwrap().model().selected().count(), 0);
}

#[test]
fn each_lambda2_takes_its_better_estimate_on_every_axis() {
    // Many small effects favour the naive estimate, and a few large ones the corrected.
    let mut dense = Problem::draw(Design::Chain, 120, 40, 1);
    dense.y = dense.x.column_sum() + &dense.y * 0.1;
    let mut seen = Vec::new();
    for problem in [dense, with_signal(Problem::draw(Design::Chain, 40, 120, 1))] {
        for axis in [Axis::RefitFraction, Axis::Fraction, Axis::Norm, Axis::Penalty, Axis::Step] {
            let cv = CrossValidation::new([0.0, 0.3, 30.0]).by(axis).folds(Folds::random(4, 1));
            let [corrected, naive] = [Estimate::Corrected, Estimate::Naive].map(|estimate| {
                cv.clone()
                    .estimator(ElasticNet::new(0.0).estimate(estimate))
                    .run(&problem.data())
                    .unwrap()
            });
            for (k, curve) in cv.run(&problem.data()).unwrap().curves().iter().enumerate() {
                let (corrected, naive) = (corrected.curves()[k].best, naive.curves()[k].best);
                let want =
                    if naive.error < corrected.error * (1.0 - 1e-9) { naive } else { corrected };
                assert_eq!((curve.estimate, curve.best.estimate), (want.estimate, want.estimate));
                assert_close(&[curve.best.error], &[want.error], 1e-9, format!("{axis:?}"));
                assert_close(&[curve.best.s], &[want.s], 1e-6, format!("{axis:?}"));
                seen.extend((curve.lambda2 > 0.0).then_some(curve.estimate));
            }
        }
    }
    assert!(seen.contains(&Estimate::Naive) && seen.contains(&Estimate::Corrected), "{seen:?}");
}

#[test]
fn a_grid_means_the_procedure_of_r_and_no_normalising_the_naive_estimate() {
    let data = larsen::diabetes();
    let grid = CrossValidation::new([1.0, 100.0]).grid(Grid::Points(11)).run(&data).unwrap();
    assert_eq!(grid.axis(), Axis::Fraction);
    assert!(grid.curves().iter().all(|curve| curve.estimate == Estimate::Corrected));
    let raw = CrossValidation::new([1.0]).estimator(ElasticNet::new(0.0).normalize(false));
    assert_eq!(raw.run(&data).unwrap().best().estimate, Estimate::Naive);
}

#[test]
fn near_n_equal_to_p_the_default_predicts_far_better_than_each_fold_s_own_fraction() {
    let test_error = |cv: &CrossValidation, seed: u64| {
        let all = Problem::draw(Design::Chain, 440, 38, seed);
        let tuned = cv.run(&all.rows(&(0..40).collect::<Vec<_>>()).data()).unwrap();
        (tuned.model().predict(all.x.rows(40, 400)).unwrap() - all.y.rows(40, 400))
            .norm_squared()
            .ln()
    };
    let lasso = CrossValidation::new([0.0]);
    let [default, by_norm, by_own] =
        [lasso.clone(), lasso.clone().by(Axis::Norm), lasso.by(Axis::Fraction)]
            .map(|cv| ((0..20).map(|seed| test_error(&cv, seed)).sum::<f64>() / 20.0).exp());
    assert!(default < 1.02 * by_norm && 1.2 * default < by_own, "{default}, {by_norm}, {by_own}");
}

#[test]
fn a_column_that_is_nearly_zero_in_a_fold_is_constant_there() {
    for (n, p) in [(60, 4), (24, 12), (16, 40)] {
        let mut problem = Problem::draw(Design::Chain, n, p, 1);
        let original = problem.x.column(1).into_owned();
        let mut tuned = |size: f64| {
            problem.x.set_column(1, &(&original * size));
            problem.x[(5, 1)] = 1.0;
            CrossValidation::default().folds(Folds::random(4, 1)).run(&problem.data()).unwrap()
        };
        let want = tuned(0.0).best().error;
        for size in [1e-30, 1e-155, 1e-200] {
            let got = tuned(size);
            assert_eq!(got.constant_columns(), [1]);
            assert_close(&[got.best().error], &[want], 1e-9, size);
        }
    }
}

#[test]
fn rows_of_almost_no_weight_have_almost_no_say_in_leave_one_out() {
    let mut problem = with_signal(Problem::draw(Design::Chain, 40, 3, 8));
    problem.y.rows_mut(30, 10).scale_mut(-9.0);
    let [faint, none] = [1e-9, 0.0].map(|light| {
        let weights = [vec![1.0; 30], vec![light; 10]].concat();
        let cv = CrossValidation::new([0.0]).folds(Folds::leave_one_out());
        cv.run(&problem.data().with_weights(&weights).unwrap()).unwrap().best()
    });
    assert!((faint.s - none.s).abs() < 1e-5 && (faint.error / none.error - 1.0).abs() < 1e-5);
    assert!((faint.standard_error / none.standard_error - 1.0).abs() < 0.02);
}

#[test]
fn a_largest_fraction_bounds_the_search_and_leaves_its_errors_alone() {
    let problem = Problem::draw(Design::Chain, 40, 300, 2);
    for axis in [Axis::RefitFraction, Axis::Fraction] {
        let tune = |net: ElasticNet| {
            let search = CrossValidation::new([0.0, 0.1]).estimator(net).by(axis);
            search.grid(Grid::Values(vec![0.02, 0.05, 0.9])).run(&problem.data()).unwrap()
        };
        let (whole, short) =
            (tune(ElasticNet::default()), tune(ElasticNet::default().max_fraction(0.1)));
        for (short, whole) in short.curves().iter().zip(whole.curves()) {
            assert_close(&short.error, &whole.error[..2], 1e-10, "the errors");
        }
        assert_eq!((short.path().last_fraction(), short.model().fraction()), (0.1, short.best().s));
    }
    let exact = CrossValidation::default().estimator(ElasticNet::default().max_fraction(0.01));
    let best = exact.run(&problem.data()).unwrap().best();
    assert!(best.at_edge && (best.s - 0.01).abs() < 1e-15);
}
