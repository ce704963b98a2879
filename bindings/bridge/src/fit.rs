//! The calls that fit data.

use larsen::{CrossValidation, ElasticNet, Moments, Settings, StabilitySelection, Tuned};

use crate::attend::{Attendant, Watch, attended};
use crate::failure::{Failure, Result};
use crate::keywords::{Ids, Keywords};
use crate::object::{Object, Tuning};
use crate::options::{self, Splitting};
use crate::table::{self, Table};
use crate::training::{Roles, Training};
use crate::value::{Value, record};

/// An exact path of up to so many columns and multiplications is over before anyone could interrupt it.
const BRIEF_COLUMNS: usize = 5000;
const BRIEF_WORK: f64 = 3e8;
/// Reading a value takes as long as so many multiplications.
const READING_COST: f64 = 40.0;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Job {
    Path,
    Tune,
    Select,
    Moments,
}

struct Request {
    job: Job,
    settings: Settings,
    splitting: Splitting,
    keep_path: Option<bool>,
    /// For moments, each row's part.
    parts: Option<Vec<usize>>,
}

pub(crate) fn run(
    job: Job,
    table: Option<Table<'_>>,
    objects: &[Object],
    mut keywords: Keywords,
    attendant: Attendant<'_>,
) -> Result<Value> {
    let mut request = Request::new(job, &mut keywords)?;
    if !objects.is_empty() && matches!(job, Job::Path | Job::Tune) {
        keywords.finish()?;
        return attended(false, attendant, |watch| request.on_moments(objects, watch));
    }
    let table = table::required(table)?;
    let parts = request.parts.clone().map(|parts| ("parts", Value::counts(parts)));
    let roles = Roles::new(&mut keywords, request.splitting.ids.take().or(parts))?;
    keywords.finish()?;
    attended(request.is_brief(&table) && roles.categories().next().is_none(), attendant, |watch| {
        request.on_rows(table, roles, watch)
    })
}

impl Request {
    fn new(job: Job, keywords: &mut Keywords) -> Result<Self> {
        let mut settings = options::resources(keywords)?;
        let (mut splitting, mut keep_path, mut parts) = (Splitting::none(), None, None);
        if job != Job::Moments {
            options::estimator(keywords, &mut settings)?;
        }
        match job {
            Job::Path => {}
            Job::Tune => {
                (splitting, keep_path) =
                    (options::tuning(keywords, &mut settings)?, keywords.get("keep_path")?)
            }
            Job::Select => splitting = options::selecting(keywords, &mut settings)?,
            Job::Moments => parts = keywords.get("parts")?,
        }
        Ok(Self { job, settings, splitting, keep_path, parts })
    }

    fn is_brief(&self, table: &Table<'_>) -> bool {
        let (n, p) = (table.rows as f64, table.width() as f64);
        matches!(self.job, Job::Path | Job::Moments)
            && !self.settings.penalty.is_on_grid()
            && table.width() <= BRIEF_COLUMNS
            && !table.has_levels()
            && n * p * (n.min(p) + READING_COST) <= BRIEF_WORK
    }

    fn net(&self, watch: &Watch) -> ElasticNet {
        ElasticNet::from(self.settings.clone()).cancel_on(&watch.cancel)
    }

    fn cross_validation(&self, watch: &Watch) -> CrossValidation {
        CrossValidation::from(self.settings.clone()).estimator(self.net(watch))
    }

    fn tuned(&self, tuned: Tuned, observed: Vec<Option<f64>>) -> Value {
        let keeps_path = self.keep_path.unwrap_or(tuned.keeps_path());
        Object::Tuned(Tuning { tuned: tuned.keep_path(keeps_path), observed }.into()).into()
    }

    fn on_rows(mut self, table: Table<'_>, roles: Roles, watch: &Watch) -> Result<Value> {
        let mut training = roles.read(table, self.settings.memory_limit)?;
        let ids = training.ids.take();
        if self.job == Job::Moments {
            return self.moments(&training, ids, watch);
        }
        let (data, report) = (training.dataset()?, |progress| watch.report(progress));
        // So that the command's `score` knows the response.
        let metadata = training
            .response
            .as_ref()
            .map(|name| serde_json::json!({ "table": { "response": name } }));
        self.settings.folds = self.splitting.folds(ids);
        Ok(match self.job {
            Job::Tune => {
                let tuned = self.cross_validation(watch).run_with_progress(&data, report)?;
                let tuned = tuned.with_metadata(metadata.unwrap_or_default());
                if tuned.predictions().is_empty() {
                    return Ok(self.tuned(tuned, Vec::new()));
                }
                let predictions = training.by_row(tuned.predictions().iter().copied());
                self.tuned(
                    tuned.with_predictions(predictions),
                    training.by_row(training.y.iter().copied().map(Some)),
                )
            }
            Job::Select => {
                let selection =
                    StabilitySelection::from(self.settings.clone()).estimator(self.net(watch));
                Object::Stability(selection.run_with_progress(&data, report)?.into()).into()
            }
            _ => Object::Path(
                self.net(watch)
                    .fit_with_progress(&data, report)?
                    .with_metadata(metadata.unwrap_or_default()),
            )
            .into(),
        })
    }

    /// A block of a larger table may have no row that counts, and then has no parts.
    fn moments(
        mut self,
        training: &Training<'_>,
        ids: Option<Ids>,
        watch: &Watch,
    ) -> Result<Value> {
        let mut parts = self.parts.take().unwrap_or(vec![0]);
        parts.sort_unstable();
        parts.dedup();
        let each = match ids {
            _ if training.is_empty() => Vec::new(),
            Some(ids) => self.net(watch).moments_by(&training.dataset()?, &ids.0)?,
            None => vec![(0, self.net(watch).moments(&training.dataset()?)?)],
        };
        let part = |(id, own): (usize, Moments)| record! { part: parts[id], moments: Object::Moments(own.into()) };
        Ok(Value::List(each.into_iter().map(part).collect()))
    }

    fn on_moments(mut self, objects: &[Object], watch: &Watch) -> Result<Value> {
        if self.job == Job::Path {
            let path = match objects {
                [only] => self.net(watch).fit_moments(only.moments()?),
                folds => self.net(watch).fit_moments(&sum(folds)?),
            };
            return Ok(Object::Path(path?).into());
        }
        self.splitting.check_for_moments(objects.len())?;
        self.settings.folds = self.splitting.folds(None);
        let folds = objects.iter().map(|own| own.moments().cloned()).collect::<Result<Vec<_>>>()?;
        Ok(self.tuned(self.cross_validation(watch).run_moments(&folds)?, Vec::new()))
    }
}

pub(crate) fn merge(objects: &[Object]) -> Result<Value> {
    Ok(Object::Moments(sum(objects)?.into()).into())
}

fn sum(objects: &[Object]) -> Result<Moments> {
    let [first, others @ ..] = objects else {
        return Err(Failure::Value("there is no row".into()));
    };
    let mut all = first.moments()?.clone();
    others.iter().try_for_each(|other| Ok::<_, Failure>(all.merge(other.moments()?)?))?;
    Ok(all)
}
