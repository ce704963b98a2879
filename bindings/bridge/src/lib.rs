//! What the R and Python packages share: keywords into [`larsen::Settings`], their tables into data
//! sets, and results into plain values. Each package only converts those to and from its own.

mod attend;
mod cells;
mod describe;
mod failure;
mod figure;
mod fit;
mod keywords;
mod object;
mod options;
mod predict;
mod read;
mod table;
mod training;
mod value;

use std::panic::{AssertUnwindSafe, catch_unwind};

pub use attend::{Attendant, describe_progress};
pub use cells::Cells;
pub use failure::{Failure, Result};
pub use keywords::Keywords;
pub use object::Object;
pub use table::{Layout, Table};
pub use value::Value;

use fit::Job;

/// What a package asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Verb {
    /// The path of a table, or of moments.
    Fit,
    /// Cross-validation, of a table or of each fold's moments.
    Tune,
    /// Stability selection.
    Select,
    /// A list of the moments of each of a table's `parts`, or of it all.
    Moments,
    /// The sum of some moments.
    Merge,
    /// For a table that comes in blocks: which of its `names` are in `ignore`.
    Ignored,
    /// Likewise: refuses the column `name` if its words' `counts` are those of labels.
    CheckLevels,
    /// An object's fields, but for its terms and a path's knots.
    Describe,
    /// The names of its terms.
    Terms,
    /// The path of a cross-validation, or a path with the other estimate.
    Path,
    /// A path's knots, by column.
    Knots,
    /// How a path's columns were centred, scaled and penalised.
    Scaling,
    /// How many steps along a path some positions lie.
    Steps,
    /// The model at a position.
    At,
    /// The coefficients at some positions.
    Coefficients,
    /// The other packages' parameters for a position.
    Equivalents,
    /// The predictions for a table, at some positions.
    Predict,
    /// Their errors.
    Score,
    /// A figure of some objects, or of predictions, as SVG.
    Draw,
    /// Writes an object, or some `text`, to a `file`.
    Save,
    /// Reads one.
    Load,
}

/// One call from a package.
pub struct Call<'a> {
    /// What it asks for.
    pub verb: Verb,
    /// The results that it is about.
    pub objects: Vec<Object>,
    /// The data, if it takes any.
    pub table: Option<Table<'a>>,
    /// Its options.
    pub keywords: Keywords,
}

impl Call<'_> {
    /// Answers it. During a long fit, `attendant` is called on this thread every so often.
    ///
    /// # Errors
    /// If the input is bad, or the attendant cancels. It never panics.
    pub fn answer(self, attendant: Attendant<'_>) -> Result<Value> {
        guarded(|| self.dispatch(attendant))
    }

    fn dispatch(self, attendant: Attendant<'_>) -> Result<Value> {
        let Self { verb, objects, table, keywords } = self;
        let only = || match &objects[..] {
            [only] => Ok(only),
            _ => Err(Failure::Type("expected one result".into())),
        };
        match verb {
            Verb::Fit => fit::run(Job::Path, table, &objects, keywords, attendant),
            Verb::Tune => fit::run(Job::Tune, table, &objects, keywords, attendant),
            Verb::Select => fit::run(Job::Select, table, &objects, keywords, attendant),
            Verb::Moments => fit::run(Job::Moments, table, &objects, keywords, attendant),
            Verb::Merge => fit::merge(&objects),
            Verb::Ignored => training::ignored(keywords).map(Value::Texts),
            Verb::CheckLevels => training::check_levels(keywords).map(|()| Value::Nothing),
            Verb::Describe => describe::fields(only()?),
            Verb::Terms => Ok(Value::Texts(only()?.terms().to_vec())),
            Verb::Path => read::path(only()?, keywords),
            Verb::Knots => describe::knots(only()?, keywords),
            Verb::Scaling => describe::scaling(only()?),
            Verb::Steps => read::steps(only()?, keywords),
            Verb::At => read::model(only()?, keywords),
            Verb::Coefficients => read::coefficients(only()?, keywords),
            Verb::Equivalents => read::equivalents(only()?, keywords),
            Verb::Predict => predict::predict(only()?, table, keywords),
            Verb::Score => predict::score(only()?, table, keywords),
            Verb::Draw => figure::draw(&objects, keywords).map(Value::Text),
            Verb::Save => object::save(objects.first(), keywords).map(|()| Value::Nothing),
            Verb::Load => object::load(keywords).map(Value::Object),
        }
    }
}

impl Object {
    /// What `pickle` and `saveRDS` keep: the saved format, with all that the object holds.
    ///
    /// # Errors
    /// If it would not load again.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        guarded(|| object::pickle(self))
    }

    /// The object that gave these bytes.
    ///
    /// # Errors
    /// If none did.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        guarded(|| object::unpickle(bytes))
    }
}

/// A fault of ours must not take the user's interpreter with it.
fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|cause| {
        let text = cause.downcast_ref::<String>().map(String::as_str);
        let text = text.or(cause.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(Failure::Value(format!("larsen failed, through a fault of its own: {text}")))
    })
}
