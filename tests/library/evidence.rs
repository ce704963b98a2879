//! Nested and repeated cross-validation, folds as moments, and stability selection.

use std::ops::ControlFlow;
use std::sync::Mutex;

use larsen::{
    At, Axis, Cancel, CrossValidation, ElasticNet, Error, Folds, Grid, Moments, Penalty, Rule,
    StabilitySelection, Tuned,
};

use crate::common::{Design, Problem, assert_close};

/// A search of each kind, for twelve columns or more.
fn searches(p: usize) -> Vec<CrossValidation> {
    let (plain, net) = (CrossValidation::new([0.0, 0.1, 2.0]), ElasticNet::default);
    vec![
        plain.clone(),
        plain.clone().rule(Rule::OneStandardError).estimator(net().penalty_factor("x2", 0.0)),
        plain.clone().by(Axis::Penalty).estimator(net().min_penalty(0.05)),
        plain.clone().by(Axis::Norm).estimator(net().adaptive(1.0)),
        plain.clone().by(Axis::Step).estimator(net().max_variables(6)),
        plain.clone().estimator(net().max_fraction(0.4)),
        plain.clone().grid(Grid::Points(11)),
        plain.estimator(crate::penalties::net(Penalty::GroupLasso, 0.0, p)),
    ]
}

fn folds_of(rows: &[usize]) -> Folds {
    Folds::from_ids(rows.iter().map(|row| row % 4))
}

#[test]
fn nesting_equals_tuning_without_each_fold() {
    // Moments by block, by halving and by fold, and then columns.
    for (n, p) in [(90, 12), (41, 14), (30, 36), (22, 120)] {
        let (problem, all) = (Problem::draw(Design::Chain, n, p, 1), Vec::from_iter(0..n));
        let weights =
            |rows: &[usize]| Vec::from_iter(rows.iter().map(|row| 1.0 + (row % 3) as f64));
        for (index, search) in searches(p).into_iter().enumerate() {
            let data = problem.data().with_weights(&weights(&all)).unwrap();
            let tuned = search.clone().folds(folds_of(&all)).nested(true).run(&data).unwrap();
            let (mut want, mut errors, mut sizes) = (vec![0.0; n], 0.0, 0.0);
            for fold in 0..4 {
                let (held, kept): (Vec<usize>, Vec<usize>) =
                    (0..n).partition(|row| row % 4 == fold);
                let part = problem.rows(&kept);
                let inner = search
                    .clone()
                    .folds(folds_of(&kept))
                    .run(&part.data().with_weights(&weights(&kept)).unwrap())
                    .unwrap();
                for ((&row, own), weight) in held
                    .iter()
                    .zip(&inner.model().predict(&problem.rows(&held).x).unwrap())
                    .zip(weights(&held))
                {
                    want[row] = *own;
                    errors += weight * (own - problem.y[row]).powi(2) / held.len() as f64;
                    sizes += weight / held.len() as f64;
                }
            }
            let what = format!("{n} × {p}, search {index}");
            assert_close(
                &Vec::from_iter(tuned.predictions().iter().flatten().copied()),
                &want,
                1e-6,
                &what,
            );
            assert_close(&[tuned.nested().unwrap().error], &[errors / sizes], 1e-6, &what);
            assert_eq!(
                tuned.best().lambda2,
                search.folds(folds_of(&all)).run(&data).unwrap().best().lambda2
            );
        }
    }
}

#[test]
fn in_a_chain_only_earlier_blocks_tune() {
    let problem = Problem::draw(Design::Chain, 60, 8, 2);
    let search = |folds| CrossValidation::new([0.0, 1.0]).folds(Folds::forward_chaining(folds));
    let tuned = search(5).nested(true).run(&problem.data()).unwrap();
    assert!(tuned.predictions().iter().enumerate().all(|(row, own)| own.is_some() == (row >= 20)));
    for block in 3..6 {
        let inner =
            search(block - 1).run(&problem.rows(&Vec::from_iter(0..10 * block)).data()).unwrap();
        let want = inner.model().predict(problem.x.rows(10 * block, 10)).unwrap();
        assert_close(
            &Vec::from_iter(tuned.predictions()[10 * block..][..10].iter().flatten().copied()),
            want.as_slice(),
            1e-8,
            block,
        );
    }
    assert!(matches!(search(2).nested(true).run(&problem.data()), Err(Error::Folds(_))));
}

