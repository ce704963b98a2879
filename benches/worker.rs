//! larsen's side of `benches/compare.py`, which gives every solver the same data.
//!
//! Usage: `worker TASK FILE ROWS LAMBDA2 STEPS`, where FILE holds the columns of X and then y as
//! little-endian doubles, and STEPS is 0 for the whole path, or stability's variables. The task `settings` reads those from
//! standard input. For `sparse` and `job NAME`, see those functions. Prints one JSON object.

mod clock;

use larsen::nalgebra::DMatrixView;
use larsen::{
    AnyMatrix, At, CrossValidation, Dataset, ElasticNet, Folds, Path, PathPlot, Settings,
    SparseView, StabilitySelection,
};
use serde_json::json;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [task, file, rows, lambda2, steps] = &args[..] else {
        eprintln!("This is the worker of `python3 benches/compare.py`; run that.");
        return Ok(());
    };
    let (n, steps): (usize, usize) = (rows.parse()?, steps.parse()?);
    if let Some(job) = task.strip_prefix("job ") {
        return any_job(job, file, n);
    }
    if task.starts_with("sparse") {
        return sparse(file, n, task == "sparse checked");
    }
    let values = read::<f64>(file)?;
    let (x, y) = values.split_at(values.len() - n);
    let x = DMatrixView::from_slice(x, n, x.len() / n);
    let net =
        ElasticNet::new(lambda2.parse()?).max_steps(if steps > 0 { steps } else { usize::MAX });
    let fit = || net.fit(&Dataset::new(x, y)?);
    let cv = CrossValidation::default().folds(Folds::from_ids((0..n).map(|row| row % 10)));
    let tune = || cv.run(&Dataset::new(x, y)?);

    let result = match task.as_str() {
        "fit" => {
            let (seconds, path) = clock::median(fit);
            let path = path?;
            json!({ "seconds": seconds, "steps": path.steps(), "l1_norm": path.at(At::Fraction(1.0))?.l1_norm() })
        }
        "settings" => {
            let net = ElasticNet::from(serde_json::from_reader::<_, Settings>(std::io::stdin())?);
            let (seconds, path) = clock::median(|| net.fit(&Dataset::new(x, y)?));
            json!({ "seconds": seconds, "breach": path?.optimality_error(&Dataset::new(x, y)?)? })
        }
        "once" => json!({ "steps": fit()?.steps() }),
        "tune once" => json!({ "error": tune()?.best().error }),
        "cv" | "tune" => {
            let (seconds, tuned) = clock::median(tune);
            json!({ "seconds": seconds, "error": tuned?.best().error })
        }
        "nested" => {
            let (seconds, tuned) =
                clock::median(|| cv.clone().nested(true).run(&Dataset::new(x, y)?));
            json!({ "seconds": seconds, "error": tuned?.nested().map(|nested| nested.error) })
        }
        "stability" => {
            let selection = StabilitySelection::default().variables(steps);
            let (seconds, found) = clock::median(|| selection.run(&Dataset::new(x, y)?));
            json!({ "seconds": seconds, "threshold": found?.threshold })
        }
        "threads" => {
            // The fits of a default cross-validation, one after another on one thread.
            let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
            let training = |fold: usize| {
                let rows: Vec<usize> = (0..n).filter(|row| row % 10 != fold).collect();
                (x.select_rows(&rows), rows.iter().map(|&row| y[row]).collect::<Vec<_>>())
            };
            let folds: Vec<_> = (0..10).map(training).collect();
            let best = CrossValidation::default().run(&Dataset::new(x, y)?)?.best().lambda2;
            let in_turn = || -> larsen::Result<()> {
                for ((x, y), lambda2) in folds
                    .iter()
                    .flat_map(|fold| [0.0, 0.01, 0.1, 1.0, 10.0, 100.0].map(|l| (fold, l)))
                {
                    ElasticNet::new(lambda2).fit(&Dataset::new(x, y)?)?;
                }
                ElasticNet::new(best).fit(&Dataset::new(x, y)?).map(drop)
            };
            let (seconds, result) = pool.install(|| clock::median(in_turn));
            result?;
            json!({ "seconds": seconds })
        }
        "path" => {
            let path = fit()?.with_estimate(larsen::Estimate::Naive);
            let knot = |model: larsen::Model| {
                model.coefficients_in(larsen::Scale::UnitNorm).as_slice().to_vec()
            };
            json!(path.models().map(knot).collect::<Vec<_>>())
        }
        other => return Err(format!("unknown task {other}").into()),
    };
    println!("{result}");
    Ok(())
}

