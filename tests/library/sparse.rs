//! A sparse matrix gives what the same numbers give in a dense one.

use larsen::nalgebra::DMatrix;
use larsen::nalgebra_sparse::CscMatrix;
use larsen::{
    At, CrossValidation, Dataset, ElasticNet, Encoding, Error, Folds, Frame, Method, Path, Penalty,
    Predictors, Settings, SparseView, StabilitySelection,
};

use crate::common::{Random, assert_close};

struct Case {
    dense: DMatrix<f64>,
    sparse: CscMatrix<f64>,
    y: Vec<f64>,
    weights: Option<Vec<f64>>,
    settings: Settings,
}

/// A few common columns and many rare ones, with an empty one, twins, a complement, a constant and one far from 0.
fn awkward_matrix(n: usize, p: usize, random: &mut Random) -> DMatrix<f64> {
    let common = random.pick(&[1.0, 4.0]);
    let mut x = DMatrix::from_fn(n, p, |_, j| {
        if random.chance(common / (j + 2) as f64) { 0.1 + random.uniform() } else { 0.0 }
    });
    for i in 0..n {
        let flag = f64::from(i % 7 == 0);
        let special = [0.0, -2.0 * x[(i, 3)], flag, 1.0 - flag, 3.0, 1e4 + random.normal()];
        x.view_mut((i, 8), (1, 6)).copy_from_slice(&special);
    }
    x
}

fn draw(seed: u64) -> Case {
    let mut random = Random::new(seed);
    let (n, p) = random.pick(&[(60, 20), (40, 150), (300, 90), (120, 700), (500, 900)]);
    let mut dense = awkward_matrix(n, p, &mut random);
    let y =
        Vec::from_iter((0..n).map(|i| {
            (0..20).step_by(3).map(|j| dense[(i, j)]).sum::<f64>() + 0.5 * random.normal()
        }));
    let weights = random.chance(0.3).then(|| (0..n).map(|_| random.within(0..4) as f64).collect());
    let mut settings = Settings::default();
    settings.lambda2 = Some(vec![random.pick(&[0.01, 0.1, 2.0])]);
    settings.intercept = random.chance(0.8);
    settings.normalize = random.chance(0.2).then_some(false);
    if !settings.intercept || settings.normalize.is_some() {
        dense.column_mut(13).add_scalar_mut(-1e4);
    }
    settings.max_variables = (p > 200 || random.chance(0.3)).then(|| random.within(5..60));
    if random.chance(0.3) {
        let factor = |j| if j == 1 { 0.0 } else { random.pick(&[1.0, 1.0, 0.7, f64::INFINITY]) };
        settings.penalty_factors = Some((0..p).map(factor).collect());
    }
    match seed % 12 {
        0 => settings.positive = true,
        1 => (settings.method, settings.lambda2) = (Method::Lar, Some(vec![0.0])),
        2 => settings.adaptive = Some(1.0),
        3 => settings.max_fraction = Some(0.4),
        4 => {
            settings.penalty =
                random.pick(&[Penalty::Scad(3.7), Penalty::Mcp(3.0), Penalty::Lq(0.5)])
        }
        5 | 6 => {
            let all = [Penalty::GroupLasso, Penalty::SupNorm, Penalty::OrthonormalGroupLasso];
            (settings.penalty, settings.normalize) = (random.pick(&all), None);
            (settings.term_groups, settings.penalty_factors) =
                (Some((0..p).map(|j| j / 4).collect()), None);
        }
        7 | 8 => settings.lambda2 = Some(vec![0.0]),
        _ => {}
    }
    Case { sparse: CscMatrix::from(&dense), dense, y, weights, settings }
}

impl Case {
    fn weighted<'a, X: Predictors>(&self, data: Dataset<'a, X>) -> Dataset<'a, X> {
        match &self.weights {
            Some(weights) => data.with_weights(weights).unwrap(),
            None => data,
        }
    }

    fn data(&self) -> (Dataset<'_, SparseView<'_>>, Dataset<'_>) {
        (
            self.weighted(Dataset::from_sparse(&self.sparse, &self.y).unwrap()),
            self.weighted(Dataset::new(&self.dense, &self.y).unwrap()),
        )
    }
}

fn positions(path: &Path) -> Vec<At> {
    let last = path.knots().last().unwrap().penalty;
    let first = path.knots().next().unwrap().penalty;
    [0.7, 0.3, 0.01].map(|part| At::Penalty(last + part * (first - last))).into()
}

#[test]
fn every_option_and_penalty_gives_the_dense_path() {
    (0..48).for_each(compare_paths);
    // A concave penalty chooses between twins.
    compare_paths(64);
}

fn compare_paths(seed: u64) {
    let case = draw(seed);
    let ((sparse, dense), net) = (case.data(), ElasticNet::from(case.settings.clone()));
    let (got, want) = (net.fit(&sparse).unwrap(), net.fit(&dense).unwrap());
    let at = positions(&want);
    assert_eq!(got.constant_columns(), want.constant_columns(), "seed {seed}");
    assert!(got.optimality_error(&sparse).unwrap() < 1e-7, "seed {seed}");
    let other = Vec::from_iter(case.y.iter().rev().copied());
    let breaches = [
        got.optimality_error(&case.weighted(Dataset::from_sparse(&case.sparse, &other).unwrap())),
        got.optimality_error(&case.weighted(Dataset::new(&case.dense, &other).unwrap())),
    ];
    let [sparse, dense] = breaches.map(|breach| [breach.unwrap()]);
    assert_close(&sparse, &dense, 1e-6, seed);
    assert_close(
        got.predict_at(&case.sparse, &at).unwrap().as_slice(),
        want.predict_at(&case.dense, &at).unwrap().as_slice(),
        1e-6,
        seed,
    );
    let [got, want] = [got, want].map(|path| path.coefficients_at(&at).unwrap());
    assert_close(got.as_slice(), want.as_slice(), 1e-6, seed);
}

