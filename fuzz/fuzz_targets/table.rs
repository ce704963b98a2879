//! Any bytes as a table or a sparse file, through to a fit and a prediction. Two bytes pick the options.

#![no_main]
#![allow(dead_code, unused_imports)]

#[path = "../../src/bin/larsen/design/mod.rs"]
mod design;
#[path = "../../src/bin/larsen/failure.rs"]
mod failure;
#[path = "../../src/bin/larsen/sparse/mod.rs"]
mod sparse;
#[path = "../../src/bin/larsen/table/mod.rs"]
mod table;

use design::{Input, NewData, Roles, Training};
use table::{Reading, Table, Text, Wanted};

const LIMIT: u64 = 64 << 20;

fn run(options: u16, bytes: &[u8]) -> failure::Result<()> {
    let on = |bit: u8| options >> bit & 1 == 1;
    let reading = Reading {
        header_line: on(6).then_some(2),
        no_header: on(8) && !on(0) && !on(6),
        transpose: on(0),
        ignored_rows: Vec::from_iter(on(9).then(|| "1".into())),
        keep_empty_rows: on(3),
        memory_limit: LIMIT,
        ..Reading::default()
    };
    let text = || Text::new(if on(14) { "input.svm" } else { "input" }, bytes, &reading);
    let names = match sparse::SparseFile::recognises(&text()?, &reading) {
        true => ["x1", "x2", "qid", "x3", if on(15) { "x4" } else { "y" }].map(String::from).into(),
        false => Table::read(text()?, &reading, &Wanted::default())?.names.to_vec(),
    };
    let (first, range) = (&names[..1], [format!("{}..{}", names[0], names[names.len() / 2])]);
    let roles = Roles {
        response: names.last().map(String::as_str),
        needs_response: true,
        weights: names.get(1).filter(|_| on(1)).map(String::as_str),
        ids: names.get(2).filter(|_| on(12)).map(String::as_str),
        ignore: if on(11) { &range } else { &[] },
        categorical: if on(2) {
            first
        } else if on(13) {
            &range
        } else {
            &[]
        },
        drop_missing: on(3),
        impute: on(10),
        ..Roles::default()
    };
    let tables = |wanted: &Wanted| {
        Input::read((text()?, wanted), on(4).then(text).transpose()?, &reading, &roles)
    };
    let training = Training::new(&tables(&Training::wanted(&roles))?, &roles, LIMIT)?;
    let net = larsen::ElasticNet::new(if on(5) { 0.1 } else { 0.0 }).normalize(!on(7));
    let path = net.memory_limit(LIMIT).fit(&training.dataset()?)?;
    let positions = [larsen::At::Fraction(0.5)];
    let columns = path.columns_at(&positions)?;
    let tables = tables(&NewData::wanted(&columns, &training.origin, &roles))?;
    let (data, predicted) =
        NewData::predict(&tables, (&path, &positions, &columns), &roles, LIMIT)?;
    for solution in predicted {
        larsen::Score::new(&data.response, &solution?.1)?;
    }
    Ok(())
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Some((options, bytes)) = input.split_first_chunk() {
        let _ = run(u16::from_le_bytes(*options), bytes);
    }
});
