//! Matching the rows of a response file to those of the data.

use std::collections::HashMap;

use super::sheet::Sheet;
use crate::failure::{Failure, Result, listed, quoted};

/// For each row of `data` that is `kept`, the row of `other` with the same label.
pub fn join(
    (data, data_label): (&Sheet<'_>, Option<usize>),
    other: &Sheet<'_>,
    is_free: impl Fn(usize) -> bool,
    kept: &[bool],
    drop_missing: bool,
) -> Result<Vec<Option<usize>>> {
    let unlabelled = |sheet: &Sheet<'_>| {
        Failure::Data(format!(
            "{}: no column labels the rows, so the files cannot be joined; name one with --label",
            sheet.table.source
        ))
    };
    let data_label = data_label.ok_or_else(|| unlabelled(data))?;
    let labels = rows_by_label(data, data_label, kept)?;
    // Whatever its name, the column to join on is the one that holds most of the data's labels.
    let matches = |&column: &usize| {
        (0..other.table.rows)
            .filter(|&row| labels.contains_key(&*other.table.text(row, column)))
            .count()
    };
    let namesake = other
        .lookup
        .find(data.name(data_label))
        .ok()
        .flatten()
        .filter(|&column| is_free(column) && matches(&column) > 0);
    let likeliest = || other.columns().filter(|&column| is_free(column)).rev().max_by_key(matches);
    let label = namesake.or_else(likeliest).ok_or_else(|| unlabelled(other))?;
    let rows = rows_by_label(other, label, &vec![true; other.table.rows])?;

    let found: Vec<Option<usize>> = (0..kept.len())
        .map(|row| rows.get(&*data.table.text(row, data_label)).copied().filter(|_| kept[row]))
        .collect();
    match (0..kept.len()).find(|&row| kept[row] && found[row].is_none()) {
        Some(row) if !drop_missing || found.iter().all(Option::is_none) => {
            Err(Failure::Data(format!(
                "{}: {} has no row labelled {}; its labels are {}. Make them agree, or add --drop-missing to leave such rows out",
                data.table.place(row, data_label),
                other.table.source,
                quoted(&data.table.text(row, data_label)),
                listed((0..other.table.rows).map(|row| other.table.text(row, label))),
            )))
        }
        _ => Ok(found),
    }
}

fn rows_by_label(
    sheet: &Sheet<'_>,
    column: usize,
    kept: &[bool],
) -> Result<HashMap<String, usize>> {
    let mut rows = HashMap::new();
    for row in (0..kept.len()).filter(|&row| kept[row]) {
        let label = sheet.table.text(row, column);
        if !label.is_empty() && rows.insert(label.to_string(), row).is_some() {
            let place = sheet.table.place(row, column);
            return Err(Failure::Data(format!(
                "{place}: the label {} is used twice, so the files cannot be joined; make it unique",
                quoted(&label)
            )));
        }
    }
    Ok(rows)
}
