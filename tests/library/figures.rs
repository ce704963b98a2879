//! The figures in `paths/`.

use larsen::nalgebra::{DMatrix, DVector};
use larsen::{
    At, Axis, CoefficientPlot, CrossValidation, CvPlot, ElasticNet, Estimate, PathPlot, Penalty,
    PredictionPlot, Result, SideBySide, StabilityPlot, StabilitySelection,
};

use crate::common::{Design, Problem, Random};

/// Zou and Hastie's example of the grouping effect: two hidden factors, each seen three times.
pub fn grouped() -> Problem {
    let mut random = Random::new(5);
    let z = DMatrix::from_fn(100, 2, |_, _| 20.0 * random.uniform());
    let y = DVector::from_fn(100, |i, _| z[(i, 0)] + 0.1 * z[(i, 1)] + random.normal());
    let sign = |j: usize| if j % 3 == 1 { -1.0 } else { 1.0 };
    Problem {
        x: DMatrix::from_fn(100, 6, |i, j| sign(j) * z[(i, j / 3)] + 0.25 * random.normal()),
        y,
    }
}

/// Six of 2,000 chain-correlated columns matter.
fn wide_problem() -> Problem {
    let (x, mut random) = (Problem::draw(Design::Chain, 100, 2000, 3).x, Random::new(4));
    let effects = [(99, 3.0), (100, 2.0), (499, -3.0), (500, -2.0), (1199, 2.5), (1799, -2.5)];
    let y = DVector::from_fn(100, |i, _| {
        effects.iter().map(|&(j, b)| b * x[(i, j)]).sum::<f64>() + random.normal()
    });
    Problem { x, y }
}

/// Each file's name and contents.
pub fn all() -> Result<Vec<(&'static str, String)>> {
    let diabetes = larsen::diabetes();
    let fit = |lambda2: f64| ElasticNet::new(lambda2).fit(&diabetes);
    let (lasso, net, strong) = (fit(0.0)?, fit(0.1)?, fit(1.0)?);
    let tuned = CrossValidation::default().run(&diabetes)?;

    let grouped = grouped();
    let grouped = grouped.data().with_names([
        "x1 (z₁)",
        "x2 (−z₁)",
        "x3 (z₁)",
        "x4 (z₂)",
        "x5 (−z₂)",
        "x6 (z₂)",
    ])?;
    let group_plot = |lambda2: f64| Ok(PathPlot::new(&ElasticNet::new(lambda2).fit(&grouped)?));

    let wide = CrossValidation::new([1.0]).run(&wide_problem().data())?;
    let wide_plots = [
        PathPlot::new(wide.path()).labels(6).title("The whole path"),
        PathPlot::new(wide.path()).zoom(0.0, 0.2).labels(6).title("Its start"),
    ];

    let kinds =
        ["age", "sex", "body", "body", "serum", "serum", "serum", "serum", "serum", "serum"];
    let scad = ElasticNet::new(0.0).penalty(Penalty::Scad(3.7)).fit(&diabetes)?;
    let by_group =
        ElasticNet::new(0.0).penalty(Penalty::GroupLasso).term_groups(kinds).fit(&diabetes)?;
    let by_penalty = [
        PathPlot::new(&lasso).axis(Axis::Penalty).log(true),
        PathPlot::new(&scad),
        PathPlot::new(&by_group),
    ];

    let nested = CrossValidation::default().nested(true).run(&diabetes)?;
    let stable = StabilitySelection::default().run(&wide_problem().data())?;

    Ok(vec![
        (
            "diabetes-predictions.svg",
            PredictionPlot::out_of_fold(&nested, diabetes.y())?.response("progression").to_svg()?,
        ),
        ("wide-stability.svg", StabilityPlot::new(&stable).to_svg()?),
        ("wide-coefficients.svg", CoefficientPlot::new(wide.model()).labels(6).to_svg()?),
        (
            "diabetes-penalties.svg",
            SideBySide::new(by_penalty).title("Diabetes: three penalties").to_svg()?,
        ),
        ("diabetes-lasso.svg", PathPlot::new(&lasso).title("Diabetes: lasso").to_svg()?),
        (
            "diabetes-elastic-net.svg",
            PathPlot::new(&net)
                .title("Diabetes: elastic net, λ₂ = 0.1")
                .mark(At::Variables(5))
                .size(720, 420)
                .to_svg()?,
        ),
        (
            "diabetes-naive-and-corrected.svg",
            SideBySide::new([
                PathPlot::new(&strong.with_estimate(Estimate::Naive)),
                PathPlot::new(&strong),
            ])
            .to_svg()?,
        ),
        (
            "diabetes-cross-validation.svg",
            CvPlot::new(&tuned).title("Diabetes: 10-fold cross-validation").to_svg()?,
        ),
        (
            "grouping-effect.svg",
            SideBySide::new([group_plot(0.0)?, group_plot(1.0)?])
                .title("The grouping effect")
                .to_svg()?,
        ),
        (
            "wide.svg",
            SideBySide::new(wide_plots).title("100 rows, 2,000 predictors, λ₂ = 1").to_svg()?,
        ),
    ])
}
