//! The rows of a job: those that a response file has too, and that have no gap to stop them.

use std::collections::{HashMap, HashSet};

use super::roles::Roles;
use super::side::{Side, Use};
use crate::failure::{Failure, Result, counted, listed, quoted};
use crate::table::Table;

/// Settles the rows of the data and of any response file, and returns what is left out and why.
pub fn keep_rows(
    sides: &mut [Side<'_>],
    label: Option<usize>,
    roles: &Roles<'_>,
    notes: &mut Vec<String>,
) -> Result<Option<String>> {
    if let [data, other] = sides {
        join(data, label, other, roles, notes)?;
    }
    let (mut kept, mut causes) = (vec![true; sides[0].rows.len()], String::new());
    for side in sides.iter_mut().rev() {
        side.screen()?;
        let cause = side.drop_gaps(&mut kept, roles.impute, roles.drop_missing)?;
        causes.extend(cause.map(|cause| format!(". {cause}")));
    }
    for side in sides.iter_mut() {
        side.rows = side.rows.iter().zip(&kept).filter(|own| *own.1).map(|own| *own.0).collect();
    }
    let (data, left) = (&sides[0], sides[0].rows.len());
    let imputed = data.worst(|column| roles.impute && data.is_predictor[column]);
    notes.extend(imputed.map(|worst| format!("imputed the gaps: {worst}")));
    let dropped = counted(data.table.rows - left, "row");
    Ok((left < data.table.rows)
        .then(|| format!("{dropped} with a missing value, leaving {left}{causes}")))
}

/// Whether a column holds the numbers that R and pandas give the rows, which match in any order.
fn is_automatic(table: &Table, column: usize) -> bool {
    let counts = |first: usize| {
        (0..table.rows).all(|row| table.text(row, column).parse() == Ok(first + row))
    };
    !table.transposed && table.names.is_unnamed(column) && (counts(0) || counts(1))
}

fn join(
    data: &mut Side<'_>,
    label: Option<usize>,
    other: &mut Side<'_>,
    roles: &Roles<'_>,
    notes: &mut Vec<String>,
) -> Result<()> {
    let (own, table) = (data.table, other.table);
    let free: Vec<usize> =
        table.columns().filter(|&j| other.uses[j] == Use::Free && !table.is_empty(j)).collect();
    let has_names = free.iter().any(|&column| !table.names.is_unnamed(column));
    let label = label
        .filter(|&column| !(has_names && is_automatic(own, column)))
        .ok_or_else(|| unlabelled(own))?;
    let key =
        key(table, &free, roles.label.unwrap_or(&own.names[label]), &rows_by_label(own, label)?)?;
    (data.uses[label], other.uses[key]) = (Use::Label, Use::Label);

    let rows = rows_by_label(table, key)?;
    let partner = |row: usize| rows.get(own.text(row, label)).copied();
    (data.rows, other.rows) = (0..own.rows).filter_map(|row| Some((row, partner(row)?))).unzip();
    let unmatched = (0..own.rows).find(|&row| partner(row).is_none());
    if let Some(row) = unmatched.filter(|_| !roles.drop_missing || data.rows.is_empty()) {
        let remedy = match own.transposed {
            _ if own.names.iter().any(|name| rows.contains_key(&**name)) => {
                "They name the data's columns: check --transpose"
            }
            true => {
                "Add --ignore if this column holds annotations, or --drop-missing to leave such samples out"
            }
            false => "Make them agree, or add --drop-missing to leave such rows out",
        };
        let (source, text) = (table.source(), quoted(own.text(row, label)));
        let labels = listed((0..table.rows).map(|row| table.text(row, key)));
        let message =
            format!("{source} has no row labelled {text}; its labels are {labels}. {remedy}");
        return Err(own.failure(row, label, &message));
    }
    let (source, named) = (table.source(), format!("column {}", quoted(&table.names[key])));
    let by = if table.names.is_unnamed(key) { "row names" } else { &named };
    notes.push(format!("{source} is joined by its {by}"));
    if let unused @ 1.. = table.rows - other.rows.len() {
        notes.push(format!("{source} has {} that the data lacks", counted(unused, "row")));
    }
    Ok(())
}

fn unlabelled(table: &Table) -> Failure {
    let doubt = "it is unclear which column labels the rows, to join the files on";
    Failure::Data(format!("{}: {doubt}; name it with --label", table.source()))
}

/// The column of the same name, or else the one that holds most of the data's labels.
fn key(table: &Table, free: &[usize], name: &str, labels: &HashMap<&str, usize>) -> Result<usize> {
    let named = table.names.find(name).ok().flatten();
    if let Some(column) = named.filter(|column| !name.is_empty() && free.contains(column)) {
        return Ok(column);
    }
    let cells = |column: usize| (0..table.rows).map(move |row| table.text(row, column));
    let merit = |column: usize| {
        let matches =
            cells(column).filter(|cell| labels.contains_key(cell)).collect::<HashSet<_>>();
        if is_automatic(table, column) {
            (matches.len().min(1), false)
        } else {
            (matches.len(), true)
        }
    };
    let rated: Vec<_> = free.iter().rev().map(|&column| (merit(column), column)).collect();
    let &(most, best) = rated.iter().max_by_key(|own| own.0).ok_or_else(|| unlabelled(table))?;
    let is_disputed =
        rated.iter().any(|&(own, j)| most.0 > 0 && own == most && !cells(j).eq(cells(best)));
    if is_disputed { Err(unlabelled(table)) } else { Ok(best) }
}

fn rows_by_label(table: &Table, column: usize) -> Result<HashMap<&str, usize>> {
    let mut rows = HashMap::new();
    for (row, label) in (0..table.rows).map(|row| (row, table.text(row, column))) {
        if !label.is_empty() && rows.insert(label, row).is_some() {
            let message = format!(
                "the label {} is used twice, so the files cannot be joined; make it unique",
                quoted(label)
            );
            return Err(table.failure(row, column, &message));
        }
    }
    Ok(rows)
}
