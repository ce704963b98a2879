//! Tiny problems whose paths are known in rational arithmetic, one per kind of fault.

use larsen::{At, ElasticNet, Estimate, Stop};

use crate::common::{Problem, assert_close, assert_sound, naive, penalties};

fn raw(lambda2: f64) -> ElasticNet {
    ElasticNet::new(lambda2).intercept(false).normalize(false)
}

#[track_caller]
fn assert_path(net: &ElasticNet, columns: &[&[f64]], y: &[f64], knots: &[f64], end: &[f64]) {
    let problem = Problem::from_columns(columns, y);
    let path = naive(&net.fit(&problem.data()).unwrap());
    assert_close(&penalties(&path), knots, 1e-12, "penalties");
    assert_close(
        path.at(At::Fraction(1.0)).unwrap().coefficients().as_slice(),
        end,
        1e-12,
        "last coefficients",
    );
    assert_sound(&path, &problem.data(), 1e-12, "the path");
}

#[test]
fn tied_variables_enter_at_one_knot() {
    assert_path(&raw(0.0), &[&[1., 0., 0.], &[0., 1., 0.]], &[3., 3., 1.], &[6., 0.], &[3., 3.]);
    let identity: [&[f64]; 3] = [&[1., 0., 0.], &[0., 1., 0.], &[0., 0., 1.]];
    assert_path(&raw(0.0), &identity, &[5., 2., -2.], &[10., 4., 0.], &[5., 2., -2.]);
}

#[test]
fn of_two_tied_variables_only_the_right_one_enters() {
    assert_path(&raw(0.0), &[&[1., 0.], &[2., 1.]], &[1., -1.], &[2., 2. / 3., 0.], &[3., -1.]);
    assert_path(&raw(0.0), &[&[2., 1.], &[1., 0.]], &[1., -1.], &[2., 2. / 3., 0.], &[-1., 3.]);
}

#[test]
fn two_variables_leave_at_once() {
    let columns: [&[f64]; 4] =
        [&[2., 2., 0., 0.], &[1., 0., 0., 0.], &[0., 0., 2., 2.], &[0., 0., 1., 0.]];
    assert_path(
        &raw(0.0),
        &columns,
        &[3., -1., 3., -1.],
        &[8., 16. / 3., 4., 4. / 3., 0.],
        &[-0.5, 4., -0.5, 4.],
    );
}

#[test]
fn twins_share_equally_under_ridge_and_the_lasso_takes_the_first() {
    let columns: [&[f64]; 3] = [&[1., 0.], &[1., 0.], &[0., 1.]];
    assert_path(&raw(1.0), &columns, &[4., 1.], &[8., 2., 0.], &[4. / 3., 4. / 3., 0.5]);
    assert_path(&raw(0.0), &columns, &[4., 1.], &[8., 2., 0.], &[4., 0., 1.]);
    let opposite: [&[f64]; 2] = [&[1., 2., 3.], &[7., 5., 3.]];
    assert_path(
        &ElasticNet::new(2.0),
        &opposite,
        &[2., 4., 6.],
        &[4. * 2_f64.sqrt(), 0.],
        &[0.5, -0.25],
    );
}

#[test]
fn a_correlation_of_zero_can_grow() {
    assert_path(&raw(0.0), &[&[1., 0.], &[1., 1.]], &[2., -2.], &[4., 2., 0.], &[4., -2.]);
}

#[test]
fn a_variable_leaves_and_returns_in_any_units() {
    let times = |values: &[f64], by: f64| values.iter().map(|value| value * by).collect::<Vec<_>>();
    for (x_unit, y_unit) in
        [(1.0, 1.0), (1.0, 1e-12), (1.0, 1e12), (1e-9, 1.0), (1e70, 1e-70), (1e-60, 1e-60)]
    {
        let columns =
            [[3., 0., 0.], [0., 3., 0.], [2., 2., 1.]].map(|column| times(&column, x_unit));
        let knots = times(&[58., 46., 16., 6., 6. / 7., 0.], x_unit * y_unit);
        let end = times(&[11. / 3., 8. / 3., -1.], y_unit / x_unit);
        assert_path(
            &raw(0.0),
            &columns.each_ref().map(Vec::as_slice),
            &times(&[9., 6., -1.], y_unit),
            &knots,
            &end,
        );
    }
}