/// The library's column of `interfaces.py`, on dense or sparse data, with the settings on standard input.
fn any_job(job: &str, file: &str, n: usize) -> Result<(), Box<dyn std::error::Error>> {
    let (settings, numbers) =
        (serde_json::from_reader::<_, Settings>(std::io::stdin())?, read::<f64>(file)?);
    let (dense, y) = numbers.split_at(numbers.len() - n);
    let sparse = dense.is_empty().then(|| read_sparse(file)).transpose()?;
    let x = || match &sparse {
        Some((offsets, rows, values)) => {
            SparseView::new(n, offsets, rows, values).map(AnyMatrix::Sparse)
        }
        None => Ok(AnyMatrix::Dense(DMatrixView::from_slice(dense, n, dense.len() / n))),
    };
    let data = || Dataset::from_any(x()?, y);
    let fit = || ElasticNet::from(settings.clone()).fit(&data()?);
    let (seconds, result) = match job {
        "fit" => clock::median(|| fit().map(drop)),
        "cv" => clock::median(|| CrossValidation::from(settings.clone()).run(&data()?).map(drop)),
        "stability" => {
            clock::median(|| StabilitySelection::from(settings.clone()).run(&data()?).map(drop))
        }
        _ => {
            let (path, file) = (fit()?, format!("{file}.json"));
            let positions = Vec::from_iter((1..=20).map(|k| At::Fraction(f64::from(k) / 20.0)));
            clock::median(|| match job {
                "predict" => path.predict_at(x()?, &positions).map(drop),
                "plot" => PathPlot::new(&path).to_svg().map(drop),
                _ => path.save(&file).and_then(|()| Path::load(&file)).map(drop),
            })
        }
    };
    result?;
    println!("{}", json!({ "seconds": seconds }));
    Ok(())
}

fn read_sparse(file: &str) -> std::io::Result<(Vec<usize>, Vec<usize>, Vec<f64>)> {
    Ok((
        read(&format!("{file}.offsets"))?,
        read(&format!("{file}.rows"))?,
        read(&format!("{file}.values"))?,
    ))
}

/// The matrix is in FILE.offsets, FILE.rows and FILE.values, and y in FILE. The settings are on standard input.
fn sparse(file: &str, n: usize, checks: bool) -> Result<(), Box<dyn std::error::Error>> {
    let ((offsets, rows, values), y) = (read_sparse(file)?, read::<f64>(file)?);
    let data = || Dataset::from_sparse(SparseView::new(n, &offsets, &rows, &values)?, &y);
    let net = ElasticNet::from(serde_json::from_reader::<_, Settings>(std::io::stdin())?);
    let (seconds, path) = clock::median(|| net.fit(&data()?));
    let (path, data) = (path?, data()?);
    let last = path.at(At::Step(path.steps() as f64))?;
    let (variables, breach) =
        (last.selected().count(), checks.then(|| path.optimality_error(&data)).transpose()?);
    println!(
        "{}",
        json!({ "seconds": seconds, "variables": variables, "penalty": last.penalty(), "breach": breach })
    );
    Ok(())
}

/// Reads without a second copy, which would count towards the peak memory.
fn read<T: bytemuck::Pod>(file: &str) -> std::io::Result<Vec<T>> {
    let mut values = vec![T::zeroed(); std::fs::metadata(file)?.len() as usize / size_of::<T>()];
    std::io::Read::read_exact(
        &mut std::fs::File::open(file)?,
        bytemuck::cast_slice_mut(&mut values),
    )?;
    Ok(values)
}
