//! Bad input gives a typed error that names the place and the value.

use larsen::nalgebra::DMatrix;
use larsen::{
    At, Convention, CrossValidation, Dataset, ElasticNet, Error, Estimate, FirstFit, Method, Sign,
};

use crate::common::{Design, Problem};

#[test]
fn values_that_are_not_finite_are_located() {
    let mut problem = Problem::draw(Design::Chain, 20, 4, 1);
    let model = ElasticNet::new(0.0).fit(&problem.data()).unwrap().at(At::Step(0.0)).unwrap();
    problem.y[7] = f64::NEG_INFINITY;
    assert!(matches!(
        Dataset::new(&problem.x, &problem.y),
        Err(Error::NotFinite { input: "y", row: 7, value: f64::NEG_INFINITY, .. })
    ));
    problem.x[(11, 2)] = f64::NAN;
    assert!(matches!(
        Dataset::new(&problem.x, &problem.y),
        Err(Error::NotFinite { input: "x", row: 11, column: 2, .. })
    ));
    assert!(matches!(model.predict(&problem.x), Err(Error::NotFinite { row: 11, column: 2, .. })));
    assert!(matches!(
        model.predict_row(&[0.0, f64::INFINITY, 0.0, 0.0]),
        Err(Error::NotFinite { column: 1, .. })
    ));
    assert!(matches!(
        model.predict(problem.x.columns(0, 3)),
        Err(Error::Shape { expected: 4, found: 3, .. })
    ));
    assert!(model.predict(&DMatrix::zeros(0, 4)).unwrap().is_empty());
}

#[test]
fn shapes_names_and_weights_are_checked() {
    let problem = Problem::draw(Design::Chain, 3, 2, 1);
    assert!(matches!(
        Dataset::new(&problem.x, &[1.0, 2.0]),
        Err(Error::Shape { expected: 3, found: 2, .. })
    ));
    assert!(matches!(Dataset::new(&DMatrix::zeros(3, 0), &problem.y), Err(Error::TooSmall { .. })));
    assert!(matches!(
        ElasticNet::new(0.0).fit(&problem.rows(&[0]).data()),
        Err(Error::TooSmall { .. })
    ));
    assert!(matches!(problem.data().with_names(["a", "a"]), Err(Error::DuplicateName(_))));
    assert!(matches!(problem.data().with_names(["a"]), Err(Error::Shape { .. })));
    for (weights, words) in [
        ([1.0, -2.0, 1.0], "row 1 (counting from 0) is -2"),
        ([1.0, 1.0, f64::NAN], "row 2"),
        ([0.0; 3], "sum"),
    ] {
        assert!(problem.data().with_weights(&weights).unwrap_err().to_string().contains(words));
    }
}

#[test]
fn units_whose_squares_overflow_or_vanish_are_refused_by_name() {
    for (unit, p) in [(1e200, 3), (1e-200, 3), (1e200, 30), (1e-200, 30)] {
        let mut problem = Problem::draw(Design::Chain, 10, p, 1);
        problem.x.column_mut(1).scale_mut(unit);
        let error = ElasticNet::new(0.1).fit(&problem.data()).unwrap_err();
        assert!(matches!(&error, Error::Magnitude { what } if what.contains("x2")), "{error}");
    }
}

#[test]
fn bad_and_contradictory_settings_are_named() {
    let (net, glmnet) = (
        || ElasticNet::new(0.0),
        || ElasticNet::from_convention(Convention::Glmnet { alpha: 0.5, lambda: 1.0 }),
    );
    let cases = [
        (ElasticNet::new(-0.1), "lambda2 is -0.1"),
        (ElasticNet::new(f64::NAN), "lambda2 is NaN"),
        (ElasticNet::new(1e16), "at most 1e10"),
        (net().min_penalty(-1.0), "minimum penalty"),
        (net().noise_variance(0.0), "noise variance"),
        (net().penalty_factors([1.0; 9]), "expected 10 penalty factors"),
        (net().penalty_factor("bmi", -1.0), "\"bmi\" is -1"),
        (net().penalty_factor("bmi", f64::NAN), "\"bmi\" is NaN"),
        (net().penalty_factor("bim", 1.0), "did you mean \"bmi\""),
        (net().signs([Sign::Any; 3]), "expected 10 signs"),
        (net().signs([Sign::NonNegative; 10]).penalty_factor("age", 0.0), "unpenalised"),
        (net().signs([Sign::Any; 10]).positive(true), "not both"),
        (ElasticNet::new(1.0).method(Method::Lar), "lambda2 = 0"),
        (net().method(Method::Lar).positive(true), "sign"),
        (ElasticNet::new(1.0).garrote(), "lambda2 = 0"),
        (net().garrote().adaptive(1.0), "exponent"),
        (net().adaptive(0.0), "exponent"),
        (net().first_fit(FirstFit::ElasticNet { lambda2: 1.0, at: At::Step(1.0) }), "only by"),
        (
            ElasticNet::from_convention(Convention::Sklearn { alpha: 1.0, l1_ratio: 2.0 }),
            "l1_ratio is 2",
        ),
        (glmnet().penalty_factor("age", 2.0), "penalty factors"),
        (glmnet().estimate(Estimate::Corrected), "naive"),
        (glmnet().normalize(false), "normalising"),
        (glmnet().intercept(false), "intercept"),
        (glmnet().max_steps(1), "stopped early"),
    ];
    for (net, words) in cases {
        let message = net.fit(&larsen::diabetes()).unwrap_err().to_string();
        assert!(message.contains(words), "{message:?} lacks {words:?}");
    }
}

#[test]
fn a_job_past_the_memory_limit_says_what_would_fit() {
    let problem = Problem::draw(Design::Chain, 50, 4000, 1);
    let net = ElasticNet::new(0.1).memory_limit(5 << 20);
    let Err(Error::Memory { needed, fitting_variables: Some(most), .. }) = net.fit(&problem.data())
    else {
        panic!("a refusal")
    };
    assert!(needed > 5 << 20 && most >= 50);
    assert!(net.clone().max_variables(most).fit(&problem.data()).is_ok());
    assert!(net.clone().max_variables(most + 1).fit(&problem.data()).is_err());
    assert!(matches!(
        CrossValidation::default().estimator(net).run(&problem.data()),
        Err(Error::Memory { .. })
    ));
}

#[test]
fn a_path_with_very_many_knots_stops_at_the_memory_limit_and_says_what_would_fit() {
    let problem = Problem::bumps(150, 300, 0.02, 1.0, 1);
    let net = ElasticNet::new(0.0).memory_limit(3 << 20);
    // The estimate passes, as it does for ordinary data of this shape.
    assert!(net.fit(&Problem::draw(Design::Chain, 150, 300, 1).data()).is_ok());
    let error = net.fit(&problem.data()).unwrap_err();
    assert!(error.to_string().contains("more memory than the limit of 3.0 MiB"), "{error}");
    let Error::Memory { fitting_variables: Some(most), .. } = error else { panic!("{error}") };
    assert!(most > 50, "{most}");
    net.max_variables(most).fit(&problem.data()).unwrap();
}
