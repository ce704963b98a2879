//! Any bytes as a table, through to a fit and a prediction. The first byte picks the options.

#![no_main]
#![allow(dead_code, unused_imports)]

#[path = "../../src/bin/larsen/design/mod.rs"]
mod design;
#[path = "../../src/bin/larsen/failure.rs"]
mod failure;
#[path = "../../src/bin/larsen/table/mod.rs"]
mod table;

use design::{NewData, Roles, Training};
use table::{Reading, Table};

const LIMIT: u64 = 64 << 20;

fn run(options: u8, bytes: &[u8]) -> failure::Result<()> {
    let on = |bit: u8| options >> bit & 1 == 1;
    let header_line = on(6).then_some(2);
    let reading = Reading {
        header_line,
        transpose: on(0),
        expected_name: Some("y".into()),
        keep_empty_rows: on(3),
        memory_limit: LIMIT,
        ..Reading::default()
    };
    let table = Table::read("input".into(), bytes, &reading)?;
    let (first, last) = (&table.names[..1], &table.names[table.names.len() - 1]);
    let roles = Roles {
        response: last,
        weights: table.names.get(1).filter(|_| on(1)).map(String::as_str),
        categorical: if on(2) { first } else { &[] },
        drop_missing: on(3),
        ..Roles::default()
    };
    let training = Training::new(&table, on(4).then_some(&table), &roles, LIMIT)?;
    let net = larsen::ElasticNet::new(if on(5) { 0.1 } else { 0.0 })
        .normalize(!on(7))
        .memory_limit(LIMIT);
    let model = net.fit(&training.dataset()?)?.at(larsen::At::Fraction(0.5))?;
    model.predict(NewData::new(&table, &training.terms, None, true, LIMIT)?.x.view())?;
    Ok(())
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Some((&options, bytes)) = input.split_first() {
        let _ = run(options, bytes);
    }
});
