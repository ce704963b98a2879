//! Any bytes as a saved file. Whatever loads must answer every query without a panic.
//! Under fuzzing the loader skips the checksum, so that altered numbers get this far.

#![no_main]

use larsen::{At, Axis, Criterion, CvPlot, Path, PathPlot, Tuned};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(path) = serde_json::from_slice::<Path>(bytes) else { return };
    for at in [At::Fraction(0.7), At::Norm(1.0), At::Penalty(0.1), At::Step(2.5), At::Variables(3)]
    {
        let _ = path.at(at).map(|model| model.predict_row(&vec![1.0; path.names().len()]));
        let _ = path.equivalents(at);
    }
    assert_eq!(path.knots().count(), path.models().count());
    let _ = path.best_by(Criterion::Bic);
    let _ = PathPlot::new(&path).to_svg();
    let _ = PathPlot::new(&path).axis(Axis::Penalty).log(true).labels(1).to_svg();
    if let Ok(tuned) = serde_json::from_slice::<Tuned>(bytes) {
        let _ = CvPlot::new(&tuned).to_svg();
    }
});
