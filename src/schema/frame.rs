//! A table of typed columns, as a program hands it over.

use std::collections::{HashMap, HashSet};

use crate::error::{Error, Result, check_count};

/// Named columns of numbers or of levels, either of which may have gaps.
///
/// A fit on its [encoding](Self::encode) remembers how the columns became terms. Its models then
/// predict from any frame that has the columns they use, in any order.
///
/// ```
/// use larsen::{At, Dataset, ElasticNet, Encoding, Frame};
///
/// let houses = Frame::new(5)
///     .numbers("area", &[50.0, 60.0, f64::NAN, 80.0, 90.0])?
///     .levels("roof", ["tile", "slate", "tile", "slate", "tile"].map(Some))?;
/// let x = houses.encode(&Encoding::new().impute(true))?;
/// let path = ElasticNet::new(0.0).fit(&Dataset::from_encoded(&x, &[100.0, 130.0, 140.0, 170.0, 180.0])?)?;
/// assert_eq!(path.names(), ["area", "roof=tile"]);
///
/// let new = Frame::new(1).levels("roof", [Some("slate")])?.numbers("area", &[70.0])?;
/// assert!((path.at(At::Fraction(1.0))?.predict_frame(&new)?[0] - 150.0).abs() < 1e-9);
/// # Ok::<(), larsen::Error>(())
/// ```
#[must_use]
pub struct Frame<'a> {
    pub(super) rows: usize,
    pub(super) columns: Vec<(String, Cells<'a>)>,
}

pub(super) type Fill<'a> = Box<dyn Fn(&mut [f64]) + Send + Sync + 'a>;

pub(super) enum Cells<'a> {
    Numbers(Fill<'a>),
    /// The distinct levels as they were given or first appear, and each row's index among them.
    Levels(Vec<String>, Vec<Option<usize>>),
}

impl<'a> Frame<'a> {
    /// A frame of so many rows, with no column yet.
    pub fn new(rows: usize) -> Self {
        Self { rows, columns: Vec::new() }
    }

    /// Borrows a column of numbers, in which NaN or an infinity is a gap.
    ///
    /// # Errors
    /// Unless there is one per row.
    pub fn numbers(self, name: impl Into<String>, values: &'a [f64]) -> Result<Self> {
        check_count("numbers in a column, one per row", self.rows, values.len())?;
        Ok(self.numbers_with(name, |out| out.copy_from_slice(values)))
    }

    /// The same for numbers that do not lie together: `fill` writes them when they are wanted.
    pub fn numbers_with(
        mut self,
        name: impl Into<String>,
        fill: impl Fn(&mut [f64]) + Send + Sync + 'a,
    ) -> Self {
        self.columns.push((name.into(), Cells::Numbers(Box::new(fill))));
        self
    }

    /// Adds a category, in which `None` is a gap. Two levels are the same only if their text is.
    ///
    /// # Errors
    /// Unless there is one level per row.
    pub fn levels(
        mut self,
        name: impl Into<String>,
        cells: impl IntoIterator<Item = Option<impl AsRef<str>>>,
    ) -> Result<Self> {
        let (mut levels, mut known) = (Vec::new(), HashMap::new());
        let mut code = |level: &str| match known.get(level) {
            Some(&code) => code,
            None => {
                levels.push(level.to_owned());
                *known.entry(level.to_owned()).or_insert(levels.len() - 1)
            }
        };
        let codes: Vec<_> = cells.into_iter().map(|cell| Some(code(cell?.as_ref()))).collect();
        check_count("levels in a column, one per row", self.rows, codes.len())?;
        self.columns.push((name.into(), Cells::Levels(levels, codes)));
        Ok(self)
    }

    /// Adds a category as its levels and each row's index among them, as R and pandas keep one. A level
    /// that no row has still gets its term, so that blocks of one table have the same terms.
    ///
    /// # Errors
    /// Unless the levels are distinct, and there is one index within them, or gap, per row.
    pub fn coded(
        mut self,
        name: impl Into<String>,
        levels: Vec<String>,
        codes: Vec<Option<usize>>,
    ) -> Result<Self> {
        let name = name.into();
        check_count("levels in a column, one per row", self.rows, codes.len())?;
        let mut distinct = HashSet::with_capacity(levels.len());
        if let Some(level) = levels.iter().find(|level| !distinct.insert(*level)) {
            return Err(Error::DuplicateName(format!("{name}={level}")));
        }
        if let Some(&code) = codes.iter().flatten().find(|&&code| code >= levels.len()) {
            let expected = format!("below {}, the number of levels", levels.len());
            return Err(Error::out_of_range(format!("a code of {name:?}"), code as f64, expected));
        }
        self.columns.push((name, Cells::Levels(levels, codes)));
        Ok(self)
    }

    /// The number of rows.
    pub fn nrows(&self) -> usize {
        self.rows
    }

    pub(super) fn by_name(&self) -> Result<HashMap<&str, &Cells<'a>>> {
        let mut found = HashMap::with_capacity(self.columns.len());
        match self.columns.iter().find(|(name, cells)| found.insert(name.as_str(), cells).is_some())
        {
            Some((name, _)) => Err(Error::DuplicateName(name.clone())),
            None => Ok(found),
        }
    }
}

impl std::fmt::Debug for Frame<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Frame")
            .field("nrows", &self.rows)
            .field("ncols", &self.columns.len())
            .finish()
    }
}
