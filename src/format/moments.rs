//! The serialised form of moments.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::names::NamesForm;
use super::version::Version;
use crate::design::{Mean, Moments, Sample, check_finite_column};
use crate::error::{Result, check_count};
use crate::numeric::Dense;
use crate::schema::Names;

/// A mean is saved as its rounded value and the remainder, which keeps its precision and shows no
/// row's own value.
#[derive(Serialize, Deserialize)]
struct MomentsForm {
    version: Version,
    #[serde(flatten)]
    terms: NamesForm,
    count: f64,
    /// Version 1 has none, since its weights were counts.
    weight: Option<f64>,
    rows: Option<usize>,
    means: Vec<f64>,
    mean_remainders: Vec<f64>,
    /// Each column from its diagonal entry down.
    cross_products: Vec<Vec<f64>>,
}

impl MomentsForm {
    fn of(moments: &Moments) -> Self {
        let rounded = |mean: &Mean| Mean::exactly(mean.value());
        let columns = moments.products.columns().enumerate();
        Self {
            version: Version::CURRENT,
            terms: NamesForm::of(&moments.names),
            count: moments.sample.count,
            weight: Some(moments.sample.weight),
            rows: moments.sample.rows,
            means: moments.means.iter().map(|mean| mean.value()).collect(),
            mean_remainders: moments.means.iter().map(|mean| mean.minus(rounded(mean))).collect(),
            cross_products: columns.map(|(j, column)| column[j..].to_vec()).collect(),
        }
    }

    fn into_moments(self, names: Names) -> Result<Moments> {
        let size = names.len() + 1;
        check_count("means", size, self.means.len())?;
        check_count("mean remainders", size, self.mean_remainders.len())?;
        check_count("columns of cross-products", size, self.cross_products.len())?;
        for (j, column) in self.cross_products.iter().enumerate() {
            check_count("cross-products in a column", size - j, column.len())?;
            check_finite_column("the cross-products", column, j)?;
        }
        let mut products = Dense::zeros(size, size);
        for (j, (column, saved)) in products.columns_mut().zip(&self.cross_products).enumerate() {
            column[j..].copy_from_slice(saved);
        }
        let means = self.means.iter().zip(&self.mean_remainders);
        let means = means.map(|(&origin, &offset)| Mean { origin, offset }).collect();
        let (rows, count) = (self.rows, self.count);
        let sample = Sample { rows, count, weight: self.weight.unwrap_or(count) };
        Moments { names, sample, means, products }.validated()
    }
}

impl Serialize for Moments {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        MomentsForm::of(self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Moments {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut form = MomentsForm::deserialize(deserializer)?;
        let names = std::mem::take(&mut form.terms).into_names().map_err(de::Error::custom)?;
        form.into_moments(names).map_err(de::Error::custom)
    }
}