#[test]
fn cross_validation_and_stability_selection_give_the_dense_results() {
    (0..24).for_each(compare_resampling);
    // The first point of a fold is past the limit on the variables.
    compare_resampling(366);
}

fn compare_resampling(seed: u64) {
    let mut case = draw(seed);
    if case.y.len() > 300 {
        return;
    }
    case.settings.folds = Folds::random(3, seed);
    (case.settings.predictions, case.settings.nested) = (true, seed.is_multiple_of(5));
    let ((sparse, dense), cv) = (case.data(), CrossValidation::from(case.settings.clone()));
    let [got, want] = [cv.run(&sparse), cv.run(&dense)].map(|tuned| {
        let tuned = tuned.unwrap();
        let predictions = tuned.predictions().iter().flatten().copied();
        Vec::from_iter(predictions.chain([tuned.best().error]))
    });
    assert_close(&got, &want, 1e-6, seed);

    let mut settings = case.settings.clone();
    (settings.max_variables, settings.max_fraction, settings.nested) = (None, None, false);
    let selection =
        StabilitySelection::from(settings).variables(4).subsamples(6).false_positives(4.0);
    assert_eq!(selection.run(&sparse).unwrap(), selection.run(&dense).unwrap(), "seed {seed}");
}

#[test]
fn bad_indices_and_values_are_located() {
    let flaw = |offsets: &[usize], rows: &[usize], values: &[f64]| {
        SparseView::new(3, offsets, rows, values).unwrap_err().to_string()
    };
    for (message, words) in [
        (flaw(&[], &[], &[]), "start with 0"),
        (flaw(&[0, 2, 1, 2], &[0, 1], &[1.0; 2]), "starts at 2 and ends at 1"),
        (flaw(&[0, 1, 3], &[0, 1], &[1.0; 2]), "there are 2 entries"),
        (flaw(&[0, 0, 2], &[1, 1], &[1.0; 2]), "row 1 follows row 1"),
        (flaw(&[0, 1, 2], &[0, 3], &[1.0; 2]), "row 3, but there are 3 rows"),
        (flaw(&[0, 1], &[0], &[]), "one per row index"),
    ] {
        assert!(message.contains(words), "{message}");
    }
    let gap = SparseView::new(3, &[0, 1, 1, 2], &[0, 1], &[1.0, f64::NAN]);
    assert!(matches!(gap, Err(Error::NotFinite { row: 1, column: 2, .. })));
}

#[test]
fn a_whole_path_that_cannot_fit_is_refused_with_a_stop_that_does() {
    let (n, p, mut random) = (3_000, 30_000, Random::new(1));
    let rows: Vec<usize> = (0..2 * p).map(|k| random.within(0..n / 2) + k % 2 * n / 2).collect();
    let (offsets, values) = (
        Vec::from_iter((0..=p).map(|j| 2 * j)),
        Vec::from_iter((0..2 * p).map(|_| random.normal())),
    );
    let y = Vec::from_iter((0..n).map(|_| random.normal()));
    let data =
        Dataset::from_sparse(SparseView::new(n, &offsets, &rows, &values).unwrap(), &y).unwrap();
    let net = ElasticNet::new(0.1).memory_limit(40 << 20);
    let Err(Error::Memory { fitting_variables: Some(stop), .. }) = net.fit(&data) else {
        panic!("the dense matrix alone would take 720 MB");
    };
    let path = net.max_variables(stop).fit(&data).unwrap();
    assert!(stop >= 100 && path.steps() >= stop && path.optimality_error(&data).unwrap() < 1e-9);
}

#[test]
fn a_category_of_many_levels_is_held_sparse_and_fits_as_its_indicators_do() {
    let (n, levels, mut random) = (600, 200, Random::new(2));
    let (size, y): (Vec<f64>, Vec<f64>) =
        (0..n).map(|i| (random.normal(), (i % levels % 3) as f64 + random.normal())).unzip();
    let names = Vec::from_iter((0..n).map(|i| (i % levels).to_string()));
    let frame = Frame::new(n).levels("town", names.iter().map(|name| Some(&**name))).unwrap();
    let frame = frame.numbers("size", &size).unwrap();
    let x = frame.encode(&Encoding::new()).unwrap();
    assert!(x.matrix().is_none());
    let by_hand = DMatrix::from_fn(n, levels, |i, j| {
        if j + 1 == levels { size[i] } else { f64::from(i % levels == j + 1) }
    });
    let (net, at) = (ElasticNet::new(0.1), At::Fraction(0.6));
    let got = net.fit(&Dataset::from_encoded(&x, &y).unwrap()).unwrap().at(at).unwrap();
    let want = net.fit(&Dataset::new(&by_hand, &y).unwrap()).unwrap().at(at).unwrap();
    let (got, want) = (got.predict_frame(&frame).unwrap(), want.predict(&by_hand).unwrap());
    assert_close(got.as_slice(), want.as_slice(), 1e-9, "predictions");
}
