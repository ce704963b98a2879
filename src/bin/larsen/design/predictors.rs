//! Deciding which columns are predictors and which labels the rows, and saying so.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::roles::Roles;
use super::side::{Side, Use};
use crate::failure::{Result, listed, quoted, refuse};
use crate::table::{Lookup, Table, loosened};

/// Gives each remaining column its use, and returns the one that labels the rows.
pub fn choose_predictors(
    side: &mut Side<'_>,
    roles: &Roles<'_>,
    notes: &mut Vec<String>,
) -> Result<Option<usize>> {
    let (table, names) = (side.table, &side.table.names);
    let not_samples = Lookup::new(table.not_samples.clone(), "");
    let mut ignored = names.split(roles.ignore);
    ignored.retain(|entry| not_samples.select(entry).is_err());
    for column in side.select(ignored)? {
        side.assign(column, Use::Ignored)?;
    }
    let given = roles.label.filter(|_| !table.transposed);
    let mut label = given.map(|name| side.take(name, Use::Ignored)).transpose()?;
    for column in side.select(names.split(&roles.categories()))? {
        side.assign(column, Use::Levels(None))?;
        side.is_predictor[column] = true;
    }

    let (mut seen, [mut empty, mut annotations, mut distinct]) =
        (HashSet::new(), [const { Vec::new() }; 3]);
    let first_named = table.columns().find(|&column| !names.is_unnamed(column)).unwrap_or(0);
    for (column, name) in names.iter().map(String::as_str).enumerate() {
        let is_forced = std::mem::take(&mut side.is_predictor[column]);
        if !is_forced && side.uses[column] != Use::Free {
            continue;
        }
        side.uses[column] = Use::Ignored;
        if table.is_empty(column) {
            empty.extend((!names.is_unnamed(column)).then_some(name));
        } else if !is_forced && (1..=table.annotations).contains(&column) {
            annotations.push(name);
        } else if column < first_named {
            if label.is_none() && !table.transposed {
                notes.push(format!("column {} has no name, so it labels the rows", column + 1));
            }
            label = label.or(Some(column));
        } else if name.is_empty() {
            let message = "these values have no name; give them one, or remove them";
            return Err(table.failure(0, column, message));
        } else if !seen.insert(name) {
            let message =
                format!("the name {} is used twice; rename one, or --ignore both", quoted(name));
            return Err(table.failure(0, column, &message));
        } else if is_forced || !table.holds_words(column) || !names_rows(table, column)? {
            let is_category = is_forced || table.holds_words(column);
            side.uses[column] = if is_category { Use::Levels(None) } else { Use::Numbers };
            side.is_predictor[column] = true;
        // Words make better labels than the row numbers that R and pandas add.
        } else if label
            .is_none_or(|old| given.is_none() && names.is_unnamed(old) && !table.holds_words(old))
        {
            label = Some(column);
            notes.push(format!(
                "{} differs in every row, so it labels the rows (--categorical says otherwise)",
                quoted(name)
            ));
        } else {
            distinct.push(name);
        }
    }
    note_left_out(notes, "having no value at all", &empty);
    note_left_out(notes, "as annotations of the samples, unless in --categorical", &annotations);
    note_left_out(notes, "as words that differ in every row, unless in --categorical", &distinct);
    refuse_totals(table, label).map(|()| label)
}

pub fn note_left_out(notes: &mut Vec<String>, reason: &str, names: &[&str]) {
    notes.extend(
        (!names.is_empty()).then(|| format!("left out, {reason}: {}", listed(names.iter()))),
    );
}

/// Whether most of so many rows have a level, and none has another's.
pub fn all_differ(counts: &BTreeMap<&str, usize>, rows: usize) -> bool {
    2 * counts.len() > rows && counts.values().all(|&count| count == 1)
}

/// Whether a column's words differ in every row. It is unclear if nearly all do, or if two differ
/// only in their case, spaces or the encoding of an accent.
fn names_rows(table: &Table, column: usize) -> Result<bool> {
    let (counts, source, name) =
        (table.levels(column), table.source(), quoted(&table.names[column]));
    let (levels, rows) = (counts.len(), table.rows);
    if all_differ(&counts, rows) {
        return Ok(true);
    }
    if larsen::looks_like_labels(counts.values().copied(), rows) {
        refuse!(
            "{source}: {name} has {levels} different words in {rows} rows; name it in --label or --ignore, or in --categorical to give each an indicator"
        );
    }
    // In short codes, such as the genotypes AA and Aa, the case is meant.
    let mut spellings = HashMap::new();
    for &level in counts.keys().filter(|level| level.len() > 3) {
        if let Some(other) = spellings.insert(loosened(level), level) {
            let (level, other) = (quoted(level), quoted(other));
            refuse!(
                "{source}: {name} has both {other} and {level}; spell them alike, or name it in --categorical if they are two levels"
            );
        }
    }
    Ok(false)
}

/// A spreadsheet's row of totals would pass for an observation, and a very influential one.
fn refuse_totals(table: &Table, label: Option<usize>) -> Result<()> {
    const SUMMARIES: [&str; 7] =
        ["total", "totals", "grand total", "sum", "mean", "average", "median"];
    const LAST_ROWS: usize = 5;
    for column in [0].into_iter().chain(label) {
        for row in table.rows.saturating_sub(LAST_ROWS)..table.rows {
            let text = table.text(row, column);
            let is_alone =
                || (0..table.rows).all(|other| other == row || table.text(other, column) != text);
            if SUMMARIES.contains(&text.trim_end_matches(':').to_lowercase().as_str()) && is_alone()
            {
                let advice = "looks like a summary of the other rows; name it in --ignore-rows, or rename it if it is data";
                return Err(table.failure(row, column, &format!("{} {advice}", quoted(text))));
            }
        }
    }
    Ok(())
}
