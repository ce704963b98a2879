//! A matrix by rows gives the result of the same one by columns.

use larsen::{
    At, CrossValidation, Dataset, ElasticNet, Error, Penalty, RowMajorView, StabilitySelection,
};

use crate::common::{Design, Problem, assert_close};

#[test]
fn fits_and_predictions_agree_with_or_without_room_for_a_copy() {
    let positions = Vec::from_iter((0..10).map(|k| At::Fraction(f64::from(k) / 9.0)));
    for (n, p) in [(1200, 13), (37, 301), (3000, 450)] {
        let problem = Problem::draw(Design::Genotypes, n, p, 3);
        let (values, weights) =
            (problem.x.transpose(), Vec::from_iter((0..n).map(|i| (i % 3) as f64)));
        let x = RowMajorView::new(n, p, values.as_slice()).unwrap();
        let by_rows = Dataset::from_any(x, &problem.y).unwrap();
        let weighted = (
            problem.data().with_weights(&weights).unwrap(),
            by_rows.clone().with_weights(&weights).unwrap(),
        );
        let short = ElasticNet::new(0.1).max_variables(9);
        for (by_columns, by_rows) in [(problem.data(), by_rows), weighted] {
            // The limit has no room for a copy of the largest.
            for net in [
                short.clone(),
                short.clone().memory_limit(20 << 20),
                short.clone().penalty(Penalty::Mcp(3.0)),
            ] {
                let (want, got) = (net.fit(&by_columns).unwrap(), net.fit(&by_rows).unwrap());
                let one_by_one =
                    positions.iter().map(|&at| want.at(at).unwrap().predict(&problem.x).unwrap());
                let want: Vec<f64> = one_by_one.flat_map(|own| own.as_slice().to_vec()).collect();
                assert_close(got.predict_at(x, &positions).unwrap().as_slice(), &want, 1e-10, n);
                assert_close(
                    got.predict_at(&problem.x, &positions).unwrap().as_slice(),
                    &want,
                    1e-10,
                    n,
                );
                assert_close(
                    got.predict_at(x, &positions[..3]).unwrap().as_slice(),
                    &want[..3 * n],
                    1e-10,
                    n,
                );
            }
        }
    }
}

#[test]
fn resampling_agrees() {
    let problem = Problem::draw(Design::Chain, 60, 90, 4);
    let values = problem.x.transpose();
    let by_rows =
        Dataset::from_any(RowMajorView::new(60, 90, values.as_slice()).unwrap(), &problem.y)
            .unwrap();
    let (cv, stability) = (CrossValidation::new([0.1]), StabilitySelection::default());
    assert_eq!(cv.run(&by_rows).unwrap().best(), cv.run(&problem.data()).unwrap().best());
    assert_eq!(stability.run(&by_rows).unwrap(), stability.run(&problem.data()).unwrap());
}

#[test]
fn a_bad_value_is_located() {
    assert!(matches!(RowMajorView::new(2, 3, &[0.0; 5]), Err(Error::Shape { .. })));
    let x = RowMajorView::new(2, 3, &[1.0, 2.0, 3.0, 4.0, 5.0, f64::NAN]).unwrap();
    assert!(matches!(
        Dataset::from_any(x, &[1.0, 2.0]),
        Err(Error::NotFinite { row: 1, column: 2, .. })
    ));
}
