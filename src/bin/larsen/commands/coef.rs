//! `larsen coef`.

use larsen::{At, Convention, Model, Path, Scale};
use serde::Serialize;

use super::{Place, Session, describe};
use crate::args::{CoefArgs, Format};
use crate::failure::{Failure, Result, counted};
use crate::report::{
    Cell, Streamed, abridged, cells, rounded, write_aligned, write_csv, write_json,
};

/// A table has a column for each of up to this many positions, and a row for each of more.
const POSITION_COLUMNS: usize = 6;
const TERM_COLUMNS: usize = 10;
const TERM_ROWS: usize = 40;
const LONG_ROWS: usize = 1000;

#[derive(Serialize)]
struct Report<'a, Solutions> {
    lambda2: f64,
    estimate: larsen::Estimate,
    terms: &'a [String],
    solutions: Solutions,
}

#[derive(Serialize)]
struct Solution {
    #[serde(flatten)]
    place: Place,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    equivalents: Vec<Convention>,
    intercept: f64,
    coefficients: Vec<f64>,
}

#[derive(Serialize)]
struct Entries<List> {
    entries: List,
}

#[derive(Serialize)]
struct Entry {
    #[serde(flatten)]
    place: Place,
    term: String,
    coefficient: f64,
}

impl Solution {
    /// The position, by name, in every form that it has.
    fn position(&self) -> Vec<(&'static str, f64)> {
        let own = Place::NAMES.into_iter().zip(self.place.values());
        let others = self.equivalents.iter().flat_map(|convention| match *convention {
            Convention::Glmnet { alpha, lambda } => {
                vec![("glmnet_alpha", alpha), ("glmnet_lambda", lambda)]
            }
            Convention::Sklearn { alpha, l1_ratio } => {
                vec![("sklearn_alpha", alpha), ("sklearn_l1_ratio", l1_ratio)]
            }
            Convention::SklearnScaled { alpha, l1_ratio } => {
                vec![("sklearn_scaled_alpha", alpha), ("sklearn_scaled_l1_ratio", l1_ratio)]
            }
            _ => Vec::new(),
        });
        own.chain(others).collect()
    }
}

