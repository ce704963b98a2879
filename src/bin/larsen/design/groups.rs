//! A table of terms and their groups.

use crate::failure::{Result, refuse};
use crate::table::{Lookup, Reading, Table, Wanted, Word, loosened};

/// Each term, by its name among `terms`, with its group.
pub fn read_groups(
    file: &std::path::Path,
    terms: &Lookup,
    reading: &Reading,
) -> Result<Vec<(String, String)>> {
    let reading = Reading { no_header: true, ..reading.for_second_file() };
    let table = Table::open(file, &reading, &Wanted { others_label: true, ..Wanted::default() })?;
    let titled = |title: &str| table.columns().find(|&j| loosened(table.text(0, j)) == title);
    let used: Vec<usize> = table.columns().filter(|&j| !table.text(0, j).is_empty()).collect();
    let (term, group, first) = match (titled("term").zip(titled("group")), &used[..]) {
        (Some((term, group)), _) => (term, group, 1),
        (None, &[term, group]) => {
            // Under other titles, a first line is data if it has a term, or a group that recurs.
            let recurs = (1..table.rows).any(|row| table.text(row, group) == table.text(0, group));
            (term, group, usize::from(!recurs && terms.find(table.text(0, term))?.is_none()))
        }
        _ => refuse!("{}: the groups need a table of two columns, term and group", table.source()),
    };
    if first == table.rows {
        refuse!("{}: no term is listed below the header", table.source());
    }
    let mut is_listed = vec![false; terms.len()];
    let entry = |row: usize| {
        let (name, id) = (table.text(row, term), table.text(row, group));
        let Some(index) = terms.find(name)? else {
            return Err(table.failure(
                row,
                term,
                &format!("unknown term {}", terms.absence(name, |_| true)),
            ));
        };
        if std::mem::replace(&mut is_listed[index], true) {
            return Err(table.failure(
                row,
                term,
                &larsen::Error::GroupedTwice(name.into()).to_string(),
            ));
        }
        if Word::of(id) == Word::Missing {
            return Err(table.failure(
                row,
                group,
                "this term has no group; give it one, or remove the line",
            ));
        }
        Ok((terms[index].clone(), id.to_owned()))
    };
    (first..table.rows).map(entry).collect()
}
