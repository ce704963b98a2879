//! Two solvers that share nothing with the library's.

use larsen::nalgebra::{DMatrix, DVector};
use larsen::{At, ElasticNet, Scale};

use crate::common::{Design, Problem, assert_close, naive};

/// The textbook lasso homotopy, for data without ties: (λ₁, coefficients) at each knot.
fn plain_lasso(x: &DMatrix<f64>, y: &DVector<f64>) -> Vec<(f64, DVector<f64>)> {
    let (mut beta, mut t) = (DVector::zeros(x.ncols()), (x.transpose() * y).amax());
    let (mut active, mut knots) =
        (vec![(x.transpose() * y).iamax()], vec![(2.0 * t, beta.clone())]);
    while t > 0.0 {
        let (columns, correlations) = (x.select_columns(&active), x.transpose() * (y - x * &beta));
        let signs = correlations.select_rows(&active).map(f64::signum);
        let direction = (columns.transpose() * &columns).lu().solve(&signs).unwrap();
        let slopes = x.transpose() * (&columns * &direction);
        let steps = |j: usize| match active.iter().position(|&a| a == j) {
            Some(k) => [-beta[j] / direction[k], f64::INFINITY],
            None => [
                (t - correlations[j]) / (1.0 - slopes[j]),
                (t + correlations[j]) / (1.0 + slopes[j]),
            ],
        };
        let events = (0..x.ncols()).flat_map(|j| steps(j).map(|step| (step, j)));
        let (step, j) = events
            .filter(|event| event.0 > 1e-9 * t)
            .fold((t, 0), |a, b| if b.0 < a.0 { b } else { a });
        active.iter().zip(&direction).for_each(|(&j, d)| beta[j] += step * d);
        t -= step;
        match active.iter().position(|&a| a == j) {
            Some(k) if t > 0.0 => beta[active.remove(k)] = 0.0,
            _ => active.push(j),
        }
        knots.push((2.0 * t, beta.clone()));
    }
    knots
}

/// Soft-threshold coordinate descent on ‖y − Xβ‖² + λ₂‖β‖² + λ₁Σwⱼ|βⱼ|.
pub fn coordinate_descent(
    problem: &Problem,
    lambda1: f64,
    lambda2: f64,
    factors: &[f64],
    positive: bool,
) -> DVector<f64> {
    let (mut beta, mut residual) = (DVector::zeros(problem.x.ncols()), problem.y.clone());
    for _ in 0..200_000 {
        let mut moved = 0.0_f64;
        for (j, column) in problem.x.column_iter().enumerate() {
            let pull: f64 = column.dot(&residual) + column.norm_squared() * beta[j];
            let shrunk = (pull.abs() - lambda1 * factors[j] / 2.0).max(0.0).copysign(pull);
            let new = if positive && pull < 0.0 {
                0.0
            } else {
                shrunk / (column.norm_squared() + lambda2)
            };
            residual -= column * (new - beta[j]);
            moved = moved.max((new - std::mem::replace(&mut beta[j], new)).abs());
        }
        if moved <= 1e-14 * beta.amax() {
            return beta;
        }
    }
    panic!("coordinate descent did not converge");
}

#[test]
fn the_path_is_the_lasso_path_of_the_augmented_data() {
    for (seed, (n, p, lambda2)) in
        (0..).zip([(30, 12, 0.0), (30, 12, 0.3), (25, 24, 0.01), (10, 45, 0.2), (8, 30, 25.0_f64)])
    {
        let problem = Problem::draw(Design::Factor, n, p, seed);
        let Problem { x, y } = problem.standardized();
        let root = (1.0 + lambda2).sqrt();
        let augmented = DMatrix::from_fn(n + p, p, |i, j| {
            if i < n { x[(i, j)] } else { lambda2.sqrt() * f64::from(u8::from(i - n == j)) }
        });
        let expected = plain_lasso(&(augmented / root), &y.resize_vertically(n + p, 0.0));

        let path = ElasticNet::new(lambda2).fit(&problem.data()).unwrap();
        assert_eq!(path.steps() + 1, expected.len());
        for (model, (penalty, beta)) in path.models().zip(&expected) {
            assert!((model.penalty() - penalty * root).abs() < 1e-10 * expected[0].0);
            assert_close(
                model.coefficients_in(Scale::UnitNorm).as_slice(),
                (beta * root).as_slice(),
                1e-9,
                "√(1+λ₂)·β*",
            );
        }
    }
}

#[test]
fn coordinate_descent_agrees_between_the_knots() {
    for (seed, (design, n, p, lambda2)) in (0..).zip([
        (Design::Chain, 40, 15, 0.0),
        (Design::Factor, 12, 60, 0.1),
        (Design::Genotypes, 20, 80, 1.0),
    ]) {
        let problem = Problem::draw(design, n, p, seed);
        let path = naive(&ElasticNet::new(lambda2).fit(&problem.data()).unwrap());
        for s in [0.03, 0.37, 0.81, 1.0] {
            let model = path.at(At::Fraction(s)).unwrap();
            let expected = coordinate_descent(
                &problem.standardized(),
                model.penalty(),
                lambda2,
                &vec![1.0; p],
                false,
            );
            assert_close(
                model.coefficients_in(Scale::UnitNorm).as_slice(),
                expected.as_slice(),
                1e-9,
                format!("{design:?} at {s}"),
            );
        }
    }
}

#[test]
fn the_path_ends_at_ridge_regression_however_small_lambda2_is() {
    let problem = Problem::draw(Design::Chain, 15, 70, 1);
    let Problem { x, y } = problem.standardized();
    for lambda2 in [1e-18, 1e-14, 1e-11, 1e-8, 1e-3, 1e9] {
        // The added constant stands in for the direction that centring removed.
        let kernel = (&x * x.transpose() + DMatrix::identity(15, 15) * lambda2).add_scalar(1.0);
        let ridge = x.transpose() * kernel.lu().solve(&y).unwrap();
        let path = naive(&ElasticNet::new(lambda2).fit(&problem.data()).unwrap());
        let end = path.at(At::Fraction(1.0)).unwrap().coefficients_in(Scale::UnitNorm);
        assert_close(end.as_slice(), ridge.as_slice(), 1e-9, format!("λ₂ = {lambda2}"));
        assert!(path.optimality_error(&problem.data()).unwrap() < 1e-9, "λ₂ = {lambda2}");
    }
}