#[test]
fn out_of_fold_predictions_have_the_choices_error_and_each_minimum_its_size() {
    for (n, p) in [(80, 12), (24, 90)] {
        let (problem, all) = (Problem::draw(Design::Factor, n, p, 3), Vec::from_iter(0..n));
        for (index, search) in searches(p).into_iter().enumerate() {
            let search = search.folds(folds_of(&all));
            let tuned = search.clone().predictions(true).run(&problem.data()).unwrap();
            let squares = tuned
                .predictions()
                .iter()
                .zip(&problem.y)
                .map(|(own, y)| (own.unwrap() - y).powi(2));
            let (error, choice) = (squares.sum::<f64>() / n as f64, tuned.choice());
            assert_close(
                &[error, 1.0 - error / problem.y.variance()],
                &[choice.error, choice.r2.unwrap()],
                1e-7,
                index,
            );
            for curve in tuned.curves() {
                let mut settings = search.settings().clone();
                (settings.lambda2, settings.rule) = (Some(vec![curve.lambda2]), Rule::Minimum);
                let alone = CrossValidation::from(settings).run(&problem.data()).unwrap();
                let size = alone.model().selected().count() - usize::from(index == 1);
                assert_eq!(curve.best.variables, Some(size), "search {index} at {}", curve.lambda2);
            }
        }
    }
}

#[test]
fn repeats_pool_their_folds_and_still_divide_by_the_root_of_k() {
    let problem = Problem::draw(Design::Chain, 50, 10, 4);
    let search = CrossValidation::new([0.1]).grid(Grid::Points(5)).folds(Folds::random(5, 9));
    let (once, thrice) = (
        search.run(&problem.data()).unwrap(),
        search.clone().repeats(3).nested(true).run(&problem.data()).unwrap(),
    );
    let curve = &thrice.curves()[0];
    assert_eq!((thrice.fold_count(), curve.fold_errors.len()), (5, 15));
    assert!(
        curve.fold_errors[..5] == once.curves()[0].fold_errors
            && curve.fold_errors[5..10] != curve.fold_errors[..5]
    );
    let errors =
        larsen::nalgebra::DVector::from_iterator(15, curve.fold_errors.iter().map(|fold| fold[2]));
    assert_close(
        &[curve.error[2], curve.standard_error[2]],
        &[errors.mean(), (errors.variance() * 15.0 / 14.0 / 5.0).sqrt()],
        1e-12,
        "pooled",
    );

    let text = serde_json::to_string(&thrice).unwrap();
    let loaded: Tuned = serde_json::from_str(&text).unwrap();
    assert_eq!(
        (loaded.nested(), loaded.repeats(), loaded.curves()),
        (thrice.nested(), 3, thrice.curves())
    );
    assert!(
        loaded.predictions().is_empty()
            && !text.contains(&thrice.predictions()[0].unwrap().to_string())
    );
    for folds in
        [Folds::leave_one_out(), Folds::forward_chaining(4), folds_of(&Vec::from_iter(0..50))]
    {
        assert!(matches!(
            search.clone().folds(folds).repeats(2).run(&problem.data()),
            Err(Error::Conflict(_))
        ));
    }
}

#[test]
fn the_folds_moments_give_the_rows_result() {
    let (problem, all) = (Problem::draw(Design::Factor, 70, 12, 5), Vec::from_iter(0..70));
    let fold =
        |k: usize| Moments::new(&problem.rows(&Vec::from_iter((k..70).step_by(4))).data()).unwrap();
    let folds: Vec<Moments> = (0..4).map(fold).collect();
    for (index, search) in searches(12).into_iter().enumerate() {
        let search = search.nested(true);
        let [got, want] =
            [search.run_moments(&folds), search.folds(folds_of(&all)).run(&problem.data())].map(
                |tuned| {
                    let tuned = tuned.unwrap();
                    [
                        &[tuned.best().error, tuned.nested().unwrap().error][..],
                        tuned.model().coefficients().as_slice(),
                    ]
                    .concat()
                },
            );
        assert_close(&got, &want, 1e-7, index);
    }
    let other = Moments::new(&Problem::draw(Design::Chain, 9, 3, 1).data()).unwrap();
    for folds in [vec![], vec![fold(0)], vec![fold(0), other]] {
        assert!(CrossValidation::default().run_moments(&folds).is_err());
    }
}

