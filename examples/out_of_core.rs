//! Fits a million rows while holding only ten thousand: `cargo run --release --example out_of_core`.
//!
//! Each block could as well be summarised on another machine, since moments travel as JSON.

use larsen::nalgebra::{DMatrix, DVector};
use larsen::{Criterion, Dataset, ElasticNet, Moments};

const BLOCKS: usize = 100;
const ROWS: usize = 10_000;

/// Stands in for reading one block of a large file.
fn read_block(block: usize) -> (DMatrix<f64>, DVector<f64>) {
    let wave = |row: usize, column: usize| {
        ((block * ROWS + row) as f64 * (column as f64 + 2.0).sqrt()).sin()
    };
    let x = DMatrix::from_fn(ROWS, 12, wave);
    let y = DVector::from_fn(ROWS, |row, _| 5.0 + 2.0 * x[(row, 0)] - x[(row, 7)] + wave(row, 99));
    (x, y)
}

fn summarize(block: usize) -> Result<String, Box<dyn std::error::Error>> {
    let (x, y) = read_block(block);
    Ok(serde_json::to_string(&Moments::new(&Dataset::new(&x, &y)?)?)?)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut moments: Moments = serde_json::from_str(&summarize(0)?)?;
    for block in 1..BLOCKS {
        moments.merge(&serde_json::from_str(&summarize(block)?)?)?;
    }

    let path = ElasticNet::new(0.0).fit_moments(&moments)?;
    let model = path.at(path.best_by(Criterion::Bic)?)?;
    println!("{} rows, intercept {:.3}", moments.count(), model.intercept());
    for j in model.selected() {
        println!("{:>4} {:7.3}", model.names()[j], model.coefficients()[j]);
    }
    Ok(())
}
