//! Matching the rows of a response file to those of the data.

use std::collections::{HashMap, HashSet};

use super::Roles;
use super::sheet::Sheet;
use crate::failure::{Failure, Result, listed, quoted};

/// For each row of `data` that is `kept`, the row of `other` with the same label.
pub fn join(
    (data, data_label): (&Sheet<'_>, Option<usize>),
    other: &Sheet<'_>,
    is_free: impl Fn(usize) -> bool,
    kept: &[bool],
    roles: &Roles<'_>,
    notes: &mut Vec<String>,
) -> Result<Vec<Option<usize>>> {
    let free: Vec<usize> =
        other.columns().filter(|&column| is_free(column) && !other.is_empty(column)).collect();
    // The numbers that R and pandas give the rows match in any order, so they are a last resort.
    let is_automatic = |&column: &usize| data.is_unnamed(column) && data.counts_rows(column);
    let data_label = data_label.filter(|column| {
        !is_automatic(column) || free.iter().all(|&column| other.is_unnamed(column))
    });
    let data_label = data_label.ok_or_else(|| unlabelled(data))?;
    let label = key(
        other,
        &free,
        roles.label.unwrap_or(data.name(data_label)),
        &rows_by_label(data, data_label, kept)?,
    )?;
    let rows = rows_by_label(other, label, &vec![true; other.table.rows])?;

    let partner =
        |row: usize| rows.get(&*data.table.text(row, data_label)).copied().filter(|_| kept[row]);
    let found: Vec<Option<usize>> = (0..kept.len()).map(partner).collect();
    let unmatched = (0..kept.len()).find(|&row| kept[row] && found[row].is_none());
    if let Some(row) =
        unmatched.filter(|_| !roles.drop_missing || found.iter().all(Option::is_none))
    {
        let remedy = match data.table.transposed {
            _ if data.table.names.iter().any(|name| rows.contains_key(name)) => {
                "They name the data's columns: check --transpose"
            }
            true => {
                "Add --ignore if this column holds annotations, or --drop-missing to leave such samples out"
            }
            false => "Make them agree, or add --drop-missing to leave such rows out",
        };
        return Err(Failure::Data(format!(
            "{}: {} has no row labelled {}; its labels are {}. {remedy}",
            data.table.place(row, data_label),
            other.table.source,
            quoted(&data.table.text(row, data_label)),
            listed((0..other.table.rows).map(|row| other.table.text(row, label))),
        )));
    }
    let key = if other.is_unnamed(label) {
        "row names".into()
    } else {
        format!("column {}", quoted(other.name(label)))
    };
    notes.push(format!("{} is joined by its {key}", other.table.source));
    Ok(found)
}

fn unlabelled(sheet: &Sheet<'_>) -> Failure {
    let source = &sheet.table.source;
    Failure::Data(format!(
        "{source}: it is unclear which column labels the rows, to join the files on; name it with --label"
    ))
}

/// The column of the same name, or else the one that holds most of the data's labels.
fn key(
    other: &Sheet<'_>,
    free: &[usize],
    name: &str,
    labels: &HashMap<String, usize>,
) -> Result<usize> {
    if let Some(column) = other
        .lookup
        .find(name)
        .ok()
        .flatten()
        .filter(|column| !name.is_empty() && free.contains(column))
    {
        return Ok(column);
    }
    let cells = |column: usize| (0..other.table.rows).map(move |row| other.table.text(row, column));
    let merit = |&column: &usize| {
        let matches =
            cells(column).filter(|cell| labels.contains_key(&**cell)).collect::<HashSet<_>>().len();
        if other.is_unnamed(column) && other.counts_rows(column) {
            (matches.min(1), false)
        } else {
            (matches, true)
        }
    };
    let best = free.iter().rev().copied().max_by_key(merit).ok_or_else(|| unlabelled(other))?;
    let disputes = |column: &usize| {
        merit(&best).0 > 0 && merit(column) == merit(&best) && !cells(*column).eq(cells(best))
    };
    if free.iter().any(disputes) { Err(unlabelled(other)) } else { Ok(best) }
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
