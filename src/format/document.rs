//! A saved file: a head of ordinary JSON, three blocks of bulk numbers, and a checksum of it all.

use std::io::Write;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::Value;

use super::blocks::{Base64Bytes, Block, Blocks, Bytes};
use super::flaw::{Flaw, ensure};
use super::head::{ChosenModel, Format, Head};
use super::model::ModelForm;
use super::names::NamesForm;
use super::path::PathForm;
use super::version::Version;
use super::{TuningForm, checksum, version_1};
use crate::atomic_file;
use crate::error::{Error, Result};
use crate::memory::fallibly;
use crate::path::{At, Model, Path};

/// What every version has in common. The head is read once its version is known.
#[derive(Serialize, Deserialize)]
struct Envelope<H, B> {
    #[serde(flatten)]
    head: H,
    coefficients: B,
    residuals: B,
    rotated_columns: B,
    checksum: u32,
}

/// A file that is ready to be written, and is known to load.
#[derive(Serialize)]
#[serde(transparent)]
pub(crate) struct Document<'a>(Envelope<Head, Block<'a>>);

/// What a file holds.
pub(crate) struct Contents {
    pub path: Path,
    pub tuning: Option<TuningForm>,
}

impl<'a> Document<'a> {
    pub fn new(path: &'a Path, cross_validation: Option<TuningForm>) -> Result<Self> {
        let choice = path.choice().map(|at| path.locate(at)).transpose();
        choice.map_err(|_| Error::Unsaveable("it holds no model in this estimate".into()))?;
        let (form, blocks) = fallibly(|| PathForm::of(path).map_err(Error::Unsaveable))?;
        let mut terms = NamesForm::of(&path.scaling.names);
        if let Some(means) = terms.imputed.as_mut().filter(|_| !path.is_kept()) {
            // The means of columns that no model uses say more about the rows than is needed.
            let is_used =
                |j: usize| path.stand_ins.iter().any(|(_, model)| model.coefficients[j] != 0.0);
            (0..means.len()).filter(|&j| !is_used(j)).for_each(|j| means[j] = 0.0);
        }
        let chosen =
            |(at, model): &(At, Model)| ChosenModel { position: *at, model: ModelForm::of(model) };
        let head = Head {
            format: Format::Larsen,
            version: Version::CURRENT,
            lambda2: path.lambda2(),
            method: path.method(),
            penalty: path.penalty_kind(),
            estimate: path.estimate(),
            choice: path.choice(),
            metadata: path.metadata().clone(),
            terms,
            path: path.is_kept().then_some(form),
            models: path.stand_ins.iter().map(chosen).collect(),
            cross_validation,
        };
        let checksum = sign(&head, &blocks).map_err(Error::Unsaveable)?;
        let [coefficients, residuals, rotated_columns] = blocks;
        Ok(Self(Envelope { head, coefficients, residuals, rotated_columns, checksum }))
    }

    pub fn save(&self, file: &std::path::Path) -> Result<()> {
        let Envelope { head, coefficients, residuals, rotated_columns, checksum } = &self.0;
        let [coefficients, residuals, rotated_columns] =
            [coefficients, residuals, rotated_columns].map(|block| Bytes(block));
        let envelope =
            Envelope { head, coefficients, residuals, rotated_columns, checksum: *checksum };
        atomic_file::write(file, |writer| {
            envelope.serialize(&mut serde_json::Serializer::with_formatter(
                &mut *writer,
                Base64Bytes,
            ))?;
            writer.write_all(b"\n")
        })
    }
}

/// The checksum, provided that the head passes what the loader will ask of it. JSON has `null`
/// for an infinity, and its readers limit nesting.
fn sign(head: &Head, blocks: &Blocks<'_>) -> Result<u32, Flaw> {
    let metadata = serde_json::to_vec(&[&head.metadata]).map_err(shortened)?;
    serde_json::from_slice::<Value>(&metadata).map_err(|_| "the metadata is nested too deeply")?;
    let value = serde_json::to_value(head).map_err(shortened)?;
    let checksum = checksum::of(&value, blocks);
    Head::deserialize(value).map_err(|_| "a number is not finite")?.validate(blocks)?;
    Ok(checksum)
}

/// serde quotes what it could not read, which may be very long.
fn shortened(error: impl ToString) -> Flaw {
    error.to_string().chars().take(200).collect()
}

