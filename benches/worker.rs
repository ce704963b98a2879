//! larsen's side of `benches/compare.py`, which gives every solver the same data.
//!
//! Usage: `worker TASK FILE ROWS LAMBDA2 STEPS`, where FILE holds the columns of X and then y as
//! little-endian doubles, and STEPS is 0 for the whole path. Prints one JSON object.

mod clock;

use larsen::nalgebra::DMatrixView;
use larsen::{At, CrossValidation, Dataset, ElasticNet, Folds};
use serde_json::json;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [task, file, rows, lambda2, steps] = &args[..] else {
        eprintln!("This is the worker of `python3 benches/compare.py`; run that.");
        return Ok(());
    };
    let (n, steps): (usize, usize) = (rows.parse()?, steps.parse()?);
    let values = read_doubles(file)?;
    let (x, y) = values.split_at(values.len() - n);
    let x = DMatrixView::from_slice(x, n, x.len() / n);
    let net =
        ElasticNet::new(lambda2.parse()?).max_steps(if steps > 0 { steps } else { usize::MAX });
    let fit = || net.fit(&Dataset::new(x, y)?);

    let result = match task.as_str() {
        "fit" => {
            let (seconds, path) = clock::median(fit);
            let path = path?;
            json!({ "seconds": seconds, "steps": path.steps(), "l1_norm": path.at(At::Fraction(1.0))?.l1_norm() })
        }
        "once" => json!({ "steps": fit()?.steps() }),
        "cv" => {
            let cv = CrossValidation::default().folds(Folds::from_ids((0..n).map(|row| row % 10)));
            let (seconds, tuned) = clock::median(|| cv.run(&Dataset::new(x, y)?));
            json!({ "seconds": seconds, "error": tuned?.best().error })
        }
        "path" => {
            let path = fit()?.with_estimate(larsen::Estimate::Naive);
            let knot = |model: larsen::Model| {
                (
                    model.penalty(),
                    model.coefficients_in(larsen::Scale::UnitNorm).as_slice().to_vec(),
                )
            };
            json!(path.models().map(knot).collect::<Vec<_>>())
        }
        other => return Err(format!("unknown task {other}").into()),
    };
    println!("{result}");
    Ok(())
}

/// Reads without a second copy, which would count towards the peak memory.
fn read_doubles(file: &str) -> std::io::Result<Vec<f64>> {
    let mut values = vec![0.0; std::fs::metadata(file)?.len() as usize / 8];
    std::io::Read::read_exact(
        &mut std::fs::File::open(file)?,
        bytemuck::cast_slice_mut(&mut values),
    )?;
    Ok(values)
}
