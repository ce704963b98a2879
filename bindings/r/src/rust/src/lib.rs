//! R's values to and from the bridge's. `../init.c` registers these functions.

mod from_r;
mod handle;
mod to_r;

use std::ops::ControlFlow;

use larsen_bridge::{Call, Failure};
use savvy::{FunctionArgs, FunctionSexp, ListSexp, RawSexp, Sexp, savvy, savvy_init};

use handle::Handle;

#[savvy_init]
fn register(dll: *mut savvy::ffi::DllInfo) -> savvy::Result<()> {
    savvy::altrep::register_altraw_class::<Handle>(dll)
}

/// `attendant` is an R function of the progress. An interrupt or an error in it cancels the job, and
/// then goes on unwinding R's stack.
#[savvy]
fn answer(
    verb: &str,
    handles: ListSexp,
    table: Sexp,
    keywords: ListSexp,
    attendant: FunctionSexp,
) -> savvy::Result<Sexp> {
    // savvy's hook prints through R, which no other thread may call. A panic comes back as an error.
    std::panic::set_hook(Box::new(|_| {}));
    let table = if table.is_null() { None } else { Some(ListSexp::try_from(table)?) };
    let call = Call {
        verb: verb.parse()?,
        objects: handles.values_iter().map(Handle::object).collect::<savvy::Result<_>>()?,
        table: table.as_ref().map(from_r::table).transpose()?,
        keywords: from_r::record(&keywords)?.into_iter().collect(),
    };
    let mut stopped = None;
    let answer = call.answer(&mut |progress| {
        let mut arguments = FunctionArgs::new();
        let added =
            progress.map_or(Ok(()), |own| arguments.add("", larsen_bridge::describe_progress(own)));
        stopped = added.and_then(|()| attendant.call(arguments)).err();
        if stopped.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    stopped.map_or_else(|| to_r::value(answer.map_err(refusal)?), Err)
}

/// A handle, from itself or from the bytes that it has become in serialising.
#[savvy]
fn revive(handle: RawSexp) -> savvy::Result<Sexp> {
    Handle::revive(handle)
}

fn refusal(failure: Failure) -> savvy::Error {
    // The package's argument is `lambda`, as in elasticnet.
    let message = failure.message(true);
    savvy::Error::new(
        message.strip_prefix("lambda2 ").map_or(message.clone(), |rest| format!("lambda {rest}")),
    )
}