impl Envelope<Value, Block<'_>> {
    fn open(self) -> Result<Contents, Flaw> {
        let blocks = [self.coefficients, self.residuals, self.rotated_columns];
        let version = Version::deserialize(&self.head["version"]).map_err(shortened)?;
        let (checksum, head) = if version == Version::FIRST {
            let old = version_1::Head::deserialize(self.head).map_err(shortened)?;
            (old.checksum(&blocks), old.upgrade(&blocks))
        } else {
            (checksum::of(&self.head, &blocks), Head::deserialize(self.head).map_err(shortened)?)
        };
        head.validate(&blocks)?;
        // The fuzzer would never get altered numbers past a checksum.
        ensure(checksum == self.checksum || cfg!(fuzzing), "it does not match its checksum")?;

        let names = head.terms.into_names()?;
        let kind = (head.method, head.penalty);
        let model =
            |chosen: ChosenModel| (chosen.position, chosen.model.into_model(names.clone(), kind));
        let path = match head.path {
            Some(form) => form.into_path(names, head.lambda2, kind, head.estimate, blocks),
            None => Path::withheld(head.models.into_iter().map(model).collect(), head.estimate),
        };
        let mut path = path.with_metadata(head.metadata);
        if let Some(at) = head.choice {
            path = path.with_choice(at).map_err(shortened)?;
        }
        Ok(Contents { path, tuning: head.cross_validation })
    }
}

impl Contents {
    pub fn load(file: &std::path::Path) -> Result<Self> {
        fallibly(|| Self::read(file))
    }

    fn read(file: &std::path::Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            format: Format,
            version: u64,
        }

        let bytes = std::fs::read(file).map_err(Error::io(file))?;
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let envelope =
            serde_json::from_slice::<Envelope<Value, Block<'_>>>(bytes).map_err(shortened);
        envelope.and_then(Envelope::open).map_err(|cause| match serde_json::from_slice(bytes) {
            Ok(Header { format: Format::Larsen, version }) if Version::is_newer(version) => {
                Error::NewerFormat { file: file.to_owned(), version }
            }
            _ => Error::Damaged { file: file.to_owned(), cause },
        })
    }
}

impl<'de> Deserialize<'de> for Contents {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Envelope::<Value, Block<'_>>::deserialize(deserializer)?.open().map_err(de::Error::custom)
    }
}

impl Path {
    /// Saves the path as JSON. The file is replaced in one step, so a crash or a full disk leaves
    /// the old one whole. One that cannot be renamed over, such as a mount, is overwritten from a
    /// finished draft, which is safe from a full disk alone.
    ///
    /// A saved path holds no row of the data, but it does hold cross-products, from which much can
    /// be learned about wide data. Share a [`Model`](crate::Model) instead. Saving a wide path costs
    /// least if it was fitted [for that](crate::ElasticNet::for_saving).
    ///
    /// # Errors
    /// If the file cannot be written, or [would not load](Error::Unsaveable).
    ///
    /// ```
    /// use larsen::{At, ElasticNet, Path};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let file = folder.path().join("diabetes.json");
    /// let path = ElasticNet::new(0.1).fit(&larsen::diabetes())?;
    /// path.save(&file)?;
    /// assert_eq!(Path::load(&file)?.at(At::Fraction(0.5))?, path.at(At::Fraction(0.5))?);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn save(&self, file: impl AsRef<std::path::Path>) -> Result<()> {
        Document::new(self, None)?.save(file.as_ref())
    }

    /// Loads a saved path, or the refitted path of a saved cross-validation, as far as that was
    /// [kept](Self::is_kept).
    ///
    /// # Errors
    /// If the file cannot be read, is damaged, or is from a newer release.
    pub fn load(file: impl AsRef<std::path::Path>) -> Result<Self> {
        Ok(Contents::load(file.as_ref())?.path)
    }
}

impl Model {
    /// Saves the [pruned](Self::pruned) model as JSON: the intercept, the terms that it uses and
    /// how to make them from a table, and nothing from which rows can be rebuilt.
    ///
    /// # Errors
    /// As for [`Path::save`].
    ///
    /// ```
    /// use larsen::{At, ElasticNet, Model};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let file = folder.path().join("model.json");
    /// let data = larsen::diabetes();
    /// let model = ElasticNet::new(0.1).fit(&data)?.at(At::Variables(3))?;
    /// model.save(&file)?;
    /// let loaded = Model::load(&file)?;
    /// assert_eq!(loaded.names(), ["bmi", "map", "ltg"]);
    /// assert_eq!(loaded.predict(data.x())?, model.predict(data.x())?);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn save(&self, file: impl AsRef<std::path::Path>) -> Result<()> {
        self.to_path().save(file)
    }

    /// Loads a saved model, or the chosen one of a saved path or cross-validation.
    ///
    /// # Errors
    /// As for [`Path::load`], and if the file holds a path with no [choice](Path::choice).
    pub fn load(file: impl AsRef<std::path::Path>) -> Result<Self> {
        let path = Path::load(&file)?;
        path.at(path.choice().ok_or_else(|| Error::NoChoice { file: file.as_ref().into() })?)
    }

    /// What its file holds: a path that is not [kept](Path::is_kept), whose
    /// choice is the pruned model.
    pub fn to_path(&self) -> Path {
        let at = At::Step(self.step);
        let mut path = Path::withheld(vec![(at, self.pruned())], self.estimate);
        path.choice = Some(at);
        path.with_metadata(self.metadata().clone())
    }
}

impl Serialize for Path {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Document::new(self, None).map_err(ser::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Path {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Contents::deserialize(deserializer)?.path)
    }
}