#[test]
fn a_variable_leaves_at_the_very_end() {
    let columns: [&[f64]; 4] = [&[1., 2., 4.], &[2., 1., 0.], &[0., 3., 1.], &[5., 1., 2.]];
    let net = ElasticNet::new(0.0).normalize(false);
    assert_path(&net, &columns, &[1., 4., 2.], &[34. / 3., 50. / 9., 0.], &[0., 0., 1., 0.]);
}

#[test]
fn one_column_two_rows_a_constant_column_and_a_large_mean() {
    let (net, first) = (ElasticNet::new(0.0), 4. * 2_f64.sqrt());
    assert_path(
        &net.clone().normalize(false),
        &[&[1., 2., 3., 4.]],
        &[2., 4., 6., 8.],
        &[20., 0.],
        &[2.],
    );
    assert_path(&net, &[&[0., 2.], &[5., 1.]], &[1., 5.], &[first, 0.], &[2., 0.]);
    assert_path(&net, &[&[1., 2., 3.], &[0.1, 0.1, 0.1]], &[2., 4., 6.], &[first, 0.], &[2., 0.]);
    assert_path(
        &net,
        &[&[1., 2., 3.], &[0.3, 0.1 + 0.2, 0.3]],
        &[2., 4., 6.],
        &[first, 0.],
        &[2., 0.],
    );
    assert_path(&net, &[&[1e9 + 1., 1e9 + 2., 1e9 + 3.]], &[2., 4., 6.], &[first, 0.], &[2.]);
}

#[test]
fn a_dependent_column_stays_out_until_it_is_free_to_enter() {
    let columns: [&[f64]; 3] = [&[1., 0., 0.], &[0., 1., 0.], &[0.5, 0.5, 0.]];
    assert_path(&raw(0.0), &columns, &[3., 1., 2.], &[6., 2., 0.], &[3., 1., 0.]);
}

#[test]
fn a_constant_response_has_one_knot() {
    for columns in [1, 5] {
        let problem =
            Problem::from_columns(&[&[1., 2., 4.][..], &[5., 3., 4.]].repeat(columns), &[0.1; 3]);
        let path = ElasticNet::new(1.0).fit(&problem.data()).unwrap();
        assert_eq!((path.steps(), path.stop()), (0, Stop::Complete));
        for s in [0.0, 0.5, 1.0] {
            assert_eq!(
                path.at(At::Fraction(s)).unwrap().predict(&problem.x).unwrap().as_slice(),
                [0.1; 3]
            );
        }
    }
}

#[test]
fn an_exact_equation_predicts_a_new_row() {
    let problem =
        Problem::from_columns(&[&[1., 2., 3., 4.], &[1., 0., 0., 1.]], &[12., 14., 16., 18.]);
    let end = ElasticNet::new(0.0).fit(&problem.data()).unwrap().at(At::Fraction(1.0)).unwrap();
    assert_close(
        &[end.intercept(), end.coefficients()[0], end.coefficients()[1]],
        &[10., 2., 0.],
        1e-12,
        "equation",
    );
    assert_close(&[end.predict_row(&[10., 1.]).unwrap()], &[30.], 1e-12, "prediction");
}

#[test]
fn the_estimate_is_corrected_only_when_normalising_unless_asked() {
    let problem = Problem::from_columns(&[&[-0.5, -0.5, 0.5, 0.5]], &[-3., -1., 1., 3.]);
    let net = ElasticNet::new(1.0);
    let cases = [
        (net.clone(), 4.0),
        (net.clone().estimate(Estimate::Naive), 2.0),
        (net.clone().normalize(false), 2.0),
        (net.normalize(false).estimate(Estimate::Corrected), 4.0),
    ];
    for (net, slope) in cases {
        let json = serde_json::to_string(&net.fit(&problem.data()).unwrap()).unwrap();
        let model =
            serde_json::from_str::<larsen::Path>(&json).unwrap().at(At::Fraction(1.0)).unwrap();
        assert_close(model.coefficients().as_slice(), &[slope], 1e-12, "slope");
    }
}
