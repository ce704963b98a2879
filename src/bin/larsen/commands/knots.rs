//! `larsen knots`.

use larsen::{Knot, Path};
use serde::Serialize;

use super::Session;
use crate::args::{Format, KnotsArgs};
use crate::failure::Result;
use crate::report::{Streamed, abridged, cells, write_aligned, write_csv, write_json};

#[derive(Serialize)]
struct Report<'a, Knots> {
    lambda2: f64,
    estimate: larsen::Estimate,
    stop: larsen::Stop,
    noise_variance: Option<f64>,
    knots: &'a Knots,
}

#[derive(Serialize)]
struct NamedKnot<'a> {
    step: usize,
    penalty: f64,
    l1_norm: f64,
    fraction: f64,
    variables: usize,
    df: f64,
    rss: f64,
    r2: f64,
    cp: Option<f64>,
    aic: Option<f64>,
    bic: Option<f64>,
    gcv: Option<f64>,
    entered: Vec<&'a str>,
    left: Vec<&'a str>,
}

impl Session<'_> {
    pub fn knots(&mut self, args: &KnotsArgs) -> Result<()> {
        self.print_knots(&args.estimate.apply(&Path::load(&args.path)?))
    }

    pub(super) fn print_knots(&mut self, path: &Path) -> Result<()> {
        super::require_kept(path)?;
        let names =
            |columns: Vec<usize>| columns.into_iter().map(|j| path.names()[j].as_str()).collect();
        let knots = path.knots().map(|knot| {
            let Knot {
                step,
                penalty,
                l1_norm,
                fraction,
                variables,
                df,
                rss,
                r2,
                cp,
                aic,
                bic,
                gcv,
                entered,
                left,
                ..
            } = knot;
            NamedKnot {
                step,
                penalty,
                l1_norm,
                fraction,
                variables,
                df,
                rss,
                r2,
                cp,
                aic,
                bic,
                gcv,
                entered: names(entered),
                left: names(left),
            }
        });
        match self.format {
            Format::Json => {
                let (lambda2, estimate, stop, noise_variance) =
                    (path.lambda2(), path.estimate(), path.stop(), path.noise_variance());
                write_json(
                    self.out,
                    &Report {
                        lambda2,
                        estimate,
                        stop,
                        noise_variance,
                        knots: &Streamed::new(knots),
                    },
                )?;
            }
            Format::Csv => {
                let header = cells![
                    "step",
                    "penalty",
                    "l1_norm",
                    "fraction",
                    "variables",
                    "df",
                    "rss",
                    "r2",
                    "cp",
                    "aic",
                    "bic",
                    "gcv",
                    "entered",
                    "left"
                ];
                let row = |k: NamedKnot<'_>| {
                    cells![
                        k.step,
                        k.penalty,
                        k.l1_norm,
                        k.fraction,
                        k.variables,
                        k.df,
                        k.rss,
                        k.r2,
                        k.cp,
                        k.aic,
                        k.bic,
                        k.gcv,
                        k.entered.join(" | "),
                        k.left.join(" | ")
                    ]
                };
                write_csv(self.out, header, knots.map(row))?;
            }
            Format::Table => {
                let (knots, has_cp): (Vec<_>, _) =
                    (knots.collect(), path.noise_variance().is_some());
                let row = |index: usize| {
                    let k = &knots[index];
                    let moves = k
                        .left
                        .iter()
                        .map(|name| format!("-{name}"))
                        .chain(k.entered.iter().map(|name| format!("+{name}")));
                    let moves = moves.collect::<Vec<_>>().join(" ");
                    cells![
                        k.step,
                        k.penalty,
                        k.l1_norm,
                        k.fraction,
                        k.variables,
                        k.df,
                        k.r2,
                        if has_cp { k.cp } else { k.gcv },
                        moves
                    ]
                };
                let header = cells![
                    "step",
                    "penalty",
                    "L1 norm",
                    "fraction",
                    "variables",
                    "df",
                    "R2",
                    if has_cp { "Cp" } else { "GCV" },
                    "change"
                ];
                let rows: Vec<_> =
                    abridged(knots.len()).into_iter().map(|index| index.map(row)).collect();
                write_aligned(self.out, &header, &rows)?;
            }
        }
        Ok(())
    }
}
