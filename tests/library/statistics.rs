//! Per-knot statistics against their definitions.

use larsen::nalgebra::DMatrix;
use larsen::{At, Criterion, ElasticNet, Error, Estimate};

use crate::common::{Design, Problem, assert_close};

#[test]
fn rss_and_degrees_of_freedom_follow_their_definitions() {
    let cases = [
        (Design::Factor, 30, 25, 0.0),
        (Design::Factor, 30, 25, 0.02),
        (Design::Chain, 10, 70, 0.3),
        (Design::Genotypes, 12, 90, 2.0),
    ];
    for ((design, n, p, lambda2), estimate) in
        cases.into_iter().flat_map(|case| [(case, Estimate::Corrected), (case, Estimate::Naive)])
    {
        let problem = Problem::draw(design, n, p, 4);
        let (z, total) = (problem.standardized().x, problem.standardized().y.norm_squared());
        let path = ElasticNet::new(lambda2).estimate(estimate).fit(&problem.data()).unwrap();
        for (knot, model) in path.knots().zip(path.models()) {
            let rss = (model.predict(&problem.x).unwrap() - &problem.y).norm_squared();
            let inside = z.select_columns(&model.selected().collect::<Vec<_>>());
            let gram = inside.transpose() * &inside;
            let smoother = (&gram + DMatrix::identity(gram.nrows(), gram.nrows()) * lambda2)
                .try_inverse()
                .unwrap()
                * &gram;
            let df = 1.0
                + smoother.trace()
                    * if estimate == Estimate::Corrected { 1.0 + lambda2 } else { 1.0 };
            let what = format!("{design:?}, λ₂ = {lambda2}, {estimate:?}, step {}", knot.step);
            assert_eq!(knot.variables, gram.nrows(), "{what}");
            assert_close(
                &[knot.rss / total, knot.r2, knot.df],
                &[rss / total, 1.0 - rss / total, df],
                1e-10,
                what,
            );
        }
    }
}

#[test]
fn criteria_take_the_noise_variance_from_least_squares() {
    let mut problem = Problem::draw(Design::Chain, 40, 9, 2);
    problem.x.set_column(8, &(problem.x.column(0) + problem.x.column(1)));
    let Problem { x, y } = problem.standardized();
    let independent = x.columns(0, 8);
    let fit = independent
        * (independent.transpose() * independent)
            .lu()
            .solve(&(independent.transpose() * &y))
            .unwrap();
    let variance = (y - fit).norm_squared() / 31.0;
    for net in [ElasticNet::new(0.0), ElasticNet::new(0.7), ElasticNet::new(0.0).positive(true)] {
        let path = net.fit(&problem.data()).unwrap();
        for k in path.knots() {
            let (scaled, gcv) = (k.rss / variance, k.rss / 40.0 / (1.0 - k.df / 40.0).powi(2));
            let expected =
                [scaled - 40.0 + 2.0 * k.df, scaled + 2.0 * k.df, scaled + k.df * 40_f64.ln(), gcv];
            assert_close(
                &[k.cp, k.aic, k.bic, k.gcv].map(Option::unwrap),
                &expected,
                1e-10,
                "criteria",
            );
        }
        let At::Step(step) = path.best_by(Criterion::Bic).unwrap() else { panic!("a step") };
        let best = path.knots().nth(step as usize).unwrap();
        assert!(path.knots().all(|knot| knot.bic >= best.bic));
    }
}

#[test]
fn wide_data_has_criteria_only_with_a_given_variance_or_repeated_rows() {
    let problem = Problem::draw(Design::Chain, 12, 60, 2);
    let path = ElasticNet::new(0.0).fit(&problem.data()).unwrap();
    let stopped = ElasticNet::new(0.1).max_steps(5);
    for path in [&path, &stopped.fit(&problem.data()).unwrap()] {
        for criterion in [Criterion::Cp, Criterion::Gcv] {
            assert!(matches!(path.best_by(criterion), Err(Error::NoResidual)));
        }
        assert!(path.knots().nth(3).unwrap().gcv.is_some());
    }
    let tall = stopped.fit(&larsen::diabetes()).unwrap();
    assert!(matches!(tall.best_by(Criterion::Cp), Err(Error::NoNoiseVariance)));
    assert_eq!(tall.best_by(Criterion::Gcv).unwrap(), At::Step(5.0));
    assert_eq!(path.knots().next_back().unwrap().gcv, None);
    assert!(
        ElasticNet::new(0.0)
            .noise_variance(0.5)
            .fit(&problem.data())
            .unwrap()
            .best_by(Criterion::Cp)
            .is_ok()
    );

    let mut repeated = problem.rows(&[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 11]);
    repeated.y[12] += 2.0;
    for lambda2 in [0.0, 0.1] {
        let variance = ElasticNet::new(lambda2).fit(&repeated.data()).unwrap().noise_variance();
        assert_close(&[variance.unwrap()], &[2.0], 1e-9, "the replicates' variance");
    }
}

