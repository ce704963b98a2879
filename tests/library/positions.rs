//! Positions, early stops, units and progress.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use larsen::{At, ElasticNet, Error, Estimate, Method, Scale, Stage, Stop};

use crate::common::{Design, Problem, assert_close};

#[test]
fn every_kind_of_position_names_the_same_point() {
    for (n, p) in [(50, 10), (10, 80)] {
        let path = ElasticNet::new(0.5).fit(&Problem::draw(Design::Chain, n, p, 1).data()).unwrap();
        for s in [0.0, 0.11, 0.5, 0.93, 1.0] {
            let model = path.at(At::Fraction(s)).unwrap();
            assert_close(
                &[model.coefficients_in(Scale::UnitNorm).abs().sum()],
                &[model.l1_norm()],
                1e-11,
                "norm",
            );
            for at in
                [At::Norm(model.l1_norm()), At::Penalty(model.penalty()), At::Step(model.step())]
            {
                assert_close(
                    path.at(at).unwrap().coefficients().as_slice(),
                    model.coefficients().as_slice(),
                    1e-11,
                    format!("{at:?}"),
                );
            }
        }
    }
}

#[test]
fn beyond_a_whole_path_lie_its_ends() {
    let path = ElasticNet::new(0.0).fit(&larsen::diabetes()).unwrap();
    for at in [At::Norm(1e9), At::Step(99.0), At::Variables(99), At::Step(f64::INFINITY)] {
        assert_eq!(path.at(at).unwrap(), path.at(At::Fraction(1.0)).unwrap());
    }
    assert_eq!(path.at(At::Penalty(1e9)).unwrap().selected().count(), 0);
    for at in [
        At::Fraction(1.01),
        At::Fraction(f64::NAN),
        At::Norm(-1.0),
        At::Penalty(f64::NAN),
        At::Step(-0.5),
    ] {
        assert!(matches!(path.at(at), Err(Error::OutOfRange { .. })), "{at:?}");
    }
}

#[test]
fn an_early_stop_says_why_and_refuses_positions_beyond_it() {
    let (data, net) = (larsen::diabetes(), ElasticNet::new(0.0));
    let whole = net.fit(&data).unwrap();
    let cases = [
        (net.clone().max_steps(4), Stop::MaxSteps, At::Step(4.0)),
        (net.clone().max_variables(6), Stop::MaxVariables, At::Variables(6)),
        (net.clone().min_penalty(300.0), Stop::MinPenalty, At::Penalty(300.0)),
        (net.clone().min_penalty(1e9), Stop::MinPenalty, At::Penalty(1e9)),
    ];
    for (net, stop, end) in cases {
        let path = net.fit(&data).unwrap();
        assert_eq!((path.stop(), path.noise_variance()), (stop, None));
        for at in [end, At::Fraction(1.0)] {
            assert_close(
                path.at(at).unwrap().coefficients().as_slice(),
                whole.at(end).unwrap().coefficients().as_slice(),
                1e-12,
                "the end",
            );
        }
        for at in [At::Step(8.0), At::Variables(8), At::Penalty(1.0), At::Norm(3000.0)] {
            assert!(path.at(at).unwrap_err().to_string().contains("stopped early"), "{at:?}");
        }
    }
    assert_eq!(net.max_steps(12).fit(&data).unwrap().stop(), Stop::Complete);
}

#[test]
fn twins_count_as_variables_each() {
    let problem =
        Problem::from_columns(&[&[1., 0., 0.], &[1., 0., 0.], &[0., 1., 0.]], &[4., 1., 0.]);
    let net = ElasticNet::new(1.0).intercept(false);
    let path = net.fit(&problem.data()).unwrap();
    assert_eq!(
        path.knots().map(|knot| (knot.variables, knot.entered)).collect::<Vec<_>>(),
        [(0, vec![0, 1]), (2, vec![2]), (3, vec![])]
    );
    assert_eq!(path.at(At::Variables(1)).unwrap().step(), 0.0);
    assert_eq!(net.max_variables(1).fit(&problem.data()).unwrap().steps(), 0);
}

#[test]
fn lar_refuses_norm_and_fraction() {
    let path = ElasticNet::new(0.0).method(Method::Lar).fit(&larsen::diabetes()).unwrap();
    assert!(path.knots().all(|knot| knot.left.is_empty()));
    assert!(
        [At::Fraction(0.5), At::Norm(1.0)]
            .into_iter()
            .all(|at| matches!(path.at(at), Err(Error::NormCanFall)))
    );
}

#[test]
fn standardised_coefficients_are_those_of_standardised_columns() {
    let data = larsen::diabetes();
    let model = ElasticNet::new(0.1).fit(&data).unwrap().at(At::Fraction(0.5)).unwrap();
    let (slope, variance) = (model.coefficients()[2], data.x().column(2).variance());
    for (scale, count) in
        [(Scale::UnitNorm, 442.0), (Scale::PopulationSd, 1.0), (Scale::SampleSd, 442.0 / 441.0)]
    {
        assert_close(
            &[model.coefficients_in(scale)[2]],
            &[slope * (variance * count).sqrt()],
            1e-12,
            format!("{scale:?}"),
        );
    }
}

#[test]
fn a_chosen_norm_stays_the_same_point_in_the_other_estimate() {
    let path = ElasticNet::new(1.0)
        .fit(&larsen::diabetes())
        .unwrap()
        .with_choice(At::Norm(1000.0))
        .unwrap();
    assert_eq!(path.with_estimate(Estimate::Naive).choice(), Some(At::Norm(500.0)));
}

#[test]
fn a_fit_reports_progress_and_can_be_cancelled() {
    for (n, p, stage) in [(20, 600, Stage::Variables), (3000, 10, Stage::Rows)] {
        let (problem, reports) = (Problem::draw(Design::Chain, n, p, 1), AtomicUsize::new(0));
        let result = ElasticNet::new(0.1).fit_with_progress(&problem.data(), |progress| {
            assert!(
                progress.stage == stage
                    && progress.done <= progress.total
                    && progress.total == n.max(p)
            );
            if reports.fetch_add(1, Ordering::Relaxed) < 3 {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        });
        assert!(matches!(result, Err(Error::Cancelled)));
        assert_eq!(reports.into_inner(), 4);
    }
}

#[test]
fn matrices_at_many_positions_are_the_models_side_by_side() {
    let problem = Problem::draw(Design::Chain, 12, 80, 1);
    let rows: Vec<Vec<f64>> =
        problem.x.row_iter().map(|row| row.iter().copied().collect()).collect();
    let path =
        ElasticNet::new(0.1).fit(&larsen::Dataset::from_rows(&rows, &problem.y).unwrap()).unwrap();
    let same = ElasticNet::new(0.1).fit(&problem.data()).unwrap();
    let positions = [At::Fraction(0.9), At::Step(3.5), At::Variables(40), At::Step(3.5)];
    let coefficients = path.coefficients_at(&positions).unwrap();
    let predictions = path.predict_at(&problem.x, &positions).unwrap();
    for (k, at) in positions.into_iter().enumerate() {
        let model = same.at(at).unwrap();
        assert_close(coefficients.column(k).as_slice(), model.coefficients().as_slice(), 1e-12, k);
        assert_close(
            predictions.column(k).as_slice(),
            model.predict(&problem.x).unwrap().as_slice(),
            1e-12,
            k,
        );
    }
    assert!(larsen::Dataset::from_rows(&[vec![1.0], vec![]], &[1.0, 2.0]).is_err());
}
