//! Threads, and cancelling.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use larsen::{Cancel, CrossValidation, ElasticNet, Error, Moments};

use crate::common::{Design, Problem};

#[test]
fn a_flag_that_is_set_stops_every_long_call() {
    let (data, cancel) = (larsen::diabetes(), Cancel::new());
    let net = ElasticNet::new(0.1).cancel_on(&cancel);
    let (path, moments) = (net.fit(&data).unwrap(), Moments::new(&data).unwrap());
    cancel.clone().cancel();
    for error in [
        net.fit(&data).err(),
        net.fit_moments(&moments).err(),
        net.moments(&data).err(),
        CrossValidation::default().estimator(net).run(&data).err(),
        path.optimality_error_until(&data, &cancel).err(),
    ] {
        assert!(matches!(error, Some(Error::Cancelled)));
    }
}

#[test]
fn a_flag_that_another_thread_sets_midway_stops_a_fit_at_its_next_report() {
    for (n, p) in [(400, 300), (30, 900)] {
        let (problem, cancel, reports) =
            (Problem::draw(Design::Chain, n, p, 1), Cancel::new(), AtomicUsize::new(0));
        let seen_after = AtomicUsize::new(0);
        let result =
            ElasticNet::new(0.1).cancel_on(&cancel).fit_with_progress(&problem.data(), |_| {
                seen_after.fetch_add(cancel.is_cancelled().into(), Ordering::Relaxed);
                if reports.fetch_add(1, Ordering::Relaxed) == 3 {
                    std::thread::scope(|scope| drop(scope.spawn(|| cancel.cancel())));
                }
                ControlFlow::Continue(())
            });
        assert!(matches!(result, Err(Error::Cancelled)));
        // Other threads of a wide fit go on reporting while the flag is being set.
        assert!(seen_after.into_inner() < rayon::current_num_threads());
    }
}

#[test]
fn a_job_runs_on_as_many_threads_as_it_is_given() {
    for threads in [1, 5, 1] {
        let net = ElasticNet::default().threads(threads);
        let check = |_| {
            assert_eq!(rayon::current_num_threads(), threads);
            ControlFlow::Break(())
        };
        let cv = CrossValidation::default().estimator(net.clone());
        assert!(matches!(net.fit_with_progress(&larsen::diabetes(), check), Err(Error::Cancelled)));
        assert!(matches!(cv.run_with_progress(&larsen::diabetes(), check), Err(Error::Cancelled)));
    }
    let too_many = ElasticNet::default().threads(100_000).fit(&larsen::diabetes());
    assert!(matches!(too_many, Err(Error::OutOfRange { .. })));
}