impl Session<'_> {
    pub fn coef(&mut self, args: &CoefArgs) -> Result<()> {
        let path = args.estimate.apply(&args.position.path_of(&larsen::Saved::load(&args.path)?)?);
        let positions = if args.all_knots { Vec::new() } else { args.position.on(&path)? };
        if positions.is_empty() {
            super::require_kept(&path)?;
        }
        // Whatever can fail does so before anything is printed.
        let chosen = path.models_at(positions.iter().copied())?;
        if args.scale == Scale::SampleSd && path.count() <= 1.0 {
            return Err(Failure::Usage(format!(
                "n, the rows or the sum of their counts, is {}, which leaves no n − 1; use population-sd",
                rounded(path.count())
            )));
        }
        if args.equivalents {
            path.equivalents(At::Step(0.0))?;
        }
        let solution = |model: &Model| Solution {
            place: Place::of(model),
            equivalents: args
                .equivalents
                .then(|| path.equivalents(At::Penalty(model.penalty())).ok())
                .flatten()
                .unwrap_or_default(),
            intercept: model.intercept(),
            coefficients: model.coefficients_in(args.scale).data.into(),
        };
        let every_knot = positions.is_empty().then(|| path.models());
        let mut models = chosen.chain(every_knot.into_iter().flatten());
        if args.long {
            return self.print_long(models, args.scale);
        }
        let solutions = models.by_ref().map(|model| solution(&model));

        match self.format {
            Format::Json => {
                let (lambda2, estimate, terms) = (path.lambda2(), path.estimate(), path.names());
                write_json(
                    self.out,
                    &Report { lambda2, estimate, terms, solutions: Streamed::new(solutions) },
                )?;
            }
            Format::Csv => {
                let mut solutions = solutions.peekable();
                let position = solutions
                    .peek()
                    .map_or(Vec::new(), Solution::position)
                    .into_iter()
                    .map(|(name, _)| name);
                let header = position
                    .chain(["(intercept)"])
                    .chain(path.names().iter().map(String::as_str))
                    .map(Cell::from);
                let row = |solution: Solution| {
                    let position = solution.position().into_iter().map(|(_, value)| value);
                    position
                        .chain([solution.intercept])
                        .chain(solution.coefficients)
                        .map(Cell::from)
                        .collect()
                };
                write_csv(self.out, header.collect(), solutions.map(row))?;
            }
            Format::Table if (1..=POSITION_COLUMNS).contains(&positions.len()) => {
                let models: Vec<Model> = models.collect();
                let solutions: Vec<Solution> = models.iter().map(solution).collect();
                self.print_by_term(&positions, &models, &solutions)?;
            }
            Format::Table => {
                let model = |index: usize| {
                    path.at(positions.get(index).copied().unwrap_or(At::Step(index as f64)))
                };
                let shown =
                    abridged(if positions.is_empty() { path.steps() + 1 } else { positions.len() })
                        .into_iter();
                let models = shown
                    .map(|index| index.map(model).transpose())
                    .collect::<larsen::Result<Vec<_>>>()?;
                let solutions: Vec<_> =
                    models.iter().map(|model| model.as_ref().map(solution)).collect();
                self.print_by_position(path.names(), &solutions)?;
            }
        }
        Ok(())
    }

    fn print_long(&mut self, models: impl Iterator<Item = Model>, scale: Scale) -> Result<()> {
        let entries = models.flat_map(|model| {
            let (place, coefficients) = (Place::of(&model), model.coefficients_in(scale));
            let entry = |term: &str, coefficient| Entry { place, term: term.into(), coefficient };
            let terms = by_size(std::slice::from_ref(&model)).into_iter();
            let terms = terms.map(|j| entry(&model.names()[j], coefficients[j]));
            [entry("(intercept)", model.intercept())].into_iter().chain(terms).collect::<Vec<_>>()
        });
        let header = [&Place::NAMES.map(Cell::from)[..], &cells!["term", "coefficient"]].concat();
        let row = |Entry { place, term, coefficient }| {
            [&place.values().map(Cell::from)[..], &cells![term, coefficient]].concat()
        };
        Ok(match self.format {
            Format::Json => write_json(self.out, &Entries { entries: Streamed::new(entries) }),
            Format::Csv => write_csv(self.out, header, entries.map(row)),
            Format::Table => {
                let mut rows: Vec<_> = entries.take(LONG_ROWS + 1).map(row).map(Some).collect();
                rows.iter_mut().skip(LONG_ROWS).for_each(|row| *row = None);
                write_aligned(self.out, &header, &rows)
            }
        }?)
    }

    fn print_by_term(
        &mut self,
        positions: &[At],
        models: &[Model],
        solutions: &[Solution],
    ) -> Result<()> {
        let header: Vec<Cell<'_>> = ["term".to_owned()]
            .into_iter()
            .chain(positions.iter().copied().map(describe))
            .map(Cell::from)
            .collect();
        let row = |name: &str, value: &dyn Fn(&Solution) -> f64| {
            Some(
                [Cell::from(name.to_owned())]
                    .into_iter()
                    .chain(solutions.iter().map(|s| value(s).into()))
                    .collect::<Vec<_>>(),
            )
        };
        let names = models[0].names();
        let (terms, left_out) = if names.len() <= TERM_ROWS {
            ((0..names.len()).collect(), 0)
        } else {
            largest_terms(models)
        };
        let mut rows = vec![row("(intercept)", &|solution| solution.intercept)];
        rows.extend(terms.iter().map(|&j| row(&names[j], &|solution| solution.coefficients[j])));
        rows.push(Some(Vec::new()));
        let position = solutions[0].position().into_iter().enumerate();
        rows.extend(
            position.map(|(index, (name, _))| row(name, &|solution| solution.position()[index].1)),
        );
        write_aligned(self.out, &header, &rows)?;
        if terms.len() < names.len() {
            let zeros = names.len() - terms.len() - left_out;
            writeln!(
                self.out,
                "\nNot shown: {zeros} that are 0, and {left_out} smaller; --format csv gives every term."
            )?;
        }
        Ok(())
    }

    fn print_by_position(
        &mut self,
        names: &[String],
        solutions: &[Option<Solution>],
    ) -> Result<()> {
        let shown = || solutions.iter().flatten();
        let mut terms: Vec<usize> = (0..names.len()).collect();
        if terms.len() > TERM_COLUMNS {
            terms.sort_by_cached_key(|&j| {
                shown().take_while(|solution| solution.coefficients[j] == 0.0).count()
            });
            terms.truncate(TERM_COLUMNS);
        }
        let position = |solution: &Solution| {
            solution
                .position()
                .into_iter()
                .filter(|(name, _)| !["penalty", "l1_norm"].contains(name))
        };
        let titles =
            shown().take(1).flat_map(position).map(|(name, _)| name).chain(["(intercept)"]);
        let header: Vec<Cell<'_>> =
            titles.chain(terms.iter().map(|&j| names[j].as_str())).map(Cell::from).collect();
        let row = |solution: &Solution| {
            let values = position(solution).map(|(_, value)| value).chain([solution.intercept]);
            values.chain(terms.iter().map(|&j| solution.coefficients[j])).map(Cell::from).collect()
        };
        write_aligned(
            self.out,
            &header,
            &solutions.iter().map(|solution| solution.as_ref().map(row)).collect::<Vec<_>>(),
        )?;
        if terms.len() < names.len() {
            writeln!(
                self.out,
                "\nThese are the first {} of {} terms to enter; --format csv gives them all.",
                terms.len(),
                names.len()
            )?;
        }
        Ok(())
    }

    /// A chosen model's variables, the largest first.
    pub(super) fn print_selected(&mut self, path: &Path, at: At) -> Result<()> {
        let (model, variables) = (path.at(at)?, path.variables_at(at)?);
        let (terms, left_out) = largest_terms(std::slice::from_ref(&model));
        let others = match (terms.len() + left_out).saturating_sub(variables) {
            0 => String::new(),
            count => format!(" and {count} unpenalised"),
        };
        let (size, penalty) = (counted(variables, "variable"), rounded(model.penalty()));
        writeln!(self.out, "The chosen model has {size}{others}, at penalty {penalty}:\n")?;
        let per_sd = model.coefficients_in(Scale::PopulationSd);
        let mut rows = vec![Some(cells!["(intercept)", model.intercept()])];
        rows.extend(
            terms.iter().map(|&j| {
                Some(cells![model.names()[j].as_str(), model.coefficients()[j], per_sd[j]])
            }),
        );
        write_aligned(self.out, &cells!["term", "coefficient", "per SD"], &rows)?;
        if left_out > 0 {
            writeln!(
                self.out,
                "… and {left_out} smaller; with --output, `larsen coef --format csv` gives them all."
            )?;
        }
        Ok(())
    }
}

/// The selected terms, the largest in standardised units first.
fn by_size(models: &[Model]) -> Vec<usize> {
    let standardized = models.iter().map(|model| model.coefficients_in(Scale::UnitNorm).abs());
    let sizes = standardized.reduce(|largest, other| largest.sup(&other)).unwrap_or_default();
    let mut terms: Vec<usize> = (0..sizes.len()).filter(|&j| sizes[j] > 0.0).collect();
    terms.sort_by(|&a, &b| sizes[b].total_cmp(&sizes[a]));
    terms
}

/// As many of those as a table shows, and how many more there are.
fn largest_terms(models: &[Model]) -> (Vec<usize>, usize) {
    let mut terms = by_size(models);
    let left_out = terms.len().saturating_sub(TERM_ROWS);
    terms.truncate(TERM_ROWS);
    (terms, left_out)
}