#[test]
fn data_of_low_rank_has_a_noise_variance_at_any_lambda2() {
    for p in [30, 34] {
        let mut problem = Problem::draw(Design::Chain, 30, 4, 3);
        let expected = ElasticNet::new(0.0).fit(&problem.data()).unwrap().noise_variance().unwrap();
        problem.x = &problem.x * Problem::draw(Design::Chain, 4, p, 4).x;
        for net in [ElasticNet::new(0.0), ElasticNet::new(0.1), ElasticNet::new(0.0).positive(true)]
        {
            assert_close(
                &[net.fit(&problem.data()).unwrap().noise_variance().unwrap()],
                &[expected],
                1e-9,
                "σ²",
            );
        }
    }
}

#[test]
fn a_sparse_first_fit_does_not_shrink_the_noise_variance() {
    let first = larsen::FirstFit::ElasticNet { lambda2: 0.0, at: At::Fraction(0.3) };
    let adaptive = ElasticNet::new(0.0).adaptive(1.0).first_fit(first);
    let tall = Problem::draw(Design::Chain, 40, 25, 2);
    let [own, plain] = [&adaptive, &ElasticNet::new(0.0)]
        .map(|net| net.fit(&tall.data()).unwrap().noise_variance().unwrap());
    assert!((own / plain - 1.0).abs() < 1e-10);

    let wide = adaptive.fit(&Problem::draw(Design::Chain, 40, 200, 2).data()).unwrap();
    assert!(matches!(wide.best_by(Criterion::Gcv), Err(Error::NoResidual)));
}

#[test]
fn the_noise_variance_of_repeated_rows_counts_their_rank() {
    for (seed, design) in (0..40).zip(crate::common::DESIGNS.into_iter().cycle()) {
        let mut problem = Problem::draw(design, 60, 50 + 7 * seed as usize / 4, seed);
        let variance =
            |problem: &Problem| ElasticNet::new(0.1).fit(&problem.data()).unwrap().noise_variance();
        assert!(seed < 20 || variance(&problem).is_none(), "{design:?} {seed}");
        problem.x = problem.x.select_rows(&Vec::from_iter((0..60).map(|row| row % 30)));
        let expected = (problem.y.rows(0, 30) - problem.y.rows(30, 30)).norm_squared() / 60.0;
        let found = variance(&problem).unwrap();
        assert!((found / expected - 1.0).abs() < 1e-6, "{design:?} {seed}: {found} for {expected}");
    }
}

#[test]
fn repeated_rows_give_wide_data_a_noise_variance_whatever_the_route() {
    let distinct = Problem::draw(Design::Chain, 70, 800, 1);
    let mut problem = distinct.rows(&Vec::from_iter((0..80).map(|row| row % 70)));
    (70..80).for_each(|row| problem.y[row] += 2.0);
    // Each of ten pairs leaves 2²/2, and a degree of freedom.
    for lambda2 in [1e-4, 0.1] {
        let variance = |problem: &Problem| {
            ElasticNet::new(lambda2).fit(&problem.data()).unwrap().noise_variance()
        };
        assert_close(&[variance(&problem).unwrap()], &[2.0], 1e-9, "the variance");
        assert_eq!(variance(&distinct), None);
    }
}

#[test]
fn a_wide_lasso_that_ends_on_few_variables_counts_the_rank() {
    let rows = Vec::from_iter((0..20).map(|row| row % 10));
    let mut problem = Problem::draw(Design::Chain, 10, 60, 1).rows(&rows);
    (0..20).for_each(|i| problem.y[i] = problem.x[(i, 0)] + if i < 10 { 1.0 } else { -1.0 });
    let path = ElasticNet::new(0.0).fit(&problem.data()).unwrap();
    assert_close(&[path.noise_variance().unwrap()], &[2.0], 1e-9, "the variance");
}
