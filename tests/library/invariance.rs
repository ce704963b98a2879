//! Seeded properties: optimality everywhere, and indifference to how the data is arranged.

use larsen::nalgebra::DMatrix;
use larsen::{At, Dataset, ElasticNet};

use crate::common::{DESIGNS, Design, Problem, Random, assert_close, assert_sound, penalties};

#[test]
fn paths_are_optimal_at_knots_and_between_them() {
    for seed in 0..120 {
        let mut random = Random::new(seed);
        let (design, lambda2) =
            (random.pick(&DESIGNS), random.pick(&[0.0, 0.0, 1e-8, 1e-3, 1.0, 1e6]));
        let problem = Problem::draw(design, random.within(2..60), random.within(1..100), seed);
        let path =
            ElasticNet::new(lambda2).intercept(random.chance(0.8)).fit(&problem.data()).unwrap();
        assert_sound(&path, &problem.data(), 1e-10, format!("seed {seed}"));
        assert_eq!(penalties(&path).last(), Some(&0.0));
    }
}

#[test]
fn large_paths_are_optimal() {
    // Large enough for threads, the shortlist, faer's Gram product, and an early stop on tall data.
    let cases = [
        (Design::Factor, 30, 6000, ElasticNet::new(0.1)),
        (Design::Genotypes, 40, 3000, ElasticNet::new(1e-6)),
        (Design::Chain, 260, 900, ElasticNet::new(0.0)),
        (Design::Spectra, 1100, 400, ElasticNet::new(1e-4)),
        (Design::Chain, 500, 420, ElasticNet::new(0.0).min_penalty(20.0)),
        (Design::Factor, 2500, 420, ElasticNet::new(0.1).max_steps(90)),
    ];
    for (design, n, p, net) in cases {
        let problem = Problem::draw(design, n, p, 1);
        assert_sound(
            &net.fit(&problem.data()).unwrap(),
            &problem.data(),
            1e-10,
            format!("{design:?} {n} × {p}"),
        );
    }
}

#[test]
fn the_optimality_check_fails_on_other_data() {
    let mut problem = Problem::draw(Design::Chain, 30, 8, 1);
    let path = ElasticNet::new(0.1).fit(&problem.data()).unwrap();
    problem.y[3] += 1e-4;
    assert!(path.optimality_error(&problem.data()).unwrap() > 1e-7);
}

#[test]
fn column_order_sign_origin_and_units_change_nothing() {
    for seed in 0..30 {
        let mut random = Random::new(seed);
        let (n, p, lambda2) =
            (random.within(5..40), random.within(2..70), random.pick(&[0.0, 0.1, 10.0]));
        let problem = Problem::draw(Design::Factor, n, p, seed);
        let mut order: Vec<usize> = (0..p).collect();
        (1..p).for_each(|j| order.swap(j, random.within(0..j + 1)));
        let units: Vec<f64> =
            (0..p).map(|_| random.pick(&[1.0, -1.0, 1e-9, -3e7, 1e120, 1e-120])).collect();
        let y_unit = random.pick(&[1.0, -1e-15, 1e15]);
        let x = DMatrix::from_fn(n, p, |i, j| (problem.x[(i, order[j])] + 5.0) * units[j]);
        let changed = Problem { x, y: problem.y.add_scalar(-2.0) * y_unit };

        let [before, after] = [&problem, &changed]
            .map(|problem| ElasticNet::new(lambda2).fit(&problem.data()).unwrap());
        assert_eq!(before.steps(), after.steps(), "seed {seed}");
        for s in [0.2, 0.7, 1.0] {
            let [before, after] = [&before, &after].map(|path| path.at(At::Fraction(s)).unwrap());
            let restored: Vec<f64> =
                (0..p).map(|j| after.coefficients()[j] * units[j] / y_unit).collect();
            assert_close(
                &restored,
                before.coefficients().select_rows(&order).as_slice(),
                1e-8,
                format!("seed {seed}"),
            );
        }
    }
}

#[test]
fn without_normalising_a_column_in_tiny_units_still_enters() {
    let mut problem = Problem::draw(Design::Chain, 30, 4, 2);
    let least_squares = |problem: &Problem| {
        let path = ElasticNet::new(0.0).normalize(false).fit(&problem.data()).unwrap();
        path.at(At::Penalty(0.0)).unwrap().predict(&problem.x).unwrap()
    };
    let expected = least_squares(&problem);
    problem.x.column_mut(0).scale_mut(1e12);
    problem.x.column_mut(2).scale_mut(1e-12);
    assert_close(least_squares(&problem).as_slice(), expected.as_slice(), 1e-10, "fitted values");
}

#[test]
fn a_view_gives_the_path_of_its_copy() {
    let problem = Problem::draw(Design::Chain, 30, 12, 3);
    let (x, y) = (problem.x.view((4, 2), (20, 7)), problem.y.rows(4, 20));
    let copy = Problem { x: x.into_owned(), y: y.into_owned() };
    let [from_view, from_copy] = [Dataset::new(x, y).unwrap(), copy.data()]
        .map(|data| ElasticNet::new(0.1).fit(&data).unwrap().at(At::Fraction(0.5)).unwrap());
    assert_eq!(from_view, from_copy);
    assert_eq!(
        from_view.predict(&problem.x.fixed_view::<1, 7>(4, 2)).unwrap()[0],
        from_copy.predict(&copy.x).unwrap()[0]
    );
}