#[test]
fn with_two_groups_the_frequencies_are_those_of_their_own_fits() {
    for (n, p, lambda2) in [(60, 20, 0.0), (30, 500, 0.5)] {
        let (problem, weights) = (
            Problem::draw(Design::Chain, n, p, 6),
            Vec::from_iter((0..n).map(|row| (row % 5) as f64)),
        );
        let net =
            ElasticNet::new(lambda2).penalty_factor("x1", 0.0).penalty_factor("x2", f64::INFINITY);
        let selection = StabilitySelection::default()
            .estimator(net.clone())
            .variables(4)
            .groups((0..n).map(|row| row % 2));
        let found =
            selection.subsamples(6).run(&problem.data().with_weights(&weights).unwrap()).unwrap();
        let mut want = vec![0.0; p];
        for side in 0..2 {
            let own: Vec<f64> = weights
                .iter()
                .enumerate()
                .map(|(row, w)| if row % 2 == side { *w } else { 0.0 })
                .collect();
            let path = net.fit(&problem.data().with_weights(&own).unwrap()).unwrap();
            path.at(At::Variables(4)).unwrap().selected().for_each(|j| want[j] += 0.5);
        }
        assert_eq!(
            (&found.frequency, found.threshold),
            (&want, 0.5 + 16.0 / (2.0 * (p - 2) as f64))
        );
        assert!(found.selected.iter().copied().eq((0..p).filter(|&j| want[j] == 1.0)));
    }
}

#[test]
fn stability_has_its_defaults_and_refuses_what_bounds_nothing() {
    let [tall, wide] = [(200, 50), (20, 800)].map(|(n, p)| Problem::draw(Design::Chain, n, p, 7));
    let usual = StabilitySelection::default();
    assert_eq!([&tall, &wide].map(|problem| usual.run(&problem.data()).unwrap().variables), [5, 5]);
    assert_eq!(usual.clone().false_positives(4.0).run(&tall.data()).unwrap().variables, 10);
    let grouped = usual
        .clone()
        .estimator(crate::penalties::net(Penalty::GroupLasso, 0.0, 50))
        .variables(6)
        .run(&tall.data())
        .unwrap();
    assert!(
        grouped.frequency.chunks(3).all(|group| group[0] == group[1])
            && !grouped.ranking().is_empty()
    );
    for (selection, words) in [
        (usual.clone().variables(8), "at most 7"),
        (usual.clone().variables(0), "at least 1"),
        (usual.clone().subsamples(1), "subsamples"),
        (usual.clone().false_positives(0.0), "false positives"),
        (usual.clone().groups([1; 200]), "under 2 rows"),
        (usual.clone().estimator(ElasticNet::default().max_steps(3)), "no other stop"),
        (usual.clone().estimator(ElasticNet::default().memory_limit(1000)), "memory"),
    ] {
        let message = selection.run(&tall.data()).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn both_report_their_progress_can_be_cancelled_and_ignore_the_number_of_threads() {
    let problem = Problem::draw(Design::Genotypes, 40, 150, 8);
    let (data, last) = (problem.data(), Mutex::new((0, 0)));
    let watch = |progress: larsen::Progress| {
        let mut last = last.lock().unwrap();
        *last = (last.0.max(progress.done), progress.total);
        ControlFlow::Continue(())
    };
    let selection = |net: ElasticNet| StabilitySelection::default().seed(3).estimator(net);
    let search = |net: ElasticNet| {
        CrossValidation::new([0.1, 1.0])
            .folds(Folds::random(4, 3))
            .repeats(2)
            .nested(true)
            .estimator(net)
    };
    let on = |threads| ElasticNet::default().threads(threads);
    assert_eq!(
        selection(on(1)).run(&data).unwrap(),
        selection(on(3)).run_with_progress(&data, watch).unwrap()
    );
    assert_eq!(std::mem::take(&mut *last.lock().unwrap()), (100, 100));
    assert_eq!(
        search(on(1)).run(&data).unwrap().predictions(),
        search(on(3)).run_with_progress(&data, watch).unwrap().predictions()
    );
    assert_eq!(*last.lock().unwrap(), (49, 49));

    let cancel = Cancel::new();
    let stop_soon = |progress: larsen::Progress| {
        if progress.done > 10 {
            cancel.cancel()
        }
        ControlFlow::Continue(())
    };
    assert!(matches!(
        selection(on(2).cancel_on(&cancel)).run_with_progress(&data, stop_soon),
        Err(Error::Cancelled)
    ));
    let stop = |progress: larsen::Progress| {
        if progress.done > 10 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    assert!(matches!(search(on(2)).run_with_progress(&data, stop), Err(Error::Cancelled)));
}
