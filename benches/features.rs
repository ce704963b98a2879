//! Times every feature of the library on many shapes, beside the fit that it follows.
//!
//! `cargo bench --bench features [-- SHAPE ...]`, with shapes such as `factor:500x50000`.

mod clock;
#[path = "../tests/common/mod.rs"]
mod common;

use common::{DESIGNS, Problem};
use larsen::{
    At, Axis, CrossValidation, CvPlot, ElasticNet, Folds, Method, Path, PathPlot, Result,
};

const SHAPES: [&str; 5] =
    ["chain:442x10", "factor:5000x200", "spectra:300x300", "genotypes:100x4000", "chain:200x20000"];
const NUMBERS_AT_ONCE: usize = 1 << 24;

fn report<T>(name: &str, work: impl FnMut() -> Result<T>) -> Result<(f64, T)> {
    let (seconds, result) = clock::median(work);
    println!("| {name} | {:.3} | |", 1e3 * seconds);
    Ok((seconds, result?))
}

fn variants(problem: &Problem) -> Result<()> {
    let (data, (n, p)) = (problem.data(), problem.x.shape());
    let plain_data = data.clone();
    let weighted =
        data.clone().with_weights(&(0..n).map(|i| 0.5 + (i % 3) as f64).collect::<Vec<_>>())?;
    for lambda2 in [0.0, 0.1] {
        let net = ElasticNet::new(lambda2);
        let mut cases = vec![
            ("plain", net.clone(), &data),
            ("weights", net.clone(), &weighted),
            (
                "factors",
                net.clone().penalty_factors((0..p).map(|j| 0.8 + 0.2 * (j % 3) as f64)),
                &data,
            ),
            (
                "two unpenalised",
                net.clone().penalty_factor("x1", 0.0).penalty_factor("x3", 0.0),
                &data,
            ),
            ("positive", net.clone().positive(true), &data),
            ("to s = 0.05", net.clone().max_fraction(0.05), &data),
            ("adaptive, with its first fit", net.clone().adaptive(1.0), &data),
        ];
        if lambda2 == 0.0 {
            cases.push(("LAR", net.clone().method(Method::Lar), &data));
            cases.push(("garrote, with its first fit", net.clone().garrote(), &data));
        }
        for (name, net, data) in cases {
            // The plain fit runs in turn with each variant, so that both meet the same load.
            let (mut own, mut plain, mut steps) = (Vec::new(), Vec::new(), (0, 0));
            clock::median(|| -> Result<()> {
                let start = std::time::Instant::now();
                steps.0 = net.fit(data)?.steps();
                own.push(start.elapsed().as_secs_f64());
                steps.1 = ElasticNet::new(lambda2).fit(&plain_data)?.steps();
                plain.push(start.elapsed().as_secs_f64() - own[own.len() - 1]);
                Ok(())
            })
            .1?;
            let [own, plain] =
                [own, plain].map(|times| times.into_iter().fold(f64::INFINITY, f64::min));
            let per_knot = (own / steps.0 as f64) / (plain / steps.1 as f64);
            println!(
                "| fit, λ₂ = {lambda2}, {name} | {:.3} | {} steps; {:.2}× in all, {per_knot:.2}× per knot |",
                1e3 * own,
                steps.0,
                own / plain
            );
        }
    }
    Ok(())
}

fn queries(problem: &Problem, folder: &std::path::Path) -> Result<()> {
    let path = ElasticNet::new(0.1).fit(&problem.data())?;
    let model = path.at(At::Fraction(0.9))?;
    for at in [
        At::Fraction(0.9),
        At::Norm(model.l1_norm()),
        At::Penalty(model.penalty()),
        At::Step(model.step()),
        At::Variables(model.selected().count()),
    ] {
        report(
            &format!(
                "model at a {}",
                format!("{at:?}").split('(').next().unwrap_or("").to_lowercase()
            ),
            || path.at(at),
        )?;
    }
    report("predict every row", || model.predict(&problem.x))?;
    report("all knots' statistics", || Ok(path.knots().map(|knot| knot.df).sum::<f64>()))?;
    report("all knots' models", || Ok(path.models().map(|model| model.intercept()).sum::<f64>()))?;
    let numbers = (path.steps() + 1) * problem.x.ncols();
    report("writing as many numbers to new memory", || {
        let blocks = (0..numbers).step_by(NUMBERS_AT_ONCE);
        blocks.for_each(|done| {
            drop(std::hint::black_box(vec![1.0; NUMBERS_AT_ONCE.min(numbers - done)]))
        });
        Ok(())
    })?;
    report("save", || path.save(folder.join("path.json")))?;
    report("load", || Path::load(folder.join("path.json")))?;
    let svg = report("plot", || PathPlot::new(&path).to_svg())?.1;
    println!("| size of that plot | | {} kB |", svg.len() / 1000);
    Ok(())
}

fn tuning(problem: &Problem) -> Result<()> {
    let (data, n, cv) = (problem.data(), problem.y.len(), CrossValidation::new([0.0, 0.1]));
    let tuned = report("cv, 10 folds × 2 λ₂", || cv.run(&data))?.1;
    report("cv plot", || CvPlot::new(&tuned).to_svg())?;
    if problem.x.len() <= 1_000_000 {
        report("cv by penalty", || cv.clone().by(Axis::Penalty).run(&data))?;
        report("cv, grouped", || {
            cv.clone().folds(Folds::grouped((0..n).map(|row| row / 2), None, 1)).run(&data)
        })?;
        report("cv, forward chaining", || {
            cv.clone().folds(Folds::forward_chaining(None)).run(&data)
        })?;
        report("cv, leave one out", || cv.clone().folds(Folds::leave_one_out()).run(&data))?;
    }
    Ok(())
}

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let mut shapes: Vec<String> =
        std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    if shapes.is_empty() {
        shapes = SHAPES.map(String::from).into();
    }
    let folder = tempfile::tempdir()?;
    for shape in shapes {
        let [name, n, p] = shape.split([':', 'x']).collect::<Vec<_>>()[..] else {
            return Err("expected DESIGN:NxP".into());
        };
        let design = DESIGNS
            .into_iter()
            .find(|design| format!("{design:?}").eq_ignore_ascii_case(name))
            .ok_or("unknown design")?;
        let problem = Problem::draw(design, n.parse()?, p.parse()?, 1);
        println!("\n| {shape} | ms | |\n|---|---|---|");
        variants(&problem)?;
        queries(&problem, folder.path())?;
        tuning(&problem)?;
    }
    Ok(())
}
