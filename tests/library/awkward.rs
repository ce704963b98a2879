//! Designs of the kinds that break solvers. A path is right, or there is an error.

use larsen::nalgebra::{DMatrix, DVector};
use larsen::{At, ElasticNet, Error};

use crate::common::{DESIGNS, Design, Problem, Random, assert_close, assert_sound};

/// Ridge regression by QR of the augmented data, which is indifferent to the columns' units.
fn ridge(problem: &Problem, lambda2: f64) -> DVector<f64> {
    let ((n, p), means) = (problem.x.shape(), problem.x.row_mean());
    let entry = |i: usize, j: usize| match i.checked_sub(n) {
        None => problem.x[(i, j)] - means[j],
        Some(row) => f64::from(row == j) * lambda2.sqrt(),
    };
    let qr = DMatrix::from_fn(n + p, p, entry).qr();
    let y = problem.y.add_scalar(-problem.y.mean()).resize_vertically(n + p, 0.0);
    qr.r().solve_upper_triangular(&(qr.q().transpose() * y)).unwrap()
}

#[track_caller]
fn assert_ends_at_ridge(problem: &Problem, lambda2: f64, what: &str) {
    let path = ElasticNet::new(lambda2).normalize(false).fit(&problem.data()).unwrap();
    let (end, want) = (path.at(At::Fraction(1.0)).unwrap(), ridge(problem, lambda2));
    let fit = |coefficients: &DVector<f64>| &problem.x * coefficients;
    assert_close(fit(end.coefficients()).as_slice(), fit(&want).as_slice(), 1e-6, what);
    assert_close(&[end.l1_norm()], &[want.abs().sum()], 1e-5, what);
    assert!(path.measured_error().unwrap() <= 1e-8, "{what}");
    assert_sound(&path, &problem.data(), 1e-8, what);
}

#[test]
fn mixed_units_just_wider_than_tall_end_at_ridge_regression() {
    for seed in 0..40 {
        let mut random = Random::new(seed);
        let n = random.pick(&[30, 60]);
        for (decades, lambda2) in [(7.0, 1e-6), (8.0, 1e-4), (10.0, 0.01)] {
            let problem = Problem::mixed_units(n, n + random.within(1..12), decades, seed);
            assert_ends_at_ridge(&problem, lambda2, &format!("seed {seed}, {decades} decades"));
        }
    }
}

#[test]
fn a_few_outsized_columns_among_very_many_end_at_ridge_regression() {
    for seed in 0..12 {
        let mut problem = Problem::mixed_units(15, 380, 2.0, seed);
        problem.x.columns_mut(20, 6).scale_mut(1e9);
        assert_ends_at_ridge(
            &problem,
            [1e-6, 0.01, 100.0][seed as usize % 3],
            &format!("seed {seed}"),
        );
    }
}

#[test]
fn a_path_that_cannot_be_repaired_within_the_limit_is_an_error_that_names_the_cause() {
    let refusals = (0..12).filter_map(|seed| {
        let mut problem = Problem::mixed_units(15, 1000, 2.0, seed);
        problem.x.columns_mut(20, 10).scale_mut(1e12);
        let fit =
            ElasticNet::new(1e-6).normalize(false).memory_limit(10 << 20).fit(&problem.data());
        fit.map(|path| assert_sound(&path, &problem.data(), 1e-4, seed)).err()
    });
    let is_explained = |error: Error| {
        let message = error.to_string();
        assert!(matches!(error, Error::Inaccurate { .. }), "{message}");
        assert!(message.contains("the largest") && message.contains("normalise"), "{message}");
    };
    assert!(refusals.map(is_explained).count() > 0);
}

#[test]
fn extreme_units_only_rescale_an_unnormalised_path() {
    for (design, p) in DESIGNS[..3].iter().flat_map(|&design| [(design, 8), (design, 90)]) {
        let problem = Problem::draw(design, 20, p, 1);
        for (unit, lambda2) in [1e-145, 1e-115, 1e70].into_iter().flat_map(|u| [(u, 0.0), (u, 0.5)])
        {
            let scaled = Problem { x: &problem.x * unit, y: problem.y.clone() };
            let [want, got] = [(&problem, 1.0), (&scaled, unit)].map(|(problem, unit)| {
                let net = ElasticNet::new(lambda2 * unit * unit).normalize(false);
                let model = net.fit(&problem.data()).unwrap().at(At::Fraction(0.7)).unwrap();
                model.predict(&problem.x).unwrap()
            });
            assert_close(
                got.as_slice(),
                want.as_slice(),
                1e-9,
                format!("{design:?}, {p}, {unit:e}"),
            );
        }
    }
}

#[test]
fn the_measured_error_follows_an_independent_check_on_nearly_singular_bases() {
    for seed in 0..12 {
        let problem = Problem::bumps(40, [30, 100][seed as usize % 2], 0.1, 1.0, seed);
        let path = ElasticNet::new(0.0).fit(&problem.data()).unwrap();
        let measured = path.measured_error().unwrap();
        let independent = path.optimality_error(&problem.data()).unwrap();
        assert!(measured < 1e-6 && independent < 1e-5, "{seed}: {measured:e}, {independent:e}");
        assert!(measured > 1e-14 && measured < 3.0 * independent, "{seed}: {measured:e}");
    }
}

#[test]
fn columns_that_are_left_out_as_dependent_are_listed() {
    let mut problem = Problem::draw(Design::Chain, 30, 6, 1);
    let listed = |net: ElasticNet, problem: &Problem| {
        net.fit(&problem.data()).unwrap().dependent_columns().to_vec()
    };
    assert_eq!(listed(ElasticNet::new(0.0), &problem), [0; 0]);
    problem.x.set_column(4, &(problem.x.column(1) * -2.0));
    assert_eq!(listed(ElasticNet::new(0.0), &problem), [4]);
    assert_eq!(listed(ElasticNet::new(0.1), &problem), [0; 0]);
    let free = ElasticNet::new(0.1).penalty_factor("x2", 0.0);
    assert_eq!(listed(free.clone(), &problem), [4]);
    assert_eq!(listed(free.penalty_factor("x5", 0.0), &problem), [4]);

    // Two timestamps that agree to eight digits.
    let mut random = Random::new(1);
    let starts = DVector::from_fn(30, |_, _| 1.7e9 + 3e7 * random.uniform());
    problem.x.set_column(4, &starts.map(|start| start + random.uniform()));
    problem.x.set_column(5, &starts);
    assert!(matches!(listed(ElasticNet::new(0.0), &problem)[..], [4 | 5]));
}

#[test]
fn every_dependent_column_is_listed_on_the_working_set_too() {
    let (rank, p) = (Problem::draw(Design::Chain, 450, 8, 1), 420);
    let x = &rank.x * Problem::draw(Design::Chain, 8, p, 2).x;
    let problem = Problem { x, y: rank.y };
    let path = ElasticNet::new(0.0).max_variables(50).fit(&problem.data()).unwrap();
    assert_eq!(path.dependent_columns().len(), p - 8);
}

#[test]
fn a_column_with_a_huge_penalty_factor_enters_at_last() {
    let problem = Problem::draw(Design::Chain, 20, 300, 1);
    for factor in [1e30, 1e45, 1e100] {
        let path = ElasticNet::new(0.1).penalty_factor("x300", factor).fit(&problem.data());
        assert_eq!(path.unwrap().at(At::Penalty(0.0)).unwrap().selected().count(), 300);
    }
}
