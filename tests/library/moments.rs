//! Moments: merged, serialised, and given.

use larsen::nalgebra::{DMatrix, dmatrix};
use larsen::{At, ElasticNet, Error, Moments};

use crate::common::{Design, Problem, assert_close};

#[test]
fn merged_blocks_equal_the_two_pass_moments_even_with_a_huge_mean() {
    let mut problem = Problem::draw(Design::Factor, 1300, 5, 1);
    problem.x.apply(|value| *value = (*value * 1024.0).round() / 1024.0);
    let mut all = problem.x.clone().insert_column(5, 0.0);
    all.set_column(5, &problem.y);
    let centred = DMatrix::from_fn(1300, 6, |i, j| all[(i, j)] - all.column(j).mean());
    problem.x.add_scalar_mut(1e12);

    let block = |rows: std::ops::Range<usize>| {
        let moments = Moments::new(&problem.rows(&rows.collect::<Vec<_>>()).data()).unwrap();
        serde_json::from_str::<Moments>(&serde_json::to_string(&moments).unwrap()).unwrap()
    };
    let mut merged = block(0..1);
    [1..512, 512..1300].into_iter().for_each(|rows| merged.merge(&block(rows)).unwrap());
    for moments in [merged, block(0..1300)] {
        assert_eq!(moments.count(), 1300.0);
        assert_close(
            moments.cross_products().as_slice(),
            (centred.transpose() * &centred).as_slice(),
            1e-13,
            "products",
        );
        assert_close(&[moments.means()[5]], &[problem.y.mean()], 1e-12, "mean");
    }
}

#[test]
fn moments_and_a_covariance_matrix_give_the_path_of_the_rows() {
    for (n, p, lambda2) in [(50, 8, 0.0), (10, 20, 0.0), (10, 20, 0.4)] {
        let problem = Problem::draw(Design::Chain, n, p, 2);
        let moments = Moments::new(&problem.data()).unwrap();
        let given = Moments::from_covariance(
            n as f64,
            &moments.means(),
            &(moments.cross_products() / (n - 1) as f64),
        )
        .unwrap();
        for net in [ElasticNet::new(lambda2), ElasticNet::new(lambda2).intercept(false)] {
            let fitted = |path: larsen::Path| {
                path.at(At::Fraction(0.8)).unwrap().predict(&problem.x).unwrap()
            };
            let expected = fitted(net.fit(&problem.data()).unwrap());
            for moments in [&moments, &given] {
                assert_close(
                    fitted(net.fit_moments(moments).unwrap()).as_slice(),
                    expected.as_slice(),
                    1e-9,
                    "fitted values",
                );
            }
        }
    }
}

#[test]
fn impossible_moments_are_refused() {
    let message = |covariance: DMatrix<f64>| {
        Moments::from_covariance(9.0, &[0.0, 0.0], &covariance).unwrap_err().to_string()
    };
    assert!(message(dmatrix![1.0, 2.0; 2.0, 1.0]).contains("semi-definite"));
    assert!(message(dmatrix![1.0, 0.5; 0.2, 1.0]).contains("row 1, column 0"));
    assert!(message(dmatrix![-1.0, 0.0; 0.0, 1.0]).contains("variance of column \"x1\""));
    assert!(message(dmatrix![1.0, f64::NAN; 0.0, 1.0]).contains("NaN"));

    let mut moments = Moments::new(&larsen::diabetes()).unwrap();
    let renamed = moments.clone().with_names((0..10).map(|j| j.to_string())).unwrap();
    assert!(matches!(moments.merge(&renamed), Err(Error::DifferentColumns)));
    let mut json = serde_json::to_value(&moments).unwrap();
    json["cross_products"][3].as_array_mut().unwrap().pop();
    assert!(serde_json::from_value::<Moments>(json).is_err());
}
