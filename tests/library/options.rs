//! Weights, penalty factors, signs, the adaptive penalty and the garrote.

use larsen::nalgebra::{DMatrix, DVector};
use larsen::{At, Dataset, ElasticNet, FirstFit, Moments, Scale};

use crate::common::{Design, Problem, assert_close, naive, penalties};
use crate::oracles::coordinate_descent;

const SHAPES: [(usize, usize); 2] = [(40, 9), (14, 50)];

#[test]
fn counts_are_repeats() {
    for (n, p) in SHAPES {
        let problem = Problem::draw(Design::Factor, n, p, 1);
        let weights: Vec<f64> = (0..n).map(|i| (i % 4) as f64).collect();
        let repeated = problem.rows(&(0..n).flat_map(|i| vec![i; i % 4]).collect::<Vec<_>>());
        let net = ElasticNet::new(0.3).noise_variance(1.0);
        let [weighted, expected] = [problem.data().with_counts(&weights).unwrap(), repeated.data()]
            .map(|data| net.fit(&data).unwrap());
        assert_close(&penalties(&weighted), &penalties(&expected), 1e-10, "penalties");
        for (got, want) in weighted.models().zip(expected.models()) {
            assert_close(
                got.predict(&problem.x).unwrap().as_slice(),
                want.predict(&problem.x).unwrap().as_slice(),
                1e-10,
                "fit",
            );
        }
        let bic =
            |path: &larsen::Path| path.knots().map(|knot| knot.bic.unwrap()).collect::<Vec<_>>();
        assert_close(&bic(&weighted), &bic(&expected), 1e-10, "BIC");
    }
}

#[test]
fn the_scale_of_the_weights_changes_no_criterion_and_no_standard_deviation() {
    let problem = Problem::draw(Design::Chain, 40, 9, 1);
    let numbers = |data: &Dataset<'_>| {
        let path = ElasticNet::new(0.3).fit(data).unwrap();
        let by_moments = ElasticNet::new(0.3).fit_moments(&Moments::new(data).unwrap()).unwrap();
        assert!(by_moments.knots().eq(path.knots()));
        let (knot, model) = (path.knots().nth(4).unwrap(), path.at(At::Step(4.0)).unwrap());
        let per_sd =
            [Scale::PopulationSd, Scale::SampleSd].map(|sd| model.coefficients_in(sd).amax());
        let criteria = [knot.cp, knot.bic, knot.gcv, path.noise_variance()].map(Option::unwrap);
        [&per_sd[..], &criteria, &[path.count()]].concat()
    };
    // These thirty weights sum to thirty, so they mean the same as counts.
    let weights = DVector::from_fn(40, |i, _| (i % 4) as f64 / 2.0);
    let want = numbers(&problem.data().with_counts(&weights).unwrap());
    for scale in [1.0, 3000.0, 1.0 / 30.0, 1e-40] {
        let got = numbers(&problem.data().with_weights(&(&weights * scale)).unwrap());
        got.iter().zip(&want).for_each(|(got, want)| assert_close(&[*got], &[*want], 1e-10, scale));
    }
}

#[test]
fn factors_and_positivity_agree_with_coordinate_descent() {
    for ((n, p), positive) in SHAPES.into_iter().flat_map(|shape| [(shape, false), (shape, true)]) {
        let problem = Problem::draw(Design::Chain, n, p, 2);
        let factors: Vec<f64> = (0..p).map(|j| [1.0, 0.2, 5.0, f64::INFINITY][j % 4]).collect();
        let path = naive(
            &ElasticNet::new(0.2)
                .penalty_factors(factors.clone())
                .positive(positive)
                .fit(&problem.data())
                .unwrap(),
        );
        for s in [0.2, 0.6, 0.97] {
            let model = path.at(At::Fraction(s)).unwrap();
            let (got, want) = (
                model.coefficients_in(Scale::UnitNorm),
                coordinate_descent(
                    &problem.standardized(),
                    model.penalty(),
                    0.2,
                    &factors,
                    positive,
                ),
            );
            assert_close(got.as_slice(), want.as_slice(), 1e-9, "coefficients");
            let norm: f64 = model.selected().map(|j| factors[j] * got[j].abs()).sum();
            assert_close(&[model.l1_norm()], &[norm], 1e-10, "the weighted norm");
        }
    }
}

#[test]
fn unpenalised_columns_are_refitted_to_the_corrected_residual() {
    for (n, p) in SHAPES {
        let problem = Problem::draw(Design::Factor, n, p, 3);
        let path = ElasticNet::new(2.0)
            .penalty_factor("x3", 0.0)
            .penalty_factor("x5", 0.0)
            .fit(&problem.data())
            .unwrap();
        assert_eq!(path.at(At::Step(0.0)).unwrap().selected().collect::<Vec<_>>(), [2, 4]);
        assert_eq!(path.knots().next().unwrap().df, 3.0);
        for (model, knot) in path.models().zip(path.knots()) {
            let residual = &problem.y - model.predict(&problem.x).unwrap();
            assert_close(
                &[
                    residual.sum(),
                    residual.dot(&problem.x.column(2)),
                    residual.dot(&problem.x.column(4)),
                ],
                &[0.0; 3],
                1e-10,
                "orthogonality",
            );
            assert_close(&[knot.rss], &[residual.norm_squared()], 1e-9, "RSS");
        }
    }
}

#[test]
fn the_adaptive_penalty_divides_by_the_first_fit() {
    // The first fit is least squares or ridge at the same λ₂, or ridge at 1 for the wide lasso.
    for (n, p, lambda2, first) in
        [(40, 9, 0.0, 0.0), (40, 9, 0.5, 0.5), (14, 50, 0.0, 1.0), (14, 50, 0.2, 0.2)]
    {
        let problem = Problem::draw(Design::Chain, n, p, 4);
        let Problem { x, y } = problem.standardized();
        let beta = (x.transpose() * &x + DMatrix::identity(p, p) * first)
            .lu()
            .solve(&(x.transpose() * y))
            .unwrap();
        let factors: Vec<f64> = beta.iter().map(|b| b.abs().powf(-1.5)).collect();
        let path = ElasticNet::new(lambda2).adaptive(1.5).fit(&problem.data()).unwrap();
        assert_close(&path.penalty_factors(), &factors, 1e-8, "factors");
        let by_hand =
            ElasticNet::new(lambda2).penalty_factors(factors).fit(&problem.data()).unwrap();
        assert_close(&penalties(&path), &penalties(&by_hand), 1e-8, "penalties");
    }
}

#[test]
fn a_sparse_first_fit_leaves_its_zeros_out() {
    let problem = Problem::draw(Design::Chain, 14, 50, 4);
    for at in [At::Variables(6), At::Fraction(0.2), At::Penalty(3.0)] {
        let first = ElasticNet::new(0.1).fit(&problem.data()).unwrap().at(at).unwrap();
        let path = ElasticNet::new(0.1)
            .adaptive(1.0)
            .first_fit(FirstFit::ElasticNet { lambda2: 0.1, at })
            .fit(&problem.data())
            .unwrap();
        assert!(path.at(At::Fraction(1.0)).unwrap().selected().eq(first.selected()));
    }
}

#[test]
fn the_garrote_shrinks_least_squares_by_non_negative_factors() {
    let problem = Problem::draw(Design::Factor, 30, 12, 5);
    let centred = DMatrix::from_fn(30, 12, |i, j| problem.x[(i, j)] - problem.x.column(j).mean());
    let y = problem.standardized().y;
    let first: DVector<f64> =
        (centred.transpose() * &centred).lu().solve(&(centred.transpose() * &y)).unwrap();
    // Breiman's problem: least squares in c ≥ 0 on the columns xⱼ·β̂ⱼ, with the penalty λ₁·Σcⱼ.
    let contributions = Problem { x: centred * DMatrix::from_diagonal(&first), y };
    let path = ElasticNet::new(0.0).garrote().fit(&problem.data()).unwrap();
    for s in [0.1, 0.4, 0.8, 1.0] {
        let model = path.at(At::Fraction(s)).unwrap();
        let shrinkage = coordinate_descent(&contributions, model.penalty(), 0.0, &[1.0; 12], true);
        assert_close(
            model.coefficients().as_slice(),
            shrinkage.component_mul(&first).as_slice(),
            1e-8,
            "coefficients",
        );
        assert_close(&[model.l1_norm()], &[shrinkage.sum()], 1e-8, "Σc");
    }
}

#[test]
fn the_elastic_net_keeps_groups_together_and_the_lasso_does_not() {
    let problem = crate::figures::grouped();
    let spread = |lambda2: f64| {
        let path = ElasticNet::new(lambda2).fit(&problem.data()).unwrap();
        let sizes = path.at(At::Fraction(0.5)).unwrap().coefficients().rows(0, 3).abs();
        (sizes.max() - sizes.min()) / sizes.max()
    };
    assert!(spread(0.0) > 0.5 && spread(1.0) < 0.05);
}

#[test]
fn a_tiny_factor_leaves_the_rest_of_a_wide_path_as_it_is() {
    let problem = Problem::draw(Design::Chain, 15, 300, 6);
    for lambda2 in [0.0, 0.1] {
        let later = |factor: f64| {
            penalties(
                &ElasticNet::new(lambda2)
                    .penalty_factor("x1", factor)
                    .fit(&problem.data())
                    .unwrap(),
            )[1..]
                .to_vec()
        };
        for factor in [1e-50, 1e-100] {
            assert_close(&later(factor), &later(1e-11), 1e-8, "penalties");
        }
    }
}

#[test]
fn a_wild_first_row_of_no_weight_to_speak_of_changes_nothing() {
    let mut problem = Problem::draw(Design::Chain, 12, 3, 7);
    problem.x[(0, 1)] = 1e15;
    let end = |weight: f64| {
        let data = problem.data().with_weights(&[&[weight][..], &[1.0; 11]].concat()).unwrap();
        ElasticNet::new(0.1).fit(&data).unwrap().at(At::Fraction(1.0)).unwrap()
    };
    assert_close(
        end(1e-50).coefficients().as_slice(),
        end(0.0).coefficients().as_slice(),
        1e-12,
        "coefficients",
    );
}
